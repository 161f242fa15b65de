"""Python's own functions, written so that the compiler can read them. They serve where a lookup cannot."""

from typing import Any

NOTHING: Any = object()


def total(items: Any, start: Any = 0) -> Any:
    for item in items:
        start += item
    return start


def some(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def every(items: Any) -> bool:
    return not some(not item for item in items)


def contains(items: Any, wanted: Any) -> bool:
    return some(item == wanted for item in items)


def length(items: Any) -> Any:
    return total(1 for _ in items)


def first(items: Any, default: Any = NOTHING) -> Any:
    for item in items:
        return item
    assert default is not NOTHING, "next has nothing to give"
    return default


def _best(items: Any, sign: int, key: Any, default: Any) -> Any:
    best = None
    top = 0
    for item in items:
        worth = sign * (item if key is None else key(item))
        if best is None or worth > top:
            best = item
            top = worth
    if default is NOTHING:
        assert best is not None, "min or max has nothing to choose from; give it a default"
        return best
    return default if best is None else best


def largest(items: Any, key: Any = None, default: Any = NOTHING) -> Any:
    return _best(items, 1, key, default)


def smallest(items: Any, key: Any = None, default: Any = NOTHING) -> Any:
    return _best(items, -1, key, default)


def union(cards: Any, items: Any) -> Any:
    """A list of cards, as a set."""
    for card in items:
        cards |= card
    return cards


def magnitude(number: int) -> int:
    return max(number, -number, 0)


def quotient_and_remainder(number: int, divisor: int) -> tuple[int, int]:
    return number // divisor, number % divisor


STAND_INS = {
    sum: total,
    any: some,
    all: every,
    len: length,
    next: first,
    max: largest,
    min: smallest,
    abs: magnitude,
    divmod: quotient_and_remainder,
}
