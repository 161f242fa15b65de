"""Picking out some of many tables."""

import numbers
from typing import Any, TypeAlias

import numpy as np

from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, show

Rows: TypeAlias = Any  # a slice, a mask, or integers, which may repeat and may count from the end


class RowError(InputError, IndexError):
    """There is no such row."""


def one_row(row: object, count: int) -> int:
    if not isinstance(row, numbers.Integral) or isinstance(row, bool):
        raise InputError(f"a row is a whole number, not {show(row)}")
    if not -count <= int(row) < count:
        raise RowError(f"row {row} is out of range: there are {count:,} tables")
    return int(row) % count


def as_array(name: str, value: Any) -> Array:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from None


def row_numbers(rows: Rows, count: int) -> Array:
    """A new array of int64, each from 0 to `count - 1`."""
    if isinstance(rows, slice):
        try:
            return np.arange(*rows.indices(count), dtype=np.int64)
        except TypeError:
            raise InputError(f"a slice of rows takes whole numbers, not {show(rows)}") from None
    array = as_array("rows", rows).copy()
    if array.dtype == np.bool_:
        if array.shape != (count,):
            raise RowError(f"a mask of rows must have shape ({count},), not {array.shape}")
        return np.flatnonzero(array)
    if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"rows must be a slice, a mask or a list of whole numbers, not {show(rows)}")
    for extreme in (array.min(), array.max()) if array.size else ():
        one_row(extreme, count)
    numbers = array.astype(np.int64).reshape(-1)
    return np.where(numbers < 0, numbers + count, numbers)
