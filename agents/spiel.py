"""OpenSpiel's bots and policies as agents. Each is shown a redeal of its view, so it learns nothing hidden."""

import sys
from typing import Any

import numpy as np

from trickgym.agents.base import Seeded, WithProbabilities
from trickgym.agents.supplied import checked_chances
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, Player
from trickgym.envs.errors import InputError, require
from trickgym.envs.game import Game, engine_of
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.view import View, Views


def is_bot(spec: object) -> bool:
    """Whoever made one has imported OpenSpiel, so this does not."""
    pyspiel = sys.modules.get("pyspiel")
    return pyspiel is not None and isinstance(spec, pyspiel.Bot)


def is_policy(spec: object) -> bool:
    return "pyspiel" in sys.modules and callable(getattr(spec, "action_probabilities", None))


class _FromSpiel(Seeded):
    def __init__(self, game: Game, player: Any, seed: int | None) -> None:
        super().__init__(game, type(player).__name__, seed)
        self._player = player

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def _chance(self) -> np.random.Generator:
        return np.random.default_rng([part % 2**64 for part in self.next_turns(1)])

    def _state(self, view: View) -> Any:
        spiel_game = require("trickgym.envs.adapters.openspiel", "openspiel").bridge(view.game)
        return spiel_game.state_at(view.sample(int(self._chance().integers(2**63))))


class FromBot(_FromSpiel):
    def choose_for(self, views: Views) -> Any:
        return [self._player.step(self._state(view)) for view in views]


class FromPolicy(_FromSpiel, WithProbabilities):
    """It draws its action from the policy."""

    def choose_for(self, views: Views) -> Any:
        sums = self.chances_for(views).cumsum(axis=1)
        return (sums > self._chance().random((len(views), 1)) * sums[:, -1:]).argmax(axis=1)

    def chances_for(self, views: Views) -> Array:
        return self.exact_chances(views).astype(np.float32)

    def exact_chances(self, views: Views) -> Array:
        chances = np.zeros(views.mask.shape)
        # A table is keyed by `View.key`, so for a single hand no state need be built.
        by_key = hasattr(self._player, "policy_for_key") and views.game.options["episode"] == "hand"
        for row, view in zip(chances, views, strict=True):
            try:
                found = dict(enumerate(self._player.policy_for_key(view.key))) if by_key else None
                for action, chance in (found or self._player.action_probabilities(self._state(view))).items():
                    row[engine_of(view.game).number(action)] = chance
            except KeyError:
                raise InputError(f"agent {self.name} has no policy for {view!r}; was it made for this game?") from None
        return checked_chances(self.name, chances, views)
