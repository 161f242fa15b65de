"""One table, in words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs import text
from trickgym.envs.core import loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.errors import IllegalAction, whole_number
from trickgym.envs.core.state import RUNNING, TRUNCATED, Array, fields
from trickgym.envs.deals import Deal, read_deal, write_deal, write_scores
from trickgym.envs.game import Game, as_game
from trickgym.envs.view import View


class Hand(NamedTuple):
    """A finished hand."""

    deal: Deal
    actions: list[str]
    points: list[int]


class Table:
    """One episode of a game. `deal` fixes the first hand, and `scores` the totals that it starts from."""

    game: Game
    _tables: Array  # one record
    _past: list[Array]  # the record as each hand ended

    def __init__(
        self,
        game: Game | str,
        seed: int | None = 0,
        *,
        deal: Mapping[str, Any] | None = None,
        scores: Sequence[int] | None = None,
    ) -> None:
        self.game = as_game(game)
        self._tables = self.game._tables(1, seed_word(seed))
        self._restart()
        if deal is not None:
            write_deal(self.game, self._tables, deal)
        if scores is not None:
            write_scores(self.game, self._tables, scores)

    @classmethod
    def _of(cls, game: Game, tables: Array, past: Sequence[Array] = ()) -> "Table":
        """A table around an existing record, which it takes over."""
        table = cls.__new__(cls)
        table.game, table._tables, table._past = game, tables, list(past)
        return table

    @property
    def seat(self) -> int:
        """The seat to act, while the game lasts."""
        return int(self._tables["seat"][0])

    @property
    def done(self) -> bool:
        return bool(self._tables["status"][0] != RUNNING)

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by its limit on hands, with no winner by its rules."""
        return bool(self._tables["status"][0] == TRUNCATED)

    @property
    def scores(self) -> list[int]:
        return list(self._tables["scores"][0, : self.game.num_seats].tolist())

    @property
    def deal(self) -> Deal:
        """This hand's deal, as `deal=` takes it. Once the game is over, the last hand's."""
        return read_deal(self.game, self._tables)

    @property
    def history(self) -> list[str]:
        """The names of this hand's actions so far."""
        return [move.action for move in text.moves_of(self.game, fields(self._tables))]

    @property
    def past_hands(self) -> list[Hand]:
        ended = (Table._of(self.game, tables) for tables in self._past)
        seats = self.game.num_seats
        return [Hand(t.deal, t.history, t._tables["points"][0, :seats].tolist()) for t in ended]

    def legal_actions(self) -> list[str]:
        return names(loops.legal_actions[self.game._spec.state](self._tables), self.game.actions)

    def play(self, action: str | int) -> None:
        """Make a move, by name or number. An illegal one raises `IllegalAction` and changes nothing."""
        self._play(self.game._number(action), np.zeros(self.game.num_seats))

    def observe(self, seat: int) -> Array:
        """What `seat` sees, as an int8 vector that `game.decode` explains."""
        obs: Array = self.game._observe(self._tables, np.array([self._check_seat(seat)]))[0][0]
        return obs

    def hidden(self, seat: int) -> Array:
        """What `seat` cannot see, for critics, as int8 sets of cards.

        They are the other hands clockwise, the undealt cards, and another seat's discard or bury.
        """
        hidden: Array = self.game._hidden(self._tables, np.array([self._check_seat(seat)]))[0]
        return hidden

    def view(self, seat: int) -> View:
        return View(self.game, self._tables, self._check_seat(seat))

    def copy(self) -> "Table":
        """An independent table that will be dealt the same cards."""
        return Table._of(self.game, self._tables.copy(), self._past)

    def _check_seat(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.game.num_seats - 1)

    def _restart(self) -> None:
        """Begin a new episode with this table's next deal."""
        self._past = []
        loops.deal_tables[self.game._spec.state](self._tables, True)

    def _play(self, action: int, rewards: Array) -> bool:
        """Make a move whose number is in range, adding to `rewards`. Returns whether it ended a hand."""
        state = self.game._spec.state
        outcome = loops.move[state](self._tables, action, rewards)
        if outcome == loops.ILLEGAL:
            raise IllegalAction(text.why_illegal(self.game, self._tables, action))
        if outcome == loops.HAND_OVER:
            self._past.append(self._tables.copy())
            if not self.done:
                loops.deal_tables[state](self._tables, False)
        return outcome == loops.HAND_OVER

    __copy__ = copy

    def __str__(self) -> str:
        """The table with every hand shown."""
        return text.picture(self.game, fields(self._tables), range(self.game.num_seats))

    def __repr__(self) -> str:
        return f"<Table of {self.game!r}: scores {self.scores}, {'over' if self.done else f'seat {self.seat} to act'}>"
