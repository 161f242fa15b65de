"""Many agents as one: a member is drawn for each seat in each episode."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trickgym.agents.base import Agent, Seeded, checked_choices
from trickgym.envs.batches.roster import Drawn
from trickgym.envs.batches.views import Views, visible_records
from trickgym.envs.core.chance import fraction, word
from trickgym.envs.core.hiding import undeal
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import copy_of
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, is_number, listed, show
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import Stored
from trickgym.envs.tables.game import Game, engine_of

MOST_MEMBERS = 4096


class Population(Stored, kind="population", version=1):
    """An agent spec for any game. `members` are specs, and each is drawn in proportion to its weight."""

    members: tuple[Any, ...] = fixed()
    weights: tuple[float, ...] = fixed()

    def __init__(self, members: Sequence[Any], weights: Sequence[float] | Array | None = None) -> None:
        self.members = tuple(listed("members", members))
        if not 1 <= len(self.members) <= MOST_MEMBERS:
            raise InputError(f"a population has 1 to {MOST_MEMBERS:,} members, not {len(self.members):,}")
        given = [1] * len(self.members) if weights is None else list(listed("weights", weights))
        if len(given) != len(self.members):
            raise InputError(f"give a weight for each of the {len(self.members)} members, not {len(given)}")
        if not all(is_number(weight) and weight >= 0 for weight in given) or not 0 < sum(map(float, given)) < math.inf:
            raise InputError(f"weights must be finite numbers, none below 0 and not all 0, not {show(weights)}")
        self.weights = tuple(map(float, given))

    @property
    def name(self) -> str:
        return f"population of {len(self.members)}"

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        return f"Population({list(self.members)!r}, weights={list(self.weights)!r})"


@Entry
def _draw_for_views(views: Array, seed: int, draws: Array) -> None:
    for i in range(len(views)):
        dealt = copy_of(views[i])
        undeal(dealt)
        hand = word(word(seed, dealt.hands[dealt.seat] >> 1), dealt.hands_played)
        draws[i] = fraction(word(word(hand, dealt.dealer), dealt.seat))


class FromPopulation(Seeded, Drawn):
    """At a simulated table the member is drawn from that table's seed.

    A view does not say which episode it is from. So for one of those, the draw is from this agent's seed and the cards
    that the seat was dealt, and it lasts for the hand.
    """

    def __init__(self, game: Game, population: Population, members: Sequence[Agent], seed: int | None) -> None:
        super().__init__(game, population.name, seed)
        self.members = tuple(members)
        self.weights = population.weights

    def choose_for(self, views: Views) -> Array:
        _draw_for_views[engine_of(self.game).state](visible_records(views), self._seed, draws := np.empty(len(views)))
        _, leaves, chances = zip(*self.leaves(), strict=True)
        drawn = np.cumsum(chances)[:-1].searchsorted(draws, "right")
        actions = np.empty(len(views), np.int64)
        for leaf in np.unique(drawn):
            rows = np.flatnonzero(drawn == leaf)
            actions[rows] = checked_choices(leaves[leaf], views[rows])
        return actions

    def exact_chances(self, views: Views) -> Array:
        raise InputError(
            "a population cannot be measured exactly, since its play shows who was drawn; measure each member"
        )
