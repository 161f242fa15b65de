"""Stack space, copies and addresses for compiled code, which has no heap."""

from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from trickgym.envs.jit.bits import I1, I8, I32, I64, call_llvm, instruction
from trickgym.envs.jit.record import Array

T = TypeVar("T")
_VECTOR_BYTES = 32


def _allocate(builder: Any, size: int) -> Any:
    space = cgutils.alloca_once(builder, I8, size=size)
    space.align = _VECTOR_BYTES
    return space


def as_array(context: Any, builder: Any, kind: Any, pointer: Any, *shape: Any) -> Any:
    """For code generators: a contiguous array over some memory."""
    array = context.make_array(kind)(context, builder)
    strides = [I64(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(pointer, array.data.type)
    populate_array(array, data=data, shape=list(shape), strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


def _stack(_: Any, dtype: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        size = length.literal_value * context.get_abi_sizeof(context.get_data_type(kind.dtype))
        return as_array(context, builder, kind, _allocate(builder, size), I64(length.literal_value))

    return kind(dtype, length), emit


@instruction(_stack, prefer_literal=True)
def stack(dtype: Any, length: int) -> Array:
    """An uninitialised array of a constant length, which lasts until the caller returns."""
    raise NotImplementedError


def _array_at(_: Any, address: Any, dtype: Any, length: Any) -> Any:
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return as_array(context, builder, kind, builder.inttoptr(args[0], I8.as_pointer()), args[2])

    return kind(types.int64, dtype, types.int64), emit


@instruction(_array_at)
def array_at(address: int, dtype: Any, length: int) -> Array:
    """The array at an address. Python keeps it alive."""
    raise NotImplementedError


def _record_at(_: Any, address: Any, dtype: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(types.int64, dtype), emit


@instruction(_record_at)
def record_at(address: int, dtype: Any) -> Any:
    """The record at an address. Python keeps it alive."""
    raise NotImplementedError


def _is_raised(_: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        flag = builder.load_atomic(builder.inttoptr(args[0], I64.as_pointer()), "monotonic", 8)
        return builder.icmp_signed("!=", flag, I64(0))

    return types.boolean(types.int64), emit


@instruction(_is_raised)
def is_raised(address: int) -> bool:
    """Whether the word at an address is other than 0. It is read afresh each time, since another thread sets it."""
    raise NotImplementedError


def _move(builder: Any, target: Any, source: Any, size: int) -> None:
    """Records that are copied hold words, so they are aligned to one. A GPU then moves a word at a time."""
    for pointer in (target, source):
        low_bits = builder.and_(builder.ptrtoint(pointer, I64), I64(7))
        call_llvm(builder, "llvm.assume", ir.VoidType(), builder.icmp_unsigned("==", low_bits, I64(0)))
    cgutils.raw_memcpy(builder, target, source, I64(size), 1)


def _assign(_: Any, target: Any, source: Any) -> Any:
    return numba.void(target, target), lambda _c, builder, _s, args: _move(builder, args[0], args[1], target.size)


@instruction(_assign)
def assign(target: T, source: T) -> None:
    """Copy one record over another. numba's own `records[i] = record` moves a byte at a time."""
    raise NotImplementedError


def _copy_of(_: Any, record: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        copy = builder.bitcast(_allocate(builder, record.size), args[0].type)
        _move(builder, copy, args[0], record.size)
        return copy

    return record(record), emit


@instruction(_copy_of)
def copy_of(record: T) -> T:
    """A copy on the stack. Each place that calls this has one slot, which a loop reuses."""
    raise NotImplementedError


def _call_player(_: Any, address: Any, record: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(I64, [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, record, types.int64, types.int64, types.int64), emit


@instruction(_call_player)
def call(address: int, record: Any, a: int, b: int, c: int) -> int:
    """Call a `Callback`."""
    raise NotImplementedError


def _spread(_: Any, out: Any, at: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        data = context.make_array(out)(context, builder, args[0]).data
        lanes = builder.bitcast(builder.trunc(args[2], I32), ir.VectorType(ir.IntType(1), _VECTOR_BYTES))
        vector = builder.zext(lanes, ir.VectorType(I8, _VECTOR_BYTES))
        builder.store(vector, builder.bitcast(builder.gep(data, [args[1]]), vector.type.as_pointer()), align=1)

    return numba.void(out, types.int64, types.int64), emit


@instruction(_spread)
def spread(out: Array, at: int, bits: int) -> None:
    """Write the low 32 bits as 32 bytes of 0 or 1, with one vector store."""
    raise NotImplementedError


def _holds_words(_: Any, array: Any) -> Any:
    return types.boolean(array), lambda *_: I1(array.dtype == types.int64)


@instruction(_holds_words)
def holds_words(array: Array) -> bool:
    """Whether an array is of int64. It is known when compiling, so a branch on it costs nothing."""
    raise NotImplementedError


def address_of(array: Array) -> int:
    """For Python: where an array's data starts."""
    return int(array.ctypes.data)
