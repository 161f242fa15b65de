"""Python's own functions, written so that the compiler can read them. They serve where a lookup cannot."""

from typing import Any

NOTHING: Any = object()


def total(items: Any, /, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def some(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def every(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def contains(items: Any, wanted: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def first(items: Any, default: Any = NOTHING, /) -> Any:
    for item in items:
        return item
    assert default is not NOTHING, "next has nothing to give"
    return default


def largest(items: Any, /, *, key: Any = None, default: Any = NOTHING, is_reversed: bool = False) -> Any:
    is_found = False
    best = top = None
    for item in items:
        worth = item if key is None else key(item)
        if not is_found or (worth < top if is_reversed else worth > top):
            best, top = item, worth
        is_found = True
    if default is NOTHING:
        assert is_found, "min or max has nothing to choose from; give it a default"
        return best
    return best if is_found else default


def smallest(items: Any, /, *, key: Any = None, default: Any = NOTHING) -> Any:
    return largest(items, key=key, default=default, is_reversed=True)


def item_at(items: Any, at: int, /) -> Any:
    wanted = at + len(items) if at < 0 else at
    for place, item in enumerate(items):
        if place == wanted:
            return item
    raise IndexError("an index is out of range")


def place_of(items: Any, wanted: Any, /) -> int:
    for place, item in enumerate(items):
        if item == wanted:
            return place
    raise ValueError("the item is not in the list")


def times_in(items: Any, wanted: Any, /) -> int:
    return sum(1 for item in items if item == wanted)


def union(cards: Any, items: Any, /) -> Any:
    for card in items:
        cards = cards | card
    return cards


def magnitude(number: int, /) -> int:
    return max(+number, -number, 0)


def quotient_and_remainder(number: int, divisor: int, /) -> tuple[int, int]:
    return number // divisor, number % divisor


def one_by_one(items: Any, /) -> Any:
    return (item for item in items)


def mapped(function: Any, items: Any, /) -> Any:
    return (function(item) for item in items)


def filtered(function: Any, items: Any, /) -> Any:
    return (item for item in items if (item if function is None else function(item)))


STAND_INS: dict[Any, Any] = {
    sum: total,
    any: some,
    all: every,
    next: first,
    max: largest,
    min: smallest,
    abs: magnitude,
    divmod: quotient_and_remainder,
    iter: one_by_one,
    map: mapped,
    filter: filtered,
}
METHODS: dict[str, Any] = {"index": place_of, "count": times_in}
