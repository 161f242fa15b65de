"""The rule-based player. Each game's rules of thumb are in its own folder, and any other game has a stand-in."""

from collections.abc import Mapping

import numpy as np

from trickgym.agents.base import Compiled, WithProbabilities, certain
from trickgym.agents.games import profile_of
from trickgym.envs.batches.views import Views
from trickgym.envs.core.players import Player
from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.stored import State
from trickgym.envs.tables.game import Game, engine_of

_HANDS_IN_A_SLICE = 32  # of the stand-in's, which take milliseconds


class Heuristic(Compiled, WithProbabilities, keeps={"settings": "_settings"}):
    """Deterministic, and the baseline for every other agent."""

    def __init__(self, game: Game, thresholds: Mapping[str, int] | None = None) -> None:
        profile = profile_of(game)
        super().__init__(game, "stand-in" if profile.stands_in else "heuristic")
        self._settings = profile.settings(game, thresholds or profile.thresholds)

    def as_player(self, runner: Runner) -> Player:
        if profile_of(self.game).stands_in:
            runner.at_most(_HANDS_IN_A_SLICE)
        chooser = profile_of(self.game).heuristic[engine_of(self.game).state]
        return Player(chooser, address_of(self._settings), (self._settings,), self._settings)

    def chances_for(self, views: Views) -> Array:
        return certain(self.choose_for(views), views).astype(np.float32)

    def _restore(self, kept: State) -> None:
        """Another release's thresholds belong to its own rules of thumb, so they give way to today's."""
        super()._restore(kept)
        today = Heuristic(self.game)._settings
        self._settings = copied(self._settings) if self._settings.dtype == today.dtype else today
