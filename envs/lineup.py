"""Agents seated at tables. Compiled ones move inside the kernels; the others are asked in batches."""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from trickgym.envs.actions import action_array, check_actions
from trickgym.envs.core import rules
from trickgym.envs.core.players import OUTSIDE, Player
from trickgym.envs.core.state import OVER
from trickgym.envs.game import Game, engine_of
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner


class Seated(Protocol):
    """What `envs` needs of an agent."""

    name: str

    def as_player(self, runner: Runner) -> Player:
        """How kernels call it; OUTSIDE if they cannot. It tells `runner` how to keep its work interruptible."""

    def choose_at(self, game: Game, tables: Array) -> Any:
        """For an OUTSIDE player: an action number for the seat to act at each table."""


@Entry
def _legal_at(tables: Array, legal: Array) -> None:
    for i in range(len(tables)):
        legal[i] = rules.legal(tables[i])


@Entry
def _apply_at(tables: Array, indices: Array, actions: Array) -> None:
    for i in range(len(indices)):
        rules.apply(tables[indices[i]], actions[i])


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
    """One agent for each seat. Work in which they play goes through its `runner`."""

    def __init__(self, game: Game, agents: Sequence[Seated]) -> None:
        self.game = game
        self.agents = list(agents)
        self.runner = Runner()
        self._players = [agent.as_player(self.runner) for agent in agents]
        self.players = np.array([player.addresses for player in self._players], np.int64)  # [seats, 2]
        outside = (agent for agent, player in zip(agents, self._players, strict=True) if player.chooser == OUTSIDE)
        self._outsiders = list({id(agent): agent for agent in outside}.values())
        self.compiled = not self._outsiders

    def move_outsiders(self, tables: Array, to_act: Array | None = None) -> bool:
        """Make a move at each table where an outside agent is to act. Returns whether there was one.

        `to_act` gives each table's index into `agents`, or -1 for none of them. By default that is the seat.
        """
        if self.compiled:
            return False
        state, moved = engine_of(self.game).state, False
        to_act = np.where(tables["phase"] == OVER, -1, tables["seat"] if to_act is None else to_act)
        for agent in self._outsiders:
            its_places = np.array([other is agent for other in self.agents] + [False])
            indices = np.flatnonzero(its_places[to_act])
            if len(indices):
                actions = action_array(agent.choose_at(self.game, tables[indices]), len(indices))
                asked, legal = tables[indices], np.empty(len(indices), np.int64)  # afresh: the agent ran any code
                _legal_at[state](asked, legal)
                check_actions(self.game, asked, legal, actions, f"agent {agent.name}, row")
                _apply_at[state](tables, indices, actions)
                moved = True
        return moved

    def all_or_nothing(self, *arrays: Array) -> AbstractContextManager[None]:
        """Restores the arrays if play fails, where it could have left a move half made or badly chosen."""
        return _restoring(arrays) if self._outsiders or self.runner.can_be_cut_short else _NOTHING_TO_RESTORE

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses belong to one process, and to the agents that they point into."""
        return Lineup, (self.game, self.agents)
