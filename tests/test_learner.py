import numpy as np
import pytest
import torch

import trickgym as tg
from tests.helpers import each_name
from trickgym.agents.policy import Policy
from trickgym.train.experience import LAST, advantages
from trickgym.train.learner import Learner, Stage
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings


def learner(name, **settings):
    return Learner(Settings(name, **settings), Ranks(), torch.device("cpu"))


def gathered(learning, stage, size=4096):
    return learning._gather(stage, size, np.random.default_rng(0))


def test_advantages_follow_each_seats_own_decisions():
    # Seats A and B take turns: A B A B A. A ends with +1 and B with -1.
    following = np.array([2, 2, 2, LAST, LAST])
    values = np.array([0.1, 0.2, 0.3, 0.4, 0.5])
    a_last, b_last = 1 - 0.5, -1 - 0.4
    a_middle = (0.5 - 0.3) + 0.5 * a_last
    expected = [(0.3 - 0.1) + 0.5 * a_middle, (0.4 - 0.2) + 0.5 * b_last, a_middle, b_last, a_last]
    assert advantages(following, np.array([1, -1, 1, -1, 1.0]), values, 0.5) == pytest.approx(expected)


@each_name
def test_the_buffer_links_a_seats_decisions_and_pays_that_seat(name):
    samples = gathered(learner(name, heuristic_tables=0.0, pool_tables=0.0, coached=0.0), Stage.PPO)
    linked = np.flatnonzero(samples["following"] != LAST)
    later = linked + samples["following"][linked]
    assert len(linked) > 1000 and (samples["seat"][linked] == samples["seat"][later]).all()
    assert all(samples["seat"][i] not in samples["seat"][i + 1 : j] for i, j in zip(linked, later, strict=True))
    assert (samples["outcome"][linked] == samples["outcome"][later]).all()
    assert ((samples["options"] != 0).sum(1) > np.maximum(samples["chosen"], 1)).all()

    reach = np.maximum.accumulate(np.arange(len(samples)) + np.maximum(samples["following"], 0))
    hands = np.split(samples, np.flatnonzero(reach == np.arange(len(samples))) + 1)
    paid = [dict(zip(hand["seat"], hand["outcome"], strict=True)) for hand in hands]
    whole = [sum(by_seat.values()) for by_seat in paid if len(by_seat) == tg.Game(name).num_seats]
    assert len(whole) > 50 and np.mean(np.isclose(whole, 0, atol=1e-4)) > 0.9  # chains can join two hands


@each_name
def test_kernel_and_torch_give_the_same_probabilities(name):
    learning = learner(name, depth=3, width=128)
    with torch.no_grad():
        learning.model.policy[-1].weight.mul_(20)
        samples = gathered(learning, Stage.PPO)
        expected = learning.model.log_policy(samples).exp().numpy()
    legal = samples["options"][:, : expected.shape[1]] != 0
    assert expected.std() > 0.1
    assert np.allclose(samples["probabilities"][:, : expected.shape[1]] * legal, expected, atol=2e-4)


@each_name
def test_distinct_actions_have_distinct_outputs_and_the_teacher_tries_them_all(name):
    samples = gathered(learner(name), Stage.TEACHER)
    legal = samples["options"] != 0
    assert all(len(set(options[row])) == row.sum() for options, row in zip(samples["options"], legal, strict=True))
    assert (np.isfinite(samples["rollouts"]) == legal).all()


@each_name
def test_samples_ignore_the_threads(name):
    one, two = (gathered(learner(name, threads=threads), Stage.PPO) for threads in (1, 2))
    assert np.array_equal(one["features"], two["features"]) and np.array_equal(one["outcome"], two["outcome"])


@each_name
def test_a_short_run_learns_to_bid_and_leaves_its_files(name, trickgym, tmp_path):
    report = trickgym(
        f"train {name} --steps 200000 --threads 1 --set round_size=8192 --set batch_size=512 --json --out", tmp_path
    ).json()
    against_random = trickgym(f"eval {name} {tmp_path} random --deals 2000 --json").json()
    assert against_random["mean"] > 0.75 * tg.evaluate(name, "heuristic", "random", 2000).mean
    assert next(iter(report["behaviour"].values())) > 0.05
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG") and list(tmp_path.glob("events.out.tfevents*"))
    bot, table = tg.agent(tmp_path / "policy.safetensors", name), tg.Table(name)
    probabilities = bot.probabilities(table.view(table.seat))
    assert isinstance(bot, Policy) and list(probabilities) == table.legal_actions()
    assert sum(probabilities.values()) == pytest.approx(1, 1e-5)
    assert bot.act(table.view(table.seat)) == max(probabilities, key=probabilities.get)
