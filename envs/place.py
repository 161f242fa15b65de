"""Where tables are kept and their kernels run: in numpy arrays on the processor, unless `tensors` says otherwise.

A *stored* array is one of a place's own. Callers outside the package give and get *shown* ones.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, cast

import numpy as np

from trickgym.envs.actions import action_array
from trickgym.envs.core.players import Player
from trickgym.envs.engine import TABLES_FOR_A_THREAD
from trickgym.envs.errors import require
from trickgym.envs.game import Game, engine_of
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array, as_bytes, copied
from trickgym.envs.jit.threads import Runner

Stored: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]


class Place:
    device: Any = None  # torch's name for it
    on_processor = True  # whether stored arrays are numpy's

    def __init__(self, game: Game) -> None:
        self.game, self.state = game, engine_of(game).state

    def empty(self, shape: Shape, dtype: Any) -> Stored:
        return np.empty(shape, dtype)

    def full(self, shape: Shape, value: int, dtype: Any = np.int64) -> Stored:
        return np.full(shape, value, dtype)

    def maker(self, shape: Shape, dtype: Any) -> Callable[[], Stored]:
        """`empty`, for arrays that are made again and again."""
        return Recycler(shape, dtype).maker()

    def load(self, array: Array) -> Stored:
        """It may take the array over."""
        return array

    def fetch(self, stored: Stored) -> Array:
        """It may be the same memory."""
        return cast(Array, stored)

    def copy(self, stored: Stored) -> Stored:
        return copied(stored)

    def take(self, stored: Stored, rows: Stored) -> Stored:
        return stored.take(rows)

    def assignable(self, stored: Stored) -> Stored:
        """The same memory, in the form in which rows are quickest to assign."""
        return as_bytes(stored)

    def show(self, stored: Stored) -> Any:
        return stored

    def readable(self, shown: Any) -> Any:
        """A caller's value, in a form that numpy can read."""
        return shown

    def actions(self, shown: Any, tables: int) -> Stored:
        """A copy of a caller's action numbers."""
        return action_array(self.readable(shown), tables)

    def writable(self, shown: Any, shape: Shape, dtype: Any) -> Stored | None:
        """A caller's buffer, if kernels can fill it as an array of this shape and type."""
        fits = isinstance(shown, np.ndarray) and shown.shape == shape and shown.dtype == dtype and shown.flags.carray
        return shown if fits and (dtype != np.uint8 or self.words(shown).flags.aligned) else None

    def note_writes(self, shown: Iterable[Any]) -> None:
        """Kernels are about to write into these buffers of a caller's."""

    def words(self, stored: Stored) -> Stored:
        """Packed bytes, as the int64 that kernels write."""
        return stored.view(np.int64)

    def player(self, player: Player, name: str) -> Player:
        """An agent, as kernels here can call it."""
        return player

    def run(self, entry: Entry[..., None], runner: Runner, rows: int, threads: int, *arguments: Any) -> None:
        """Call a kernel whose last parameters are `start` and `stop`, on stored arrays and integers."""
        runner.run(functools.partial(entry[self.state], *arguments), rows, threads, TABLES_FOR_A_THREAD)


def place_for(game: Game, device: Any) -> Place:
    if device is None:
        return Place(game)
    require("torch", "train" if str(device) == "cpu" else "cuda")
    return cast(Place, require("trickgym.envs.tensors", "cuda").place_on(game, device))
