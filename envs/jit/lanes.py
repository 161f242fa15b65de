"""A few integers in one vector, such as one for each seat.

Compiled code uses them as it does an int64: `+ - * & | << >>`, `abs` and comparisons work on every lane at once,
and a plain number stands for itself in each. A comparison gives lanes of 0 or 1.
"""

import functools
from collections.abc import Sequence
from types import ModuleType
from typing import Any, TypeAlias

from trickgym.envs.jit.compile import instruction
from trickgym.envs.jit.record import Array

Lanes: TypeAlias = Any
MOST_LANES = 8


def _generators() -> ModuleType:
    from trickgym.envs.jit import lane_generators

    return lane_generators


_instruction = functools.partial(instruction, generators=_generators)


@_instruction
def lanes(values: Any) -> Lanes:
    """The entries of one of a record's arrays."""


@_instruction
def places(values: Sequence[int]) -> Lanes:
    """The indices of one of a record's arrays."""


@_instruction
def merge_lanes(words: Array, at: int, bits: Lanes) -> None:
    """OR the lanes into `MOST_LANES` words, or fewer, from `words[at]` on."""
