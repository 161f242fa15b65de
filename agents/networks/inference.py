"""A ReLU network, run inside the kernels one decision at a time.

Features are sparse and so are ReLU's outputs, so a layer is the sum of the weight rows of its active inputs.
Weights are stored in blocks of 64 columns, whose running sum fits in vector registers. They are rounded to 16
bits of their column's largest, two to a 32-bit lane, so that a whole network stays in the processor's cache.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import FEATURE_WORDS, MOST_CHOICES, OUTPUTS
from trickgym.envs.core.chance import fraction
from trickgym.envs.core.layout import clear
from trickgym.envs.core.state import Actions, State
from trickgym.envs.jit.bits import count, first, nth
from trickgym.envs.jit.compile import Callback, instruction, kernel, routine
from trickgym.envs.jit.memory import address_of, record_at, stack
from trickgym.envs.jit.record import Array, Medium, Real, Record

BLOCK, MOST_WIDTH, MOST_LAYERS = 64, 1024, 8
LANES, HALF = BLOCK // 2, 16
_ROW_BYTES = 4 * LANES
FIRST_ROW = 4  # a block begins with its biases and its scales, as floats
_HEADER_BYTES = ALIGNMENT = 64
SENSELESS = -1e9  # as a score
_MOST_BLOCKS = MOST_WIDTH // BLOCK


class _Header(Record):
    inputs: Medium
    width: Medium
    layers: Medium
    temperature: Real
    sensible: Medium  # whether it keeps to `generics.sensible` actions


_HEADER = _Header.dtype


def _block(weight: Array, bias: Array) -> Array:
    """The bytes of 64 columns. Lane j holds column j in its high half and column j + 32 in its low half."""
    step = np.maximum(np.abs(weight).max(axis=1), 1e-20).astype(np.float64) / ((1 << (HALF - 1)) - 2)
    units = weight.T / step
    low = np.rint(units[:, LANES:]).astype(np.int64) % (1 << HALF)
    high = np.rint(units[:, :LANES] - low / (1 << HALF)).astype(np.int64)  # it is read with the low half attached
    parts = bias.astype(np.float32), (step / (1 << HALF)).astype(np.float32), (high << HALF | low).astype(np.int32)
    return np.concatenate([part.ravel().view(np.uint8) for part in parts])


def pack(layers: Sequence[tuple[Array, Array]], temperature: float, sensible: bool) -> Array:
    """Lay out (weight [outputs, inputs], bias) pairs for `scores_of`: a header, then each layer's blocks."""
    body = np.concatenate(
        [
            _block(weight[at : at + BLOCK], bias[at : at + BLOCK])
            for weight, bias in layers
            for at in range(0, len(bias), BLOCK)
        ]
    )
    space = np.zeros(_HEADER_BYTES + len(body) + ALIGNMENT, np.uint8)
    packed = space[-address_of(space) % ALIGNMENT :][: _HEADER_BYTES + len(body)]
    width, inputs = layers[0][0].shape
    packed[: _HEADER.itemsize].view(_HEADER)[0] = (inputs, width, len(layers), temperature, sensible)
    packed[_HEADER_BYTES:] = body
    return packed


@functools.partial(instruction, generators="trickgym.agents.networks.vectors")
def sum_rows(block: int, rows: Array, factors: Array, active: int, out: Array) -> int:
    """Write a block's bias plus `active` of its rows, each times its factor. Returns which sums are positive."""
    raise NotImplementedError


@routine
def scores_of(network: int, features: Array, options: Array, choices: int, scores: Array) -> None:
    """Run the packed network at that address, and score each of the options."""
    header = record_at(network, _HEADER)
    rows, factors = stack(np.int64, MOST_WIDTH), stack(np.float32, MOST_WIDTH)
    sums, positive = stack(np.float32, MOST_WIDTH), stack(np.int64, _MOST_BLOCKS)
    active = 0
    for index in range(FEATURE_WORDS):
        bits = features[index]
        while bits:
            rows[active], factors[active] = index * BLOCK + first(bits), 1
            active += 1
            bits &= bits - 1
    at, inputs = network + _HEADER_BYTES, header.inputs
    for _ in range(header.layers - 1):
        for block in range(header.width // BLOCK):
            positive[block] = sum_rows(at, rows, factors, active, sums[block * BLOCK :])
            at += (FIRST_ROW + inputs) * _ROW_BYTES
        active, inputs = 0, header.width
        for block in range(header.width // BLOCK):
            bits = positive[block]
            while bits:
                unit = block * BLOCK + first(bits)
                rows[active], factors[active] = unit, sums[unit]
                active += 1
                bits &= bits - 1
    sum_rows(at, rows, factors, active, sums[:OUTPUTS])
    for choice in range(choices):
        bits, score = options[choice], 0.0
        while bits:
            score += sums[first(bits)]
            bits &= bits - 1
        scores[choice] = score


@kernel
def score_actions(t: State, actions: Actions, network: int, scores: Array) -> None:
    """The network's score for each legal action of the seat to act, in order."""
    features, options = stack(np.int64, FEATURE_WORDS), stack(np.int64, MOST_CHOICES)
    clear(features)
    generics.encode(t, actions, features, options, features[:0])
    scores_of(network, features, options, count(actions), scores)
    senseless = actions & ~generics.sensible(t, actions) if record_at(network, _HEADER).sensible else 0
    while senseless:
        scores[count(actions & ((senseless & -senseless) - 1))] = SENSELESS
        senseless &= senseless - 1


@kernel
def best_of(scores: Array, choices: int) -> int:
    best = 0
    for choice in range(1, choices):
        best = choice if scores[choice] > scores[best] else best
    return best


@kernel
def softmax(scores: Array, choices: int, temperature: float) -> None:
    """Turn scores into probabilities, in place."""
    top, total = scores[best_of(scores, choices)], 0.0
    for choice in range(choices):
        scores[choice] = math.exp((scores[choice] - top) / temperature)
        total += scores[choice]
    for choice in range(choices):
        scores[choice] /= total


@kernel
def drawn_from(probabilities: Array, choices: int, noise: int) -> int:
    left = fraction(noise)
    for choice in range(choices - 1):
        left -= probabilities[choice]
        if left < 0:
            return choice
    return choices - 1


@Callback
def choose(t: State, actions: Actions, noise: int, network: int) -> int:
    scores, choices = stack(np.float32, MOST_CHOICES), count(actions)
    score_actions(t, actions, network, scores)
    temperature = record_at(network, _HEADER).temperature
    if temperature == 0:
        return nth(actions, best_of(scores, choices))
    softmax(scores, choices, temperature)
    return nth(actions, drawn_from(scores, choices, noise))
