"""The type that `lanes` describes, and the LLVM code of its operations."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model

from trickgym.envs.jit.generators import I32, I64, data_of, in_each
from trickgym.envs.jit.lanes import MOST_LANES

_OPERATIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lshift: "shl",
    operator.rshift: "ashr",
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.vector = ir.VectorType(I64, MOST_LANES if count > MOST_LANES // 2 else MOST_LANES // 2)
        super().__init__(f"Lanes{self.vector.count}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _in_each_lane(context: Any, builder: Any, value: Any, kind: Any, vector: Any) -> Any:
    if isinstance(kind, _Lanes):
        return value
    return in_each(builder, context.cast(builder, value, kind, types.int64), vector.count)


def _define(operation: Callable[..., Any], emit: Callable[..., Any], *operands: tuple[Any, ...]) -> None:
    @templates.infer_global(operation)
    class Typing(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: tuple[Any, ...], _: Any) -> Any:
            kinds = {kind for kind in args if not isinstance(kind, types.Integer | types.Boolean)}
            if len(kinds) == 1 and isinstance(result := kinds.pop(), _Lanes):
                return result(*map(types.unliteral, args))
            return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = signature.return_type.vector
        given = zip(args, signature.args, strict=True)
        return emit(builder, *(_in_each_lane(context, builder, value, kind, vector) for value, kind in given))

    for kinds in operands:
        lower_builtin(operation, *kinds)(lower)


def _binary(name: str) -> Callable[..., Any]:
    if name.isidentifier():
        return lambda builder, a, b: getattr(builder, name)(a, b)
    return lambda builder, a, b: builder.zext(builder.icmp_signed(name, a, b), a.type)


_PAIRS = [(_Lanes, _Lanes), *(pair for k in (types.Integer, types.Boolean) for pair in ((_Lanes, k), (k, _Lanes)))]
for _operation, _name in _OPERATIONS.items():
    _define(_operation, _binary(_name), *_PAIRS)
_define(abs, lambda b, x: b.select(b.icmp_signed("<", x, x.type(None)), b.sub(x.type(None), x), x), (_Lanes,))


def lanes(_: Any, values: Any) -> Any:
    """The first and the last few entries are loaded whole. A vector of an odd length is put together byte by byte."""
    (count,) = values.shape
    kind = _Lanes(values.shape[0])
    part = min(count, MOST_LANES // 2)
    stored = ir.VectorType(ir.IntType(values.dtype.bitwidth), part)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        data = data_of(context, builder, values, args[0])
        ends = []
        for at in (0, count - part):
            pointer = builder.bitcast(builder.gep(data, [I64(at)]), stored.as_pointer())
            ends.append(builder.sext(builder.load(pointer, align=values.dtype.bitwidth // 8), ir.VectorType(I64, part)))
        order = [lane if lane < part else min(lane, count - 1) + 2 * part - count for lane in range(kind.vector.count)]
        return builder.shuffle_vector(*ends, ir.VectorType(I32, len(order))(order))

    return kind(values), emit


def places(_: Any, values: Any) -> Any:
    kind = _Lanes(values.shape[0])
    return kind(values), lambda *_: kind.vector(list(range(kind.vector.count)))


def merge_lanes(_: Any, words: Any, at: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.gep(data_of(context, builder, words, args[0]), [args[1]])
        pointer = builder.bitcast(first, bits.vector.as_pointer())
        builder.store(builder.or_(builder.load(pointer, align=8), args[2]), pointer, align=8)

    return types.void(words, types.int64, bits), emit
