"""Observations as bits: entry `i` is bit `i % 8` of byte `i // 8`, and zeros pad a row to whole 64-bit words."""

import sys
from typing import Any

import numpy as np

from trickgym.envs.batches.rows import as_array
from trickgym.envs.core.layout import WORD
from trickgym.envs.support.errors import InputError, flag
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of


def packed_size(game: Game, features: bool = False) -> int:
    """In bytes."""
    return -(-engine_of(game).size(features) // WORD) * 8


def unpack(packed: Any, game: GameSpec, features: bool = False) -> Any:
    """The int8 observations, or `features`, in those of `Batch(game, packed=True)`, with any leading axes.

    A tensor gives a tensor, on its device.
    """
    game = as_game(game)
    size = packed_size(game, flag("features", features))
    torch = sys.modules.get("torch")
    library: Any = torch if torch and isinstance(packed, torch.Tensor) else np
    packed = as_array("packed", packed) if library is np else packed
    if packed.dtype != library.uint8 or tuple(packed.shape[-1:]) != (size,):
        raise InputError(
            f"a packed observation of {game!r} is {size} of uint8; "
            f"this is {packed.dtype}, of shape {tuple(packed.shape)}"
        )
    bits_of = _bits_of_array if library is np else bits_of_tensor
    return bits_of(packed, engine_of(game).size(features)).view(library.int8)


def _bits_of_array(packed: Any, count: int) -> Any:
    return np.unpackbits(packed, axis=-1, count=count, bitorder="little")


def bits_of_tensor(packed: Any, count: int) -> Any:
    """The first `count` bits of each row of bytes."""
    if packed.is_cpu:  # numpy is several times quicker
        return sys.modules["torch"].from_numpy(_bits_of_array(packed.numpy(), count))
    return bits_by_shifts(packed, count)


def bits_by_shifts(packed: Any, count: int) -> Any:
    shifts = sys.modules["torch"].arange(8, dtype=packed.dtype, device=packed.device)
    return (packed[..., None] >> shifts & 1).flatten(-2)[..., :count].contiguous()
