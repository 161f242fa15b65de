"""Working out Python's own operations beforehand, and turning values into the integers that stand for them.

Whatever depends only on a few things that each have a few values, such as a card and the trump suit, is evaluated by
Python for every combination. So any pure expression of those compiles, to one lookup.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.kit.cards import SUITS, Card, Cards, Kind, Suit
from trickgym.envs.kit.compiler.code import Code, If
from trickgym.envs.kit.compiler.values import (
    CALLS,
    FALSE,
    LIMIT,
    TRUE,
    Failure,
    Items,
    Key,
    Mask,
    Number,
    Table,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
)
from trickgym.envs.kit.fields import BOOLS, CARDS, Domain
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import InputError, show

MOST_ENTRIES = 1 << 14
_MOST_BITS = 63


class TooMany(Unsupported):
    def __init__(self) -> None:
        super().__init__(
            "this is compiled by trying every value of what it reads, and there are too many. Use arithmetic, `if` and "
            "the operations of cards here, or first limit a number, as in min(max(n, 0), 13)"
        )


def _attempt(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    for argument in arguments:
        if isinstance(argument, Failure):
            return argument
    try:
        return function(*arguments)
    except Exception as error:
        return Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def _whole(value: Any) -> int:
    if isinstance(value, float):
        raise InputError(f"{value} is not a whole number, and rules count in those; use // to divide")
    if not hasattr(value, "__index__"):
        raise InputError(f"{show(value)} is not a number")
    return int(value)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset)


class Tables(Code):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.assigned: set[str] = set()  # the fields that a hand can change
        self.looked_up: list[Table] = []  # all that the game's own rules depend on, for `symmetry`

    def require(self, holds: str, mistake: str) -> None:
        raise NotImplementedError

    def is_in_our_code(self) -> bool:
        raise NotImplementedError

    def table(self, value: Value) -> Table:
        if isinstance(value, Table):
            return value
        if isinstance(value, Number) and value.high - value.low < MOST_ENTRIES:
            numbers = [bool(n) if value.is_bool else n for n in range(value.low, value.high + 1)]
            members = (*[None] * value.optional, *numbers)
            return Table((Key(value.code, value.low - value.optional, members),), members)
        if isinstance(value, Items):
            kind = value.kind
            parts = [part for item in value.items for part in item]
            return self.tabulate(lambda *given: kind(itertools.compress(given[::2], given[1::2])), *parts)
        raise TooMany

    def tabulate(self, function: Callable[..., Any], *arguments: Value) -> Table:
        tables = list(map(self.table, arguments))
        keys = tuple({(key.code, key.low, len(key.members)): key for table in tables for key in table.keys}.values())
        sizes = [len(key.members) for key in keys]
        if math.prod(sizes) > MOST_ENTRIES:
            raise TooMany
        columns = [self._spread(table, keys) for table in tables]
        entries = (
            [_attempt(function, row) for row in zip(*columns, strict=True)] if tables else [_attempt(function, ())]
        )
        if all(isinstance(entry, Failure) for entry in entries):
            raise Unsupported(entries[-1].reason)
        first = entries[0]
        if isinstance(first, int | str | None) and all(type(e) is type(first) and e == first for e in entries):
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

    def _look_up(self, table: Table) -> str:
        """The code for a table of integers."""
        entries = table.entries
        valid = [place for place, entry in enumerate(entries) if not isinstance(entry, Failure)]
        if not table.keys:
            return f"({as_word(int(entries[0]))})"
        place = ""
        for key in table.keys:
            part = f"({key.code} - {key.low})" if key.low else key.code
            place = f"({place} * {len(key.members)} + {part})" if place else part
        place = place if place.isidentifier() else self.named(place)
        if len(valid) < len(entries):
            reason = next(entry.reason for entry in entries if isinstance(entry, Failure))
            self.require(self._among(place, valid, len(entries)), f"it fails for some values, as in: {reason}")
        for step in (0, 1):
            if len(offsets := {entries[at] - step * at for at in valid}) == 1:
                offset = as_word(int(offsets.pop()))
                return f"({offset})" if not step else self.named(f"{place} + {offset}") if offset else place
        if {entries[at] for at in valid} == {0, 1}:
            return self.named(self._among(place, [at for at in valid if entries[at]], len(entries)))
        array = self.array([0 if isinstance(entry, Failure) else int(entry) for entry in entries])
        return self.named(f"{array}[index({place}, {len(entries)})]")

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

    def number(self, value: Value) -> Number:
        if isinstance(value, Number):
            if value.optional:
                self.require(f"{value.code} >= {value.low}", "None is used as a number")
            return value._replace(optional=False)
        if not isinstance(value, Table):
            hint = "; for how many there are, use len" if isinstance(value, Mask | Items) else ""
            raise Unsupported(f"a whole number is needed here{hint}")
        if not self.is_in_our_code():
            self.looked_up.append(value)
        table = self.tabulate(_whole, value)
        numbers = [entry for entry in table.entries if not isinstance(entry, Failure)]
        if max(numbers) >> 64 > 0 or min(numbers) < -(1 << 63):
            raise Unsupported("this number is too large")
        is_bool = all(isinstance(entry, bool | Failure) for entry in value.entries)
        signed = list(map(as_word, numbers))
        return Number(self._look_up(table), min(signed), max(signed), is_bool)

    def within(self, value: Value, low: int = -LIMIT, high: int = LIMIT, mistake: str = "") -> Number:
        number = self.number(value)
        mistake = mistake or "a number is too large"
        if number.high < low or number.low > high:
            raise Unsupported(mistake)
        if number.low < low or number.high > high:
            self.require(f"({number.code} >= {low}) & ({number.code} <= {high})", mistake)
        return number._replace(low=max(low, number.low), high=min(high, number.high))

    def truth(self, value: Value) -> Number | Table:
        """A bool, which is a constant wherever it can be."""
        if isinstance(value, Mask):
            return self.ranged(f"int({value.code} != 0)", 0, 1, True)
        if isinstance(value, Items):
            there = [self.number(condition).code for _, condition in value.items]
            is_sure = any(condition == TRUE for _, condition in value.items)
            return self.ranged(" | ".join(there), int(is_sure), int(bool(there)), True)
        if isinstance(value, Table):
            table = self.tabulate(bool, value)
            return table if is_constant(table) else self.number(table)
        if not isinstance(value, Number):
            raise Unsupported("this is neither true nor false; use any(...) or all(...), or call the method")
        if value.optional:
            return self.ranged(f"int(({value.code} != 0) & ({value.code} >= {value.low}))", 0, 1, True)
        if value.is_bool:
            return value
        return self.ranged(f"int({value.code} != 0)", int(not value.low <= 0 <= value.high), 1, True)

    def mask(self, value: Value, domain: Domain = CARDS) -> str:
        if isinstance(value, Mask) and value.domain is domain:
            return value.code
        if isinstance(value, Items):
            name = self.named("0")
            for item, condition in value.items:
                if is_constant(item):
                    self.lines.append(f"{name} = {name} | {self.mask(item, domain)} & -{self.number(condition).code}")
                else:
                    with self.writing([]) as then:
                        self.do(f"{name} = {name} | {self.mask(item, domain)}")
                    self.lines.append(If(self.number(condition).code, then, []))
            return name
        if not isinstance(value, Table):
            raise Unsupported("cards are needed here" if domain is CARDS else "a list of calls is needed here")
        if domain is CALLS:
            self.looked_up.append(value)
            return self._look_up(self.tabulate(self.shape.choices_of, value))
        no_cards = self.shape.no_cards
        table = self.tabulate(lambda cards: no_cards.having(no_cards.bits_of(cards)), value)
        self.looked_up.append(table)
        return self._look_up(self.tabulate(lambda cards: cards.bits, table))

    def load(self, domain: Domain, code: str) -> Value:
        if domain is CARDS or domain is CALLS:
            return Mask(code, domain)
        if domain is BOOLS or isinstance(domain.values, range):
            return Number(code, domain.low, domain.high, domain is BOOLS, domain.optional)
        return Table((Key(code, domain.low - domain.optional, domain.members),), domain.members)

    def store(self, domain: Domain, value: Value, what: str = "a value") -> str:
        if domain is CARDS or domain is CALLS:
            return self.mask(value, domain)
        mistake = f"{what} is out of its range: it must be {domain}"
        if isinstance(value, Number) and (domain is BOOLS or isinstance(domain.values, range)):
            if not (value.optional and domain.optional):
                return self.within(value, domain.low, domain.high, mistake).code
            is_none = self.named(f"{value.code} < {value.low}")
            if value.low < domain.low or value.high > domain.high:
                self.require(f"{is_none} | ({value.code} >= {domain.low}) & ({value.code} <= {domain.high})", mistake)
            return self.named(f"either({is_none}, {domain.low - 1}, {value.code})")

        def encode(member: Any) -> int:
            try:
                return domain.encode(member)
            except InputError:
                raise InputError(f"{mistake}, and not {show(member)}") from None

        table = self.table(value)
        self.looked_up.append(table)
        return self._look_up(self.tabulate(encode, table))

    def domain_of(self, values: Sequence[Value]) -> Domain:
        """One that can hold any of these."""
        for value in values:
            if isinstance(value, Unusable):
                raise Unsupported(value.reason)
        masks = [value.domain for value in values if isinstance(value, Mask)]
        tables = [value for value in values if isinstance(value, Table)]
        numbers = [value for value in values if isinstance(value, Number)]
        parts = [item for value in values if isinstance(value, Items) for item, _ in value.items]
        members = [entry for table in tables for entry in table.entries if not isinstance(entry, Failure)]
        if masks:
            return masks[0]
        if len(tables) + len(numbers) < len(values):
            listed = [entry for part in parts if isinstance(part, Table) for entry in part.entries]
            if not listed or not all(isinstance(entry, str | Failure) for entry in listed):
                raise Unsupported(
                    "what comes out of an `if` or a loop must be a number, a card, a suit, a word, cards or a list of "
                    "calls; keep other things in variables of their own"
                )
            return CARDS if any(isinstance(entry, Card) for entry in listed) else CALLS
        present = [member for member in members if member is not None]
        optional = len(present) < len(members) or any(number.optional for number in numbers)
        if not (present or numbers):
            return Domain((), optional)
        if all(isinstance(member, int) for member in present):
            if not optional and all(isinstance(m, bool) for m in present) and all(n.is_bool for n in numbers):
                return BOOLS
            ends = [*map(as_word, map(int, present)), *(end for n in numbers for end in (n.low, n.high))]
            return Domain(range(min(ends), max(ends) + 1), optional)
        if numbers:
            raise Unsupported("this is a number in some cases and something else in others")
        if any(isinstance(member, Cards | Kind) and not isinstance(member, Suit) for member in present):
            return CARDS
        if all(_is_list(member) and all(c in self.shape.calls for c in member) for member in present):
            return CALLS
        for usual in (SUITS, self.shape.deck, self.shape.calls):
            if all(isinstance(member, str) and member in usual for member in present):
                return Domain(usual, optional)
        different: list[Any] = []
        for member in present:
            if member not in different:
                different.append(member)
        return Domain(tuple(different), optional)

    def negated(self, truth: Number | Table) -> Number | Table:
        if isinstance(truth, Table):
            return FALSE if truth.entries[0] else TRUE
        return self.ranged(f"{truth.code} ^ 1", 0, 1, True)
