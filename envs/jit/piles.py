"""A mask from which the n-th set bit is taken again and again, as in dealing.

Where `pdep` is quick, and on a device, a pile is just the mask. Other processors keep a vector with a byte for
each position: how many set bits lie below it, or -1 if its own is not set. Taking one is then two comparisons.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

from trickgym.envs.jit.bits import has_fast_bmi2, nth_bit
from trickgym.envs.jit.compile import by_target, instruction, kernel
from trickgym.envs.jit.target import is_portable

Pile: TypeAlias = Any


def _generators() -> ModuleType:
    from trickgym.envs.jit import pile_generators

    return pile_generators


_instruction = functools.partial(instruction, generators=_generators)


@_instruction
def ranks_of(mask: int) -> Pile: ...


@_instruction
def without_rank(ranks: Pile, n: int) -> Pile: ...


@_instruction
def ranked(ranks: Pile) -> int:
    raise NotImplementedError


def _is_a_mask() -> bool:
    return has_fast_bmi2() or is_portable()


pile_of: Callable[[int], Pile] = by_target(kernel(lambda mask: mask), kernel(lambda mask: ranks_of(mask)), _is_a_mask)
without_nth: Callable[[Pile, int], Pile] = by_target(
    kernel(lambda pile, n: pile ^ nth_bit(pile, n)), kernel(lambda pile, n: without_rank(pile, n)), _is_a_mask
)
left_in: Callable[[Pile], int] = by_target(kernel(lambda pile: pile), kernel(lambda pile: ranked(pile)), _is_a_mask)
