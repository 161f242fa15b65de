"""Many tables, each as its seat to act sees it."""

import numbers
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, overload

import numpy as np

from trickgym.envs.batches.rows import Rows, one_row, row_numbers
from trickgym.envs.core import view_loops
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View, redeals

if TYPE_CHECKING:
    from trickgym.envs.batches.batch import Batch


class Views(
    Stored,
    kind="views",
    version=1,
    keeps={"records": "_records", "legal": "_legal", "threads": "_threads"},
    derives=["_shown"],
):
    """What the seat to act may know at each of many tables, from `Batch.views`. It holds nothing else."""

    game: Game = fixed()
    _records: Array
    _legal: Array
    _threads: int
    _shown: dict[str, Array]  # arrays once made; `cached_property` would hold a lock that a fork could inherit

    def __init__(self) -> None:
        raise InputError("Views are not made directly: use batch.views()")

    @property
    def obs(self) -> Array:
        """[tables, observation_size] int8."""
        if "obs" not in self._shown:
            seats = self._records["seat"].astype(np.int64)
            self._shown["obs"] = engine_of(self.game).observe(self._records, seats, self._threads)[0]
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
            self._shown["seat"] = self._records["seat"].astype(np.int64)
        return self._shown["seat"]

    def history(self) -> Array:
        """[tables, most moves, 2] int8: each move of this hand, as its seat counted from the viewer and its action.

        A card put away unseen is -2, and the rest of a row is -1.
        """
        engine = engine_of(self.game)
        out = np.empty((len(self), 2 * engine.most_moves), np.int8)
        engine.run(view_loops.write_histories, len(self), self._threads, self._records, out)
        return out.reshape(len(self), engine.most_moves, 2)

    def worlds(self, worlds: int, seed: int | None = 0) -> "Batch":
        """A batch with that many samples of each view in turn. Each stops when its hand ends."""
        from trickgym.envs.batches.batch import batch_of_worlds  # a batch gives views too

        seats = self._records["seat"].astype(np.int64)
        records, legal = redeals(self.game, self._records, seats, self._legal, worlds, seed, self._threads)
        return batch_of_worlds(self.game, records, legal, self._threads)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, rows: int) -> View: ...
    @overload
    def __getitem__(self, rows: slice | Array | Sequence[int]) -> "Views": ...
    def __getitem__(self, rows: Rows) -> "View | Views":
        if isinstance(rows, numbers.Integral):
            row = one_row(rows, len(self))
            return View(self.game, self._records[row : row + 1], int(self._records["seat"][row]))
        chosen = row_numbers(rows, len(self))
        return views_of(self.game, self._records, chosen, self._legal[chosen], self._threads)

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))

    def _restore(self, kept: State) -> None:
        self._records = engine_of(self.game).upgraded(kept["records"])
        self._legal = np.array(kept["legal"])
        self._threads = kept["threads"]
        self._shown = {}

    def __repr__(self) -> str:
        return f"<Views of {len(self):,} tables of {self.game!r}>"


# The rest of the package reaches into views through these alone.


def views_of(
    game: Game, tables: Array, rows: Array | None = None, legal: Array | None = None, threads: int = 1
) -> Views:
    """Of these rows, or all. `legal`, which it takes over, matters only where a hand is over."""
    views = Views.__new__(Views)
    rows = np.arange(len(tables)) if rows is None else rows
    views.game = game
    views._threads = threads
    views._shown = {}
    views._records = np.empty(len(rows), tables.dtype)
    views._legal = np.zeros(len(rows), np.int64) if legal is None else legal
    engine_of(game).run(view_loops.take_views, len(rows), threads, tables, rows, views._records, views._legal)
    return views


def lent(views: Views) -> Views:
    """The same views with arrays of their own, for an agent that may write into them."""
    twin = Views.__new__(Views)
    vars(twin).update(vars(views), _shown={})
    return twin


def legal_at(views: Views) -> Array:
    """Each row's legal actions, as a word."""
    return views._legal


def threads_of(views: Views) -> int:
    return views._threads


def visible_records(views: Views) -> Array:
    """With all that each seat cannot see erased."""
    return views._records
