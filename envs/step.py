"""What a `Batch` shows after a step, and the memory for it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.errors import InputError
from trickgym.envs.packing import packed_size
from trickgym.envs.place import Place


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

    def __init__(self, place: Place, tables: int, packed: bool) -> None:
        game, self._place = place.game, place
        self.obs_size = packed_size(game) if packed else game.observation_size
        self.obs_type: type[np.generic] = np.uint8 if packed else np.int8
        self._layout = (
            ((tables, self.obs_size), self.obs_type),
            ((tables, len(game.actions)), np.bool_),
            ((tables,), np.int64),
            ((tables, game.num_seats), np.float32),
            *[((tables,), np.bool_)] * 3,
        )
        self._makers = [place.maker(shape, dtype) for shape, dtype in self._layout]

    def new(self) -> Step:
        """Stored, and uninitialised."""
        return tuple.__new__(Step, map(operator.call, self._makers))

    def shown(self, step: Step) -> Step:
        return step if self._place.device is None else Step(*map(self._place.show, step))

    def stored(self, out: Step) -> Step:
        """A caller's step, for kernels to fill."""
        if not isinstance(out, Step):
            raise InputError("out must be a Step, such as one that this batch returned")
        arrays = [self._place.writable(array, *wanted) for array, wanted in zip(out, self._layout, strict=True)]
        for name, array, (shape, dtype) in zip(Step._fields, arrays, self._layout, strict=True):
            if array is None:
                kind = "array" if self._place.device is None else f"tensor on {self._place.device}"
                raise InputError(
                    f"out.{name} must be a writable, contiguous and aligned {np.dtype(dtype)} {kind} of shape {shape}"
                )
        return Step._make(arrays)
