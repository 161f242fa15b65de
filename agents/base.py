"""What an agent is, and the two kinds that Python code can supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs.actions import action_array
from trickgym.envs.core import rules
from trickgym.envs.core.chance import seed_word, word
from trickgym.envs.core.players import OUTSIDE, UNIFORM, Player, choose
from trickgym.envs.errors import IllegalAction, InputError
from trickgym.envs.fixed import fixed
from trickgym.envs.game import Game, as_game, engine_of
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.text import why_illegal
from trickgym.envs.view import View, legal_in, visible_record


class Agent(ABC):
    """A player of one game. Make one with `trickgym.agent`."""

    def __init__(self, game: Game | str, name: str) -> None:
        self.game = as_game(game)
        self.name = name

    @abstractmethod
    def act(self, view: View) -> str:
        """The name of a legal action for the view's seat, which must be to act."""

    def as_player(self, runner: Runner) -> Player:
        """Internal: see `envs.lineup.Seated`."""
        return Player(OUTSIDE)

    def choose_at(self, game: Game, tables: Array) -> Any:
        """Internal: see `envs.lineup.Seated`."""
        views = (View(game, tables[i : i + 1], int(seat)) for i, seat in enumerate(tables["seat"]))
        return [engine_of(game).number(self.act(view)) for view in views]

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.game!r}>"


def check_game(agent: Agent, game: Game) -> None:
    if (game.name, game.num_seats) != (agent.game.name, agent.game.num_seats):
        raise InputError(f"agent {agent.name} was made for {agent.game!r} and cannot play {game!r}")


def check_view(agent: Agent, view: View) -> None:
    if not isinstance(view, View):
        raise InputError(f"an agent is given table.view(seat), not a {type(view).__name__}")
    check_game(agent, view.game)
    if not legal_in(view):
        raise InputError(f"seat {view.seat} is not to act, or the game is over")


@Entry
def _choose_each(tables: Array, seed: int, turn: int, chooser: int, settings: int, actions: Array) -> None:
    for i in range(len(tables)):
        actions[i] = choose(tables[i], rules.legal(tables[i]), word(seed, turn + i), chooser, settings)


class Compiled(Agent):
    """An agent that kernels can call. Its seed serves `act`; at a simulated table it uses that table's."""

    game: Game = fixed()

    def __init__(self, game: Game, name: str, seed: int | None = 0) -> None:
        super().__init__(game, name)
        self._seed = seed_word(seed)
        self._turns = 0

    def act(self, view: View) -> str:
        check_view(self, view)
        action: str = self.game.actions[self.choose_at(view.game, visible_record(view))[0]]
        return action

    def choose_at(self, game: Game, tables: Array) -> Any:
        runner, actions = Runner(), np.empty(len(tables), np.int64)
        player, kernel = self.as_player(runner), _choose_each[engine_of(game).state]
        seed, turn = self.next_turns(len(tables))
        runner.run(lambda a, b: kernel(tables[a:b], seed, turn + a, *player.addresses, actions[a:b]), len(tables))
        return actions

    def next_turns(self, count: int) -> tuple[int, int]:
        """The agent's random stream, and the first of `count` counters in it that it has not used."""
        self._turns += count
        return self._seed, self._turns - count


class Random(Compiled):
    """Takes any legal action."""

    def as_player(self, runner: Runner) -> Player:
        return Player(UNIFORM)


class FromFunction(Agent):
    """A function from batches of observations and masks to action numbers."""

    def __init__(self, game: Game, name: str, function: Callable[[Array, Array], ArrayLike]) -> None:
        super().__init__(game, name)
        self._function = function

    def act(self, view: View) -> str:
        check_view(self, view)
        action = engine_of(self.game).number(action_array(self.choose_at(view.game, visible_record(view)), 1)[0])
        if not legal_in(view) >> action & 1:
            raise IllegalAction(f"agent {self.name}: {why_illegal(view.game, visible_record(view), action)}")
        return self.game.actions[action]

    def choose_at(self, game: Game, tables: Array) -> Any:
        obs, mask = engine_of(game).observe(tables, tables["seat"].astype(np.int64))
        return self._function(obs, mask.view(np.bool_))


class FromObject(Agent):
    """Any object with an `act(view)` method."""

    def __init__(self, game: Game, player: Any) -> None:
        super().__init__(game, type(player).__name__)
        self._object = player

    def act(self, view: View) -> str:
        check_view(self, view)
        return self.game.actions[engine_of(self.game).number(self._object.act(view))]
