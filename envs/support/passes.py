"""Iterators that can be gone through more than once."""

from collections.abc import Callable, Iterator
from typing import Self, TypeVar

T = TypeVar("T")


class Passes(Iterator[T]):
    """A loop goes on with the pass under way or, once that has ended, begins another. A generator would be empty."""

    def __init__(self, begin: Callable[[], Iterator[T]]) -> None:
        self._begin = begin
        self._items = begin()
        self._ended = False

    def __iter__(self) -> Self:
        if self._ended:
            self._items = self._begin()
            self._ended = False
        return self

    def __next__(self) -> T:
        try:
            return next(self._items)
        except BaseException:  # any error ends a generator, as its last item does
            self._ended = True
            raise
