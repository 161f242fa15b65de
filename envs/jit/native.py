"""Object files for this processor: functions that Python calls, and functions that other kernels call.

numba's own way in from Python takes a microsecond or two for each array of records. This one reads the few words
of an array's header that it needs. Their places are part of numpy 2's binary interface.
"""

import sys
from typing import Any

from llvmlite import ir
from numba import types

from trickgym.envs.jit.backend import Wrapper
from trickgym.envs.jit.contexts import OPERATIONS
from trickgym.envs.jit.generators import I8, I32, I64, call_llvm
from trickgym.envs.jit.kinds import ArrayKind, Kinds
from trickgym.envs.jit.loading import OBJECTS

_OBJECT = I8.as_pointer()
_DOUBLE = ir.DoubleType()
_HEAD = object.__basicsize__
_TYPE = _HEAD - 8
_DATA, _NDIM, _SHAPE, _DTYPE, _FLAGS = (_HEAD + offset for offset in (0, 8, 16, 40, 48))  # in an array
_KIND, _BYTE_ORDER, _ITEM_SIZE = (_HEAD + offset for offset in (8, 10, 24))  # in a dtype
_CONTIGUOUS = 0x1
_ALIGNED = 0x100
_WRITABLE = 0x400
_SWAPPED = ord(">" if sys.byteorder == "little" else "<")
_READERS = {int: ("PyLong_AsLongLong", I64), bool: ("PyObject_IsTrue", I32), float: ("PyFloat_AsDouble", _DOUBLE)}


def _field(builder: Any, pointer: Any, offset: int, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(pointer, [I64(offset)]), kind.as_pointer()))


def _unlike(builder: Any, array: Any, kind: ArrayKind) -> Any:
    dtype = _field(builder, array, _DTYPE, _OBJECT)
    flags = _field(builder, array, _FLAGS, I32)
    wanted = (
        (_field(builder, array, _NDIM, I32), kind.ndim),
        (
            builder.and_(flags, I32(_CONTIGUOUS | _ALIGNED | _WRITABLE)),
            _CONTIGUOUS | _ALIGNED | _WRITABLE * kind.writable,
        ),
        (_field(builder, dtype, _KIND, I8), ord(kind.dtype.kind)),
        (_field(builder, dtype, _ITEM_SIZE, I64), kind.dtype.itemsize),
    )
    unlike = builder.icmp_unsigned("==", _field(builder, dtype, _BYTE_ORDER, I8), I8(_SWAPPED))
    for value, number in wanted:
        unlike = builder.or_(unlike, builder.icmp_unsigned("!=", value, value.type(number)))
    return unlike


def for_python(function: Any, kinds: Kinds, releases_gil: bool) -> bytes:
    """A C function of Python's METH_FASTCALL kind, whose `self` is called with arguments of any other `kinds`."""
    wrapper = Wrapper(function, kinds, _OBJECT, [_OBJECT, _OBJECT, I64])
    builder = wrapper.builder
    (fallback, given, count) = wrapper.parameters
    ndarray, none, report = (ir.GlobalVariable(wrapper.module, I8, name) for name in OBJECTS)
    elsewhere = builder.append_basic_block()
    with builder.goto_block(elsewhere):
        builder.ret(call_llvm(builder, "PyObject_Vectorcall", _OBJECT, fallback, given, count, _OBJECT(None)))

    def hand_on_if(condition: Any) -> None:
        builder.cbranch(condition, elsewhere, rest := builder.append_basic_block())
        builder.position_at_end(rest)

    hand_on_if(builder.icmp_signed("!=", count, I64(len(kinds))))
    arguments = []
    for place, kind in enumerate(kinds):
        value = _field(builder, given, 8 * place, _OBJECT)
        if isinstance(kind, ArrayKind):
            is_array = call_llvm(builder, "PyType_IsSubtype", I32, _field(builder, value, _TYPE, _OBJECT), ndarray)
            hand_on_if(builder.icmp_signed("==", is_array, I32(0)))
            hand_on_if(_unlike(builder, value, kind))
            shape = [
                _field(builder, _field(builder, value, _SHAPE, _OBJECT), 8 * axis, I64) for axis in range(kind.ndim)
            ]
            arguments.append(wrapper.array(place, _field(builder, value, _DATA, I64), shape))
        else:
            assert isinstance(kind, type)
            number = call_llvm(builder, *_READERS[kind], value)
            failed = builder.icmp_unsigned("!=", call_llvm(builder, "PyErr_Occurred", _OBJECT), _OBJECT(None))
            with builder.if_then(failed, likely=False):
                builder.ret(_OBJECT(None))
            arguments.append(builder.zext(number, I64) if kind is bool else number)

    thread = call_llvm(builder, "PyEval_SaveThread", _OBJECT) if releases_gil else None
    status, value = wrapper.call(arguments)
    if thread:
        call_llvm(builder, "PyEval_RestoreThread", ir.VoidType(), thread)
    with builder.if_then(builder.icmp_signed("!=", status, I32(0)), likely=False):
        code = call_llvm(builder, "PyLong_FromLongLong", _OBJECT, builder.sext(status, I64))
        raised = call_llvm(builder, "PyObject_CallOneArg", _OBJECT, report, code)
        call_llvm(builder, "Py_DecRef", ir.VoidType(), code)
        builder.ret(raised)
    if (returned := wrapper.signature.return_type) == types.none:
        call_llvm(builder, "Py_IncRef", ir.VoidType(), none)
        builder.ret(none)
    else:
        assert isinstance(returned, types.Integer | types.Boolean), "an entry returns an integer or nothing"
        value = OPERATIONS.cast(builder, value, returned, types.int64)
        builder.ret(call_llvm(builder, "PyLong_FromLongLong", _OBJECT, value))
    return wrapper.object_files()


def for_kernels(function: Any, kinds: Kinds) -> bytes:
    """A C function from a record and some integers to an integer."""
    wrapper = Wrapper(function, kinds, I64, [_OBJECT, *[I64] * (len(kinds) - 1)])
    builder = wrapper.builder
    (record, *numbers) = wrapper.parameters
    status, value = wrapper.call(
        [builder.bitcast(record, OPERATIONS.get_value_type(wrapper.signature.args[0])), *numbers]
    )
    with builder.if_then(builder.icmp_signed("!=", status, I32(0)), likely=False):
        builder.ret(builder.neg(builder.zext(status, I64)))
    builder.ret(OPERATIONS.cast(builder, value, wrapper.signature.return_type, types.int64))
    return wrapper.object_files()
