"""Single instructions on 64-bit masks, and the idioms built from them."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from trickgym.envs.jit.compile import by_target, kernel
from trickgym.envs.jit.target import is_portable

F = TypeVar("F", bound=Callable[..., Any])
I1, I8, I32, I64, I128 = (ir.IntType(bits) for bits in (1, 8, 32, 64, 128))


def instruction(typer: Callable[..., Any], prefer_literal: bool = False) -> Callable[[F], F]:
    """Give a declaration, which documents and types an operation, the LLVM code that `typer` generates."""

    def replace(declaration: F) -> F:
        return cast(F, intrinsic(prefer_literal=prefer_literal)(typer))

    return replace


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call one of LLVM's built-in functions."""
    declared = builder.module.globals.get(name) or ir.Function(
        builder.module, ir.FunctionType(result, [arg.type for arg in args]), name
    )
    return builder.call(declared, args)


def _unary(emit: Callable[[Any, Any], Any]) -> Callable[[F], F]:
    return instruction(lambda _, x: (types.int64(types.int64), lambda _c, b, _s, args: emit(b, *args)))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Callable[[F], F]:
    signature = types.int64(types.int64, types.int64)
    return instruction(lambda _, x, y: (signature, lambda _c, b, _s, args: emit(b, *args)))


@_unary(lambda b, x: call_llvm(b, "llvm.ctpop.i64", I64, x))
def count(mask: int) -> int:
    """The number of set bits."""
    raise NotImplementedError


@_unary(lambda b, x: call_llvm(b, "llvm.cttz.i64", I64, x, I1(0)))
def first(mask: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""
    raise NotImplementedError


@_unary(lambda b, x: b.sub(I64(63), call_llvm(b, "llvm.ctlz.i64", I64, x, I1(0))))
def last(mask: int) -> int:
    """The position of the highest set bit; -1 if there is none."""
    raise NotImplementedError


@_binary(lambda b, x, y: b.lshr(x, y))
def shift_down(word: int, places: int) -> int:
    """`word >> places`, filling with zeros."""
    raise NotImplementedError


@_binary(lambda b, x, y: b.add(x, y))
def wrapping_add(a: int, b: int) -> int:
    """The sum, modulo 2**64."""
    raise NotImplementedError


@_binary(lambda b, x, y: b.mul(x, y))
def low_product(a: int, b: int) -> int:
    """The lower half of the 128-bit product."""
    raise NotImplementedError


@_binary(lambda b, x, y: b.trunc(b.lshr(b.mul(b.zext(x, I128), b.zext(y, I128)), I128(64)), I64))
def high_product(a: int, b: int) -> int:
    """The upper half of the unsigned 128-bit product."""
    raise NotImplementedError


@_binary(lambda b, x, y: b.urem(x, y))
def unsigned_remainder(a: int, b: int) -> int:
    """`a % b`, both read as unsigned."""
    raise NotImplementedError


def _select(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", args[0], I64(0)), args[1], args[2])
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@instruction(lambda _, c, a, b: (types.int64(types.int64, types.int64, types.int64), _select))
def either(condition: int, if_true: int, if_false: int) -> int:
    """A choice without a branch. What depends on the cards cannot be predicted, and a wrong guess is dear."""
    raise NotImplementedError


@_unary(lambda b, x: x if is_portable() else b.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [x], side_effect=False))
def opaque(word: int) -> int:
    """The same word, which the optimiser cannot trace back and turn into a branch."""
    raise NotImplementedError


def _assume_below(builder: Any, number: Any, bound: Any) -> Any:
    call_llvm(builder, "llvm.assume", ir.VoidType(), builder.icmp_unsigned("<", number, bound))
    return number


@_binary(_assume_below)
def index(number: int, bound: int) -> int:
    """`number`, with a promise to the optimiser that it is from 0 to `bound - 1`.

    That spares numba's handling of negative indices, and shows that a store into one of a record's arrays
    leaves the other fields alone, so that they can stay in registers.
    """
    raise NotImplementedError


@kernel
def prefer(cards: int, wanted: int) -> int:
    """Those of `cards` that are wanted, or all of them if none is."""
    return either(cards & wanted, cards & wanted, cards)


@kernel
def has(mask: int, position: int) -> int:
    """1 if that bit is set, else 0."""
    return (mask >> position) & 1


@kernel
def one_hot(position: int) -> int:
    """The mask of one position, or no bit for -1."""
    return shift_down(1 << (position + 1), 1)


@kernel
def deposit_by_loop(bits: int, mask: int) -> int:
    """Spread the low bits of `bits` over the set bits of `mask`."""
    result = 0
    while bits and mask:
        result |= mask & -mask & -(bits & 1)
        mask &= mask - 1
        bits = shift_down(bits, 1)
    return result


@kernel
def extract_by_loop(bits: int, mask: int) -> int:
    """Gather the bits of `bits` that lie under `mask` into the low bits."""
    result = 0
    bits &= mask
    while bits:
        result |= 1 << count(mask & ((bits & -bits) - 1))
        bits &= bits - 1
    return result


def _has_fast_bmi2() -> bool:
    _, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    return "+bmi2" in features.split(",") and cpu not in ("bdver4", "znver1", "znver2")  # those emulate it


_pdep = _binary(lambda b, x, y: call_llvm(b, "llvm.x86.bmi.pdep.64", I64, x, y))(deposit_by_loop)
_pext = _binary(lambda b, x, y: call_llvm(b, "llvm.x86.bmi.pext.64", I64, x, y))(extract_by_loop)

deposit, extract = deposit_by_loop, extract_by_loop
if _has_fast_bmi2():
    deposit = by_target(kernel(lambda bits, mask: _pdep(bits, mask)), deposit_by_loop)
    extract = by_target(kernel(lambda bits, mask: _pext(bits, mask)), extract_by_loop)


def positions(mask: int) -> list[int]:
    """The set bits of a mask, lowest first, for Python."""
    mask = int(mask)
    return [position for position in range(mask.bit_length()) if mask >> position & 1]


def mask_of(places: Iterable[int]) -> int:
    """The mask with these bits set, for Python."""
    return sum(1 << place for place in set(places))
