"""The same network with weights of 8 bits, for rollouts: far quicker, and it differs only between near-equal actions.

It works as `inference` does, on blocks of 128 columns, and adds in 16 bits. A layer's inputs are scaled to sum
to a fixed amount, so that no sum can overflow.
"""

import numpy as np

from trickgym.agents.games.encoding import FEATURE_WORDS
from trickgym.agents.networks import inference
from trickgym.agents.networks.inference import (
    HEADER,
    HEADER_BYTES,
    MOST_INPUTS,
    MOST_WIDTH,
    MOST_WORDS,
    ROWS_LISTED,
    vector_instruction,
)
from trickgym.envs.core.layout import WORD
from trickgym.envs.core.state import MOST_CHOICES, Actions, State
from trickgym.envs.jit.bits import count
from trickgym.envs.jit.compile import Callback, kernel, routine
from trickgym.envs.jit.memory import record_at, stack
from trickgym.envs.jit.record import Array

BLOCK = 128
BYTE = 8
LANES = BLOCK // 2
FIRST_ROW = 8  # a block begins with its biases and its scales, as floats
_ALL_INPUTS = 32767  # what a layer's inputs sum to, at most
_ONE = 1 << BYTE  # the input that adds a weight as it stands
PRECISION = inference.Precision(BLOCK, BYTE, 1)


@vector_instruction
def sum_coarse_rows(
    block: int, rows: Array, factors: Array, active: int, unit: float, out: Array, signs: Array
) -> float:
    """Write a block's bias plus `active` of its rows, each times its factor, of which 256 stand for `unit`.

    Two words of `signs` get which sums are positive. Returns the total of those.
    """
    raise NotImplementedError


@vector_instruction
def scale_word(out: Array, sums: Array, scale: float) -> None:
    """Write 64 sums, times the scale, as integers. Those that were not positive become 0."""
    raise NotImplementedError


@routine
def scores_of(network: int, features: Array, options: Array, choices: int, scores: Array) -> None:
    header = record_at(network, HEADER)
    rows = stack(np.uint16, ROWS_LISTED)
    positive = stack(np.int64, MOST_WORDS)
    factors = stack(np.int16, MOST_INPUTS)
    sums = stack(np.float32, MOST_WIDTH)
    at = network + HEADER_BYTES
    inputs = header.inputs
    active = inference.list_bits(rows, features, inputs)
    factor = _ALL_INPUTS // max(active, 1)
    unit = _ONE / factor
    for row in range(inputs):
        factors[row] = factor
    for _ in range(header.layers - 1):
        total = 1e-20
        for column in range(0, header.width, BLOCK):
            total += sum_coarse_rows(at, rows, factors, active, unit, sums[column:], positive[column // WORD :])
            at += (FIRST_ROW + inputs) * BLOCK
        active = inference.list_bits(rows, positive, header.width)
        inputs = header.width
        unit = total * (_ONE / _ALL_INPUTS)
        scale = _ALL_INPUTS / total
        for column in range(0, inputs, WORD):
            scale_word(factors[column:], sums[column:], scale)
    sum_coarse_rows(at, rows, factors, active, unit, sums, positive)
    inference.add_up(sums, options, choices, scores)


@kernel
def score_actions(t: State, actions: Actions, network: int, scores: Array) -> None:
    features = stack(np.int64, FEATURE_WORDS)
    options = stack(np.int64, MOST_CHOICES)
    inference.encode_for(t, actions, network, features, options)
    scores_of(network, features, options, count(actions), scores)


@Callback
def choose(t: State, actions: Actions, noise: int, network: int) -> int:
    scores = stack(np.float32, MOST_CHOICES)
    score_actions(t, actions, network, scores)
    return inference.chosen_by(scores, actions, noise, network)
