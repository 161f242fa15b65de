"""A game's options: their defaults, and the checking of what callers pass."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core.state import EPISODES, REWARDS
from trickgym.envs.support.errors import InputError, show, whole_number


class Option(NamedTuple):
    """`check` returns a value in its one hashable form, or raises. `values` lists them, where they are few."""

    name: str
    default: Any
    check: Callable[[Any], Any]
    values: Sequence[Any]
    takes_list: bool = False  # of numbers
    meaning: str = ""


def flag(name: str, default: bool) -> Option:
    def check(value: Any) -> bool:
        if isinstance(value, bool | np.bool_):
            return bool(value)
        raise InputError(f"{name} must be True or False, not {show(value)}")

    return Option(name, default, check, (False, True))


def choice(name: str, values: Sequence[Any]) -> Option:
    """One of some words or numbers. The first is the default, and the record holds the chosen one's index."""

    def check(value: Any) -> Any:
        if isinstance(value, str | int | np.integer) and not isinstance(value, bool) and value in values:
            return values[values.index(value)]
        raise InputError(f"{name} must be one of {', '.join(map(repr, values))}, not {show(value)}")

    return Option(name, values[0], check, values)


def number(name: str, default: int, low: int, high: int) -> Option:
    return Option(name, default, lambda value: whole_number(name, value, low, high), range(low, high + 1))


COMMON = (choice("episode", EPISODES)._replace(meaning="a whole match, or a single hand"), choice("reward", REWARDS))
