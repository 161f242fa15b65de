"""Checking a caller's actions for many tables at once."""

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs.core import loops
from trickgym.envs.core.state import OVER
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import IllegalAction, InputError
from trickgym.envs.tables import text
from trickgym.envs.tables.game import Game, engine_of


def action_array(actions: ArrayLike, tables: int, agent: str = "") -> Array:
    """One action number for each table, as kernels take them. It is a copy, which nobody can change once checked."""
    whose = f"agent {agent}: actions" if agent else "actions"
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{whose} must have shape ({tables},), one for each table: {error}") from None
    if array.shape != (tables,):
        raise InputError(f"{whose} must have shape ({tables},), one for each table, not {array.shape}")
    if tables and array.dtype.kind not in "iu":
        raise InputError(f"{whose} must be integers, not {array.dtype}")
    return array.astype(np.int64)


def refusal(game: Game, tables: Array, index: int, action: int) -> str:
    """Why one of many tables cannot take an action."""
    try:
        return text.why_illegal(game, tables[index : index + 1], engine_of(game).number(action))
    except IllegalAction as error:
        return str(error)


def check_actions(game: Game, tables: Array, legal: Array, actions: Array, where: str = "table") -> None:
    """Refuse the whole batch if any action is not among its table's `legal` ones."""
    index = loops.first_illegal[engine_of(game).state](tables, legal, actions)
    if index >= 0:
        why = refusal(game, tables, index, actions[index])
        if tables["phase"][index] == OVER:
            why = f"the hand ended before your turn; take action {engine_of(game).idle_action} to be paid"
        raise IllegalAction(f"{where} {index}: {why}")
