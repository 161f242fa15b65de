"""The two compiled forms of a network, against plain matrix products."""

import itertools

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import each_name
from trickgym.agents.games.encoding import FEATURE_WORDS, OUTPUTS
from trickgym.agents.networks import coarse, inference
from trickgym.envs.core.state import State
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.record import Array

pytestmark = pytest.mark.slow
INPUTS = 64 * FEATURE_WORDS


@Entry
def _outputs(exact: int, rough: int, features: Array, options: Array, out: Array) -> None:
    for row in range(len(features)):
        inference.scores_of(exact, features[row], options, OUTPUTS, out[0, row])
        coarse.scores_of(rough, features[row], options, OUTPUTS, out[1, row])


def errors(layers, bits):
    """Of the exact form and of the coarse one, as shares of the largest output."""
    expected = bits.astype(float)
    for number, (weight, bias) in enumerate(layers):
        expected = (expected.clip(0) if number else expected) @ weight.T + bias
    packed = [inference.pack(layers, 0, False, form.PRECISION) for form in (inference, coarse)]
    out = np.zeros((2, *expected.shape), "f4")
    features = np.packbits(bits, axis=1, bitorder="little").view(np.int64)
    _outputs[State](*map(address_of, packed), features, 1 << np.arange(OUTPUTS), out)
    return np.abs(out - expected).max(axis=(1, 2)) / np.abs(expected).max()


def network(hidden, draw, inputs=INPUTS):
    return [(draw((b, a)), draw(b)) for a, b in itertools.pairwise([inputs, *hidden, OUTPUTS])]


@pytest.mark.parametrize(("hidden", "bound"), [([64], 0.03), ([192] * 2, 0.04), ([256] * 2, 0.04), ([1024] * 3, 0.1)])
def test_both_forms_give_the_outputs_of_matrix_products(hidden, bound):
    random = np.random.default_rng(0)
    bits = random.random((40, 704)) < np.linspace(0, 0.3, 40)[:, None]
    exact, rough = errors(network(hidden, lambda shape: random.normal(0, 0.1, shape), 704), bits)
    assert exact < 2e-4 and rough < bound


@pytest.mark.parametrize("weight", [1e-3, 1.0, 1e4])
def test_no_sum_overflows_when_every_unit_is_on_and_every_weight_is_the_largest(weight):
    assert (
        errors(network([1024, 1024], lambda shape: np.full(shape, weight)), np.ones((1, INPUTS), bool)) < 0.06
    ).all()


def test_a_layer_with_no_unit_on_passes_on_only_biases():
    layers = network([128, 128], lambda shape: np.full(shape, -1.0))
    assert (errors(layers, np.ones((1, INPUTS), bool)) < 1e-6).all()


@each_name
def test_the_coarse_policy_is_as_strong_as_the_exact_one(name):
    bot = tg.agent("policy", name)
    bot.as_player = bot.as_coarse_player
    result = tg.evaluate(name, bot, "policy", 2000)
    assert 0 < result.ci95 < {"scrunch": 0.06}.get(name, 0.012) and abs(result.mean) < 2 * result.ci95
