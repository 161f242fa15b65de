"""Agents seated at tables. Compiled ones move inside the kernels; the others are asked in batches."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np

from trickgym.envs.batches.actions import action_array, refusal
from trickgym.envs.batches.device import Device
from trickgym.envs.batches.roster import BySide, Drawn, Roster, Seated
from trickgym.envs.batches.views import views_of
from trickgym.envs.core import seated_loops
from trickgym.envs.core.players import CHOICES_ONLY, CHOOSER, OUTSIDE, UNIFORM
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import IllegalAction
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, engine_of


@contextlib.contextmanager
def _restoring(arrays: Sequence[Array]) -> Iterator[None]:
    before = [array.view(np.uint8).copy() for array in arrays]
    try:
        yield
    except BaseException:
        for array, content in zip(arrays, before, strict=True):
            array.view(np.uint8)[:] = content
        raise


_NOTHING_TO_RESTORE = contextlib.nullcontext()


def move_outsiders(game: Game, roster: Roster, tables: Array, waiting: Array) -> bool:
    """Make a move at each table that is `waiting` for an agent, asking each agent once. Says if there was one."""
    has_moved = False
    for number, agent in enumerate(roster.outsiders, 1):
        if len(rows := np.flatnonzero(waiting == number)):
            actions = action_array(agent.choose_for(views_of(game, tables, rows)), len(rows), agent.name)
            if (wrong := seated_loops.apply_checked[engine_of(game).state](tables, rows, actions)) >= 0:
                why = refusal(game, tables, rows[wrong], actions[wrong])
                raise IllegalAction(f"agent {agent.name}, row {wrong}: {why}")
            has_moved = True
    return has_moved


class Lineup:
    """An agent for each seat, or None for the caller. Work in which they play goes through its `runner`."""

    def __init__(self, game: Game, agents: Sequence[Seated | BySide | None], device: Device | None = None) -> None:
        self.game = game
        self.agents = list(agents)
        device = device or Device(game)
        self._roster = Roster(device)
        self._players = self._roster.players(agents)
        self.runner = self._roster.runner
        self.players = device.load(self._players)  # [seats, 2]
        is_callers = np.array([[agent is None] for agent in agents])
        self.skipping_forced = device.load(np.where(is_callers, (OUTSIDE, CHOICES_ONLY), self._players))
        self.compiled = not self._roster.outsiders
        self.at_random = bool((self._players[:, CHOOSER] == UNIFORM).all())

    def members(self, tables: Array, settled: Array) -> Array:
        """[tables, seats]: which member of a population sits there, or -1. `settled` marks the hands that are paid."""
        members = np.empty((len(tables), len(self.agents)), np.int64)
        seated_loops.write_members[engine_of(self.game).state](tables, settled, self._players, members)
        return members

    def names(self, settled: Array) -> list[str]:
        """Of the agents at one table, whose hand has been paid."""
        drawn = self.members(settled, np.ones(1, np.bool_))[0]
        seated = (a.members[at] if isinstance(a, Drawn) else a for a, at in zip(self.agents, drawn, strict=True))
        return [agent.name for agent in seated if agent is not None]

    def finish_hands(self, tables: Array, threads: int) -> None:
        """Play each table's hand to its end, without settling it."""
        waiting = np.empty(len(tables), np.int64)
        play = functools.partial(seated_loops.play_hands[engine_of(self.game).state], tables, self.players, waiting)
        self.runner.run(play, len(tables), threads)
        while self.move_outsiders(tables, waiting):
            self.runner.run(play, len(tables), threads, TABLES_FOR_A_THREAD)

    def move_outsiders(self, tables: Array, waiting: Array) -> bool:
        return move_outsiders(self.game, self._roster, tables, waiting)

    def all_or_nothing(self, *arrays: Array) -> AbstractContextManager[None]:
        """Restores the arrays if play fails, where it could have left a move half made or badly chosen."""
        return _restoring(arrays) if not self.compiled or self.runner.can_be_cut_short else _NOTHING_TO_RESTORE
