"""Stack space, copies, addresses and failure for compiled code, which has no heap."""

from typing import Any, TypeVar

from trickgym.envs.jit.compile import instruction
from trickgym.envs.jit.faults import report
from trickgym.envs.jit.record import Array

T = TypeVar("T")


@instruction
def stack(dtype: Any, length: int) -> Array:
    """An uninitialised array of a constant length, which lasts until the caller returns."""
    raise NotImplementedError


@instruction
def stack_like(record: Any, length: int) -> Array:
    """The same, of records like this one."""
    raise NotImplementedError


@instruction
def array_at(address: int, dtype: Any, length: int) -> Array:
    """The array at an address. Python keeps it alive."""
    raise NotImplementedError


@instruction
def record_at(address: int, dtype: Any) -> Any:
    """The record at an address. Python keeps it alive."""
    raise NotImplementedError


@instruction
def is_raised(address: int) -> bool:
    """Whether the word at an address is other than 0. It is read afresh each time, since another thread sets it."""
    raise NotImplementedError


@instruction
def assign(target: T, source: T) -> None:
    """Copy one record over another. numba's own `records[i] = record` moves a byte at a time."""
    raise NotImplementedError


@instruction
def copy_of(record: T) -> T:
    """A copy on the stack. Each place that calls this has one slot, which a loop reuses."""
    raise NotImplementedError


@instruction
def require(holds: int, code: int) -> None:
    """Unless it holds, return at once from every caller, and have Python raise that `fault`."""
    if not holds:
        report(code)


@instruction
def words_of(record: Any) -> Array:
    """The same memory, as int64."""
    raise NotImplementedError


@instruction
def call(address: int, record: Any, a: int, b: int, c: int) -> int:
    """Call a `Callback`."""
    raise NotImplementedError


@instruction
def spread(out: Array, at: int, bits: int, skipped: int) -> None:
    """Write 32 bits, after up to 32 that are skipped, as bytes of 0 or 1, with one vector store."""
    raise NotImplementedError


@instruction
def spread_word(out: Array, at: int, bits: int) -> None:
    """The same for all 64 bits, with as few stores as the processor's vectors allow."""
    raise NotImplementedError


@instruction
def stream_word(out: Array, at: int, bits: int) -> None:
    """The same for a whole line of the cache, which goes straight to memory without being read first."""
    raise NotImplementedError


@instruction
def finish_streams() -> None:
    """Wait until other threads can see what `stream_word` wrote."""
    raise NotImplementedError


@instruction
def place_in_line(array: Array) -> int:
    """How many bytes into a line of the cache an array starts."""
    raise NotImplementedError


@instruction
def holds_words(array: Array) -> bool:
    """Whether an array is of int64. It is known when compiling, so a branch on it costs nothing."""
    raise NotImplementedError


@instruction
def is_unsigned(array: Array) -> bool:
    """The same, for whether it is of uint8."""
    raise NotImplementedError


@instruction
def prefetch(array: Array, offset: int) -> None:
    """Ask for the memory that many bytes into an array, to write it soon. Any offset is harmless."""
    raise NotImplementedError


@instruction
def prefetch_record(record: Any, ahead: int) -> None:
    """The same for all of the record that lies that many further on in its array."""
    raise NotImplementedError


def address_of(array: Array) -> int:
    """For Python: where an array's data starts."""
    return int(array.ctypes.data)
