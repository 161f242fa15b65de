"""Observations that are too many for the cache are written another way."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import any_legal
from trickgym.envs.batches import stepper
from trickgym.envs.core.layout import stream
from trickgym.envs.core.state import State
from trickgym.envs.jit.compile import Entry


@Entry
def _stream_rows(words: np.ndarray, out: np.ndarray):
    before = 0
    for row in range(len(out)):
        before = stream(words[row], before, out[row], row == 0, row == len(out) - 1)


@pytest.mark.parametrize("size", [64, 65, 127, 128, 451])
def test_rows_at_any_address_get_their_bits_and_nothing_beside_them_is_touched(size):
    chance = np.random.default_rng(size)
    for offset in range(64):
        rows = 1 + offset % 4
        words = chance.integers(-(2**63), 2**63 - 1, (rows, size // 64 + 1))
        space = np.full(rows * size + 192, 7, np.uint8)
        out = space[64 + offset :][: rows * size]
        _stream_rows[State](words, out.reshape(rows, size))
        assert np.array_equal(out, np.unpackbits(words.view(np.uint8), axis=1, count=size, bitorder="little").ravel())
        assert (space == 7).sum() == 192


@pytest.mark.parametrize("name", ["euchre", "spades"])
def test_a_streamed_batch_shows_the_same(name, monkeypatch):
    plain = tg.Batch(name, 5003)
    monkeypatch.setattr(stepper, "_MORE_THAN_A_CACHE", 0)
    streamed, chance = tg.Batch(name, 5003, threads=2), np.random.default_rng(0)
    steps = plain.reset(), streamed.reset()
    for _ in range(12):
        assert all(map(np.array_equal, *steps)) and steps[1].obs.dtype == np.int8
        actions = any_legal(steps[0].mask, chance)
        steps = plain.step(actions), streamed.step(actions)
