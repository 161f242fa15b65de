"""What the compiler knows of an expression. `code` is always the source of an int64 that will not change."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from trickgym.envs.kit.fields import Domain, Slot

LIMIT = 1 << 31  # of arithmetic, so that no product can overflow
CALLS = Domain(("any list of calls",))  # its code is a word of legal actions


class Unsupported(Exception):
    """Something that cannot be compiled, and how to write it instead."""


class Number(NamedTuple):
    """If it is `optional`, the code just below `low` stands for None."""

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


class Failure(NamedTuple):
    """In a table, where working out the value raised an error. It is a fault only if a hand comes to it."""

    reason: str


class Table(NamedTuple):
    """Any Python value, worked out beforehand for every combination of its keys. With no keys it is a constant."""

    keys: tuple[Key, ...]
    entries: Sequence[Any]


class Mask(NamedTuple):
    code: str
    domain: Domain  # CARDS or CALLS


class Items(NamedTuple):
    """A list, each of whose items is there only if its condition holds."""

    items: list[tuple["Value", "Value"]]
    kind: Any = list


class Span(NamedTuple):
    """A range."""

    start: "Value"
    stop: "Value"


class Lazy(NamedTuple):
    """A generator expression or a lambda, and the frame that it was written in."""

    node: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.Lambda
    frame: Any


class Method(NamedTuple):
    function: Callable[..., Any]
    receiver: "Value"


class Seats(NamedTuple):
    """A `BySeat` field."""

    slot: Slot


class This(NamedTuple):
    """The instance of the rules. Through `super()`, it has only the classes that come after `beyond`."""

    beyond: type | None = None


class Raw(NamedTuple):
    """Its record."""


class Unusable(NamedTuple):
    """A variable that cannot be read here."""

    reason: str


Value: TypeAlias = Number | Table | Mask | Items | Span | Lazy | Method | Seats | This | Raw | Unusable


def constant(value: Any) -> Table:
    return Table((), [value])


def is_constant(value: Value) -> bool:
    return isinstance(value, Table) and not value.keys


def value_of(value: Value, what: str = "this") -> Any:
    if not isinstance(value, Table) or value.keys:
        raise Unsupported(f"{what} must be a constant")
    return value.entries[0]


TRUE = constant(True)
FALSE = constant(False)
NONE = constant(None)
