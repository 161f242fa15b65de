"""One table, in words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from trickgym.envs.core import loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import RUNNING, SEATS_IN_VOIDS, TRUNCATED
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.support.errors import IllegalAction
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables import text
from trickgym.envs.tables.deals import Deal, read_deal, write_deal, write_scores
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.view import View

_UNREAD = np.zeros(SEATS_IN_VOIDS)  # rewards that nobody wants


class Hand(NamedTuple):
    """A finished hand."""

    deal: Deal
    actions: list[str]
    points: list[int]


class Table(Stored, kind="table", version=1, keeps={"record": "_record", "past": "_past"}, derives=["_spare"]):
    """One episode of a game. `deal` fixes the first hand, and `scores` the totals that it starts from."""

    game: Game = fixed()

    def __init__(
        self,
        game: GameSpec,
        seed: int | None = 0,
        *,
        deal: Mapping[str, Any] | None = None,
        scores: Sequence[int] | None = None,
    ) -> None:
        game = as_game(game)
        self._hold(game, engine_of(game).new_tables(1, seed_word(seed)), ())
        engine_of(game).open_episodes(self._record)
        if deal is not None:
            write_deal(self.game, self._record, deal)
        if scores is not None:
            write_scores(self.game, self._record, scores)

    def _hold(self, game: Game, record: Array, past: Sequence[Array]) -> None:
        self.game = game
        self._record = record  # an array of one
        self._past = list(past)  # the record as each hand ended
        self._spare = np.empty(1, record.dtype)  # for the next of those

    @property
    def seat(self) -> int:
        """The seat to act, while the game lasts."""
        return cast(int, self._record["seat"].item())

    @property
    def done(self) -> bool:
        return bool(self._record["status"].item() != RUNNING)

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by its limit on hands, with no winner by its rules."""
        return bool(self._record["status"].item() == TRUNCATED)

    @property
    def scores(self) -> list[int]:
        return list(self._record["scores"][0, : self.game.num_seats].tolist())

    @property
    def deal(self) -> Deal:
        """This hand's deal, as `deal=` takes it. Once the game is over, the last hand's."""
        return read_deal(self.game, self._record)

    @property
    def history(self) -> list[str]:
        """The names of this hand's actions so far."""
        return [move.action for move in text.moves_of(self.game, fields(self._record))]

    @property
    def past_hands(self) -> list[Hand]:
        ended = (table_of(self.game, tables) for tables in self._past)
        seats = self.game.num_seats
        return [Hand(t.deal, t.history, t._record["points"][0, :seats].tolist()) for t in ended]

    def legal_actions(self) -> list[str]:
        return names(engine_of(self.game).legal(self._record), self.game.actions)

    def play(self, action: str | int) -> None:
        """Make a move, by name or number. An illegal one raises `IllegalAction` and changes nothing."""
        play_paying(self, engine_of(self.game).number(action), _UNREAD)

    def observe(self, seat: int) -> Array:
        """What `seat` sees, as an int8 vector that `game.decode` explains."""
        return engine_of(self.game).observe_one(self._record, check_seat(self.game, seat))[0]

    def hidden(self, seat: int) -> Array:
        """What `seat` cannot see, for critics, as int8 sets of cards.

        They are the other hands clockwise, the undealt cards, and another seat's discard or bury.
        """
        hidden: Array = engine_of(self.game).hidden(self._record, np.array([check_seat(self.game, seat)]))[0]
        return hidden

    def view(self, seat: int) -> View:
        return View(self.game, self._record, seat)

    def copy(self) -> "Table":
        """An independent table that will be dealt the same cards."""
        return table_of(self.game, copied(self._record), self._past)

    def __copy__(self) -> "Table":
        return self.copy()

    def _restore(self, kept: State) -> None:
        upgraded = engine_of(self.game).upgraded
        self._hold(self.game, upgraded(kept["record"]), [upgraded(ended) for ended in kept["past"]])

    def __str__(self) -> str:
        """The table with every hand shown."""
        return text.picture(self.game, fields(self._record), range(self.game.num_seats))

    def __repr__(self) -> str:
        return f"<Table of {self.game!r}: scores {self.scores}, {'over' if self.done else f'seat {self.seat} to act'}>"


# The rest of the package reaches into a table through these alone.


def table_of(game: Game, record: Array, past: Sequence[Array] = ()) -> Table:
    """A table around an array of one record, which it takes over."""
    table = Table.__new__(Table)
    table._hold(game, record, past)
    return table


def record_of(table: Table) -> Array:
    """The table's own array of one record."""
    return table._record


def past_of(table: Table) -> list[Array]:
    """The record as each hand ended."""
    return table._past


def next_episode(table: Table) -> Table:
    """A new table, with the deal that this one would have had next."""
    following = table_of(table.game, copied(table._record))
    engine_of(table.game).open_episodes(following._record)
    return following


def play_paying(table: Table, action: int, rewards: Array) -> int:
    """Make a move whose number is in range, adding to `rewards`, [seats]. Returns the next seat, or HAND_OVER."""
    outcome = loops.move[engine_of(table.game).state](table._record, action, rewards, table._spare)
    if outcome >= 0:
        return outcome
    if outcome == loops.ILLEGAL:
        raise IllegalAction(text.why_illegal(table.game, table._record, action))
    ended = table._spare
    table._spare = np.empty(1, table._spare.dtype)
    table._past.append(ended)
    return outcome
