"""Specs that run other people's code: imports and pickles. Only a spec that the caller has named may."""

import contextlib
import pkgutil
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from trickgym.envs.support.errors import InputError

_advice: ContextVar[str | None] = ContextVar("advice", default=None)


@contextlib.contextmanager
def running_no_code(advice: str) -> Iterator[None]:
    """For a spec that came from a file. However deeply code is nested in it, that is refused with this advice."""
    token = _advice.set(advice)
    try:
        yield
    finally:
        _advice.reset(token)


def check_may_run(what: str) -> None:
    if advice := _advice.get():
        raise InputError(f"loading {what[:200]} would run its code, and only a file names it; {advice}")


def imported(name: str) -> Any:
    """What `package.module.name` names. A class is made, with no arguments."""
    check_may_run(f"python:{name}")
    try:
        found = pkgutil.resolve_name(name)
        return found() if isinstance(found, type) else found
    except Exception as error:  # the module is the caller's, and can fail in any way
        raise InputError(f"cannot load the agent python:{name[:200]}: {type(error).__name__}: {error}") from error
