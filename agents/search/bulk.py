"""Search whose rollout player runs in Python: every rollout of every view is played at once."""

import numpy as np

from trickgym.agents.base import Agent, Seeded, as_views, checked_choices
from trickgym.agents.games import generics, model_for
from trickgym.agents.search.agent import CAUTION, MOST_WORLDS, Estimate, WithValues
from trickgym.envs.batches.batch import records_of
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.views import Views, visible_records
from trickgym.envs.core import seated_loops
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, Player
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import whole_number
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View

_WORLDS_AT_ONCE = 4096  # each is played once for each action


@Entry
def _write_utilities(tables: Array, seats: Array, model: Array, out: Array) -> None:
    for i in range(len(tables)):
        out[i] = generics.utility(tables[i], seats[i], model)


class BulkSearch(Seeded, WithValues, keeps={"rollout": "_rollout", "worlds": "_worlds"}):
    """Tries each action in `worlds` deals that fit its view. Unlike `Search`, it counts every deal alike."""

    def __init__(self, game: Game, rollout: Agent, worlds: int, seed: int | None = 0) -> None:
        super().__init__(game, "search", seed)
        self._rollout = rollout
        self._worlds = whole_number("worlds", worlds, 1, MOST_WORLDS)

    def values_for(self, view: View) -> dict[str, Estimate]:
        outcomes = self._outcomes(as_views(self, view))[0]
        means = outcomes.mean(axis=0).tolist()
        errors = (outcomes.std(axis=0) / self._worlds**0.5).tolist()
        numbers = {name: engine_of(view.game).number(name) for name in view.legal_actions()}
        return {name: Estimate(means[number], errors[number]) for name, number in numbers.items()}

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def choose_for(self, views: Views) -> Array:
        """The best mean, unless it is too close to that of the rollout player's own choice to tell them apart."""
        actions = checked_choices(self._rollout, views)
        size = max(_WORLDS_AT_ONCE // self._worlds, 1)
        for start in range(0, len(views), size):
            some = views[start : start + size]
            usual = actions[start : start + size]
            outcomes = self._outcomes(some)
            gains = outcomes - np.take_along_axis(outcomes, usual[:, None, None], 2)
            sure = np.where(some.mask, gains.mean(axis=1) - CAUTION * gains.std(axis=1) / self._worlds**0.5, -np.inf)
            usual[:] = np.where(sure.max(axis=1) > 0, sure.argmax(axis=1), usual)
        return actions

    def _outcomes(self, views: Views) -> Array:
        """[views, worlds, actions]: what the hand is worth after each legal action, and 0 for the others."""
        game = views.game
        state = engine_of(views.game).state
        lineup = Lineup(game, [self._rollout] * game.num_seats)
        (rows, actions) = np.nonzero(views.mask)
        seats = visible_records(views)["seat"][rows].astype(np.int64)
        outcomes = np.zeros((len(views), self._worlds, len(game.actions)), np.float32)
        for start in range(0, self._worlds, _WORLDS_AT_ONCE):
            each = min(_WORLDS_AT_ONCE, self._worlds - start)
            seed = np.random.SeedSequence([part % 2**64 for part in self.next_turns(1)]).generate_state(1, np.uint64)[0]
            worlds = records_of(views.worlds(each, int(seed)))
            trials = worlds.take((rows[:, None] * each + np.arange(each)).ravel())
            seated_loops.apply_checked[state](trials, np.arange(len(trials)), actions.repeat(each))
            lineup.finish_hands(trials, 1)
            _write_utilities[state](trials, seats.repeat(each), model_for(game), worth := np.empty(len(trials)))
            outcomes[rows, start : start + each, actions] = worth.reshape(-1, each)
        return outcomes
