"""Agents seated at tables. Compiled ones move inside the kernels; the others are asked in batches."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from trickgym.envs.batch import action_array, check_actions
from trickgym.envs.core import rules
from trickgym.envs.core.compile import Entry
from trickgym.envs.core.players import CHOOSER, OUTSIDE, Player
from trickgym.envs.core.state import OVER, Array
from trickgym.envs.game import Game


class Seated(Protocol):
    """What `envs` needs of an agent."""

    name: str

    def _player(self) -> Player:
        """How kernels call it; OUTSIDE if they cannot."""

    def _choose(self, game: Game, tables: Array) -> Any:
        """For an OUTSIDE player: an action number for the seat to act at each table."""


@Entry
def _legal_at(tables: Array, legal: Array) -> None:
    for i in range(len(tables)):
        legal[i] = rules.legal(tables[i])


@Entry
def _apply_at(tables: Array, indices: Array, actions: Array) -> None:
    for i in range(len(indices)):
        rules.apply(tables[indices[i]], actions[i])


class Lineup:
    """One agent for each seat."""

    def __init__(self, game: Game, agents: Sequence[Seated]) -> None:
        self.game = game
        self.agents = list(agents)
        self.players = np.array([agent._player() for agent in agents], np.int64)  # [seats, 2]
        self.compiled = bool((self.players[:, CHOOSER] != OUTSIDE).all())

    def move_outsiders(self, tables: Array, to_act: Array | None = None) -> bool:
        """Make a move at each table where an outside agent is to act. Returns whether there was one.

        `to_act` gives each table's index into `agents`, or -1 for none of them. By default that is the seat.
        """
        if self.compiled:
            return False
        state, moved = self.game._spec.state, False
        to_act = np.where(tables["phase"] == OVER, -1, tables["seat"] if to_act is None else to_act)
        for agent in {id(agent): agent for agent in self.agents if agent._player().chooser == OUTSIDE}.values():
            its_places = np.array([other is agent for other in self.agents] + [False])
            indices = np.flatnonzero(its_places[to_act])
            if len(indices):
                asked, legal = tables[indices], np.empty(len(indices), np.int64)
                _legal_at[state](asked, legal)
                actions = action_array(agent._choose(self.game, asked), len(indices))
                check_actions(self.game, asked, legal, actions, f"agent {agent.name}, row")
                _apply_at[state](tables, indices, actions)
                moved = True
        return moved

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses belong to one process, and to the agents that they point into."""
        return Lineup, (self.game, self.agents)
