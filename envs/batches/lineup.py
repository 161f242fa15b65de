"""Agents seated at tables. Compiled ones move inside the kernels; the others are asked in batches."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from trickgym.envs.batches.actions import action_array, refusal
from trickgym.envs.batches.device import Device
from trickgym.envs.batches.views import Views, views_of
from trickgym.envs.core import seated_loops
from trickgym.envs.core.players import OUTSIDE, UNIFORM, Player
from trickgym.envs.core.state import OVER
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import IllegalAction
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, engine_of


class Seated(Protocol):
    """What `envs` needs of an agent."""

    name: str

    def as_player(self, runner: Runner) -> Player:
        """How kernels call it; OUTSIDE if they cannot. It tells `runner` how to keep its work interruptible."""

    def choose_for(self, views: Views) -> Any:
        """An action number for each view, every one of which has a move to make. The caller checks them."""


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

    def __init__(self, game: Game, agents: Sequence[Seated | None], device: Device | None = None) -> None:
        self.game = game
        self.agents = list(agents)
        self.runner = Runner()
        device = device or Device(game)
        self._players = [
            device.player(a.as_player(self.runner), a.name) if a is not None else Player(OUTSIDE) for a in agents
        ]
        self.players = device.load(np.array([player.addresses for player in self._players], np.int64))  # [seats, 2]
        self.callers = mask_of(at for at, agent in enumerate(agents) if agent is None)
        self._outsiders: dict[int, tuple[Seated, list[int]]] = {}  # each one, and its places in `agents`
        for at, (agent, player) in enumerate(zip(agents, self._players, strict=True)):
            if agent is not None and player.chooser == OUTSIDE:
                self._outsiders.setdefault(id(agent), (agent, []))[1].append(at)
        self.compiled = not self._outsiders
        self.at_random = all(player.chooser == UNIFORM for player in self._players)

    def finish_hands(self, tables: Array, threads: int) -> None:
        """Play each table's hand to its end, without settling it."""
        play = functools.partial(seated_loops.play_hands[engine_of(self.game).state], tables, self.players)
        self.runner.run(play, len(tables), threads)
        while self.move_outsiders(tables):
            self.runner.run(play, len(tables), threads, TABLES_FOR_A_THREAD)

    def move_outsiders(self, tables: Array, to_act: Array | None = None) -> bool:
        """Make a move at each table where an outside agent is to act. Returns whether there was one.

        `to_act` gives each table's index into `agents`, or -1 for none of them. By default that is the seat.
        """
        state = engine_of(self.game).state
        moved = False
        for agent, places in self._outsiders.values():
            if to_act is None:
                rows = np.empty(len(tables), np.int64)
                rows = rows[: seated_loops.rows_to_act[state](tables, mask_of(places), rows)]
            else:
                rows = np.flatnonzero(np.isin(to_act, places) & (tables["phase"] != OVER))
            if len(rows):
                actions = action_array(agent.choose_for(views_of(self.game, tables, rows)), len(rows), agent.name)
                if (wrong := seated_loops.apply_checked[state](tables, rows, actions)) >= 0:
                    why = refusal(self.game, tables, rows[wrong], actions[wrong])
                    raise IllegalAction(f"agent {agent.name}, row {wrong}: {why}")
                moved = True
        return moved

    def all_or_nothing(self, *arrays: Array) -> AbstractContextManager[None]:
        """Restores the arrays if play fails, where it could have left a move half made or badly chosen."""
        return _restoring(arrays) if self._outsiders or self.runner.can_be_cut_short else _NOTHING_TO_RESTORE
