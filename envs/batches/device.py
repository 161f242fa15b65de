"""Where tables are kept and their kernels run: in numpy arrays on the processor, unless `tensors` says otherwise.

A `DeviceArray` is one of a device's own. Callers outside the package give and get *shown* ones.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, cast

import numpy as np

from trickgym.envs.batches.actions import action_array
from trickgym.envs.core.players import Player
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array, as_bytes, copied
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, engine_of

DeviceArray: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]


class Device:
    name: Any = None  # torch's
    on_processor = True  # whether its arrays are numpy's
    waits = True  # whether the caller wants to hear of a fault as soon as a kernel has run

    def __init__(self, game: Game) -> None:
        self.game = game
        self.state = engine_of(game).state

    def empty(self, shape: Shape, dtype: Any) -> DeviceArray:
        return np.empty(shape, dtype)

    def full(self, shape: Shape, value: int, dtype: Any = np.int64) -> DeviceArray:
        return np.full(shape, value, dtype)

    def allocator(self, shape: Shape, dtype: Any) -> Callable[[], DeviceArray]:
        """`empty`, for arrays that are made again and again."""
        return Recycler(shape, dtype).allocator()

    def load(self, array: Array) -> DeviceArray:
        """It may take the array over."""
        return array

    def fetch(self, array: DeviceArray) -> Array:
        """It may be the same memory."""
        return cast(Array, array)

    def copy(self, array: DeviceArray) -> DeviceArray:
        return copied(array)

    def take(self, array: DeviceArray, rows: DeviceArray) -> DeviceArray:
        return array.take(rows)

    def assignable(self, array: DeviceArray) -> DeviceArray:
        """The same memory, in the form in which rows are quickest to assign."""
        return as_bytes(array)

    def show(self, array: DeviceArray) -> Any:
        return array

    def readable(self, shown: Any) -> Any:
        """A caller's value, in a form that numpy can read."""
        return shown

    def actions(self, shown: Any, tables: int) -> DeviceArray:
        """A copy of a caller's action numbers."""
        return action_array(self.readable(shown), tables)

    def writable(self, shown: Any, shape: Shape, dtype: Any) -> DeviceArray | None:
        """A caller's buffer, if kernels can fill it as an array of this shape and type."""
        fits = isinstance(shown, np.ndarray) and shown.shape == shape and shown.dtype == dtype and shown.flags.carray
        return shown if fits and (dtype != np.uint8 or self.words(shown).flags.aligned) else None

    def note_writes(self, shown: Iterable[Any]) -> None:
        """Kernels are about to write into these buffers of a caller's."""

    def words(self, array: DeviceArray) -> DeviceArray:
        """Packed bytes, as the int64 that kernels write."""
        return array.view(np.int64)

    def player(self, player: Player, name: str) -> Player:
        """An agent, as kernels here can call it."""
        return player

    def run(self, entry: Entry[..., None], runner: Runner, rows: int, threads: int, *arguments: Any) -> None:
        """Call a kernel whose last parameters are `start` and `stop`, on its arrays and integers."""
        runner.run(functools.partial(entry[self.state], *arguments), rows, threads, TABLES_FOR_A_THREAD)
