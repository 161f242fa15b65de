"""Agents that a caller's Python code supplies."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from trickgym.agents.base import Agent, Batched, Seeded, WithProbabilities, check_temperature, check_view
from trickgym.envs.batches.views import Views, lent
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, Player
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View


class FromFunction(Batched, keeps={"player": "_function"}):
    """A function from batches of observations and masks to action numbers."""

    def __init__(self, game: Game, name: str, function: Callable[[Array, Array], ArrayLike]) -> None:
        super().__init__(game, name)
        self._function = function

    def choose_for(self, views: Views) -> Any:
        own = lent(views)
        return self._function(own.obs, own.mask)


class FromObject(Batched, keeps={"player": "_object"}):
    """Any object with an `act(view)` method, which is asked about one view at a time."""

    def __init__(self, game: Game, player: Any) -> None:
        super().__init__(game, type(player).__name__)
        self._object = player

    def choose_for(self, views: Views) -> Any:
        return [engine_of(views.game).number(self._object.act(view)) for view in views]

    def exact_chances(self, views: Views) -> Array:
        if not hasattr(self._object, "probabilities"):
            return super().exact_chances(views)
        chances = np.zeros(views.mask.shape)
        for row, view in zip(chances, views, strict=True):
            for action, chance in self._object.probabilities(view).items():
                row[engine_of(view.game).number(action)] = chance
        return checked_chances(self.name, chances, views)

    def _act_once(self, view: View) -> int:
        check_view(self, view)
        return engine_of(view.game).number(self._object.act(view))


class FromMany(Batched, keeps={"player": "_object"}):
    """Any object with an `act_many(views)` method. When seated, it is not asked about forced moves."""

    def __init__(self, game: Game, player: Any) -> None:
        super().__init__(game, type(player).__name__)
        self._object = player

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def choose_for(self, views: Views) -> Any:
        return self._object.act_many(lent(views))

    def exact_chances(self, views: Views) -> Array:
        if not hasattr(self._object, "probabilities"):
            return super().exact_chances(views)
        return checked_chances(self.name, self._object.probabilities(lent(views)), views)


class FromLogits(Seeded, WithProbabilities, keeps={"temperature": "_temperature"}):
    """A network of another library. It plays its best-scored legal action or, with a `temperature`, draws one."""

    def __init__(self, game: Game, name: str, seed: int | None, temperature: float) -> None:
        super().__init__(game, name, seed)
        self._temperature = check_temperature(temperature)

    @abstractmethod
    def logits(self, views: Views) -> Array:
        """[tables, actions] of floats, by the actions' own numbers."""

    def at_temperature(self, temperature: float, seed: int | None) -> Self:
        """Internal: another agent with the same network."""
        twin = copy.copy(self)
        FromLogits.__init__(twin, self.game, self.name, seed, temperature)
        return twin

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def choose_for(self, views: Views) -> Any:
        if self._temperature:
            return self.drawn(self._softmax(views))
        return self._legal_logits(views).argmax(axis=1)

    def chances_for(self, views: Views) -> Array:
        return self._softmax(views).astype(np.float32)

    def exact_chances(self, views: Views) -> Array:
        """A network can hold randomness of its own, so its best actions are checked as a function's are."""
        if not self._temperature:
            return Agent.exact_chances(self, views)
        chances = self._softmax(views)
        if not np.allclose(chances, self._softmax(views), atol=1e-5):
            raise InputError(f"agent {self.name} gives other logits each time, so it cannot be measured exactly")
        return chances

    def _softmax(self, views: Views) -> Array:
        """At the temperature, or at 1 if that is 0."""
        logits = self._legal_logits(views).astype(np.float64)
        with np.errstate(over="ignore"):
            odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / (self._temperature or 1))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _legal_logits(self, views: Views) -> Array:
        """Finite for the legal actions, and minus infinity for the others."""
        logits = self.logits(views)
        if not np.isfinite(logits).all():
            if np.isnan(logits).any():
                raise InputError(f"agent {self.name}, row {np.isnan(logits).any(axis=1).argmax()}: its logits hold NaN")
            logits = np.nan_to_num(logits)
        return np.where(views.mask, logits, -np.inf)


def checked_chances(name: str, chances: Any, views: Views) -> Array:
    """An agent's probabilities as float64, if they are probabilities of legal actions."""
    chances = np.asarray(chances, np.float64)
    if chances.shape != views.mask.shape:
        raise InputError(f"agent {name}: probabilities must have shape {views.mask.shape}, not {chances.shape}")
    sums = chances.sum(axis=1, keepdims=True)
    sound = (np.abs(sums[:, 0] - 1) < 1e-3) & (chances >= 0).all(axis=1) & ~(chances * ~views.mask).any(axis=1)
    if not sound.all():
        raise InputError(f"agent {name}, row {sound.argmin()}: probabilities must be of legal actions, and sum to 1")
    return np.asarray(chances / sums)
