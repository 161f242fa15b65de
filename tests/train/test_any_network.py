"""Every stage and setting of the learner works for a user's module."""

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

import trickgym as tg
from tests.helpers import positions
from trickgym.agents.networks import checkpoint
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.views import views_of
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import table_of
from trickgym.train.collectors import hands, lockstep
from trickgym.train.collectors.opponents import Opponents, Trials
from trickgym.train.examples import magnet, transformer
from trickgym.train.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

GAME = tg.Game("euchre")
TINY = {"steps": 2048, "round_size": 256, "batch_size": 128, "judge_deals": 2}
EVERY_STAGE = TINY | {"teacher": 0.25, "critic": 0.125, "self_teacher": 0.25, "pool_tables": 0.4, "curious": 0.1}


class Net(nn.Sequential):
    reads = ("features",)

    def __init__(self, game):
        super().__init__(nn.Linear(game.feature_size, 64), nn.SiLU(), nn.Linear(64, game.feature_actions))


class Critic(nn.Linear):
    reads = ("features", "hidden")

    def __init__(self, game, outputs=1):
        super().__init__(game.feature_size + game.hidden_size, outputs)

    def forward(self, features, hidden):
        return super().forward(torch.cat([features, hidden], 1))


def state(folder):
    return checkpoint.load(folder / "resume.safetensors").tensors


def test_the_defaults_give_a_player_that_bids_and_nears_the_heuristic():
    result = tg.evaluate(
        GAME, tg.learn(GAME, network=Net, steps=130_000, batch_size=512, judge_deals=2), "heuristic", 2000
    )
    assert result.mean > -0.2 and result.behaviour["call_rate"] > 0.1


def test_a_run_through_every_stage_resumes_to_the_same_end(tmp_path):
    told, own = [], {"network": Net, "critic_network": Critic}
    tg.learn(GAME, tmp_path / "whole", told.append, **own, **EVERY_STAGE)
    assert list(dict.fromkeys(figures["stage"] for figures in told)) == ["teacher", "critic", "ppo", "self teacher"]
    tg.learn(GAME, tmp_path / "parts", lambda figures: figures["steps"] < 1280, **own, **EVERY_STAGE)
    tg.learn(GAME, tmp_path / "parts", resume=True, **own)
    whole, parts = state(tmp_path / "whole"), state(tmp_path / "parts")
    assert "pool.2.0.weight" in whole and all(np.array_equal(whole[name], parts[name]) for name in whole)


def test_a_loss_is_given_each_stages_tensors_and_moves_the_weights():
    seen = {}

    def loss(batch, output):
        held = tuple(
            name for name in ("action", "old_logits", "advantages", "returns") if getattr(batch, name) is not None
        )
        seen[held] = batch.features.shape[1], batch.hidden.shape[1], batch.history.shape[1:]
        assert batch.action is None or batch.mask.gather(1, batch.action[:, None]).all()
        return -output.mean()

    pushed, plain = (tg.learn(GAME, network=Net, loss=given, **EVERY_STAGE) for given in (loss, None))
    shapes = GAME.feature_size, GAME.hidden_size, (31, 2)
    assert seen == {(): shapes, ("action", "old_logits", "advantages", "returns"): shapes}
    inputs = plain.inputs(tg.Batch.of(positions(GAME, 20)).views())
    assert pushed.module(*inputs).mean() > plain.module(*inputs).mean() + 0.03


@pytest.mark.parametrize("self_play", [False, True])
def test_a_modules_rollouts_are_what_the_finisher_makes_of_the_true_deal(self_play):
    opponents = Opponents(Settings.of({"game": "euchre", "heuristic_tables": 0}))
    opponents.starts = lambda random: (
        engine_of(GAME.replace(episode="hand")).blank
    )  # so that hands are worth their margin
    game, module = opponents.game, Net(opponents.game)
    greedy = tg.agent(module, game)
    records, outcomes = hands.gather(opponents, greedy, Trials(self_play), 64, np.random.default_rng(0))
    rows, actions = np.nonzero(np.isfinite(outcomes))
    assert self_play or np.array_equal(np.isfinite(outcomes), views_of(game, records).mask)
    tables = [table_of(game.replace(episode="hand"), records[[row]]) for row in rows]
    batch = tg.Batch.of(tables, restart=False)
    seats = batch.current().seat
    batch.step(actions)
    margins = batch.play_out(greedy if self_play else "heuristic")[np.arange(len(rows)), seats]
    assert len(rows) >= 128 and np.allclose(outcomes[rows, actions], margins)


def test_an_opponent_in_python_plays_just_as_its_compiled_twin():
    def turns(against):
        opponents = Opponents(Settings.of({"game": "euchre", "coached": 0}), against)
        tables = lockstep.LockstepTables(opponents, device_for(GAME, "cpu"), 16, np.random.default_rng(0))
        seen = [tables.begin().seat]
        for _ in range(40):
            seen += tables.move(views_of(GAME, tables.records).mask.argmax(1))
        return seen

    class Twin:
        act_many = tg.agent("heuristic", GAME).act

    assert all(map(torch.equal, turns(tg.agent(Twin(), GAME)), turns(tg.agent("heuristic", GAME))))


@pytest.mark.exhaustive
def test_a_module_starts_from_its_own_run_or_by_imitating_an_agent(tmp_path):
    first = tg.learn(GAME, tmp_path, network=Net, start="policy", **TINY | {"steps": 65536, "round_size": 4096})
    views = tg.Batch.of(positions(GAME, 500)).views()
    choices = views[views.mask.sum(1) > 1]
    assert (first.act(choices) == tg.agent("policy", GAME).act(choices)).mean() > 0.6
    second = tg.learn(GAME, network=Net, start=tmp_path, teacher=0, critic=1, **TINY)
    assert np.array_equal(first.probabilities(views), second.probabilities(views))


def test_a_shipped_network_can_be_fine_tuned():
    policy = tg.agent("policy", GAME)
    tuned = tg.learn(GAME, network=lambda _: policy.to_torch(), teacher=0, self_teacher=1, learning_rate=1e-5, **TINY)
    assert not torch.equal(tuned.module[0].weight, policy.to_torch()[0].weight)
    assert abs(tg.evaluate(GAME, tuned, policy, 300).mean) < 0.05


def test_numbered_checkpoints_judges_and_a_new_rate_on_resuming(tmp_path):
    told = []
    settings = TINY | {"judge": ["random", "policy"], "judge_deals": 50, "keep_every": 1000, "teacher": 0.5}
    agent = tg.learn(GAME, tmp_path, told.append, Net, **settings)
    assert sorted(path.name for path in tmp_path.glob("module-*")) == [f"module-{n}.safetensors" for n in (1024, 2048)]
    assert told[-1]["score against policy/margin"] == tg.evaluate(GAME, agent, "policy", 50, seed=1 << 41).mean
    assert told[-1]["score/margin"] > told[-1]["score against policy/margin"]
    resumed = tg.learn(GAME, tmp_path, network=Net, resume=True, steps=4096, learning_rate=0, entropy=0.1).module
    kept = safetensors.torch.load_file(tmp_path / "module-2048.safetensors")
    assert all(torch.equal(kept[name], weight) for name, weight in resumed.state_dict().items())


class Peeking(Net):
    reads = ("hidden",)


class WithMask(Net):
    reads = ("features", "mask")

    def forward(self, features, mask):
        return super().forward(features)


MISTAKES = [
    ({"network": Peeking}, "a player never sees"),
    ({"critic_network": lambda game: Critic(game, 2)}, "one value for each row, not shape"),
    ({"critic_network": lambda game: nn.Linear(3, 1)}, "critic Linear cannot take the obs"),
    ({"loss": 3}, "loss must be a function"),
    ({"loss": lambda batch, output: output}, "must give a scalar tensor"),
    ({"loss": lambda batch, output: 0.5}, "must give a scalar tensor"),
    ({"loss": lambda batch, output: output.sum() * torch.nan}, "loss must be finite"),
    ({"judge": ["nobody"]}, "unknown agent"),
    ({"start": "search"}, "an agent with probabilities"),
    ({"start": "policy", "teacher": 0}, "teacher must be above 0"),
]


@pytest.mark.parametrize(("given", "cause"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistakes_are_refused_before_a_folder_is_made(given, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        tg.learn(GAME, tmp_path / "run", **{"network": Net} | TINY | given)
    assert not (tmp_path / "run").exists()


def test_resuming_with_another_module_critic_or_a_bad_loss_leaves_the_folder_as_it_was(tmp_path):
    tg.learn(GAME, tmp_path, network=Net, **TINY)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for given, cause in (
        ({"network": WithMask}, "another network"),
        ({"network": Net, "critic_network": Critic}, "another network or critic"),
        ({"network": Net, "loss": lambda batch, output: None}, "scalar tensor"),
    ):
        with pytest.raises(ValueError, match=cause):
            tg.learn(GAME, tmp_path, resume=True, steps=4096, **given)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.exhaustive
def test_the_transformers_second_head_beats_a_uniform_guess(capsys):
    transformer.main("euchre", steps=65_536, deals=200)
    gain, error = map(float, capsys.readouterr().out.split(": ")[1].split()[:3:2])
    assert gain > error


def test_both_runs_of_the_magnet_example_are_harder_to_exploit_than_random_play():
    plain, pulled = (magnet.exploitability(with_magnet, 16_384, 0) for with_magnet in (False, True))
    assert plain != pulled and max(plain, pulled) < tg.exploitability(magnet.GAME, "random")
