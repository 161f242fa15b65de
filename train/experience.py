"""A round's decisions, as tensors on the learner's device."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from trickgym.envs.batches.packing import bits_of_tensor


class Experience(NamedTuple):
    """One row for each decision. What a stage or a model does not need is None."""

    inputs: Tensor  # our features, packed in words, or the observation
    hidden: Any  # the hidden cards for our critic, packed
    options: Tensor  # a word of outputs for each legal action and then zeros, or the mask
    chosen: Any = None  # an index into `options`
    chance: Any = None  # of that choice, when it was made
    values: Any = None  # the critic's, in standard deviations of the margin
    advantages: Any = None  # likewise
    known: Any = None  # whether the advantage is
    rollouts: Any = None  # each option's outcome; nan where none was played

    def take(self, rows: Tensor) -> "Experience":
        return Experience._make(None if column is None else column[rows] for column in self)


def unpacked(words: Tensor, count: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """The first `count` bits of each row of words, as floats."""
    bits: Tensor = bits_of_tensor(words.contiguous().view(torch.uint8), count)
    return bits.to(dtype)
