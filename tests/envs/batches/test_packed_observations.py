"""Observations as bits."""

import pickle

import numpy as np
import pytest
import torch

import trickgym as tg
from tests.helpers import any_legal, each_usual_game
from trickgym.envs.batches.packing import bits_by_shifts


@each_usual_game
def test_packed_observations_unpack_to_the_usual_ones(game):
    packed, plain, chance = tg.Batch(game, 50, packed=True), tg.Batch(game, 50), np.random.default_rng(0)
    ours, theirs = packed.reset(), plain.reset()
    for _ in range(90):
        bits = np.packbits(theirs.obs, axis=1, bitorder="little")
        assert np.array_equal(ours.obs, np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))))
        assert all(map(np.array_equal, (tg.unpack(ours.obs, game), *ours[1:]), theirs))
        actions = any_legal(theirs.mask, chance)
        ours, theirs = (batch.step(actions, keep_final=True) for batch in (packed, plain))
        assert np.array_equal(tg.unpack(packed.final_observations(), game), plain.final_observations())
    assert np.array_equal(tg.unpack(packed.observe(1), game), plain.observe(1))


def test_copies_stay_packed_and_agents_still_see_whole_observations():
    def first_legal(obs, mask):
        assert obs.shape[1] == batch.game.observation_size
        return mask.argmax(1)

    batch = tg.Batch("euchre", 6, seats=[None, first_legal, None, first_legal], packed=True)
    step = batch.reset()
    assert np.array_equal(tg.unpack(step.obs, "euchre"), batch.views().obs)
    loaded = tg.Batch.of(map(batch.table, range(6)), packed=True)
    for twin in (batch.copy(), batch[:], loaded, pickle.loads(pickle.dumps(loaded))):
        assert np.array_equal(twin.current().obs, step.obs)


def test_a_callers_buffer_must_be_of_bytes_that_line_up_with_words():
    batch = tg.Batch("euchre", 3, packed=True)
    out, twin = batch.reset(), batch.copy()
    shifted = np.zeros(out.obs.size + 1, np.uint8)[1:].reshape(out.obs.shape)
    for bad in (shifted, tg.unpack(out.obs, "euchre")):
        with pytest.raises(ValueError, match=r"out\.obs must be .* uint8"):
            batch.step([24] * 3, out=out._replace(obs=bad))
    assert batch.step([24] * 3, out=out) is out and np.array_equal(out.obs, twin.step([24] * 3).obs)


def test_tensors_unpack_to_tensors_by_either_route():
    packed = tg.Batch("scrunch", 6, packed=True).reset().obs.reshape(2, 3, -1)[:, ::2]
    expected, tensor = tg.unpack(packed, "scrunch"), torch.from_numpy(packed)
    assert expected.dtype == np.int8 and tg.unpack(tensor, "scrunch").dtype == torch.int8
    assert np.array_equal(tg.unpack(tensor, "scrunch"), expected)
    assert np.array_equal(bits_by_shifts(tensor, expected.shape[-1]), expected)
    assert tg.unpack(tensor.to("meta"), "scrunch").device.type == "meta"


def test_what_is_not_a_packed_observation_of_the_game_is_refused():
    packed = tg.Batch("euchre", 2, packed=True).reset().obs
    for bad in (packed[:, 1:], packed.astype(float), torch.tensor(packed).long(), np.uint8(1), "bits"):
        with pytest.raises(ValueError, match="a packed observation of"):
            tg.unpack(bad, "euchre")
