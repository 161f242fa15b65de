"""What an agent is, and the kind that kernels can call."""

import math
from abc import ABC, abstractmethod
from typing import Any, overload

import numpy as np

from trickgym.envs.batches.actions import action_array, check_actions, refusal
from trickgym.envs.batches.roster import Seated
from trickgym.envs.batches.views import (
    Views,
    feature_numbers,
    in_their_numbering,
    legal_at,
    lent,
    threads_of,
    views_of,
    visible_records,
)
from trickgym.envs.core import rules
from trickgym.envs.core.chance import seed_word, word
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, UNIFORM, Player, choose
from trickgym.envs.core.state import OVER
from trickgym.envs.core.tricks import action_for
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import IllegalAction, InputError, is_number, show
from trickgym.envs.support.fixed import fixed, only_when_made
from trickgym.envs.support.stored import Stored
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.view import View, legal_in, visible_record

_FEWEST_ASKED_AGAIN = 256  # so that rare randomness shows even in a tiny game


class Agent(ABC):
    """A player of one game. Make one with `trickgym.agent`."""

    def __init__(self, game: GameSpec, name: str) -> None:
        self.game = as_game(game)
        self.name = name

    @abstractmethod
    def act(self, view: Any) -> Any:
        """For a `View` of the seat to act, the name of a legal action. For `Views`, an action number for each."""

    def as_player(self, runner: Runner) -> Player:
        """Internal: see `roster.Seated`."""
        return Player(OUTSIDE, CHOICES_ONLY * hasattr(self, "act_many"))

    def choose_for(self, views: Views) -> Any:
        """Internal: see `roster.Seated`."""
        if hasattr(self, "act_many"):
            return self.act_many(lent(views))
        return [engine_of(views.game).number(self.act(view)) for view in views]

    def exact_chances(self, views: Views) -> Array:
        """Internal: how it plays, as [tables, actions] float64 with each row summing to 1.

        An agent that does not say is asked again, in another order, and refused unless it chooses alike.
        """
        actions = checked_choices(self, views)
        rows = np.resize(np.arange(len(views))[::-1], max(len(views), _FEWEST_ASKED_AGAIN))
        if not np.array_equal(checked_choices(self, views[rows]), actions[rows]):
            raise InputError(
                f"agent {self.name} is not deterministic and gives no probabilities, so it cannot be measured exactly; "
                "give an object that has a probabilities method"
            )
        return certain(actions, views)

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.game!r}>"


def check_game(agent: Agent, game: Game) -> None:
    ours, theirs = engine_of(game), engine_of(agent.game)
    if game.name == agent.game.name and ours.layout == theirs.layout and ours.state is not theirs.state:
        raise InputError(f"agent {agent.name} was made for other rules of {game.name}; make it again with tg.agent")
    if (game.name, ours.layout) != (agent.game.name, theirs.layout):
        raise InputError(f"agent {agent.name} was made for {agent.game!r} and cannot play {game!r}")


def check_view(agent: Agent, view: View) -> None:
    if not isinstance(view, View):
        raise InputError(f"an agent is given table.view(seat) or batch.views(), not a {type(view).__name__}")
    check_game(agent, view.game)
    if not legal_in(view):
        raise InputError(f"seat {view.seat} is not to act, or the game is over")


def as_views(agent: Agent, view: View) -> Views:
    check_view(agent, view)
    return views_of(view.game, visible_record(view))


def checked_choices(agent: Seated, views: Views) -> Array:
    """An agent's action numbers, if all are legal. Each view has a move to make."""
    actions = action_array(agent.choose_for(views), len(views), agent.name)
    check_actions(views.game, visible_records(views), legal_at(views), actions, f"agent {agent.name}, row")
    return actions


def certain(actions: Array, views: Views) -> Array:
    """[tables, actions] float64: the probabilities of always taking these actions."""
    return np.asarray(actions[:, None] == np.arange(len(views.game.actions)), np.float64)


def in_play(agent: Agent, views: Views) -> tuple[Array, Views]:
    """Which rows have a move to make, and their views, without features."""
    check_game(agent, views.game)
    views = lent(views) if views.features else views
    playing = visible_records(views)["phase"] != OVER
    return playing, views if playing.all() else views[playing]


class Batched(Stored, Agent, kind="agent", version=1):
    """An agent that answers for one view and for many, both through `choose_for`."""

    @overload
    def act(self, view: View) -> str: ...
    @overload
    def act(self, view: Views) -> Array: ...
    def act(self, view: View | Views) -> str | Array:
        if not isinstance(view, Views):
            return self.game.actions[self._act_once(view)]
        playing, asked = in_play(self, view)
        actions = np.where(legal_at(view), engine_of(view.game).idle_action, 0)  # stands where the hand is over
        if len(asked):
            actions[playing] = action_array(self.choose_for(asked), len(asked), self.name)
        check_actions(view.game, visible_records(view), legal_at(view), actions, f"agent {self.name}, row")
        if view.features:
            return np.asarray(feature_numbers(view)[np.arange(len(view)), actions], np.int64)
        return actions

    @abstractmethod
    def choose_for(self, views: Views) -> Any: ...

    def _act_once(self, view: View) -> int:
        views = as_views(self, view)
        action = int(action_array(self.choose_for(views), 1, self.name)[0])
        if not (0 <= action < len(self.game.actions) and legal_in(view) >> action & 1):
            raise IllegalAction(f"agent {self.name}: {refusal(view.game, visible_record(view), 0, action)}")
        return action


class WithProbabilities(Batched):
    @overload
    def probabilities(self, view: View) -> dict[str, float]: ...
    @overload
    def probabilities(self, view: Views) -> Array: ...
    def probabilities(self, view: View | Views) -> dict[str, float] | Array:
        """For a `View`, each legal action's by name. For `Views`, [tables, actions] float32, with 0 where illegal."""
        if not isinstance(view, Views):
            chances = self.chances_for(as_views(self, view))[0].tolist()
            return {name: chances[engine_of(view.game).number(name)] for name in view.legal_actions()}
        playing, asked = in_play(self, view)
        if len(asked) == len(view) > 0:
            return in_their_numbering(view, self.chances_for(asked))
        out = lent(view).mask.astype(np.float32)
        if len(asked):
            out[playing] = self.chances_for(asked)
        return in_their_numbering(view, out)

    def exact_chances(self, views: Views) -> Array:
        """Unless this is overridden, it plays its probabilities."""
        chances = self.chances_for(views).astype(np.float64)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @abstractmethod
    def chances_for(self, views: Views) -> Array:
        """`probabilities`, for views that each have a move to make."""


def check_temperature(temperature: object) -> float:
    if not (is_number(temperature) and 0 <= temperature < math.inf):
        raise InputError(f"temperature must be 0 or more, not {show(temperature)}")
    return float(temperature)


@Entry
def _choose_each(tables: Array, seed: int, turn: int, chooser: int, settings: int, actions: Array) -> None:
    for i in range(len(tables)):
        t = tables[i]
        actions[i] = action_for(t, choose(t, rules.legal(t), word(seed, turn + i), chooser, settings))


@only_when_made("seed", "temperature", "worlds", "rollout", "network", "normalize")
class Seeded(Batched, keeps={"seed": "_seed", "turns": "_turns"}):
    """An agent with a random stream of its own."""

    game: Game = fixed()

    def __init__(self, game: Game, name: str, seed: int | None = 0) -> None:
        super().__init__(game, name)
        self._seed = seed_word(seed)
        self._turns = 0

    def next_turns(self, count: int) -> tuple[int, int]:
        """The stream, and the first of `count` counters in it that have not been used."""
        self._turns += count
        return self._seed, self._turns - count

    def next_generator(self) -> np.random.Generator:
        return np.random.default_rng([part % 2**64 for part in self.next_turns(1)])

    def drawn(self, chances: Array) -> Array:
        """An action for each row of probabilities."""
        sums = chances.cumsum(axis=1)
        return np.asarray((sums > self.next_generator().random((len(sums), 1)) * sums[:, -1:]).argmax(axis=1))


class Compiled(Seeded):
    """An agent that kernels can call. Its seed serves `act`; at a simulated table it uses that table's."""

    def choose_for(self, views: Views) -> Array:
        return self.choose_at(visible_records(views), threads_of(views))

    def choose_at(self, tables: Array, threads: int = 1) -> Array:
        """For the seat to act at each of these records."""
        runner = Runner()
        actions = np.empty(len(tables), np.int64)
        player = self.as_player(runner)
        kernel = _choose_each[engine_of(self.game).state]
        seed, turn = self.next_turns(len(tables))

        def work(start: int, stop: int) -> None:
            kernel(tables[start:stop], seed, turn + start, *player.addresses, actions[start:stop])

        runner.run(work, len(tables), threads, TABLES_FOR_A_THREAD)
        return actions

    def _act_once(self, view: View) -> int:
        check_view(self, view)
        return int(self.choose_at(visible_record(view))[0])


class Random(Compiled, WithProbabilities):
    """Takes any legal action."""

    def as_player(self, runner: Runner) -> Player:
        return Player(UNIFORM)

    def chances_for(self, views: Views) -> Array:
        return np.asarray(views.mask / views.mask.sum(axis=1, keepdims=True), np.float32)
