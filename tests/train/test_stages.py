import shutil

import numpy as np
import pytest
import torch

import trickgym as tg
from tests.helpers import first_name_always
from trickgym.agents.base import WithProbabilities
from trickgym.agents.games.sheepshead import features, roles
from trickgym.agents.networks import coarse, inference
from trickgym.agents.networks.policy import Policy
from trickgym.envs.batches.device import Device
from trickgym.envs.batches.roster import Roster
from trickgym.envs.batches.views import views_of, visible_records
from trickgym.envs.core import rules
from trickgym.envs.core.players import CHOOSER, OUTSIDE
from trickgym.envs.core.state import HAND, MOST_CHOICES
from trickgym.envs.jit.bits import count
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array, packed
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import table_of
from trickgym.train.collectors import hands
from trickgym.train.collectors.opponents import Opponents
from trickgym.train.learner import Learner
from trickgym.train.optimizer import Adam, Soap, one_sided
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import SelfTeacher, Teacher

pytestmark = pytest.mark.slow


def learner(name, **settings):
    return Learner(Settings(game=name, **settings), Ranks(), torch.device("cpu"))


def played(learning, kind, size=4096, **changes):
    """The views of some decisions, and their outcomes."""
    trials = kind(learning.settings).trials(0)._replace(**changes)
    policy = learning.model.agent() if trials.self_play else None
    records, outcomes = hands.gather(learning.opponents, policy, trials, size, np.random.default_rng(0))
    return views_of(learning.game, records), records, outcomes


@pytest.fixture
def keeping_ties(monkeypatch):
    """Leaving them out favours the decisions at which more actions were tried."""
    monkeypatch.setattr(hands, "packed", lambda plan, values: packed(plan, values | {"keeps_ties": 1}))


class Coarse(Policy):
    """A network as the self-teacher runs it."""

    as_player = Policy.as_coarse_player

    def chances_for(self, views):
        chances, records = np.zeros((len(views), MOST_CHOICES), np.float32), visible_records(views)
        _coarse_chances[engine_of(self.game).state](records, self.as_player(Runner()).settings, chances)
        return np.take_along_axis(chances, views.mask.cumsum(1) - 1, 1) * views.mask


@Entry
def _coarse_chances(tables: Array, network: int, chances: Array):
    for i in range(len(tables)):
        coarse.score_actions(tables[i], rules.legal(tables[i]), network, chances[i])
        inference.softmax(chances[i], count(rules.legal(tables[i])), 1.0)


def coarse_network_of(learning):
    return Coarse(learning.game, "coarse", learning.model.agent().layers)


def played_out(game, records, outcomes, finisher):
    """The same outcomes, from a `Batch`."""
    rows, actions = np.nonzero(np.isfinite(outcomes))
    batch = tg.Batch.of([table_of(game.replace(episode="hand"), records[[row]]) for row in rows], restart=False)
    seats = batch.current().seat
    batch.step(actions)
    margins = np.full(outcomes.shape, np.nan)
    margins[rows, actions] = batch.play_out(finisher)[np.arange(len(rows)), seats]
    return margins


@first_name_always
def test_kernel_and_torch_give_the_same_probabilities(name):
    learning = learner(name, depth=3, width=128)
    with torch.no_grad():
        learning.model.policy[-1].weight.mul_(20)
        batch = learning.gather(Teacher(learning.settings), 4096, np.random.default_rng(0))
        expected = learning.model.output(batch).logits.softmax(1).numpy()
    chances = learning.model.agent().probabilities(views_of(learning.game, batch.inputs.records))
    assert expected[batch.mask].std() > 0.1 and np.allclose(chances, expected, atol=2e-4)


@first_name_always
def test_distinct_actions_have_distinct_traits(name):
    learning = learner(name)
    batch = learning.gather(Teacher(learning.settings), 512, np.random.default_rng(0))
    traits = batch.inputs.get("traits", False, torch.device("cpu"))
    assert all(len(own[:legal].unique(dim=0)) == legal for own, legal in zip(traits, batch.mask.sum(1), strict=True))


def test_the_teacher_plays_out_every_action_leaves_out_ties_and_nudges_the_heuristics_choice():
    learning = learner("sheepshead")
    views, records, outcomes = played(learning, Teacher, 256, nudge=100.0)
    outcomes[np.arange(256), tg.agent("heuristic", "sheepshead").act(views)] -= 100
    assert np.array_equal(np.isfinite(outcomes), views.mask)
    assert np.array_equal(outcomes, played_out(learning.game, records, outcomes, "heuristic"), equal_nan=True)
    assert (np.nanmax(outcomes, axis=1) > np.nanmin(outcomes, axis=1)).all()


def test_the_self_teachers_rollouts_are_smoothed_at_first_and_exact_in_the_last_tricks():
    learning = learner("sheepshead", start="policy", heuristic_tables=0)
    _, records, smooth = played(learning, SelfTeacher, 8192, hurried=0.5)
    exact = played_out(learning.game, records, smooth, coarse_network_of(learning))
    for_margin = records["episode"] == HAND  # the rest play for the match
    records, smooth, exact = records[for_margin], smooth[for_margin], exact[for_margin]
    late = records["tricks"] == 4
    assert late.sum() > 25 and np.array_equal(smooth[late], exact[late], equal_nan=True)
    assert np.nanvar(smooth[~late], axis=1).mean() < 0.9 * np.nanvar(exact[~late], axis=1).mean()
    assert (np.nanmax(smooth, axis=1) > np.nanmin(smooth, axis=1)).all()


@pytest.mark.parametrize("name", ["euchre", "scrunch"])
def test_a_rollout_that_is_carried_over_equals_a_fresh_one(name):
    learning = learner(name, start="policy", heuristic_tables=0, coached=0)
    _, records, carried = played(learning, SelfTeacher, 1024)
    records, carried = records[records["episode"] == HAND], carried[records["episode"] == HAND]
    fresh = played_out(learning.game, records, carried, coarse_network_of(learning))
    assert len(records) > 200 and np.allclose(carried, fresh, 0, 1e-5, equal_nan=True)


class InPython(WithProbabilities):
    """An agent that kernels cannot call. It notes the most rows that it is asked about."""

    def __init__(self, agent):
        super().__init__(agent.game, "in Python")
        self.agent, self.most = agent, 0

    def choose_for(self, views):
        self.most = max(self.most, len(views))
        return self.agent.choose_for(views)

    def chances_for(self, views):
        return self.agent.chances_for(views)


def collected(learning, agent, against=None, kind=SelfTeacher):
    """A round of a size at which shards that pause are as many as those that do not."""
    opponents, trials = Opponents(learning.settings, against), kind(learning.settings).trials(0)
    records, outcomes = hands.gather(opponents, agent, trials, 1024, np.random.default_rng(0))
    return [records[name].tobytes() for name in records.dtype.names], outcomes.tobytes()


def test_a_network_in_python_collects_just_what_it_does_in_the_kernel(monkeypatch):
    learning = learner("sheepshead", start="policy", hurried=0.3, curious=0.1, passed=0.2)
    network = coarse_network_of(learning)
    expected, free, limited = collected(learning, network), InPython(network), InPython(network)
    assert collected(learning, free) == expected
    monkeypatch.setattr(hands, "_AT_ONCE", 40)
    assert collected(learning, limited) == expected and free.most > 40 >= limited.most


@pytest.mark.parametrize("kind", [Teacher, SelfTeacher])
def test_the_teachers_collect_the_same_against_an_opponent_in_python_and_its_compiled_twin(kind):
    learning = learner("euchre")
    network, twin = learning.model.agent(), tg.agent("heuristic", learning.game)
    assert collected(learning, network, InPython(twin), kind) == collected(learning, network, twin, kind)


def test_no_rollout_is_carried_past_a_move_that_an_opponent_in_python_may_not_repeat():
    """Nothing is left to choose in the last trick, so an outcome just before it is exact."""
    learning = learner("euchre", start="policy", curious=1)
    opponents = Opponents(learning.settings, InPython(tg.agent("random", learning.game)))
    trials = SelfTeacher(learning.settings).trials(0)
    records, outcomes = hands.gather(opponents, learning.model.agent(), trials, 8192, np.random.default_rng(0))
    last = (records["episode"] == HAND) & (records["tricks"] == 3) & (records["to_play"] == 1)
    exact = played_out(learning.game, records[last], outcomes[last], "random")
    assert last.sum() > 10 and np.array_equal(outcomes[last], exact, equal_nan=True)


def test_imitation_gives_the_agents_logits_at_positions_that_it_mostly_leads_to():
    learning, policy = learner("euchre"), tg.agent("policy", "euchre")
    trials = Teacher(learning.settings).trials(0)

    def imitated(guided):
        arguments = learning.model.agent(), policy, trials._replace(guided=guided), 2048, np.random.default_rng(0)
        return hands.imitate(learning.opponents, *arguments)

    records, outcomes = imitated(1)
    views = views_of(learning.game, records)
    assert np.array_equal(np.isfinite(outcomes), views.mask) and (views.mask.sum(1) > 1).all()
    assert np.array_equal(np.nanargmax(outcomes, 1), policy.probabilities(views).argmax(1))
    for guided, least, most in ((1, 0.99, 1), (0, 0, 0.6)):
        records = imitated(guided)[0]
        moves = records["moves"][:-1]
        is_followed = (records["luck"][:-1] == records["luck"][1:]) & (records["moves"][1:] > moves)
        made = records["history"][1:][np.arange(len(moves)), moves]
        assert least <= (made == policy.act(views_of(learning.game, records[:-1])))[is_followed].mean() <= most


@first_name_always
def test_the_self_teacher_always_tries_near_actions_and_seldom_far_ones(name, keeping_ties):
    learning = learner(name, start="policy")
    views, _, outcomes = played(learning, SelfTeacher)
    tried, chances = np.isfinite(outcomes), coarse_network_of(learning).probabilities(views)
    odds = chances / chances.max(axis=1, keepdims=True)
    assert tried[odds > 0.3].all() and 0 < tried[views.mask & (odds < 0.002)].mean() < 0.15
    views, _, outcomes = played(learning, SelfTeacher, 256, curious=1)
    assert np.array_equal(np.isfinite(outcomes), views.mask)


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


def test_a_hurried_self_teacher_spends_more_of_its_round_on_late_tricks(keeping_ties):
    learning = learner("sheepshead", start="policy")
    usual, hurried = (np.bincount(played(learning, SelfTeacher, hurried=share)[1]["tricks"]) for share in (0, 0.75))
    odds = (hurried / hurried[2:].sum()) / (usual / usual[2:].sum())
    assert odds == pytest.approx([0.25, 0.25, 1, 1, 1], rel=0.25)


def test_a_guest_that_surrounds_the_learner_leaves_it_one_side():
    game = tg.Game("sheepshead")
    settings, random = Settings.of({"game": "sheepshead", "heuristic_tables": 0.25}), np.random.default_rng(0)

    def learners_seats(*against):
        seated = Opponents(settings, *against).lineups(Roster(Device(game)), random, True)
        return (seated[..., CHOOSER] == OUTSIDE).sum(axis=1)

    mixed, own = np.split(learners_seats(), [64])
    assert (set(mixed), set(learners_seats(tg.agent("random", game))), set(own)) == ({1, 2, 3, 4}, {1}, {5})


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


def test_the_averages_of_a_two_sided_soap_are_turned_back():
    turn, mean = torch.eye(3)[[1, 2, 0]], torch.arange(6.0).reshape(3, 2)
    parts = {"outputs.basis": turn, "outputs.moments": turn, "inputs.basis": mean[:2], "inputs.moments": mean[1:]}
    parts |= {"mean": turn.T @ mean, "square": turn.T @ mean**2}
    state = one_sided({f"policy_optimizer.layers.0.{name}": part for name, part in parts.items()})
    expected = {"mean": mean, "square": mean**2, "basis": mean[:2], "moments": mean[1:]}
    assert {name.split(".", 3)[3]: part.tolist() for name, part in state.items()} == {
        name: part.tolist() for name, part in expected.items()
    }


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
    assert first.shape[1] == features.FURTHER[0] and first[:, -roles.LAYOUT.shared_bits :].any(axis=0).mean() > 0.7


@first_name_always
def test_samples_ignore_the_threads(name):
    one, two = (played(learner(name, threads=threads), Teacher) for threads in (1, 2))
    assert np.array_equal(one[0].obs, two[0].obs) and np.array_equal(one[2], two[2], equal_nan=True)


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
    assert (np.isfinite(played(learning, SelfTeacher, 256)[2]).sum(axis=1) >= 2).all()


def test_ppo_reports_how_far_it_moved_and_how_well_the_critic_predicts():
    figures = learner("euchre", teacher=0, critic=0, round_size=2048, batch_size=256, learning_rate=0.01).round()
    assert figures["policy/kl"] > 0 < figures["policy/clipped"] < 1 and 0 < figures["policy/entropy"] < np.log(6)
    assert -1 < figures["critic/explained_variance"] < 1
