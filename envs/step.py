"""What a `Batch` shows after a step, and the memory for it."""

from typing import NamedTuple

import numpy as np

from trickgym.envs.errors import InputError
from trickgym.envs.game import Game
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.record import Array


class Step(NamedTuple):
    """What the tables show after a step. A table that finished has already begun its next episode."""

    obs: Array  # [tables, observation_size] int8, of the seat to act
    mask: Array  # [tables, actions] bool
    seat: Array  # [tables] int64, the seat to act
    rewards: Array  # [tables, seats] float32
    hand_over: Array  # [tables] bool
    done: Array  # [tables] bool: the episode ended, by its rules or by truncation
    truncated: Array  # [tables] bool


class Outputs:
    """Makes and checks the arrays of a `Step`, for one game and number of tables."""

    def __init__(self, game: Game, tables: int) -> None:
        self._arrays = (
            Recycler((tables, game.observation_size), np.int8),
            Recycler((tables, len(game.actions)), np.bool_),
            Recycler((tables,), np.int64),
            Recycler((tables, game.num_seats), np.float32),
            *[Recycler((tables,), np.bool_)] * 3,
        )

    def new(self) -> Step:
        """Uninitialised."""
        return Step(*[array.new() for array in self._arrays])

    def check(self, out: Step) -> None:
        if not isinstance(out, Step):
            raise InputError("out must be a Step, such as one that this batch returned")
        for name, array, wanted in zip(Step._fields, out, self._arrays, strict=True):
            shape, dtype = wanted.shape, wanted.dtype
            if not (
                isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray
            ):
                raise InputError(f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}")
