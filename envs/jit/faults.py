"""Stopping compiled code, with an error for Python to raise."""

import hashlib
from typing import NoReturn

from trickgym.envs.support.errors import RulesError

_FIRST_CODE = 16  # numba has the statuses below this
_CODE_BITS = 30
_MESSAGES: dict[int, str] = {}


def fault(message: str, identity: str = "") -> int:
    """A code for `memory.require`. Given an `identity`, it depends only on that, so cached code outlasts edits."""
    digest = hashlib.sha256((identity or message).encode()).digest()
    code = _FIRST_CODE + int.from_bytes(digest[:4]) % (1 << _CODE_BITS)
    _MESSAGES[code] = message
    return code


def report(code: int) -> NoReturn:
    if code not in _MESSAGES:
        raise IndexError  # under NUMBA_BOUNDSCHECK
    raise RulesError(_MESSAGES[code])
