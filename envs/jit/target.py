"""What kernels are being compiled for: this processor, or a device that runs one row in each of its threads."""

import contextlib
from collections.abc import Iterator

from numba.core.compiler_lock import global_compiler_lock

_portable = False


def is_portable() -> bool:
    """Whether the code being made may use nothing of this processor's: no instruction, assembly or address of code."""
    return _portable


@contextlib.contextmanager
def portable() -> Iterator[None]:
    """It holds the compiler's lock, so no other thread compiles meanwhile."""
    global _portable
    with global_compiler_lock:
        before, _portable = _portable, True
        try:
            yield
        finally:
            _portable = before
