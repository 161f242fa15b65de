"""What a game remembers: fields and options as a class declares them, and the slots of a record that hold them."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar, overload

from trickgym.envs.kit import exchanges
from trickgym.envs.kit.cards import Cards, Trick
from trickgym.envs.support.errors import RulesError, show

T = TypeVar("T")
Seat: TypeAlias = Annotated[int, "seat"]
UNSET: Any = ...  # it is still itself in a pickled class


class Domain(NamedTuple):
    """The values that something can have. A number of a range is its own code, and any other value's is its index."""

    values: Sequence[Any]
    optional: bool = False  # None is a value too, whose code comes just before the others

    @property
    def low(self) -> int:
        return self.values.start if isinstance(self.values, range) else 0

    @property
    def high(self) -> int:
        return self.values.stop - 1 if isinstance(self.values, range) else len(self.values) - 1

    @property
    def members(self) -> tuple[Any, ...]:
        """In the order of their codes."""
        return (None, *self.values) if self.optional else tuple(self.values)

    def encode(self, value: Any) -> int:
        if value is None and self.optional:
            return self.low - 1
        is_number = isinstance(value, int)
        if isinstance(value, Cards | float) or (isinstance(self.values, range) and not is_number):
            raise RulesError(f"{show(value)} is not {self}")
        if value not in self.values:
            raise RulesError(f"{show(value)} is not {self}")
        return self.low + self.values.index(value)

    def decode(self, code: int) -> Any:
        return None if code < self.low else self.values[code - self.low]

    def __str__(self) -> str:
        is_range = isinstance(self.values, range)
        listed = f"a whole number from {self.low} to {self.high}" if is_range else f"one of {show(list(self.values))}"
        return f"{listed}, or None" if self.optional else listed


BOOLS = Domain((False, True))
CARDS = Domain(("any set of cards",))  # its code is a mask


@dataclasses.dataclass
class Field:
    """A declaration. Its annotation and the game's options decide its `Slot`."""

    role: Literal["public", "private", "option", "core"]
    meaning: str
    values: Sequence[Any] | None = None
    start: Any = UNSET  # or an option's default
    kept: bool = False
    outer_name: str = ""  # an option's as callers give it, or a core field's in the record
    check: Callable[[Any], Any] | None = None
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.outer_name = self.outer_name or name

    def __get__(self, rules: Any, owner: type) -> Any:
        return self if rules is None else shape_of(rules).read(record_of(rules), self.name)

    def __set__(self, rules: Any, value: Any) -> None:
        shape = shape_of(rules)
        slot = shape.slots[self.name]
        slot.check_writable()
        for seat in range(shape.seats if slot.by_seat else 1) if shape.holds(self.name) else ():
            slot.write(record_of(rules), seat, value, shape.no_cards)


class Slot(NamedTuple):
    """Where a field is kept. A bool for each seat is kept as one mask."""

    field: Field
    stored: str  # its name in the record
    domain: Domain
    by_seat: bool = False
    start: Any = None
    names: Literal["", "seat", "card or suit"] = ""

    @property
    def is_mask_of_seats(self) -> bool:
        return self.by_seat and self.domain is BOOLS

    @property
    def is_the_trick(self) -> bool:
        return self.stored == "trick"

    def check_writable(self) -> None:
        if self.field.role in ("core", "option"):
            how = "is an option, which no hand changes" if self.field.role == "option" else "is kept up to date for you"
            raise RulesError(f"self.{self.field.name} {how}, and cannot be assigned")

    def read(self, record: Any, seat: int, no_cards: Cards) -> Any:
        code = getattr(record, self.stored)
        if self.by_seat:
            code = code >> seat & 1 if self.is_mask_of_seats else code[seat]
        if self.domain is not CARDS:
            return self.domain.decode(int(code))
        cards = no_cards.having(int(code) % 2**64)
        if self.is_the_trick:
            moves = [exchanges.card_in_trick(record, place) for place in range(len(cards))]
            return Trick(cards, (card for move in moves for card in no_cards.having(1 << int(move))))
        return cards

    def write(self, record: Any, seat: int, value: Any, no_cards: Cards) -> None:
        try:
            code = no_cards.bits_of(value) if self.domain is CARDS else self.domain.encode(value)
        except RulesError as error:
            raise RulesError(f"self.{self.field.name} is out of its range: {error}") from None
        if self.is_mask_of_seats:
            setattr(record, self.stored, getattr(record, self.stored) & ~(1 << seat) | code << seat)
        elif self.by_seat:
            getattr(record, self.stored)[seat] = code
        else:
            setattr(record, self.stored, code)


class BySeat(Generic[T]):
    """A field with a value for each seat. Assigning one value to the whole field gives it to every seat."""

    def __init__(self, slot: Slot, record: Any, seats: int, no_cards: Cards) -> None:
        self._slot = slot
        self._read = functools.partial(slot.read, record, no_cards=no_cards)
        self._write = functools.partial(slot.write, record, no_cards=no_cards)
        self._seats = Domain(range(seats))

    @overload
    def __getitem__(self, seat: int) -> T: ...
    @overload
    def __getitem__(self, seat: slice) -> list[T]: ...
    def __getitem__(self, seat: int | slice) -> Any:
        return list(self)[seat] if isinstance(seat, slice) else self._read(self._checked(seat))

    def __setitem__(self, seat: int, value: T) -> None:
        self._slot.check_writable()
        self._write(self._checked(seat), value)

    def _checked(self, seat: int) -> int:
        if not isinstance(seat, int) or seat not in self._seats.values:
            raise RulesError(f"self.{self._slot.field.name}[{show(seat)}]: a seat is {self._seats}")
        return seat

    def __len__(self) -> int:
        return len(self._seats.values)

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self._seats.values)

    def __repr__(self) -> str:
        return repr(list(self))


def _declared(role: Literal["public", "private"], values: Any, meaning: str, start: Any, kept: bool) -> Any:
    if isinstance(values, str):
        values, meaning = None, values
    return Field(role, meaning, values, start, kept)


def public(values: Any = None, meaning: str = "", *, start: Any = UNSET, kept: bool = False) -> Any:
    """A field that every seat sees. It goes back to `start` at each deal or, if it is `kept`, at each match.

    Its annotation says what it holds. An `int` or a `str` also needs its `values`.
    """
    return _declared("public", values, meaning, start, kept)


def private(values: Any = None, meaning: str = "", *, start: Any = UNSET) -> Any:
    """The same for a `BySeat` field, of which each seat sees only its own entry."""
    return _declared("private", values, meaning, start, False)


def option(
    default: Any,
    meaning: str = "",
    values: Sequence[Any] | None = None,
    *,
    name: str = "",
    check: Callable[[Any], Any] | None = None,
) -> Any:
    """A house rule: a bool, a whole number, or one of some words. Callers give it by `name`, if that differs.

    With `check`, which returns a hashable form of a caller's value or raises, it may be anything.
    """
    return Field("option", meaning, values, default, outer_name=name, check=check)


def core(stored: str, values: Sequence[Any] | None = None) -> Any:
    """A field of every game's record."""
    return Field("core", "", values, outer_name=stored)


def record_of(rules: Any) -> Any:
    """What kernels take. In Python it is an object with a record's fields, as Python's own integers."""
    return vars(rules)["<record>"]


def shape_of(rules: Any) -> Any:
    return vars(rules)["<shape>"]


def around(shape: Any, record: Any) -> Any:
    """An instance of a class of rules, for its methods to run as Python."""
    rules = object.__new__(shape.rules)
    vars(rules).update({"<record>": record, "<shape>": shape})
    return rules
