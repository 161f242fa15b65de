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
from trickgym.envs.core.players import CHOOSER, UNIFORM
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import IllegalAction
from trickgym.envs.tables.engine import EMPTY, TABLES_FOR_A_THREAD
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
        self.callers = mask_of(at for at, agent in enumerate(agents) if agent is None)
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
        play = functools.partial(seated_loops.play_hands[engine_of(self.game).state], tables, self.players)
        self.runner.run(play, len(tables), threads)
        while self.move_outsiders(tables):
            self.runner.run(play, len(tables), threads, TABLES_FOR_A_THREAD)

    def move_outsiders(self, tables: Array, lineups: Array | None = None, which: Array = EMPTY) -> bool:
        """Make a move at each table where an outside agent is to act, asking each agent once. Says if there was one.

        Tables may seat these players otherwise: each by the one of `lineups` that `which` gives.
        """
        if self.compiled:
            return False
        state = engine_of(self.game).state
        lineups = self._players[None] if lineups is None else lineups
        seated_loops.write_outsiders[state](tables, lineups, which, to_act := np.empty(len(tables), np.int64))
        for number, agent in enumerate(self._roster.outsiders, 1):
            if len(rows := np.flatnonzero(to_act == number)):
                actions = action_array(agent.choose_for(views_of(self.game, tables, rows)), len(rows), agent.name)
                if (wrong := seated_loops.apply_checked[state](tables, rows, actions)) >= 0:
                    why = refusal(self.game, tables, rows[wrong], actions[wrong])
                    raise IllegalAction(f"agent {agent.name}, row {wrong}: {why}")
        return bool(to_act.any())

    def all_or_nothing(self, *arrays: Array) -> AbstractContextManager[None]:
        """Restores the arrays if play fails, where it could have left a move half made or badly chosen."""
        return _restoring(arrays) if not self.compiled or self.runner.can_be_cut_short else _NOTHING_TO_RESTORE
