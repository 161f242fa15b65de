"""A ReLU network, run inside the kernels one decision at a time.

Features are sparse and so are ReLU's outputs, so a layer is the sum of the weight rows of its active inputs.
Weights are stored in blocks of 64 columns, whose running sum fits in vector registers. They are rounded to 16
bits of their column's largest, two to a 32-bit lane, so that a whole network stays in the processor's cache.
"""

import functools
import math
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import FEATURE_WORDS
from trickgym.envs.core.chance import fraction
from trickgym.envs.core.layout import WORD, clear
from trickgym.envs.core.state import MOST_CHOICES, Actions, State
from trickgym.envs.jit.bits import count, extract, first, nth
from trickgym.envs.jit.compile import Callback, instruction, kernel, routine
from trickgym.envs.jit.memory import address_of, call, record_at, stack
from trickgym.envs.jit.record import Array, Medium, Real, Record, Word, packed

Layers = Sequence[tuple[Array, Array]]  # each one's weight, [outputs, inputs], and bias
BLOCK = 64
MOST_WIDTH = 1024
MOST_LAYERS = 8
LANES = BLOCK // 2
HALF = 16
_ROW_BYTES = 4 * LANES
FIRST_ROW = 4  # a block begins with its biases and its scales, as floats
HEADER_BYTES = ALIGNMENT = 64
SENSELESS = -1e9  # as a score
MOST_WORDS = MOST_WIDTH // WORD
MOST_INPUTS = max(MOST_WIDTH, FEATURE_WORDS * WORD)
ROWS_LISTED = MOST_INPUTS + 8


class _Header(Record):
    inputs: Medium
    width: Medium
    layers: Medium
    temperature: Real
    senseless: Word  # the address of `senseless`, if it keeps clear of such actions; else 0


HEADER = _Header.dtype


class Precision(NamedTuple):
    columns: int  # in a block
    bits: int  # of a weight
    unit: int  # what a weight of one step adds to the kernel's sum


def _block(weight: Array, bias: Array, precision: Precision) -> Array:
    """A block's bytes. Each lane holds a column of the first half in its high bits, and one of the second below."""
    columns, bits, unit = precision
    weight = np.pad(weight, ((0, columns - len(bias)), (0, 0)))
    bias = np.pad(bias, (0, columns - len(bias)))
    step = np.maximum(np.abs(weight).max(axis=1), 1e-20).astype(np.float64) / ((1 << (bits - 1)) - 2)
    first_half, second_half = np.hsplit(weight.T / step, 2)
    low = np.rint(second_half).astype(np.int64) % (1 << bits)
    high = np.rint(first_half - low / (1 << bits)).astype(np.int64)  # it is read with the low bits attached
    parts = bias.astype(np.float32), (step / unit).astype(np.float32), (high << bits | low).astype(f"int{2 * bits}")
    return np.concatenate([part.ravel().view(np.uint8) for part in parts])


PRECISION = Precision(BLOCK, HALF, 1 << HALF)


def pack(layers: Layers, temperature: float, senseless: int = 0, precision: Precision = PRECISION) -> Array:
    """Lay out (weight [outputs, inputs], bias) pairs for `scores_of`: a header, then each layer's blocks."""
    columns = precision.columns
    body = np.concatenate(
        [
            _block(weight[at : at + columns], bias[at : at + columns], precision)
            for weight, bias in layers
            for at in range(0, len(bias), columns)
        ]
    )
    space = np.zeros(HEADER_BYTES + len(body) + ALIGNMENT, np.uint8)
    network = space[-address_of(space) % ALIGNMENT :][: HEADER_BYTES + len(body)]
    width, inputs = layers[0][0].shape
    sizes = {"inputs": inputs, "width": width, "layers": len(layers)}
    network[: HEADER.itemsize] = packed(_Header, sizes | {"temperature": temperature, "senseless": senseless}).view(
        np.uint8
    )
    network[HEADER_BYTES:] = body
    return network


def _generators() -> ModuleType:
    from trickgym.agents.networks import vectors

    return vectors


vector_instruction = functools.partial(instruction, generators=_generators)


@vector_instruction
def list_word(rows: Array, at: int, bits: int, base: int) -> int:
    """From `rows[at]` on, write `base` plus the place of each bit, and up to 8 entries of rubbish. Returns the end."""
    raise NotImplementedError


@kernel
def list_bits(rows: Array, words: Array, length: int) -> int:
    """Write the places of the bits among the first `length`, and return how many there are."""
    active = 0
    for index in range((length + WORD - 1) // WORD):
        active = list_word(rows, active, words[index], index * WORD)
    return active


@vector_instruction
def sum_rows(block: int, rows: Array, factors: Array, active: int, out: Array) -> int:
    """Write a block's bias plus `active` of its rows, each times its factor. Returns which sums are positive."""
    raise NotImplementedError


@routine
def scores_of(network: int, features: Array, options: Array, choices: int, scores: Array) -> None:
    """Run the packed network at that address, and score each of the options."""
    header = record_at(network, HEADER)
    rows = stack(np.uint16, ROWS_LISTED)
    positive = stack(np.int64, MOST_WORDS)
    factors = stack(np.float32, MOST_INPUTS)
    sums = stack(np.float32, MOST_INPUTS)
    at = network + HEADER_BYTES
    inputs = header.inputs
    active = list_bits(rows, features, inputs)
    for row in range(inputs):
        factors[row] = 1
    for _ in range(header.layers - 1):
        for block in range(header.width // BLOCK):
            positive[block] = sum_rows(at, rows, factors, active, sums[block * BLOCK :])
            at += (FIRST_ROW + inputs) * _ROW_BYTES
        active = list_bits(rows, positive, header.width)
        inputs = header.width
        factors, sums = sums, factors
    sum_rows(at, rows, factors, active, sums)
    add_up(sums, options, choices, scores)


@kernel
def add_up(outputs: Array, options: Array, choices: int, scores: Array) -> None:
    for choice in range(choices):
        bits = options[choice]
        score = np.float32(0)
        while bits:
            score += outputs[first(bits)]
            bits &= bits - 1
        scores[choice] = score


@routine
def encode(t: State, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    generics.encode(t, actions, features, options, hidden)


@kernel
def encode_for(t: State, actions: Actions, network: int, features: Array, options: Array) -> None:
    """Only the features that this network reads."""
    words = (record_at(network, HEADER).inputs + WORD - 1) // WORD
    clear(features[: words + 1])
    encode(t, actions, features[:words], options, features[:0])


@kernel
def score_actions(t: State, actions: Actions, network: int, scores: Array) -> None:
    """The network's score for each legal action of the seat to act, in order."""
    features = stack(np.int64, FEATURE_WORDS)
    options = stack(np.int64, MOST_CHOICES)
    encode_for(t, actions, network, features, options)
    scores_of(network, features, options, count(actions), scores)


@Callback
def senseless(t: State, actions: Actions, asked: int, _: int) -> int:
    """A bit for each choice. It is called by its address, so that only a network which asks has it compiled."""
    return extract(generics.senseless(t, actions, asked), actions)


@kernel
def strike_out(scores: Array, choices: int) -> None:
    while choices:
        scores[first(choices)] = SENSELESS
        choices &= choices - 1


@kernel
def rule_out(t: State, actions: Actions, asked: Actions, network: int, scores: Array) -> bool:
    """Strike out any of those `asked` about that this network keeps clear of, and return whether there was one."""
    address = record_at(network, HEADER).senseless
    choices = call(address, t, actions, asked, 0) if address else 0
    strike_out(scores, choices)
    return choices != 0


@kernel
def best_of(scores: Array, choices: int) -> int:
    best = 0
    for choice in range(1, choices):
        best = choice if scores[choice] > scores[best] else best
    return best


@kernel
def softmax(scores: Array, choices: int, temperature: float) -> None:
    """Turn scores into probabilities, in place."""
    top = scores[best_of(scores, choices)]
    total = 0.0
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


@kernel
def chosen_by(scores: Array, actions: Actions, noise: int, network: int) -> int:
    choices = count(actions)
    temperature = record_at(network, HEADER).temperature
    if temperature == 0:
        return nth(actions, best_of(scores, choices))
    softmax(scores, choices, temperature)
    return nth(actions, drawn_from(scores, choices, noise))


@Callback
def choose(t: State, actions: Actions, noise: int, network: int) -> int:
    scores = stack(np.float32, MOST_CHOICES)
    score_actions(t, actions, network, scores)
    if record_at(network, HEADER).temperature:
        rule_out(t, actions, actions, network, scores)
    else:  # it is far cheaper to ask only about the favourite
        while rule_out(t, actions, 1 << nth(actions, best_of(scores, count(actions))), network, scores):
            pass
    return chosen_by(scores, actions, noise, network)
