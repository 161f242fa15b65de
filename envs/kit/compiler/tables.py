"""Working out Python's own operations beforehand, and turning values into the integers that stand for them.

Whatever depends only on a few things that each have a few values, such as a card and the trump suit, is evaluated by
Python for every combination. So any pure expression of those compiles, to one lookup.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.kit.compiler.code import Code
from trickgym.envs.kit.compiler.values import (
    FALSE,
    IMPOSSIBLE,
    LIMIT,
    TRUE,
    Either,
    Items,
    Key,
    Mask,
    Number,
    Seats,
    Span,
    Table,
    Truth,
    Unsupported,
    Value,
    constant,
    is_constant,
    likeness,
)
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import InputError, show

F = TypeVar("F", bound=Callable[..., Any])
MOST_ENTRIES = 1 << 14
_MOST_BITS = 63


class TooMany(Unsupported):
    def __init__(self) -> None:
        super().__init__(
            "this is compiled by trying every value of what it reads, and there are too many. Use arithmetic, `if` and "
            "the operations of cards here, or first limit a number, as in min(max(n, 0), 13)"
        )


class _Failure(NamedTuple):
    reason: str


def by_case(method: F) -> F:
    """The method is never given an `Either`. It is compiled for each of its cases."""

    @functools.wraps(method)
    def split(self: "Tables", *arguments: Any) -> Any:
        for at, argument in enumerate(arguments):
            if isinstance(argument, Either):
                return self.cases(
                    argument, lambda case, at=at: split(self, *arguments[:at], case, *arguments[at + 1 :])
                )
        return method(self, *arguments)

    return cast(F, split)


def _attempt(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    for argument in arguments:
        if argument is IMPOSSIBLE:
            return IMPOSSIBLE
    try:
        return function(*arguments)
    except Unsupported:
        raise
    except Exception as error:
        return _Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def _whole(value: Any) -> int:
    if isinstance(value, float):
        raise InputError(f"{value} is not a whole number, and rules count in those; use // to divide")
    if not hasattr(value, "__index__"):
        raise InputError(f"{show(value)} is not a number")
    return int(value)


class Tables(Code):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.looked_up: list[Table] = []  # all that the game's own rules depend on, for `features.suit_kinds`

    def require(self, holds: str, mistake: str) -> None:
        raise NotImplementedError

    def fail(self, mistake: str) -> NoReturn:
        """Python would always raise here."""
        raise NotImplementedError

    def is_in_our_code(self) -> bool:
        raise NotImplementedError

    def cases(self, either: Either, operation: Callable[..., Value]) -> Value:
        raise NotImplementedError

    def table(self, value: Value) -> Table:
        if isinstance(value, Table):
            return value
        if isinstance(value, Number) and value.high - value.low < MOST_ENTRIES:
            numbers = [bool(n) if value.is_bool else n for n in range(value.low, value.high + 1)]
            members = (*[None] * value.optional, *numbers)
            if len(members) == 1:
                return constant(members[0])
            return Table((Key(value.code, value.low - value.optional, members),), members)
        if isinstance(value, Items) and value.kind is not set:  # whose order depends on how it was made
            kind = value.kind
            parts = [part for item in value.items for part in item]
            return self.tabulate(lambda *given: kind(itertools.compress(given[::2], given[1::2])), *parts)
        if isinstance(value, Either):
            return self.tabulate(lambda tag, *cases: cases[tag], value.tag, *value.cases)
        if isinstance(value, Span):
            return self.tabulate(range, value.start, value.stop)
        raise TooMany

    def tabulate(self, function: Callable[..., Any], *arguments: Value) -> Table:
        """A case in which the function raises is checked for here, and is impossible from then on."""
        tables = list(map(self.table, arguments))
        keys = tuple({(key.code, key.low, len(key.members)): key for table in tables for key in table.keys}.values())
        if math.prod(len(key.members) for key in keys) > MOST_ENTRIES:
            raise TooMany
        columns = [self._spread(table, keys) for table in tables]
        entries = [_attempt(function, row) for row in (zip(*columns, strict=True) if tables else [()])]
        valid = [at for at, entry in enumerate(entries) if entry is not IMPOSSIBLE and type(entry) is not _Failure]
        failures = [entry.reason for entry in entries if type(entry) is _Failure]
        if not valid:
            self.fail(failures[-1] if failures else "no hand comes to this")
        if failures:
            holds = self._among(self._place(keys), valid, len(entries))
            self.require(holds, f"it fails for some values, as in: {failures[0]}")
            entries = [IMPOSSIBLE if type(entry) is _Failure else entry for entry in entries]
        first = entries[valid[0]]
        if isinstance(first, int | str | None):
            alike = likeness(first)
            if all(likeness(entries[at]) == alike for at in valid):
                return constant(first)
        return Table(keys, entries)

    @staticmethod
    def _spread(table: Table, keys: tuple[Key, ...]) -> Sequence[Any]:
        """Its entry for each combination of more keys."""
        strides = {}
        stride = 1
        for key in reversed(table.keys):
            strides[key.code, key.low, len(key.members)] = stride
            stride *= len(key.members)
        places = [0]
        for key in keys:
            stride = strides.get((key.code, key.low, len(key.members)), 0)
            places = [place + stride * member for place in places for member in range(len(key.members))]
        return [table.entries[place] for place in places]

    def _place(self, keys: Sequence[Key]) -> str:
        place = ""
        for key in keys:
            part = f"({key.code} - {key.low})" if key.low else key.code
            place = f"({place} * {len(key.members)} + {part})" if place else part
        return place if place.isidentifier() else self.named(place)

    def look_up(self, table: Table) -> str:
        """The code for a table of integers."""
        words = {at: as_word(int(entry)) for at, entry in enumerate(table.entries) if entry is not IMPOSSIBLE}
        if len(different := set(words.values())) == 1:
            return f"({different.pop()})"
        place = self._place(table.keys)
        size = len(table.entries)
        if len(offsets := {word - at for at, word in words.items()}) == 1:
            offset = offsets.pop()
            return self.named(f"{place} + {offset}") if offset else place
        if different == {0, 1}:
            return self.named(self._among(place, [at for at, word in words.items() if word], size))
        return self.named(f"{self.array([words.get(at, 0) for at in range(size)])}[index({place}, {size})]")

    def _among(self, place: str, wanted: Sequence[int], size: int) -> str:
        if len(wanted) == 1:
            return f"int({place} == {wanted[0]})"
        if len(wanted) == size - 1:
            return f"int({place} != {size * (size - 1) // 2 - sum(wanted)})"
        if size <= _MOST_BITS:
            return f"({mask_of(wanted)} >> {place} & 1)"
        chosen = set(wanted)
        return f"{self.array([int(at in chosen) for at in range(size)])}[index({place}, {size})]"

    def ranged(self, code: str, low: int, high: int, is_bool: bool = False) -> Number | Table:
        """The result of an operation."""
        if low == high:
            return constant(bool(low) if is_bool else low)
        return Number(self.named(code), low, high, is_bool)

    def words_in(self, numbers: Sequence[int]) -> list[int]:
        """Only the kit's own numbers may be masks, which use all 64 bits."""
        if max(numbers) >> (64 if self.is_in_our_code() else 63) > 0 or min(numbers) < -(1 << 63):
            raise Unsupported("this number is too large")
        return list(map(as_word, numbers))

    def number(self, value: Value) -> Number:
        """As Python's `operator.index` gives it, but a bool stays one."""
        if isinstance(value, Either):
            return self.number(self.cases(value, lambda case: self.integer(self.number(case))))
        if isinstance(value, Number):
            if value.optional:
                self.require(f"{value.code} >= {value.low}", "None is used as a number")
            return Number(value.code, value.low, value.high, value.is_bool)
        if not isinstance(value, Table):
            hint = "; for how many there are, use len" if isinstance(value, Mask | Items) else ""
            self.fail(f"a whole number is needed here{hint}")
        if not self.is_in_our_code():
            self.looked_up.append(value)
        table = self.tabulate(_whole, value)
        words = self.words_in(table.possible)
        return Number(self.look_up(table), min(words), max(words), value.types == {bool})

    @staticmethod
    def integer(number: Number) -> Number:
        return Number(number.code, number.low, number.high)

    def within(self, value: Value, low: int = -LIMIT, high: int = LIMIT, mistake: str = "") -> Number:
        number = self.number(value)
        mistake = mistake or "a number is too large"
        if number.high < low or number.low > high:
            self.fail(mistake)
        if number.low < low or number.high > high:
            self.require(f"({number.code} >= {low}) & ({number.code} <= {high})", mistake)
        return Number(number.code, max(low, number.low), min(high, number.high), number.is_bool)

    @by_case
    def truth(self, value: Value) -> Truth:
        """A bool, which is a constant wherever it can be."""
        if isinstance(value, Mask):
            return self.ranged(f"int({value.code} != 0)", 0, 1, True)
        if isinstance(value, Items):
            there = [self.number(condition).code for _, condition in value.items]
            is_sure = any(condition is TRUE for _, condition in value.items)
            return self.ranged(" | ".join(there), int(is_sure), int(bool(there)), True)
        if isinstance(value, Table | Span):
            table = self.tabulate(bool, value)
            return table if is_constant(table) else self.number(table)
        if not isinstance(value, Number):
            advice = "give it a seat" if isinstance(value, Seats) else "call the method"
            raise Unsupported(f"this is always true; use any(...) or all(...), or {advice}")
        if value.optional:
            return self.ranged(f"int(({value.code} != 0) & ({value.code} >= {value.low}))", 0, 1, True)
        if value.low == value.high:
            return constant(value.low != 0)
        if value.is_bool:
            return value
        return self.ranged(f"int({value.code} != 0)", int(not value.low <= 0 <= value.high), 1, True)

    def negated(self, truth: Truth) -> Truth:
        if isinstance(truth, Table):
            return FALSE if truth is TRUE else TRUE
        return self.ranged(f"{truth.code} ^ 1", 0, 1, True)

    def both(self, one: Truth, other: Truth) -> Truth:
        if isinstance(one, Table):
            return other if one is TRUE else FALSE
        if isinstance(other, Table):
            return one if other is TRUE else FALSE
        return self.ranged(f"{one.code} & {other.code}", 0, 1, True)
