"""A table as one seat sees it."""

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from trickgym.envs.core import loops, view_loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import OVER
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError, flag, whole_number
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables import text
from trickgym.envs.tables.account import GUESSES_AT_A_FACT, agreed_account
from trickgym.envs.tables.engine import MOST_TABLES
from trickgym.envs.tables.game import Game, GameSpec, check_seat, engine_of
from trickgym.envs.tables.prompt import prompt

if TYPE_CHECKING:
    from trickgym.envs.batches.batch import Batch
    from trickgym.envs.tables.table import Table

_VIEWS_IN_A_SLICE = 256  # a view with tight voids takes a millisecond to prepare
_WORLDS_FOR_A_THREAD = 512


class View(Stored, kind="view", version=1, keeps={"record": "_record"}):
    """A snapshot, from `Table.view`. Whatever the seat cannot see is erased from it, so it cannot leak."""

    game: Game = fixed()
    seat: int = fixed()

    def __init__(self, game: Game, record: Array, seat: int) -> None:
        is_record = isinstance(game, Game) and isinstance(record, np.ndarray) and record.shape == (1,)
        if not is_record or record.dtype != engine_of(game).blank.dtype:
            raise InputError("a View is not made directly: use table.view(seat) or View.of(...)")
        self.game = game
        self.seat = check_seat(game, seat)
        self._record = copied(record)
        loops.hide_table[engine_of(game).state](self._record, self.seat)

    @staticmethod
    def of(
        game: GameSpec,
        seat: int,
        dealer: int,
        hand: Sequence[str],
        upcard: str | None = None,
        history: Sequence[str] = (),
        scores: Sequence[int] | None = None,
        kitty: Sequence[str] | None = None,
        hands_played: int = 0,
        *counts: Any,
        received: Sequence[str] = (),
        stock: Sequence[str] = (),
        shown: Mapping[int, Sequence[str]] | None = None,
        **facts: Any,
    ) -> "View":
        """The view of a seat that is to act, from what it knows. An impossible position is refused with the reason.

        `hand` is the cards that it was dealt. `history` is every move so far, with `??` for a card that another seat
        put away or passed. A seat that has seen the kitty adds it as `kitty`, or under the game's own word for it, and
        one that has picked up passed cards adds them as `received`. `stock` has its cards from the top, as far as the
        last that the seat has seen, with `??` for the rest. `shown` has, by seat, the cards dealt to others that it has
        seen, such as a dummy's. The game's kept fields follow `hands_played`, in order or by name, as they were at the
        deal. Any other field that the moves do not settle is given by name.
        """
        from trickgym.envs.tables import position  # it builds a view from a table, which itself gives views

        known = position.Knowledge(
            seat, dealer, hand, upcard, history, scores, kitty, hands_played, received, stock, shown or {}
        )
        return position.view_of(game, known, counts, facts)

    @property
    def hand(self) -> list[str]:
        """The seat's cards, in order of action number."""
        return names(self._record["hands"][0, self.seat], engine_of(self.game).names)

    @property
    def history(self) -> list[str]:
        """This hand's actions so far. A card that another seat put away face down is `??`."""
        return [move.action for move in text.moves_of(self.game, fields(self._record))]

    @property
    def scores(self) -> list[int]:
        return list(self._record["scores"][0, : self.game.num_seats].tolist())

    @property
    def key(self) -> str:
        """Names this information state among those of its game: what the seat has seen, and in what order."""
        t = fields(self._record)
        facts = [f"seat {self.seat}", f"dealer {t.dealer}", f"hand {t.hands_played}"]
        facts += engine_of(self.game).definition.all_known(t, self.seat)
        facts += [f"{dummy}: {' '.join(text.held(self.game, t, dummy))}" for dummy in text.dummies(t)]
        parts = (map(str, self.scores), self.hand, names(t.taken_up, engine_of(self.game).names), self.history)
        return " | ".join([", ".join(facts), *map(" ".join, parts)])

    def legal_actions(self) -> list[str]:
        """The seat's legal actions: none, unless it is to act."""
        return names(legal_in(self), self.game.actions)

    def prompt(self) -> str:
        """The rules in brief, the position, the hand so far, the legal moves and the question, for a reader."""
        t, account = fields(self._record), []
        if t.phase == OVER:
            guesses = np.split(self._worlds(GUESSES_AT_A_FACT, 0)[0], GUESSES_AT_A_FACT)
            account = agreed_account(self.game, guesses, [f"Seat {seat}" for seat in range(t.seats)])
        return prompt(self.game, t, self.seat, self.legal_actions(), account)

    def observe(self) -> Array:
        """The same int8 vector as `Table.observe` gives for this seat."""
        return engine_of(self.game).observe_one(self._record, self.seat)[0]

    def sample(self, seed: int | None = 0) -> "Table":
        """A table that looks the same from this seat, drawn uniformly from all that do.

        Its `deal` and `history` replay it, it has no past hands, and its later deals are no real table's.
        """
        from trickgym.envs.tables.table import table_of  # a table gives views too

        return table_of(self.game, self._worlds(1, seed)[0])

    def worlds(self, worlds: int, seed: int | None = 0, features: bool = False) -> "Batch":
        """A batch of that many samples. Each stops when its hand ends."""
        from trickgym.envs.batches.batch import batch_of_worlds  # one of the two upward imports in docs/code.md

        return batch_of_worlds(self.game, *self._worlds(worlds, seed), threads=1, features=flag("features", features))

    def _worlds(self, each: int, seed: int | None) -> tuple[Array, Array]:
        return redeals(self.game, self._record, np.array([self.seat]), np.zeros(1, np.int64), each, seed, 1)

    def _restore(self, kept: State) -> None:
        self._record = engine_of(self.game).upgraded(kept["record"])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, View) or (self.game, self.seat) != (other.game, other.seat):
            return False
        return bool(self._record == other._record)

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return text.picture(self.game, fields(self._record), [self.seat])

    def __repr__(self) -> str:
        return f"<View of {self.game!r}: {self.key}>"


def redeals(
    game: Game, views: Array, seats: Array, legal: Array, each: int, seed: int | None, threads: int
) -> tuple[Array, Array]:
    """Records of `each` worlds for each of these erased records, and their legal actions."""
    each = whole_number("worlds", each, 1, MOST_TABLES)
    key = seed_word(seed)
    total = len(views) * each
    if total > MOST_TABLES:
        raise InputError(
            f"{each:,} worlds for {len(views):,} views are more than the {MOST_TABLES:,} that a batch holds"
        )
    worlds = np.empty(total, views.dtype)
    legal = legal.repeat(each)
    deal = functools.partial(view_loops.deal_worlds[engine_of(game).state], views, seats, each, key, worlds, legal)
    runner = Runner()
    runner.at_most(each * _VIEWS_IN_A_SLICE)
    runner.run(deal, total, threads, _WORLDS_FOR_A_THREAD)
    return worlds, legal


# The rest of the package reaches into a view through these alone.


def visible_record(view: View) -> Array:
    """An array of one record, with all that the seat cannot see erased."""
    return view._record


def legal_in(view: View) -> int:
    """The seat's legal actions, as a mask."""
    return engine_of(view.game).legal(view._record) if view._record["seat"][0] == view.seat else 0
