"""Words that rules give to a part of a score, or to a limit on moves. The compiled form has only the values."""

import contextlib
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_LIMITS: ContextVar[list[tuple[Any, str]] | None] = ContextVar("limits", default=None)


class Score(int):
    """A number that is the sum of its `parts`. Adding, subtracting and multiplying keep them, and nothing else does."""

    parts: dict[str, int]  # by name; those with none are under ""

    def __new__(cls, parts: Iterable[tuple[str, int]]) -> "Score":
        merged: dict[str, int] = {}
        for name, points in parts:
            merged[name] = merged.get(name, 0) + points
        score = super().__new__(cls, sum(merged.values()))
        score.parts = merged
        return score

    def __reduce__(self) -> tuple[Any, ...]:
        return Score, (list(self.parts.items()),)

    def __add__(self, other: int) -> int:
        return Score([*self.parts.items(), *parts_of(other).items()]) if isinstance(other, int) else NotImplemented

    def __radd__(self, other: int) -> int:
        return Score([*parts_of(other).items(), *self.parts.items()]) if isinstance(other, int) else NotImplemented

    def __mul__(self, times: int) -> int:
        if not isinstance(times, int):
            return NotImplemented
        return Score((name, points * int(times)) for name, points in self.parts.items())

    __rmul__ = __mul__

    def __neg__(self) -> int:
        return self * -1

    def __sub__(self, other: int) -> int:
        return self + -other if isinstance(other, int) else NotImplemented

    def __rsub__(self, other: int) -> int:
        return other + -self if isinstance(other, int) else NotImplemented


def parts_of(points: int) -> dict[str, int]:
    return points.parts if isinstance(points, Score) else {"": int(points)}


def part(points: int, name: str, /) -> int:
    """The same points, named as in "60 for making the bid"."""
    return Score([(str(name), int(points))]) if isinstance(points, int) else 0 + points


def rule(moves: T, reason: str, /) -> T:
    """The same cards or calls. Whoever tries another is given this reason."""
    if (limits := _LIMITS.get()) is not None:
        limits.append((moves, str(reason)))
    return moves


@contextlib.contextmanager
def noting_limits() -> Iterator[list[tuple[Any, str]]]:
    """The arguments of each `rule` that runs meanwhile."""
    limits: list[tuple[Any, str]] = []
    token = _LIMITS.set(limits)
    try:
        yield limits
    finally:
        _LIMITS.reset(token)
