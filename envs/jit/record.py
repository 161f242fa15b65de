"""Fixed-size records, declared as classes.

The classes are never instantiated: their annotations give numpy a layout, and type checkers the fields.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Small: TypeAlias = Annotated[int, np.int8]
Medium: TypeAlias = Annotated[int, np.int32]
Word: TypeAlias = Annotated[int, np.int64]
Real: TypeAlias = Annotated[float, np.float32]

MARK = "edition_"  # begins the name of a field that only tells like records apart, so that each has its own kernels
LINEAGES: dict[np.dtype[np.void], list[np.dtype[np.void]]] = {}  # a record's own layout, then those that it extends


class Record:
    """Derives `dtype` from a subclass's annotations. Class keywords give the lengths that they name."""

    dtype: ClassVar[np.dtype[np.void]]
    edition: ClassVar[str] = ""  # a digest of any kernels of its own that are in no file of ours

    def __init_subclass__(cls, **lengths: int) -> None:
        fields = [
            (name, np.dtype(hint.__metadata__[0]), tuple(lengths.get(n, n) for n in hint.__metadata__[1:]))
            for name, hint in get_type_hints(cls, include_extras=True).items()
            if hasattr(hint, "__metadata__")
        ]
        fields.sort(key=lambda field: -field[1].itemsize)  # widest first leaves no gaps
        cls.dtype = np.dtype(fields, align=True)
        LINEAGES[cls.dtype] = [kind.dtype for kind in cls.__mro__ if "dtype" in vars(kind) and issubclass(kind, Record)]


class _Fields:
    """Several times quicker than a record of `numpy.recarray`."""

    __slots__ = ("_record",)

    def __init__(self, record: np.void) -> None:
        object.__setattr__(self, "_record", record)

    def __getattr__(self, name: str) -> Any:
        return self._record[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = value

    __setitem__ = __setattr__


def fields(records: Array, index: int = 0) -> Any:
    """One record of an array, with its fields as attributes, for Python to read or write."""
    return _Fields(records[index])


def packed(record: type[Record], values: Mapping[str, object]) -> Array:
    """One record holding these values."""
    settings = np.zeros(1, record.dtype)
    for name, value in values.items():
        settings[name] = value
    return settings


def as_bytes(records: Array) -> Array:
    """The same memory, with no fields. numpy copies records field by field, and these many times more quickly."""
    return records.view(f"V{records.itemsize}")


def copied(records: Array) -> Array:
    return as_bytes(records).copy().view(records.dtype)


def upgraded(stored: Array, blank: Array) -> Array:
    """Copies of unpickled records in today's layout, which is that of the one record in `blank`.

    Kernels read by offset, so a record of another release must never reach them. A field that it lacks, or
    the added end of one that has grown, keeps the value that it has in `blank`.
    """
    if stored.dtype == blank.dtype:
        return as_bytes(stored).copy().view(blank.dtype)
    records = np.repeat(blank, len(stored))
    for name in set(stored.dtype.names or ()) & set(blank.dtype.names or ()):
        records[name][tuple(map(slice, stored[name].shape))] = stored[name]
    return records
