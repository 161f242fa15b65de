"""Many tables, each as its seat to act sees it."""

import numbers
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, overload

import numpy as np

from trickgym.envs.batches.rows import Rows, one_row, row_numbers
from trickgym.envs.core import feature_loops, view_loops
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, flag
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables.engine import EMPTY
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.view import View, redeals

if TYPE_CHECKING:
    from trickgym.envs.batches.batch import Batch


class Views(
    Stored,
    kind="views",
    version=1,
    keeps={"records": "_records", "legal": "_legal", "threads": "_threads", "features": "_features"},
    derives=["_shown"],
):
    """What the seat to act may know at each of many tables, from `Batch.views`. It holds nothing else.

    Those of a batch with `features` show them, and number cards and actions as they do.
    """

    game: Game = fixed()
    _records: Array
    _legal: Array
    _threads: int
    _features: bool
    _shown: dict[str, Array]  # arrays once made; `cached_property` would hold a lock that a fork could inherit

    def __init__(self) -> None:
        raise InputError("Views are not made directly: use batch.views()")

    @property
    def features(self) -> bool:
        return self._features

    @property
    def obs(self) -> Array:
        """[tables, observation_size or feature_size] int8."""
        if "obs" not in self._shown:
            seats = self._records["seat"].astype(np.int64)
            self._shown["obs"] = engine_of(self.game).observe(self._records, seats, self._threads, self._features)[0]
        return self._shown["obs"]

    @property
    def mask(self) -> Array:
        """[tables, actions] bool."""
        if "mask" not in self._shown:
            mask = np.empty((len(self), len(self.game.actions)), np.bool_)
            run = engine_of(self.game).run
            if self._features:
                no_obs = np.empty((0, 0), np.int8)
                run(
                    feature_loops.show_features,
                    len(self),
                    self._threads,
                    self._records,
                    EMPTY,
                    self._legal,
                    no_obs,
                    mask,
                )
            else:
                run(view_loops.write_masks, len(self), self._threads, self._records, self._legal, mask)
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
        entry = feature_loops.show_histories if self._features else view_loops.write_histories
        engine.run(entry, len(self), self._threads, self._records, out)
        return out.reshape(len(self), engine.most_moves, 2)

    def worlds(self, worlds: int, seed: int | None = 0, features: bool | None = None) -> "Batch":
        """A batch with that many samples of each view in turn. Each stops when its hand ends.

        It shows features if these views do, unless `features` says otherwise.
        """
        from trickgym.envs.batches.batch import batch_of_worlds  # a batch gives views too

        features = self._features if features is None else flag("features", features)
        seats = self._records["seat"].astype(np.int64)
        records, legal = redeals(self.game, self._records, seats, self._legal, worlds, seed, self._threads)
        return batch_of_worlds(self.game, records, legal, self._threads, features)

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
        return views_of(self.game, self._records, chosen, self._legal[chosen], self._threads, self._features)

    def __iter__(self) -> Iterator[View]:
        return (self[row] for row in range(len(self)))

    def _restore(self, kept: State) -> None:
        self._records = engine_of(self.game).upgraded(kept["records"])
        self._legal = np.array(kept["legal"])
        self._threads = kept["threads"]
        self._features = kept["features"]
        self._shown = {}

    def __repr__(self) -> str:
        return f"<Views of {len(self):,} tables of {self.game!r}>"


# The rest of the package reaches into views through these alone.


def views_of(
    game: Game,
    tables: Array,
    rows: Array | None = None,
    legal: Array | None = None,
    threads: int = 1,
    features: bool = False,
) -> Views:
    """Of these rows, or all. `legal`, which it takes over, matters only where a hand is over."""
    views = Views.__new__(Views)
    rows = np.arange(len(tables)) if rows is None else rows
    views.game = game
    views._threads = threads
    views._features = features
    views._shown = {}
    views._records = np.empty(len(rows), tables.dtype)
    views._legal = np.zeros(len(rows), np.int64) if legal is None else legal
    engine_of(game).run(view_loops.take_views, len(rows), threads, tables, rows, views._records, views._legal)
    return views


def lent(views: Views, features: bool = False) -> Views:
    """The same positions with arrays of their own, which an agent may write into: the observation, or the features."""
    twin = Views.__new__(Views)
    vars(twin).update(vars(views), _shown={}, _features=features)
    return twin


def feature_numbers(views: Views) -> Array:
    """[tables, actions]: each action's number among the features'."""
    return engine_of(views.game).feature_numbers(views._records, views._threads)


def in_their_numbering(views: Views, by_action: Array) -> Array:
    """[tables, actions], with its columns in the order of these views' masks."""
    if not views._features:
        return by_action
    out = np.empty_like(by_action)
    np.put_along_axis(out, feature_numbers(views), by_action, axis=1)
    return out


def legal_at(views: Views) -> Array:
    """Each row's legal actions, as a word."""
    return views._legal


def threads_of(views: Views) -> int:
    return views._threads


def visible_records(views: Views) -> Array:
    """With all that each seat cannot see erased."""
    return views._records
