"""The errors that bad input raises, and the checks that many callers share."""

import contextlib
import importlib
import numbers
import os
import reprlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard, cast

import numpy as np


class InputError(ValueError):
    """The caller's mistake. The command line prints it on one line, without a traceback."""


class IllegalAction(InputError):
    """An action that the rules do not allow now. Nothing was changed."""


class RulesError(InputError):
    """A mistake in the rules of a user's game."""


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


class SetupError(RuntimeError):
    """Something about this process or machine keeps trickgym from running."""


def show(value: object) -> str:
    """A short, escaped form of a caller's value, fit for an error message."""
    return reprlib.repr(value)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool)):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {span}, not {show(value)}")


def flag(name: str, value: object) -> bool:
    """`value` as a bool, if it is one, or 0 or 1."""
    if type(value) is bool or (isinstance(value, numbers.Integral | np.bool_) and value in (0, 1)):
        return bool(value)
    raise InputError(f"{name} must be True or False, not {show(value)}")


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def listed(name: str, value: Any) -> Sequence[Any]:
    """`value`, if it is a list, a tuple, an array or the like."""
    if isinstance(value, str) or not (isinstance(value, Sequence) or (isinstance(value, np.ndarray) and value.ndim)):
        raise InputError(f"{name} must be a list, not {show(value)}")
    return cast(Sequence[Any], value)


def file_path(name: str, value: object) -> Path:
    if isinstance(value, str | os.PathLike) and isinstance(text := os.fspath(value), str) and text and "\0" not in text:
        return Path(text)
    raise InputError(f"{name} must be the name of a file, not {show(value)}")


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around imports that need one of the package's extras."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f'{error.name} is not installed; run: pip install "trickgym[{extra}]"') from error


def require(module: str, extra: str) -> ModuleType:
    """Another library's module. Ours are imported by statements, which the import checker can see."""
    with needing(extra):
        return importlib.import_module(module)


def printable(text: str) -> str:
    """Text for a terminal, with control characters, newlines included, written as escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
