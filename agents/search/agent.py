"""Search as an agent."""

import math
from abc import abstractmethod
from typing import Any, NamedTuple, overload

import numpy as np

from trickgym.agents.base import Agent, Compiled, check_view, in_play
from trickgym.agents.games import model_for, spread_of
from trickgym.agents.networks import inference
from trickgym.agents.networks.policy import Policy
from trickgym.agents.search.rollouts import Report, SearchSettings, search
from trickgym.agents.search.weighing import DOUBTS
from trickgym.envs.batches.views import Views, in_their_numbering
from trickgym.envs.core import rules
from trickgym.envs.core.chance import SEARCH, seed_apart, word
from trickgym.envs.core.players import Player
from trickgym.envs.core.state import MOST_CHOICES, State
from trickgym.envs.core.tricks import action_for
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import address_of, call
from trickgym.envs.jit.record import Array, packed, upgraded
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError, whole_number
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View, visible_record

MOST_WORLDS = 1_000_000
MOST_NESTED = 4  # searches within searches, each of which takes 400 KB of the stack
CAUTION = 0.3
_ERRORS_TO_TELL_APART = 2
_TUNING = {"draws": 8, "most_actions": MOST_CHOICES, "caution": CAUTION}


class Estimate(NamedTuple):
    """An action's worth to the seat, in this hand's margin, and the standard error of that. They may be arrays."""

    value: Any
    error: Any


class WithValues(Agent):
    @overload
    def values(self, view: View) -> dict[str, Estimate]: ...
    @overload
    def values(self, view: Views) -> Estimate: ...
    def values(self, view: View | Views) -> dict[str, Estimate] | Estimate:
        """For a `View`, each legal action's by name. For `Views`, two [tables, actions] arrays, nan where illegal."""
        if not isinstance(view, Views):
            return self.values_for(view)
        values, errors = np.full((2, len(view), len(view.game.actions)), np.nan)
        playing, asked = in_play(self, view)
        for row, one in zip(np.flatnonzero(playing), asked, strict=True):
            for name, estimate in self.values_for(one).items():
                action = engine_of(view.game).number(name)
                values[row, action], errors[row, action] = estimate
        return Estimate(in_their_numbering(view, values), in_their_numbering(view, errors))

    @abstractmethod
    def values_for(self, view: View) -> dict[str, Estimate]: ...


@Entry
def _own_seed(seed: int) -> int:
    return seed_apart(seed, SEARCH, 0)


@Entry
def _search_at(tables: Array, seed: int, turn: int, chooser: int, settings: int, choice: Array) -> None:
    """Search even where there is only one action."""
    for i in range(len(tables)):
        t = tables[i]
        choice[i] = action_for(t, call(chooser, t, rules.legal(t), word(seed, turn), settings))


class Analysis(NamedTuple):
    choice: str
    actions: list[str]
    values: Array
    covariance: Array
    means: Array  # [actions, measures]: of each of `rollouts.TALLIES`, and then of `Profile.events`
    products: Any = None  # the same, of each times the value

    def estimates(self) -> dict[str, Estimate]:
        errors = np.sqrt(self.covariance.diagonal().clip(0))
        return dict(zip(self.actions, map(Estimate, self.values.tolist(), errors.tolist()), strict=True))

    def gain(self, action: str, over: str) -> Estimate:
        """How much better one action is than another. They met the same deals, so this is far less noisy."""
        weights = np.array([(name == action) - (name == over) for name in self.actions], float)
        return Estimate(float(weights @ self.values), math.sqrt(max(weights @ self.covariance @ weights, 0)))


def is_too_close(gain: Estimate) -> bool:
    """Whether one move's gain over another could well be noise."""
    return bool(gain.value <= _ERRORS_TO_TELL_APART * gain.error + 1e-9)


class Search(Compiled, WithValues, keeps={"rollout": "_rollout", "settings": "_settings"}):
    """Tries each action in `worlds` deals that fit its view, with `rollout` playing every seat."""

    def __init__(
        self,
        game: Game,
        rollout: Compiled,
        worlds: int,
        seed: int | None = 0,
        **tuning: float,
    ) -> None:
        super().__init__(game, "search", seed)
        if _depth(rollout) >= MOST_NESTED:
            raise InputError(f"searches may be nested at most {MOST_NESTED} deep")
        self._rollout = rollout
        self._seed = _own_seed[State](self._seed)  # or its first worlds would use the streams of real tables
        given = {"worlds": whole_number("worlds", worlds, 1, MOST_WORLDS), "spread": spread_of(game)}
        self._settings = packed(SearchSettings, _TUNING | DOUBTS | tuning | given)

    def values_for(self, view: View) -> dict[str, Estimate]:
        return self.analyse(view).estimates()

    def analyse(self, view: View) -> Analysis:
        check_view(self, view)
        report = packed(Report, {})
        actions = view.legal_actions()
        n = len(actions)
        runner = Runner()
        player = self._player(runner, report)
        noise = self.next_turns(1)
        choice = np.empty(1, np.int64)
        kernel = _search_at[engine_of(self.game).state]
        runner.run(lambda a, b: kernel(visible_record(view)[a:b], *noise, *player.addresses, choice), 1)
        found = (
            report["values"][0, :n],
            report["covariance"][0, :n, :n],
            report["means"][0, :n],
            report["products"][0, :n],
        )
        return Analysis(self.game.actions[choice[0]], actions, *found)

    def as_player(self, runner: Runner) -> Player:
        return self._player(runner, None)

    def _player(self, runner: Runner, report: Array | None) -> Player:
        """Each player has its own copy of the settings, since they hold addresses."""
        guide = self._rollout
        settings = self._settings.copy()
        rollout = guide.as_coarse_player(runner) if isinstance(guide, Policy) else guide.as_player(runner)
        settings["chooser"], settings["settings"] = rollout.addresses
        settings["network"] = rollout.settings if isinstance(guide, Policy) else 0
        model = model_for(self.game)
        settings["match"] = address_of(model)
        settings["senseless"] = inference.senseless[engine_of(self.game).state]
        settings["report"] = 0 if report is None else address_of(report)
        settings["stop"] = runner.stop_address()
        return Player(
            search[engine_of(self.game).state], address_of(settings), (settings, rollout, model, report, runner)
        )

    def _restore(self, kept: dict[str, Any]) -> None:
        super()._restore(kept)
        self._settings = upgraded(self._settings, packed(SearchSettings, {}))


def _depth(agent: Compiled) -> int:
    return 1 + _depth(agent._rollout) if isinstance(agent, Search) else 0
