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
LINEAGES: dict[np.dtype[np.void], tuple[type, ...]] = {}  # the latest class with a layout, then those that it extends


class Record:
    """Derives `dtype` from a subclass's annotations. Class keywords give the lengths that they name, or change them."""

    dtype: ClassVar[np.dtype[np.void]]
    edition: ClassVar[str] = ""  # a digest of any kernels of its own that are in no file of ours
    _lengths: ClassVar[dict[str, int]] = {}

    def __init_subclass__(cls, **lengths: int) -> None:
        cls._lengths = lengths = cls._lengths | lengths
        fields = [
            (name, np.dtype(hint.__metadata__[0]), tuple(lengths.get(n, n) for n in hint.__metadata__[1:]))
            for name, hint in get_type_hints(cls, include_extras=True).items()
            if hasattr(hint, "__metadata__")
        ]
        fields.sort(key=lambda field: -field[1].itemsize)  # widest first leaves no gaps
        cls.dtype = np.dtype(fields, align=True)
        LINEAGES[cls.dtype] = cls.__mro__


def remarked(record: type[Record], edition: str) -> tuple[type[Record], np.dtype[np.void]]:
    """A class, and the same layout under another edition, for which that class's kernels come first."""
    dtype = record.dtype.newbyteorder("=")
    dtype.names = tuple(name + edition if name.startswith(MARK) else name for name in dtype.names or ())
    kind = type(record.__name__, (Record,), {})
    LINEAGES[dtype] = kind, *LINEAGES[record.dtype]
    return kind, dtype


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


class Snapshot:
    """Stands for some `fields`, as Python's own numbers and lists. What is written to it never reaches the record."""

    def __init__(self, t: Any) -> None:
        vars(self)["<fields>"] = t

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(vars(self)["<fields>"], name).tolist())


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


def upgraded(stored: Array, blank: Array, renamed: Mapping[str, str] | None = None) -> Array:
    """Copies of unpickled records in today's layout, which is that of the one record in `blank`.

    Kernels read by offset, so a record of another release must never reach them. A field that it lacks, or
    the added end of one that has grown, keeps the value that it has in `blank`. `renamed` gives today's names.
    """
    if stored.dtype == blank.dtype:
        return as_bytes(stored).copy().view(blank.dtype)
    records = np.repeat(blank, len(stored))
    for old in stored.dtype.names or ():
        if (name := (renamed or {}).get(old, old)) in (blank.dtype.names or ()):
            shared = tuple(map(slice, map(min, stored[old].shape, records[name].shape)))
            records[name][shared] = stored[old][shared]
    return records
