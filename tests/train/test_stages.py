import shutil

import numpy as np
import pytest
import torch

import trickgym as tg
from tests.helpers import first_name_always
from trickgym.agents.games.sheepshead import features, roles
from trickgym.agents.networks.policy import Policy
from trickgym.envs.core.players import CHOOSER, OUTSIDE
from trickgym.envs.jit.threads import Runner
from trickgym.train.collectors import hands
from trickgym.train.collectors.opponents import Seating, lineups
from trickgym.train.learner import Learner
from trickgym.train.optimizer import Adam, Soap
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import SelfTeacher, Teacher

pytestmark = pytest.mark.slow


def learner(name, **settings):
    return Learner(Settings(game=name, **settings), Ranks(), torch.device("cpu"))


def played(learning, kind, size=4096, **changes):
    trials = kind(learning.settings).trials()
    plan = hands.plan_for(trials, learning.settings) | changes
    policy = learning.model.agent()
    return hands.play_hands(learning.opponents, policy, plan, trials.self_play, size, np.random.default_rng(0))


def gathered(learning, kind, size=4096, **changes):
    return played(learning, kind, size, **changes)[0]


@first_name_always
def test_kernel_and_torch_give_the_same_probabilities(name):
    learning = learner(name, depth=3, width=128)
    with torch.no_grad():
        learning.model.policy[-1].weight.mul_(20)
        samples, _ = played(learning, Teacher)
        batch = learning.gather(Teacher(learning.settings), 4096, np.random.default_rng(0))
        expected = learning.model.output(batch).logits.softmax(1)[batch.mask].numpy()
    legal = samples["options"] != 0
    assert expected.std() > 0.1 and np.allclose(samples["probabilities"][legal], expected, atol=2e-4)
    assert np.allclose(samples["rollouts"][legal], batch.rollouts[batch.mask] * learning.model.spread, atol=1e-5)


@first_name_always
def test_distinct_actions_have_distinct_outputs_and_the_teacher_tries_them_all(name):
    samples = gathered(learner(name), Teacher)
    legal = samples["options"] != 0
    assert all(len(set(options[row])) == row.sum() for options, row in zip(samples["options"], legal, strict=True))
    assert (np.isfinite(samples["rollouts"]) == legal).all()


@first_name_always
def test_a_rollout_that_is_carried_over_equals_a_fresh_one(name):
    learning = learner(name, coached=0.2, heuristic_tables=0.3, start="policy")
    carried, fresh = (gathered(learning, SelfTeacher, 512, reuses_rollouts=carry) for carry in (True, False))
    assert np.array_equal(carried["rollouts"], fresh["rollouts"], equal_nan=True)


def test_the_self_teacher_leaves_out_ties():
    rollouts = gathered(learner("sheepshead"), SelfTeacher, 256)["rollouts"]
    assert (np.nanmax(rollouts, axis=1) > np.nanmin(rollouts, axis=1)).all()


@first_name_always
def test_the_self_teacher_always_tries_near_actions_and_seldom_far_ones(name):
    learning = learner(name, start="policy")
    samples = gathered(learning, SelfTeacher, skip_ties=False)
    legal, tried, chances = samples["options"] != 0, np.isfinite(samples["rollouts"]), samples["probabilities"]
    odds = chances / np.where(legal, chances, 0).max(axis=1, keepdims=True)
    assert tried[legal & (odds > 0.3)].all() and 0 < tried[legal & (odds < 0.002)].mean() < 0.15
    curious = gathered(learning, SelfTeacher, 256, curious=1)
    assert np.array_equal(np.isfinite(curious["rollouts"]), curious["options"] != 0)


@pytest.mark.parametrize("entropy", [0.0, 0.25])
def test_the_self_teacher_settles_where_logits_times_the_entropy_weight_are_the_outcomes(entropy):
    learning = learner("euchre", teacher=0, self_teacher=1, entropy=entropy)
    model, stage = learning.model, SelfTeacher(learning.settings)
    batch = learning.gather(stage, 256, np.random.default_rng(0))

    def pull():
        loss = learning.figures(stage, batch, 0)["loss/self_teacher"]
        return torch.autograd.grad(loss, model.policy[-1].weight)[0].norm()

    at_first, luck = pull(), torch.arange(256.0)[:, None] / 256
    batch.rollouts = batch.rollouts * 0 + luck + entropy * model.output(batch).logits.detach()
    assert pull() < at_first / 1000


def test_sheepsheads_smoothed_rollouts_are_less_noisy_and_exact_in_the_last_tricks():
    learning = learner("sheepshead", start="policy")
    smooth, exact = (gathered(learning, SelfTeacher, smooth=smooth, skip_ties=False) for smooth in (True, False))
    late = features._TRICKS.start + 4
    late = (exact["features"][:, late // 64] >> late % 64 & 1) == 1
    smooth, exact = smooth["rollouts"], exact["rollouts"]
    assert late.any() and np.array_equal(smooth[late], exact[late], equal_nan=True)
    assert np.nanvar(smooth, axis=1).mean() < 0.9 * np.nanvar(exact, axis=1).mean()
    assert abs(np.nanmean(smooth - exact)) < 0.02 < np.nanmean(abs(smooth - exact)) < 0.5


def test_a_hurried_self_teacher_spends_more_of_its_round_on_late_tricks():
    def by_trick(hurried):
        words = gathered(learner("sheepshead", start="policy", hurried=hurried), SelfTeacher, skip_ties=False)[
            "features"
        ]
        return np.unpackbits(words.view("u1"), axis=1, bitorder="little")[:, features._TRICKS.start :][:, :5].sum(0)

    usual, hurried = by_trick(0), by_trick(0.75)
    odds = (hurried / hurried[2:].sum()) / (usual / usual[2:].sum())
    assert odds == pytest.approx([0.25, 0.25, 1, 1, 1], rel=0.25)


def test_a_guest_that_surrounds_the_learner_leaves_it_one_side():
    game = tg.Game("sheepshead")
    bot = tg.agent("heuristic", game).as_player(Runner())
    seated = lineups(game, [Seating(bot, 0.25), Seating(bot, 0.5, surrounds=True)], np.random.default_rng(0))
    mixed, lone, _, own = np.split((seated[..., CHOOSER] == OUTSIDE).sum(axis=1), 4)
    assert (set(mixed), set(lone), set(own)) == ({1, 2, 3, 4}, {1}, {5})


def test_soap_outlearns_adam_on_correlated_bits():
    def final_loss(kind):
        torch.manual_seed(0)
        bars, network = (torch.arange(24) < torch.arange(24)[:, None]).float(), torch.nn.Linear(24, 8)
        targets, optimizer = torch.randn(24, 8), kind(network)
        for left in np.linspace(1, 0, 200):
            loss = (network(bars) - targets).square().mean()
            loss.backward()
            optimizer.step(0.1 * left)
        return loss.item()

    assert final_loss(Soap) < final_loss(Adam) / 10


def test_a_run_can_start_from_a_trained_network(trickgym, tmp_path):
    words = "train euchre --steps 64 --set teacher=0 --set critic=1 --set round_size=64 --set batch_size=64 --set"
    assert trickgym(f"{words} start=policy --out", tmp_path / "run").status == 0
    assert tg.evaluate("euchre", tmp_path / "run", "policy", 500).mean == 0
    for more, cause in {
        "start=policy --set width=64": "set width = 256 and depth = 2",
        "start=heuristic": "must be policy or a checkpoint",
        "start=nowhere": "unknown agent",
    }.items():
        assert cause in trickgym(f"{words} {more} --out", tmp_path / "refused").mistake()
        assert not (tmp_path / "refused").exists()


@pytest.mark.exhaustive
def test_further_features_can_be_added_to_a_network_and_stay_with_it(tmp_path):
    small = {"width": 64, "round_size": 256, "batch_size": 256, "steps": 256, "teacher": 0}
    plain = tg.learn("sheepshead", **small, critic=1, out=tmp_path / "plain")
    added = {"start": str(tmp_path / "plain"), "further_features": True}
    idle = tg.learn("sheepshead", **small, **added, critic=1, out=tmp_path / "added")
    assert tg.evaluate("sheepshead", idle, plain, 200).mean == 0
    tg.learn("sheepshead", **small, start=str(tmp_path / "added"), critic=0, out=tmp_path / "next")
    shutil.rmtree(tmp_path / "added")
    first = tg.learn("sheepshead", steps=512, resume=True, out=tmp_path / "next").layers[0][0]
    assert first.shape[1] == features.WITH_FURTHER and first[:, -roles.LAYOUT.shared_bits :].any(axis=0).mean() > 0.7


@first_name_always
def test_samples_ignore_the_threads(name):
    one, two = (gathered(learner(name, threads=threads), Teacher) for threads in (1, 2))
    assert np.array_equal(one["features"], two["features"]) and np.array_equal(one["rollouts"], two["rollouts"], True)


@first_name_always
def test_a_short_run_learns_to_bid_and_leaves_its_files(name, trickgym, tmp_path):
    report = trickgym(
        f"train {name} --steps 120000 --threads 1 --set width=64 --set critic_width=32 --set round_size=4096 "
        "--set batch_size=512 --json --out",
        tmp_path,
    ).json()
    against_random = trickgym(f"eval {name} {tmp_path} random --deals 2000 --json").json()
    assert against_random["mean"] > {"euchre": 1.07, "sheepshead": 0.63, "scrunch": 3.4}[name]
    assert next(iter(report["behaviour"].values())) > 0.05
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG") and list(tmp_path.glob("events.out.tfevents*"))
    bot, table = tg.agent(tmp_path / "policy.safetensors", name), tg.Table(name)
    probabilities = bot.probabilities(table.view(table.seat))
    assert isinstance(bot, Policy) and list(probabilities) == table.legal_actions()
    assert sum(probabilities.values()) == pytest.approx(1, 1e-5)
    assert bot.act(table.view(table.seat)) == max(probabilities, key=probabilities.get)


def test_the_self_teacher_fills_its_round_even_if_the_network_is_always_sure():
    learning = learner("euchre")
    with torch.no_grad():
        learning.model.policy[-1].weight.mul_(1e7)
    samples = gathered(learning, SelfTeacher, 256)
    assert (np.isfinite(samples["rollouts"]).sum(axis=1) >= 2).all()


def test_ppo_reports_how_far_it_moved_and_how_well_the_critic_predicts():
    figures = learner("euchre", teacher=0, critic=0, round_size=2048, batch_size=256, learning_rate=0.01).round()
    assert figures["policy/kl"] > 0 < figures["policy/clipped"] < 1 and 0 < figures["policy/entropy"] < np.log(6)
    assert -1 < figures["critic/explained_variance"] < 1
