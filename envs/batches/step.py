"""What a `Batch` shows after a step, and the memory for it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.batches.device import Device
from trickgym.envs.batches.packing import packed_size
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import engine_of


class Step(NamedTuple):
    """What the tables show after a step. A table that finished has already begun its next episode.

    The fields are numpy arrays or, for a batch with a `device`, torch tensors.
    """

    obs: Any  # [tables, observation_size] int8, of the seat to act; or packed, as uint8
    mask: Any  # [tables, actions] bool
    seat: Any  # [tables] int64, the seat to act
    rewards: Any  # [tables, seats] float32
    hand_over: Any  # [tables] bool
    done: Any  # [tables] bool: the episode ended, by its rules or by truncation
    truncated: Any  # [tables] bool


class Outputs:
    """Makes and checks the arrays of a `Step`, for some number of tables."""

    def __init__(self, device: Device, tables: int, packed: bool, features: bool) -> None:
        game = device.game
        self._device = device
        self.obs_size = packed_size(game, features) if packed else engine_of(game).size(features)
        self.obs_type: type[np.generic] = np.uint8 if packed else np.int8
        self._layout = (
            ((tables, self.obs_size), self.obs_type),
            ((tables, len(game.actions)), np.bool_),
            ((tables,), np.int64),
            ((tables, game.num_seats), np.float32),
            *[((tables,), np.bool_)] * 3,
        )
        self._allocators = [device.allocator(shape, dtype) for shape, dtype in self._layout]

    def new(self) -> Step:
        """On the device, and uninitialised."""
        return tuple.__new__(Step, map(operator.call, self._allocators))

    def shown(self, step: Step) -> Step:
        return step if self._device.name is None else Step(*map(self._device.show, step))

    def writable(self, out: Step) -> Step:
        """A caller's step, for kernels to fill."""
        if not isinstance(out, Step):
            raise InputError("out must be a Step, such as one that this batch returned")
        arrays = [self._device.writable(array, *wanted) for array, wanted in zip(out, self._layout, strict=True)]
        for name, array, (shape, dtype) in zip(Step._fields, arrays, self._layout, strict=True):
            if array is None:
                kind = "array" if self._device.name is None else f"tensor on {self._device.name}"
                raise InputError(
                    f"out.{name} must be a writable, contiguous and aligned {np.dtype(dtype)} {kind} of shape {shape}"
                )
        return Step._make(arrays)
