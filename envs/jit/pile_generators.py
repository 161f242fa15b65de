"""The vector that `piles` describes, and the LLVM code of its operations."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from trickgym.envs.jit.generators import I1, I8, I32, I64

_BYTES = ir.VectorType(I8, 64)
_WORDS = ir.VectorType(I64, 8)
_FLAGS = ir.VectorType(I1, 64)


class _Ranks(types.Type):  # type: ignore[misc]
    pass


@register_model(_Ranks)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Ranks) -> None:
        super().__init__(manager, kind, _BYTES)


_RANKS = _Ranks("Ranks")


def _each_byte_eight_times(builder: Any, word: Any) -> Any:
    eight = builder.bitcast(word, ir.VectorType(I8, 8))
    return builder.shuffle_vector(eight, eight, ir.VectorType(I32, 64)([lane // 8 for lane in range(64)]))


def _counts_below(builder: Any, mask: Any) -> Any:
    """In each byte, how many bits are set in the bytes below it."""
    for shift, pattern in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
        mask = builder.add(builder.and_(mask, I64(pattern)), builder.and_(builder.lshr(mask, I64(shift)), I64(pattern)))
    return builder.mul(mask, I64(0x0101010101010100))


def ranks_of(_: Any, mask: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        is_set = builder.bitcast(args[0], _FLAGS)
        sums = builder.bitcast(builder.zext(is_set, _BYTES), _WORDS)
        for shift in (8, 16, 32):
            sums = builder.add(sums, builder.shl(sums, _WORDS([shift] * 8)))
        below = _each_byte_eight_times(builder, _counts_below(builder, args[0]))
        from_one = builder.select(is_set, builder.add(builder.bitcast(sums, _BYTES), below), _BYTES(None))
        return builder.sub(from_one, _BYTES([1] * 64))

    return _RANKS(types.int64), emit


def without_rank(_: Any, ranks: Any, n: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        one = builder.insert_element(_BYTES(None), builder.trunc(args[1], I8), I32(0))
        taken = builder.shuffle_vector(one, one, ir.VectorType(I32, 64)(None))
        above, same = (builder.sext(builder.icmp_signed(test, args[0], taken), _BYTES) for test in (">", "=="))
        return builder.or_(builder.add(args[0], above), same)

    return _RANKS(_RANKS, types.int64), emit


def ranked(_: Any, ranks: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.not_(builder.bitcast(builder.icmp_signed("<", args[0], _BYTES(None)), I64))

    return types.int64(_RANKS), emit
