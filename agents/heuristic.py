"""The rule-based player. Each game's rules of thumb are in its own folder."""

from collections.abc import Mapping

from trickgym.agents.base import Compiled
from trickgym.agents.registry import KITS
from trickgym.envs.core.memory import address_of
from trickgym.envs.core.players import Player
from trickgym.envs.game import Game


class Heuristic(Compiled):
    """Deterministic, and the baseline for every other agent."""

    def __init__(self, game: Game, thresholds: Mapping[str, int] | None = None) -> None:
        super().__init__(game, "heuristic")
        kit = KITS[game.name]
        self._settings = kit.settings(game, thresholds or kit.thresholds)

    def _player(self) -> Player:
        return Player(KITS[self.game.name].heuristic[self.game._spec.state], address_of(self._settings))
