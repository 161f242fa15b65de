"""OpenSpiel's bots and policies as agents. Each is shown a redeal of its view, so it learns nothing hidden."""

import sys
from typing import Any

import numpy as np

from trickgym.agents.base import Seeded, WithProbabilities
from trickgym.agents.supplied import checked_chances
from trickgym.envs.batches.views import Views
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, Player
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View


def is_bot(spec: object) -> bool:
    """Whoever made one has imported OpenSpiel, so this does not."""
    pyspiel = sys.modules.get("pyspiel")
    return pyspiel is not None and isinstance(spec, pyspiel.Bot)


def is_policy(spec: object) -> bool:
    return "pyspiel" in sys.modules and callable(getattr(spec, "action_probabilities", None))


class _FromSpiel(Seeded, keeps={"player": "_player"}):
    def __init__(self, game: Game, player: Any, seed: int | None) -> None:
        super().__init__(game, type(player).__name__, seed)
        self._player = player

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def _state(self, view: View) -> Any:
        from trickgym.envs.adapters.openspiel import bridge  # whoever made the player has OpenSpiel

        return bridge(view.game).state_at(view.sample(int(self.next_generator().integers(2**63))))


def _is_in_cpp(bot: Any) -> bool:
    return getattr(bot.step, "__module__", None) == "pyspiel"


class FromBot(_FromSpiel):
    """Of the bots in C++, only MCTS can play a game that is written in Python, in any seat."""

    def __init__(self, game: Game, player: Any, seed: int | None) -> None:
        super().__init__(game, player, seed)
        pyspiel = sys.modules["pyspiel"]
        if isinstance(player, pyspiel.ISMCTSBot) and _is_in_cpp(player):
            raise InputError(
                "pyspiel.ISMCTSBot is in C++, and cannot resample a game written in Python; "
                "use ISMCTSBot from open_spiel.python.algorithms.ismcts"
            )
        if _is_in_cpp(player) and not isinstance(player, pyspiel.MCTSBot):
            raise InputError(
                f"this pyspiel.{self.name} is in C++, where it may be made for one seat or follow one game, "
                "so it cannot be an agent; use a bot written in Python, a policy, or 'random'"
            )

    def choose_for(self, views: Views) -> Any:
        return [self._step(view) for view in views]

    def _step(self, view: View) -> Any:
        bot = self._player
        if callable(getattr(bot, "player_id", None)) and bot.player_id() != view.seat:
            raise InputError(f"bot {self.name} was made for seat {bot.player_id()}, and cannot play seat {view.seat}")
        if _is_in_cpp(bot):  # `step` lets go of the GIL, and then crashes in the game's Python code
            return bot.step_with_policy(self._state(view))[1]
        return bot.step(self._state(view))


class FromPolicy(_FromSpiel, WithProbabilities):
    """It draws its action from the policy."""

    def choose_for(self, views: Views) -> Any:
        return self.drawn(self.chances_for(views))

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
