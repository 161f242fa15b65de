"""Taking parsed JSON apart, with errors that say where."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from trickgym.envs.support.errors import InputError, show

T = TypeVar("T")
_REQUIRED: Any = object()
_WORDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


class RecordError(InputError):
    """A file that cannot be read as games, or a game that cannot be written."""


class RecordWarning(UserWarning):
    """A file was read, but not all of it."""


@contextlib.contextmanager
def located(where: str) -> Iterator[None]:
    """Put `where` in front of any input error."""
    try:
        yield
    except InputError as error:
        raise RecordError(f"{where}: {error}") from None


def expect(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise RecordError(f"{what} must be {_WORDS[kind]}, not {show(value)}")
    return value


def each_of(given: Any, kind: Any, wanted: str) -> Iterator[Any]:
    """One thing of a kind, or many. A list is checked whole at once, and any other iterable as it is read."""

    def checked(thing: object) -> object:
        if not isinstance(thing, kind):
            raise RecordError(f"{wanted}, not {show(thing)}")
        return thing

    if isinstance(given, list | tuple):
        return iter([checked(thing) for thing in given])
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes) and getattr(given, "ndim", None) != 0
    return map(checked, given) if many else iter([checked(given)])


def take(source: dict[str, Any], key: str, kind: type[T], default: Any = _REQUIRED) -> T:
    if source.get(key) is not None:
        return expect(source[key], kind, key)
    if default is _REQUIRED:
        raise RecordError(f"{key} is missing")
    return default  # type: ignore[no-any-return]


def texts(values: Any, what: str) -> list[str]:
    return [expect(value, str, f"each of {what}") for value in expect(values, list, what)]


def comments_in(source: dict[str, Any], key: str, first_move: int = 0) -> dict[int, list[str]]:
    """Comments by move, from an object whose keys count moves from `first_move`."""
    comments = {}
    for move, said in take(source, key, dict, {}).items():
        if not (move.isascii() and move.isdigit() and len(move) < 4):
            raise RecordError(f"the keys of {key} must be numbers of moves, not {show(move)}")
        comments[first_move + int(move)] = texts(said, key)
    return comments
