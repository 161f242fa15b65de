"""What the compiler knows of an expression. Each kind of value stands for exactly one Python value, type and all.

A `code` is the source of an int64 that will not change. It is within its bounds wherever its value can be reached,
even for an item that is not in its list, so a lookup by it is always safe.
"""

import ast
import dataclasses
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from trickgym.envs.kit.cards import Card, Cards
from trickgym.envs.kit.fields import Slot

LIMIT = 1 << 31  # of arithmetic, so that no product can overflow
IMPOSSIBLE: Any = object()  # in a table, a case that a check has ruled out


class Unsupported(Exception):
    """Something that cannot be compiled, and how to write it instead."""


class DeadEnd(Exception):
    """The code that has just been written always raises, so nothing follows it."""


@dataclasses.dataclass(frozen=True, eq=False)
class Number:
    """An int or a bool. If it is `optional`, the code just below `low` stands for None."""

    code: str
    low: int = -(1 << 63)
    high: int = (1 << 63) - 1
    is_bool: bool = False
    optional: bool = False


class Key(NamedTuple):
    """Something that is known only while playing, and is one of a few `members`."""

    code: str
    low: int  # the code of the first
    members: tuple[Any, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Any Python value, worked out beforehand for every combination of its keys. With no keys it is a constant."""

    keys: tuple[Key, ...]
    entries: Sequence[Any]

    @property
    def possible(self) -> list[Any]:
        return [entry for entry in self.entries if entry is not IMPOSSIBLE]

    @property
    def types(self) -> set[type]:
        return set(map(type, self.possible))


@dataclasses.dataclass(frozen=True, eq=False)
class Mask:
    """A bit for each card. Its `kind` is `Cards`, `Trick`, or a list of cards in the order of the deck."""

    code: str
    kind: type = Cards


@dataclasses.dataclass(frozen=True, eq=False)
class Items:
    """A list, a tuple or a set. Each item is there only if its condition holds."""

    items: Sequence[tuple["Value", "Truth"]]
    kind: type = list

    @property
    def is_full(self) -> bool:
        return all(there is TRUE for _, there in self.items)


@dataclasses.dataclass(frozen=True, eq=False)
class Either:
    """One of several values that are too unlike to share a code. The `tag` is its place among them."""

    tag: Number
    cases: Sequence["Value"]


@dataclasses.dataclass(frozen=True, eq=False)
class Span:
    """A range."""

    start: Number
    stop: Number


@dataclasses.dataclass(eq=False)
class Stream:
    """An iterator. It may be used once, in the `loop` that made it."""

    source: "Generator | Numbered | Turns"
    loop: object
    is_used: bool = False


class Generator(NamedTuple):
    """A comprehension, the frame of its variables, and the first thing that it loops over."""

    element: ast.expr
    loops: Sequence[ast.comprehension]
    frame: Any
    first: "Value"


class Numbered(NamedTuple):
    """What `enumerate` gives."""

    items: "Value"
    start: "Value"


@dataclasses.dataclass(frozen=True, eq=False)
class Closure:
    """A lambda, and the frame that it was written in."""

    node: ast.Lambda
    frame: Any
    defaults: dict[str, "Value"]


@dataclasses.dataclass(frozen=True, eq=False)
class Method:
    function: Callable[..., Any]
    receiver: "Value"


@dataclasses.dataclass(frozen=True, eq=False)
class Seats:
    """A `BySeat` field."""

    slot: Slot


@dataclasses.dataclass(frozen=True, eq=False)
class This:
    """The instance of the rules. Through `super()`, it has only the classes that come after `beyond`."""

    beyond: type | None = None


class Raw:
    """Its record."""


@dataclasses.dataclass(frozen=True, eq=False)
class Unusable:
    """A variable that cannot be read here."""

    reason: str


Value: TypeAlias = (
    Number | Table | Mask | Items | Either | Span | Stream | Closure | Method | Seats | This | Raw | Unusable
)
Truth: TypeAlias = Number | Table  # a bool: TRUE, FALSE, or a number
Turns: TypeAlias = list[tuple[Callable[[], Value], Truth]]  # as `Items`, but each is read only when its turn comes

TRUE, FALSE, NONE = (Table((), [value]) for value in (True, False, None))
THIS = This()


def constant(value: Any) -> Table:
    return TRUE if value is True else FALSE if value is False else NONE if value is None else Table((), [value])


def is_constant(value: object) -> bool:
    return isinstance(value, Table) and not value.keys


def value_of(value: Value, what: str = "this") -> Any:
    if not isinstance(value, Table) or value.keys:
        raise Unsupported(f"{what} must be a constant")
    return value.entries[0]


def full(values: Sequence[Value], kind: type = tuple) -> Items:
    return Items([(value, TRUE) for value in values], kind)


def likeness(entry: Any) -> Hashable:
    """The same for two Python values only if rules cannot tell them apart, as they can 1 and True."""
    kind: Any = type(entry)
    if kind in (list, tuple):
        return kind, *map(likeness, entry)
    if kind in (int, str, Card, float, range):
        return kind, repr(entry)
    return id(entry)
