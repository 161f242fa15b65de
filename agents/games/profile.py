"""What the agents need from each game, beside the kernels of `generics`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trickgym.agents.games.stand_in import stand_in
from trickgym.envs.jit.compile import Callback
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game


@dataclass(frozen=True, eq=False)
class Profile:
    heuristic: Callback
    thresholds: Mapping[str, int]  # the heuristic's, as `benchmarks.tune` left them
    settings: Callable[[Game, Mapping[str, int]], Array]  # thresholds in the form that the heuristic reads
    sizes: Callable[[Game], tuple[int, int]]  # of a network's features, and of what a critic sees as well
    version: int | str  # of those features; a checkpoint holds its own
    most_choices: int  # legal actions at once
    spread_of: Callable[[Game], float]  # roughly the standard deviation of a hand's margin
    worlds: int  # the default for `search`
    expert_doubt: float  # its `play_doubt`: the longer the hand, the fewer sampled deals explain all of its cards
    events: tuple[str, ...]  # what a player would count, as phrases; see `generics.events`
    # Options for a threshold that the defaults never use.
    tuned_under: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    suffix: Callable[[Game], str] = lambda game: ""  # tells a layout's weights from the usual one's
    situations: Callable[[Game, Array, np.random.Generator], None] | None = None  # sets training hands in a match
    has_own_utility: bool = False  # whether it implements `generics.utility`, and so needs no model of the match
    self_teaches: bool = False  # whether the self-teacher, by default, takes the place of PPO
    # The bits of features with the further ones, and then with those of `race` too. Each follows all that went before.
    further: tuple[int, ...] = ()

    @property
    def is_derived(self) -> bool:
        """Whether its features follow from the rules alone. Their version is then a digest of what they mean."""
        return isinstance(self.version, str)

    @property
    def stands_in(self) -> bool:
        """Whether `heuristic` is the stand-in, and so too slow to play rollouts."""
        return self.heuristic is stand_in

    def inputs(self, game: Game) -> tuple[int, ...]:
        """The numbers of features that a network may read, fewest first."""
        return self.sizes(game)[0], *self.further
