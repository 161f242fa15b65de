"""What an agent is, and the two kinds that Python code can supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs.batch import action_array
from trickgym.envs.core import rules
from trickgym.envs.core.chance import seed_word, word
from trickgym.envs.core.compile import Entry
from trickgym.envs.core.errors import IllegalAction, InputError
from trickgym.envs.core.players import OUTSIDE, UNIFORM, Player, choose
from trickgym.envs.core.state import Array
from trickgym.envs.game import Game
from trickgym.envs.text import why_illegal
from trickgym.envs.view import View


class Agent(ABC):
    """A player of one game. Make one with `trickgym.agent`."""

    def __init__(self, game: Game, name: str) -> None:
        self.game = game
        self.name = name

    @abstractmethod
    def act(self, view: View) -> str:
        """The name of a legal action for the view's seat, which must be to act."""

    def _player(self) -> Player:
        return Player(OUTSIDE)

    def _choose(self, game: Game, tables: Array) -> Any:
        views = (View(game, tables[i : i + 1], int(seat)) for i, seat in enumerate(tables["seat"]))
        return [game._number(self.act(view)) for view in views]

    def _check_game(self, game: Game) -> None:
        if (game.name, game.num_seats) != (self.game.name, self.game.num_seats):
            raise InputError(f"agent {self.name} was made for {self.game!r} and cannot play {game!r}")

    def _check_view(self, view: View) -> None:
        if not isinstance(view, View):
            raise InputError(f"an agent is given table.view(seat), not a {type(view).__name__}")
        self._check_game(view.game)
        if not view._legal():
            raise InputError(f"seat {view.seat} is not to act, or the game is over")

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.game!r}>"


@Entry
def _choose_each(tables: Array, seed: int, turn: int, chooser: int, settings: int, actions: Array) -> None:
    for i in range(len(tables)):
        actions[i] = choose(tables[i], rules.legal(tables[i]), word(seed, turn + i), chooser, settings)


class Compiled(Agent):
    """An agent that kernels can call. Its seed serves `act`; at a simulated table it uses that table's."""

    def __init__(self, game: Game, name: str, seed: int | None = 0) -> None:
        super().__init__(game, name)
        self._seed = seed_word(seed)
        self._turns = 0

    def act(self, view: View) -> str:
        self._check_view(view)
        action: str = self.game.actions[self._choose(view.game, view._tables)[0]]
        return action

    def _choose(self, game: Game, tables: Array) -> Any:
        actions = np.empty(len(tables), np.int64)
        _choose_each[game._spec.state](tables, self._seed, self._turns, *self._player(), actions)
        self._turns += len(tables)
        return actions


class Random(Compiled):
    """Takes any legal action."""

    def _player(self) -> Player:
        return Player(UNIFORM)


class FromFunction(Agent):
    """A function from batches of observations and masks to action numbers."""

    def __init__(self, game: Game, name: str, function: Callable[[Array, Array], ArrayLike]) -> None:
        super().__init__(game, name)
        self._function = function

    def act(self, view: View) -> str:
        self._check_view(view)
        action = self.game._number(action_array(self._choose(view.game, view._tables), 1)[0])
        if not view._legal() >> action & 1:
            raise IllegalAction(f"agent {self.name}: {why_illegal(view.game, view._tables, action)}")
        return self.game.actions[action]

    def _choose(self, game: Game, tables: Array) -> Any:
        obs, mask = game._observe(tables, tables["seat"].astype(np.int64))
        return self._function(obs, mask.view(np.bool_))


class FromObject(Agent):
    """Any object with an `act(view)` method."""

    def __init__(self, game: Game, player: Any) -> None:
        super().__init__(game, type(player).__name__)
        self._object = player

    def act(self, view: View) -> str:
        self._check_view(view)
        return self.game.actions[self.game._number(self._object.act(view))]
