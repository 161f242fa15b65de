"""All that decides one function's translation, apart from its callees and the types of its arguments.

It is read from the function as it is in memory, so an edit to its wording or to another function changes nothing.
"""

import dis
import functools
import hashlib
import inspect
import secrets
import types
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.jit import sources
from trickgym.envs.jit.compile import Instruction, Kernel

_LIBRARIES = ("builtins", "math", "numpy", "_operator")  # numba's version decides what these do


class Fingerprint(NamedTuple):
    digest: str
    callees: list[Kernel]  # the digest knows them only by their places here


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def _of_generators(module: types.ModuleType) -> str:
    """Its file, and the numbers that it has imported. Once the file has changed, nothing on disk can describe it."""
    path = Path(inspect.getfile(module))
    numbers = {name: value for name, value in vars(module).items() if isinstance(value, int | float)}
    return digest_of(sources.digest(path) if sources.are_as_imported([path]) else secrets.token_hex(), numbers)


def _described(value: Any, callees: list[Kernel]) -> object:
    if isinstance(value, Instruction):
        return value.function.__name__, _of_generators(value.generators())
    if isinstance(value, Kernel):
        if value not in callees:
            callees.append(value)
        return "callee", callees.index(value)
    if isinstance(value, np.ndarray | np.generic):
        return str(value.dtype), value.shape, value.flags.c_contiguous, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return _described(type(value), callees), [_described(item, callees) for item in value]
    if isinstance(value, int | float | str | slice | np.dtype | None):
        return repr(value)
    if isinstance(value, type) and issubclass(value, tuple):
        return (
            value.__module__,
            value.__qualname__,
            getattr(value, "_fields", ()),
            getattr(value, "_field_defaults", ()),
        )
    if getattr(value, "__module__", None) in _LIBRARIES and callable(value):
        return value.__module__, value.__name__
    raise TypeError(f"a kernel cannot use {value!r}")


def _values_named(function: Any) -> list[Any]:
    """Of its globals and free variables, in the order in which it reads them. A module stands for its attribute."""
    code = function.__code__
    cells = {name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)}
    values: list[Any] = []
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname == "LOAD_GLOBAL":
            values.append(function.__globals__[name] if name in function.__globals__ else function.__builtins__[name])
        elif instruction.opname == "LOAD_DEREF":
            values.append(cells[name])
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and values and inspect.ismodule(values[-1]):
            values[-1] = getattr(values[-1], name)
    return values


@functools.cache
def fingerprint(kernel: Kernel) -> Fingerprint:
    function = kernel.function
    code = function.__code__
    callees: list[Kernel] = []
    constants = [None if constant is function.__doc__ else constant for constant in code.co_consts]
    values = [_described(value, callees) for value in (*constants, *_values_named(function), function.__defaults__)]
    return Fingerprint(digest_of(code.co_code, code.co_names, code.co_varnames, values, kernel.inline), callees)
