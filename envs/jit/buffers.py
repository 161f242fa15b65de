"""Fresh arrays without fresh pages."""

import functools
import math
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from trickgym.envs.jit.record import Array
from trickgym.envs.jit.target import CACHE_LINE

_WORTH_KEEPING = 1 << 16  # bytes; the allocator recycles smaller blocks itself
_BLOCKS = 3


def _aligned(size: int) -> Array:
    space = np.empty(size + CACHE_LINE, np.uint8)
    return space[-space.ctypes.data % CACHE_LINE :][:size]


class Recycler:
    """Makes uninitialised arrays of one shape.

    The system zeroes every page of a large new array, which takes as long as filling it. So a large array's
    memory is used again, but only once that array and every view of it have been let go. One thread may use it
    at a time.
    """

    def __init__(self, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self._bytes = math.prod(shape) * self.dtype.itemsize
        self._lent: deque[list[Any]] = deque(maxlen=_BLOCKS)  # each is some memory, and a weak reference to its owner

    def new(self) -> Array:
        if self._bytes < _WORTH_KEEPING:
            return np.empty(self.shape, self.dtype)
        for block in self._lent:
            if block[1]() is None:
                break
        else:
            self._lent.append(block := [_aligned(self._bytes).data, lambda: None])
        owner = np.frombuffer(block[0], self.dtype)  # views refer to this, since its base is not an array
        block[1] = weakref.ref(owner)
        return owner.reshape(self.shape)

    def allocator(self) -> Callable[[], Array]:
        """`new`, by the quickest way for this size."""
        return functools.partial(np.empty, self.shape, self.dtype) if self._bytes < _WORTH_KEEPING else self.new
