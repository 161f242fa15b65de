"""Tables as one seat sees them: a `View` of one, and `Views` of many."""

import functools
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, cast, overload

import numpy as np

from trickgym.envs import text
from trickgym.envs.core import loops, view_loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.engine import MOST_TABLES
from trickgym.envs.errors import InputError, whole_number
from trickgym.envs.fixed import fixed
from trickgym.envs.game import Game, check_seat, engine_of
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.jit.threads import Runner
from trickgym.envs.rows import Rows, one_row, row_numbers

if TYPE_CHECKING:
    import trickgym as tg

_VIEWS_IN_A_SLICE, _WORLDS_FOR_A_THREAD = 256, 512  # a view with tight voids takes a millisecond to prepare


class Makers:
    """How views deal their samples, and are made from words. The modules above this one fill it in."""

    table: ClassVar[Callable[[Game, Array], "tg.Table"]]
    batch: ClassVar[Callable[[Game, Array, Array, int], "tg.Batch"]]  # from records, their legal actions and threads
    position: ClassVar[Callable[..., "View"]]


def _worlds(
    game: Game, views: Array, seats: Array, legal: Array, each: int, seed: int | None, threads: int
) -> tuple[Array, Array]:
    """Records of `each` redeals for each view, and their legal actions."""
    total, key = len(views) * whole_number("worlds", each, 1, MOST_TABLES), seed_word(seed)
    if total > MOST_TABLES:
        raise InputError(
            f"{each:,} worlds for {len(views):,} views are more than the {MOST_TABLES:,} that a batch holds"
        )
    worlds, legal, runner = np.empty(total, views.dtype), legal.repeat(each), Runner()
    kernel = view_loops.deal_worlds[engine_of(game).state]
    runner.at_most(int(each) * _VIEWS_IN_A_SLICE)
    runner.run(
        functools.partial(kernel, views, seats, int(each), key, worlds, legal), total, threads, _WORLDS_FOR_A_THREAD
    )
    return worlds, legal


class View:
    """A snapshot, from `Table.view`. Whatever the seat cannot see is erased from it, so it cannot leak."""

    game: Game = fixed()
    seat: int = fixed()

    def __init__(self, game: Game, tables: Array, seat: int) -> None:
        engine = engine_of(game) if isinstance(game, Game) else None
        if not (
            engine and isinstance(tables, np.ndarray) and (tables.shape, tables.dtype) == ((1,), engine.blank.dtype)
        ):
            raise InputError("a View is not made directly: use table.view(seat) or View.of(...)")
        self.game, self.seat = game, check_seat(game, seat)
        self._tables = copied(tables)
        loops.hide_table[engine.state](self._tables, self.seat)

    @staticmethod
    def of(
        game: Game | str,
        seat: int,
        dealer: int,
        hand: Sequence[str],
        upcard: str | None = None,
        history: Sequence[str] = (),
        scores: Sequence[int] | None = None,
        blind: Sequence[str] | None = None,
        hands_played: int = 0,
        doublers: int = 0,
    ) -> "View":
        """The view of a seat that is to act, from what it knows. An impossible position is refused with the reason.

        `hand` is the cards that it was dealt. `history` is every move so far, with `??` for a card that another seat
        put away. A picker adds the `blind`.
        """
        counts = {"hands_played": hands_played, "doublers": doublers}
        return Makers.position(game, seat, dealer, hand, upcard, history, scores, blind, counts)

    @property
    def hand(self) -> list[str]:
        """The seat's cards, in order of action number."""
        return names(self._tables["hands"][0, self.seat], self.game.actions)

    @property
    def history(self) -> list[str]:
        """This hand's actions so far. A card that another seat put away face down is `??`."""
        return [move.action for move in text.moves_of(self.game, fields(self._tables))]

    @property
    def scores(self) -> list[int]:
        return list(self._tables["scores"][0, : self.game.num_seats].tolist())

    @property
    def key(self) -> str:
        """Names this information state among those of its game: what the seat has seen, and in what order."""
        t = fields(self._tables)
        facts = [
            f"seat {self.seat}",
            f"dealer {t.dealer}",
            f"hand {t.hands_played}",
            *engine_of(self.game).definition.headline(t),
        ]
        parts = (map(str, self.scores), self.hand, names(t.taken_up, self.game.actions), self.history)
        return " | ".join([", ".join(facts), *map(" ".join, parts)])

    def legal_actions(self) -> list[str]:
        """The seat's legal actions: none, unless it is to act."""
        return names(legal_in(self), self.game.actions)

    def observe(self) -> Array:
        """The same int8 vector as `Table.observe` gives for this seat."""
        return engine_of(self.game).observe_one(self._tables, self.seat)[0]

    def sample(self, seed: int | None = 0) -> "tg.Table":
        """A table that looks the same from this seat, drawn uniformly from all that do.

        Its `deal` and `history` replay it, it has no past hands, and its later deals are no real table's.
        """
        return Makers.table(self.game, self._worlds(1, seed)[0])

    def worlds(self, worlds: int, seed: int | None = 0) -> "tg.Batch":
        """A batch of that many samples. Each stops when its hand ends."""
        return Makers.batch(self.game, *self._worlds(worlds, seed), 1)

    def _worlds(self, each: int, seed: int | None) -> tuple[Array, Array]:
        return _worlds(self.game, self._tables, np.array([self.seat]), np.zeros(1, np.int64), each, seed, 1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables=engine_of(state["game"]).upgraded(state["_tables"]))

    def __eq__(self, other: object) -> bool:
        same_seat = isinstance(other, View) and (self.game, self.seat) == (other.game, other.seat)
        return same_seat and bool(self._tables == cast(View, other)._tables)

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return text.picture(self.game, fields(self._tables), [self.seat])

    def __repr__(self) -> str:
        return f"<View of {self.game!r}: {self.key}>"


class Views:
    """What the seat to act may know at each of many tables, from `Batch.views`. It holds nothing else."""

    game: Game = fixed()
    _tables: Array
    _legal: Array
    _threads: int
    _shown: dict[str, Array]  # arrays once made; `cached_property` would hold a lock that a fork could inherit

    def __init__(self) -> None:
        raise InputError("Views are not made directly: use batch.views()")

    @property
    def obs(self) -> Array:
        """[tables, observation_size] int8."""
        if "obs" not in self._shown:
            seats = self._tables["seat"].astype(np.int64)
            self._shown["obs"] = engine_of(self.game).observe(self._tables, seats, self._threads)[0]
        return self._shown["obs"]

    @property
    def mask(self) -> Array:
        """[tables, actions] bool."""
        if "mask" not in self._shown:
            mask = np.empty((len(self), len(self.game.actions)), np.bool_)
            engine_of(self.game).run(view_loops.write_masks, len(self), self._threads, self._legal, mask)
            self._shown["mask"] = mask
        return self._shown["mask"]

    @property
    def seat(self) -> Array:
        """[tables] int64."""
        if "seat" not in self._shown:
            self._shown["seat"] = self._tables["seat"].astype(np.int64)
        return self._shown["seat"]

    def history(self) -> Array:
        """[tables, most moves, 2] int8: each move of this hand, as its seat counted from the viewer and its action.

        A card put away unseen is -2, and the rest of a row is -1.
        """
        engine = engine_of(self.game)
        out = np.empty((len(self), 2 * engine.most_moves), np.int8)
        engine.run(view_loops.write_histories, len(self), self._threads, self._tables, out)
        return out.reshape(len(self), engine.most_moves, 2)

    def worlds(self, worlds: int, seed: int | None = 0) -> "tg.Batch":
        """A batch with that many samples of each view in turn. Each stops when its hand ends."""
        seats = self._tables["seat"].astype(np.int64)
        return Makers.batch(
            self.game, *_worlds(self.game, self._tables, seats, self._legal, worlds, seed, self._threads), self._threads
        )

    def __len__(self) -> int:
        return len(self._tables)

    @overload
    def __getitem__(self, rows: int) -> View: ...
    @overload
    def __getitem__(self, rows: slice | Array | Sequence[int]) -> "Views": ...
    def __getitem__(self, rows: Rows) -> "View | Views":
        if isinstance(rows, numbers.Integral):
            row = one_row(rows, len(self))
            return View(self.game, self._tables[row : row + 1], int(self._tables["seat"][row]))
        chosen = row_numbers(rows, len(self))
        return views_of(self.game, self._tables, chosen, self._legal[chosen], self._threads)

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.game, self._threads, self._shown = state["game"], state["_threads"], {}
        self._tables = engine_of(self.game).upgraded(state["_tables"])
        self._legal = np.array(state["_legal"])

    def __repr__(self) -> str:
        return f"<Views of {len(self):,} tables of {self.game!r}>"


# The rest of the package reaches into views through these alone.


def views_of(
    game: Game, tables: Array, rows: Array | None = None, legal: Array | None = None, threads: int = 1
) -> Views:
    """Of these rows, or all. `legal`, which it takes over, matters only where a hand is over."""
    views, rows = Views.__new__(Views), np.arange(len(tables)) if rows is None else rows
    views.game, views._threads, views._shown = game, threads, {}
    views._tables, views._legal = (
        np.empty(len(rows), tables.dtype),
        np.zeros(len(rows), np.int64) if legal is None else legal,
    )
    engine_of(game).run(view_loops.take_views, len(rows), threads, tables, rows, views._tables, views._legal)
    return views


def lent(views: Views) -> Views:
    """The same views with arrays of their own, for an agent that may write into them."""
    twin = Views.__new__(Views)
    vars(twin).update(vars(views), _shown={})
    return twin


def sampled_records(view: View, worlds: int) -> Array:
    return view._worlds(worlds, 0)[0]


def legal_at(views: Views) -> Array:
    """Each row's legal actions, as a word."""
    return views._legal


def threads_of(views: Views) -> int:
    return views._threads


def visible_record(view: View | Views) -> Array:
    """The array of records, with all that the seat cannot see erased."""
    return view._tables


def legal_in(view: View) -> int:
    """The seat's legal actions, as a mask."""
    return engine_of(view.game).legal(view._tables) if view._tables["seat"][0] == view.seat else 0
