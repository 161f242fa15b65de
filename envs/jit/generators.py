"""The LLVM code of the instructions that `bits` and `memory` declare.

A generator takes numba's typing context and the types of the arguments. It returns a signature, and a function
that emits the code.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from trickgym.envs.jit.target import CACHE_LINE, has_feature, is_portable

I1, I8, I32, I64, I128 = (ir.IntType(bits) for bits in (1, 8, 32, 64, 128))
ENTRIES, DATA, SHAPE, _STRIDES = 2, 4, 5, 6  # among the members of numba's arrays
_STACK_ALIGNMENT = _AVX2_BYTES = 32


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call a function that is defined elsewhere, such as one of LLVM's own."""
    declared = builder.module.globals.get(name) or ir.Function(
        builder.module, ir.FunctionType(result, [arg.type for arg in args]), name
    )
    return builder.call(declared, args)


def _unary(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda _, x: (types.int64(types.int64), lambda _c, b, _s, args: emit(b, *args))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    return lambda _, x, y: (types.int64(types.int64, types.int64), lambda _c, b, _s, args: emit(b, *args))


def _assume_below(builder: Any, number: Any, bound: Any) -> Any:
    call_llvm(builder, "llvm.assume", ir.VoidType(), builder.icmp_unsigned("<", number, bound))
    return number


count = _unary(lambda b, x: call_llvm(b, "llvm.ctpop.i64", I64, x))
first = _unary(lambda b, x: call_llvm(b, "llvm.cttz.i64", I64, x, I1(0)))
last = _unary(lambda b, x: b.sub(I64(63), call_llvm(b, "llvm.ctlz.i64", I64, x, I1(0))))
opaque = _unary(lambda b, x: x if is_portable() else b.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [x], False))
shift_down = _binary(lambda b, x, y: b.lshr(x, y))
wrapping_add = _binary(lambda b, x, y: b.add(x, y))
low_product = _binary(lambda b, x, y: b.mul(x, y))
high_product = _binary(lambda b, x, y: b.trunc(b.lshr(b.mul(b.zext(x, I128), b.zext(y, I128)), I128(64)), I64))
unsigned_remainder = _binary(lambda b, x, y: b.urem(x, y))
index = _binary(_assume_below)
pdep = _binary(lambda b, x, y: call_llvm(b, "llvm.x86.bmi.pdep.64", I64, x, y))
pext = _binary(lambda b, x, y: call_llvm(b, "llvm.x86.bmi.pext.64", I64, x, y))


def square_root(_: Any, number: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.sqrt.f64", ir.DoubleType(), *args)

    return types.float64(types.float64), emit


def either(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        chosen = builder.select(builder.icmp_signed("!=", args[0], I64(0)), args[1], args[2])
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.int64, types.int64, types.int64), emit


def _extreme(operation: Any) -> Callable[..., Any]:
    def generator(types_of: Any, *numbers: Any) -> Any:
        kind = types_of.unify_types(*numbers)

        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            beats = context.get_function(operation, types.boolean(kind, kind))
            return functools.reduce(lambda a, b: builder.select(beats(builder, (b, a)), b, a), args)

        return kind(*[kind] * len(numbers)), emit

    return generator


least, greatest = _extreme(operator.lt), _extreme(operator.gt)  # Python's `min` and `max`


def whole(_: Any, number: Any) -> Any:
    """Python's `int`."""
    kind = number if isinstance(number, types.Integer) else types.int64
    return kind(kind), lambda _c, _b, _s, args: args[0]


def _allocate(builder: Any, size: int) -> Any:
    space = cgutils.alloca_once(builder, I8, size=size)
    space.align = _STACK_ALIGNMENT
    return space


def as_array(context: Any, builder: Any, kind: Any, pointer: Any, *shape: Any) -> Any:
    """A contiguous array over some memory."""
    struct = context.get_value_type(kind)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    array = struct([None, None, None, size, None, None, None])
    array = builder.insert_value(array, builder.bitcast(pointer, struct.elements[DATA]), DATA)
    entries = I64(1)
    for axis in reversed(range(len(shape))):
        array = builder.insert_value(array, shape[axis], [SHAPE, axis])
        array = builder.insert_value(array, builder.mul(entries, I64(size)), [_STRIDES, axis])
        entries = builder.mul(entries, shape[axis])
    return builder.insert_value(array, entries, ENTRIES)


def stack(_: Any, dtype: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        size = length.literal_value * context.get_abi_sizeof(context.get_data_type(kind.dtype))
        return as_array(context, builder, kind, _allocate(builder, size), I64(length.literal_value))

    return kind(dtype, length), emit


def stack_like(context: Any, record: Any, length: Any) -> Any:
    if not (made := stack(context, types.DType(record), length)):
        return None
    return made[0].return_type(record, length), made[1]


vars(stack)["needs_literals"] = vars(stack_like)["needs_literals"] = True


def array_at(_: Any, address: Any, dtype: Any, length: Any) -> Any:
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return as_array(context, builder, kind, builder.inttoptr(args[0], I8.as_pointer()), args[2])

    return kind(types.int64, dtype, types.int64), emit


def record_at(_: Any, address: Any, dtype: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(types.int64, dtype), emit


def is_raised(_: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        flag = builder.load_atomic(builder.inttoptr(args[0], I64.as_pointer()), "monotonic", 8)
        return builder.icmp_signed("!=", flag, I64(0))

    return types.boolean(types.int64), emit


def _move(builder: Any, target: Any, source: Any, size: int) -> None:
    """Records that are copied hold words, so they are aligned to one. A GPU's `memcpy` would move single bytes."""
    if not is_portable():
        cgutils.raw_memcpy(builder, target, source, I64(size), 1)
        return
    target, source = (builder.bitcast(pointer, I64.as_pointer()) for pointer in (target, source))
    for word in range(size // 8):
        builder.store(
            builder.load(builder.gep(source, [I64(word)]), align=8), builder.gep(target, [I64(word)]), align=8
        )


def assign(_: Any, target: Any, source: Any) -> Any:
    return types.void(target, target), lambda _c, builder, _s, args: _move(builder, args[0], args[1], target.size)


def copy_of(_: Any, record: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        copy = builder.bitcast(_allocate(builder, record.size), args[0].type)
        _move(builder, copy, args[0], record.size)
        return copy

    return record(record), emit


def require(_: Any, holds: Any, code: Any) -> Any:
    """A numba function returns a status, which each of its callers hands on."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        with builder.if_then(builder.icmp_signed("==", args[0], I64(0)), likely=False):
            builder.ret(builder.trunc(args[1], I32))

    return types.void(types.int64, types.int64), emit


def call(_: Any, address: Any, record: Any, a: Any, b: Any, c: Any) -> Any:
    """A callback that fails returns minus its status."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(I64, [arg.type for arg in args[1:]])
        result = builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])
        with builder.if_then(builder.icmp_signed("<", result, I64(0)), likely=False):
            builder.ret(builder.trunc(builder.neg(result), I32))
        return result

    return types.int64(types.int64, record, types.int64, types.int64, types.int64), emit


def words_of(_: Any, record: Any) -> Any:
    kind = types.Array(types.int64, 1, "C")
    return kind(record), lambda c, builder, _s, args: as_array(c, builder, kind, args[0], I64(record.size // 8))


def data_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.extract_value(array, DATA)


def in_each(builder: Any, value: Any, count: int) -> Any:
    """A vector of copies."""
    one = builder.insert_element(ir.VectorType(value.type, count)(None), value, I32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(I32, count)(None))


def _bytes_of_bits(builder: Any, word: Any, skipped: Any, width: int) -> Any:
    bits = builder.trunc(builder.lshr(word, skipped), ir.IntType(width))
    return builder.zext(builder.bitcast(bits, ir.VectorType(I1, width)), ir.VectorType(I8, width))


def _bytes_by_avx2(builder: Any, word: Any, skipped: Any) -> Any:
    """Each byte fetches the one that holds its bit, keeps that bit, and is capped at 1. LLVM would need two more."""
    kind = ir.VectorType(I8, _AVX2_BYTES)
    places = builder.add(kind(list(range(_AVX2_BYTES))), in_each(builder, builder.trunc(skipped, I8), _AVX2_BYTES))
    copies = builder.bitcast(in_each(builder, word, _AVX2_BYTES // 8), kind)
    holders = call_llvm(builder, "llvm.x86.avx2.pshuf.b", kind, copies, builder.lshr(places, kind(3)))
    kept = builder.and_(holders, builder.shl(kind(1), builder.and_(places, kind(7))))
    return builder.asm(ir.FunctionType(kind, [kind, kind]), "vpminub $2, $1, $0", "=x,x,x", [kept, kind(1)], False)


def _spread(context: Any, builder: Any, out: Any, args: Any, skipped: Any, width: int, streams: bool = False) -> None:
    if has_feature("avx2") and not has_feature("avx512bw"):
        starts = range(0, width, _AVX2_BYTES)
        vectors = {at: _bytes_by_avx2(builder, args[2], builder.add(skipped, I64(at))) for at in starts}
    else:
        vectors = {0: _bytes_of_bits(builder, args[2], skipped, width)}
    data = builder.gep(data_of(context, builder, out, args[0]), [args[1]])
    for at, vector in vectors.items():
        pointer = builder.bitcast(builder.gep(data, [I64(at)]), vector.type.as_pointer())
        store = builder.store(vector, pointer, align=vector.type.count if streams else 1)
        if streams:
            store.set_metadata("nontemporal", builder.module.add_metadata([I32(1)]))


def spread(_: Any, out: Any, at: Any, bits: Any, skipped: Any) -> Any:
    return types.void(out, *[types.int64] * 3), lambda c, b, _s, args: _spread(c, b, out, args, args[3], 32)


def spread_word(_: Any, out: Any, at: Any, bits: Any) -> Any:
    return types.void(out, *[types.int64] * 2), lambda c, b, _s, args: _spread(c, b, out, args, I64(0), 64)


def stream_word(_: Any, out: Any, at: Any, bits: Any) -> Any:
    return types.void(out, *[types.int64] * 2), lambda c, b, _s, args: _spread(c, b, out, args, I64(0), 64, True)


def finish_streams(_: Any) -> Any:
    def emit(_context: Any, builder: Any, *_: Any) -> Any:
        if has_feature("sse"):  # an ordinary fence need not order these stores
            call_llvm(builder, "llvm.x86.sse.sfence", ir.VoidType())
        elif not is_portable():
            builder.fence("seq_cst")

    return types.void(), emit


def place_in_line(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.and_(builder.ptrtoint(data_of(context, builder, array, args[0]), I64), I64(CACHE_LINE - 1))

    return types.int64(array), emit


def holds_words(_: Any, array: Any) -> Any:
    return types.boolean(array), lambda *_: I1(array.dtype == types.int64)


def is_unsigned(_: Any, array: Any) -> Any:
    return types.boolean(array), lambda *_: I1(array.dtype == types.uint8)


def _prefetch(builder: Any, pointer: Any, offset: Any) -> None:
    if not is_portable():
        address = builder.gep(builder.bitcast(pointer, I8.as_pointer()), [offset])
        for_writing = I32(1)
        nearest_cache = I32(3)
        is_data = I32(1)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_writing, nearest_cache, is_data)


def prefetch(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        _prefetch(builder, data_of(context, builder, array, args[0]), args[1])

    return types.void(array, types.int64), emit


def prefetch_record(_: Any, record: Any, ahead: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        for line in range(0, record.size, CACHE_LINE):
            _prefetch(builder, args[0], builder.add(builder.mul(args[1], I64(record.size)), I64(line)))

    return types.void(record, types.int64), emit
