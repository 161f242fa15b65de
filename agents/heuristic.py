"""The rule-based player. A game's rules of thumb are in its folder or its class, or else it has a stand-in."""

from collections.abc import Mapping

import numpy as np

from trickgym.agents.base import Compiled, WithProbabilities, certain
from trickgym.agents.games import profile_of
from trickgym.agents.games.stand_in import habits_of, stand_in
from trickgym.envs.batches.views import Views
from trickgym.envs.core.players import Player
from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.stored import State
from trickgym.envs.tables.game import Game, engine_of

_HANDS_IN_A_SLICE = 32  # of the stand-in's, which take milliseconds


class Heuristic(Compiled, WithProbabilities, keeps={"settings": "_settings", "stands_in": "_stands_in"}):
    """Deterministic, and the baseline for every other agent."""

    def __init__(self, game: Game, thresholds: Mapping[str, int] | None = None, stands_in: bool = False) -> None:
        profile = profile_of(game)
        self._stands_in = stands_in or profile.stands_in
        super().__init__(game, "stand-in" if self._stands_in else "heuristic")
        self._settings = (
            habits_of(game) if self._stands_in else profile.settings(game, thresholds or profile.thresholds)
        )

    def as_player(self, runner: Runner) -> Player:
        callback = stand_in if self._stands_in else profile_of(self.game).heuristic
        player = Player(callback[engine_of(self.game).state], address_of(self._settings), (self._settings,))
        if not self._stands_in:
            return player._replace(built_in_settings=self._settings)
        runner.at_most(_HANDS_IN_A_SLICE)
        return player

    def chances_for(self, views: Views) -> Array:
        return certain(self.choose_for(views), views).astype(np.float32)

    def _restore(self, kept: State) -> None:
        """Another release's thresholds belong to its own rules of thumb, so they give way to today's.

        Up to 0.3.0 a game whose features are derived had only the stand-in.
        """
        super()._restore({"stands_in": profile_of(self.game).is_derived, **kept})
        today = Heuristic(self.game, stands_in=self._stands_in)._settings
        self._settings = copied(self._settings) if self._settings.dtype == today.dtype else today
