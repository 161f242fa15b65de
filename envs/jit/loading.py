"""Bringing machine code into this process. It needs LLVM's loader, and nothing of numba."""

import ctypes
import marshal
from collections.abc import Callable
from typing import Any, cast

import llvmlite.binding as llvm
import numpy as np

from trickgym.envs.jit.faults import report
from trickgym.envs.jit.target import machine

SYMBOL = "trickgym_function"  # the way into some object files
OBJECTS: dict[str, object] = {
    "trickgym_ndarray": np.ndarray,
    "trickgym_None": None,
    "trickgym_report": report,
}  # that it may name
_METH_FASTCALL = 0x80
_kept: list[object] = []  # for the life of the process, so that no address of code ever dangles


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def address_of_code(object_files: bytes) -> int:
    """They are a marshalled list."""
    for name, value in OBJECTS.items():
        llvm.add_symbol(name, id(value))
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine())
    for object_file in marshal.loads(object_files):
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _kept.append(engine)
    return int(engine.get_function_address(SYMBOL))


def builtin(name: str, object_files: bytes, fallback: Callable[..., Any]) -> Callable[..., Any]:
    """A function as quick to call as one of Python's own. It hands arguments of other kinds to `fallback`."""
    _kept.append(definition := _MethodDef(name.encode(), address_of_code(object_files), _METH_FASTCALL))
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    new = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    return cast(Callable[..., Any], new(ctypes.addressof(definition), fallback, None))
