"""Fresh arrays without fresh pages."""

import functools
import math
import weakref
from collections import deque
from collections.abc import Callable

import numpy as np

from trickgym.envs.jit.record import Array
from trickgym.envs.jit.target import CACHE_LINE

_WORTH_KEEPING = 1 << 16  # bytes; the allocator recycles smaller blocks itself
_SPARES = 2


def _aligned(size: int) -> Array:
    space = np.empty(size + CACHE_LINE, np.uint8)
    return space[-space.ctypes.data % CACHE_LINE :][:size]


class Recycler:
    """Makes uninitialised arrays of one shape.

    The system zeroes every page of a large new array, which takes as long as filling it. So a large array's
    memory is used again, but only once that array and every view of it have been let go.
    """

    def __init__(self, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self._bytes = math.prod(shape) * self.dtype.itemsize
        self._spare: deque[Array] = deque(maxlen=_SPARES)

    def new(self) -> Array:
        if self._bytes < _WORTH_KEEPING:
            return np.empty(self.shape, self.dtype)
        memory = self._spare.pop() if self._spare else _aligned(self._bytes)
        owner = np.frombuffer(memory.data, self.dtype)  # views refer to this, since its base is not an array
        recycle = weakref.finalize(owner, self._spare.append, memory)
        recycle.atexit = False  # by default it is also called at exit, when the array may still be in use
        return owner.reshape(self.shape)

    def allocator(self) -> Callable[[], Array]:
        """`new`, by the quickest way for this size."""
        return functools.partial(np.empty, self.shape, self.dtype) if self._bytes < _WORTH_KEEPING else self.new
