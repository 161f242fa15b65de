"""The types of a compiled function's arguments, in a form that needs no numba."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np


class ArrayKind(NamedTuple):
    """Of a contiguous and aligned array."""

    dtype: np.dtype[Any]
    ndim: int
    writable: bool = True


Kind: TypeAlias = ArrayKind | np.dtype[Any] | type  # a dtype stands for one record; a type is int, bool or float
Kinds: TypeAlias = tuple[Kind, ...]


def kinds_of(function: Any, arguments: tuple[Any, ...]) -> Kinds:
    """A number's kind is the one that its parameter declares, and an array's is its own."""
    code = function.__code__
    kinds = list[Kind]()
    if len(arguments) != code.co_argcount:
        raise TypeError(f"{function.__name__} takes {code.co_argcount} arguments, not {len(arguments)}")
    for name, value in zip(code.co_varnames, arguments, strict=False):
        if (declared := function.__annotations__[name]) in (int, bool, float):
            kinds.append(declared)
        elif (
            issubclass(type(value), np.ndarray)
            and value.flags.c_contiguous
            and value.flags.aligned
            and value.dtype.isnative
        ):
            kinds.append(ArrayKind(value.dtype, value.ndim, value.flags.writeable))
        else:
            raise TypeError(f"{function.__name__} needs a contiguous and aligned array as {name}")
    return tuple(kinds)
