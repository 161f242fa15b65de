"""Every environment takes `features=True`, and shows what a batch would."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test

import trickgym as tg
from tests.helpers import any_legal

pytestmark = pytest.mark.slow


def shown(table):
    step = tg.Batch.of([table], features=True).current()
    return step.obs[0].tolist(), step.mask[0].tolist()


def test_the_single_and_vector_forms_and_stable_baselines_agree_with_a_batch():
    settings = {"features": True, "opponents": "heuristic", "episode": "hand"}
    single = gymnasium.make("trickgym/Euchre-v0", **settings).unwrapped
    vector = gymnasium.make_vec("trickgym/Euchre-v0", 1, autoreset_mode="SameStep", **settings)
    theirs, chance = tg.sb3_vec_env("euchre", 1, seed=3, **settings), np.random.default_rng(0)
    (obs, info), rows, their_rows = single.reset(seed=3), vector.reset(seed=3)[0], theirs.reset()
    for _ in range(100):
        assert obs in single.observation_space and np.array_equal(rows[0], obs) and np.array_equal(their_rows, rows)
        assert all(np.array_equal(env.action_masks().ravel(), info["action_mask"]) for env in (single, vector, theirs))
        assert single.table.done or (obs.tolist(), info["action_mask"].tolist()) == shown(single.table)
        action = any_legal(info["action_mask"], chance)
        obs, reward, done, _, info = single.step(action)
        rows, rewards, *_ = vector.step(np.array([action]))
        their_rows, their_rewards, *_ = theirs.step(np.array([action]))
        assert reward == rewards[0] == their_rewards[0]
        if done:
            obs, info = single.reset()


@pytest.mark.filterwarnings("ignore")
def test_pettingzoo_agrees_with_a_batch_and_a_name_keeps_its_meaning():
    env, chance = pettingzoo.make("aec", "trickgym/euchre-v0", features=True), np.random.default_rng(0)
    api_test(env, 50)
    parallel_api_test(pettingzoo.make("parallel", "trickgym/euchre-v0", features=True), 50)
    env.reset(seed=1)
    batch = tg.Batch.of([env.table], features=True)
    for _ in range(40):
        seen = env.last()[0]
        assert (seen["observation"].tolist(), seen["action_mask"].tolist()) == shown(batch.table(0))
        assert env.state() in env.state_space
        action = any_legal(seen["action_mask"], chance)
        env.step(action)
        batch.step([action])
    env.reset(seed=1)
    env.step("order")
    env.step(card := env.table.legal_actions()[0])
    assert env.table.history == ["order", card]
