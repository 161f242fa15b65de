"""A round's decisions, as tensors on the learner's device."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class Experience(NamedTuple):
    """One row for each decision. What a stage or a model does not need is None."""

    inputs: Tensor  # our features, packed in words, or the observation
    peek: Any  # the hidden cards for our critic, packed
    options: Tensor  # a word of outputs for each legal action and then zeros, or the mask
    chosen: Any = None  # an index into `options`
    chance: Any = None  # of that choice, when it was made
    values: Any = None  # the critic's, in standard deviations of the margin
    gains: Any = None  # advantages, likewise
    known: Any = None  # whether the gain is
    rollouts: Any = None  # each option's outcome; nan where none was played

    def take(self, rows: Tensor) -> "Experience":
        return Experience._make(None if column is None else column[rows] for column in self)


def unpacked(words: Tensor, count: int) -> Tensor:
    """The first `count` bits of each row of words, as floats."""
    if words.device.type == "cpu":  # numpy is several times quicker
        bits = np.unpackbits(words.contiguous().numpy().view(np.uint8), axis=-1, count=count, bitorder="little")
        return torch.from_numpy(bits).float()
    return unpacked_by_shifts(words, count)


def unpacked_by_shifts(words: Tensor, count: int) -> Tensor:
    shifts = torch.arange(8, dtype=torch.uint8, device=words.device)
    return (words.contiguous().view(torch.uint8)[..., None] >> shifts & 1).flatten(-2)[..., :count].float()
