"""`tg.learn`, and the lockstep collector under it."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch

import trickgym as tg
from tests.helpers import any_legal, each_name
from trickgym.agents.networks import checkpoint
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.views import views_of
from trickgym.train import run
from trickgym.train.collectors import lockstep
from trickgym.train.learner import Learner
from trickgym.train.optimizer import Muon
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

TINY = {"steps": 2048, "round_size": 512, "batch_size": 256}
NO_HELP = {"teacher": 0, "critic": 0, "coached": 0, "heuristic_tables": 0}


class Net(torch.nn.Module):
    def __init__(self, game, width=64):
        super().__init__()
        self.body = torch.nn.Linear(game.observation_size, width)
        self.dropout, self.heads = torch.nn.Dropout(0.01), torch.nn.Linear(width, len(game.actions) + 1)

    def forward(self, obs):
        outputs = self.heads(self.dropout(self.body(obs).relu()))
        return outputs[:, 1:], outputs[:, 0]


class TwoValues(Net):
    def forward(self, obs):
        return super().forward(obs)[0], obs[:, :2]


def state(folder):
    return checkpoint.load(folder / "resume.safetensors").tensors


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "own",
    [{"network": Net, "teacher": 0, "critic": 0}, {"width": 64, "optimizer": "muon", **NO_HELP}],
    ids=["yours", "ours"],
)
def test_a_run_that_its_callback_stops_resumes_to_the_same_end(own, device, tmp_path):
    told, settings = [], TINY | own | {"device": device}
    tg.learn("euchre", tmp_path / "whole", told.append, **settings)
    assert [figures["steps"] for figures in told] == [512, 1024, 1536, 2048] and told[0]["seconds"] > 0
    assert {"policy/kl", "policy/entropy", "policy/clipped", "critic/explained_variance", "score/margin"} < {*told[0]}
    tg.learn("euchre", tmp_path / "parts", lambda figures: figures["steps"] < 1024, **settings)
    early = state(tmp_path / "parts")
    tg.learn("euchre", tmp_path / "parts", network=own.get("network"), resume=True)
    whole, parts = state(tmp_path / "whole"), state(tmp_path / "parts")
    assert all(np.allclose(whole[name], parts[name], rtol=0, atol=1e-4 * (device != "cpu")) for name in whole)
    assert not all(np.array_equal(whole[name], early[name]) for name in whole)


@pytest.mark.gpu
def test_a_run_that_is_killed_on_a_gpu_resumes(trickgym, tmp_path):
    words = "train euchre --device cuda --minutes 0.3 --set teacher=0 --set save_seconds=0 --out"
    with subprocess.Popen([sys.executable, "-m", "trickgym", *words.split(), tmp_path], stderr=subprocess.PIPE) as run:
        [next(line for line in run.stderr if b" ppo" in line) for _ in range(2)]
        run.kill()
    before = checkpoint.load(tmp_path / "resume.safetensors").notes["counters"]["steps"]
    assert 0 < before < trickgym("train euchre --resume --json --out", tmp_path).json()["steps"]


@pytest.mark.exhaustive
def test_a_callers_module_learns_and_its_weights_are_saved(tmp_path):
    game = tg.Game("scrunch", schedule=(2,))
    agent = tg.learn(game, tmp_path, network=Net, steps=100_000, round_size=4096, batch_size=256)
    again = Net(game)
    again.load_state_dict(safetensors.torch.load_file(tmp_path / "module.safetensors"))
    result = tg.evaluate(game, agent, "random", 1000)
    assert result.mean > 2 and result.mean == tg.evaluate(game, again, "random", 1000).mean
    for network in (None, lambda game: Net(game, 128)):
        with pytest.raises(ValueError, match="resume it from Python, with the same network="):
            tg.learn(game, tmp_path, network=network, resume=True)


def test_without_a_folder_nothing_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent, table = tg.learn("euchre", width=64, **TINY), tg.Table("euchre")
    assert agent.act(table.view(table.seat)) in table.legal_actions() and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"callback": 3}, "callback must be a function"),
        ({"network": Net(tg.Game("euchre"))}, "network must be a function"),
        ({"network": lambda game: None}, "must give a torch module"),
        ({"network": TwoValues}, "one value for each row"),
        ({"network": lambda game: Net(tg.Game("scrunch"))}, "Net"),
        ({"network": Net, "depth": 3}, "cannot be trained with depth"),
        ({"minutes": 1, "steps": 5}, "not both"),
        ({"widht": 64}, "unknown setting 'widht'"),
        ({"teacher": np.zeros(2)}, "teacher must be a number"),
        ({"rules": 3}, "rules must be"),
        ({"device": "cuda:64", "teacher": 0}, "cannot be used|GPU"),
        ({"resume": True}, "no checkpoint"),
    ],
    ids=range(12),
)
def test_mistakes_are_refused_before_a_folder_is_made(given, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        tg.learn("euchre", tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()


def test_a_run_from_nothing_has_its_own_defaults_but_what_is_given_keeps_its_meaning():
    def settings(**values):
        return Settings.of({"game": "euchre", "teacher": 0} | values)

    assert settings().entropy > Settings(game="euchre").entropy and settings().last_entropy > 0
    assert settings(start="policy").entropy == Settings(game="euchre").entropy
    assert settings(entropy=0.04).last_entropy == 0 and settings(batch_size=16384).round_size == 16384
    assert settings(device="cuda").optimizer == "muon"


@each_name
def test_lockstep_shows_only_real_choices_and_each_hand_sums_to_zero(name):
    learner = Learner(Settings(game=name, **NO_HELP), Ranks(), torch.device("cpu"))
    tables = lockstep.LockstepTables(learner.opponents, device_for(learner.game, "cpu"), 64, np.random.default_rng(0))
    turn, paid, chance = tables.begin(), [], np.random.default_rng(0)
    for _ in range(100):
        mask = views_of(learner.game, tables.records).mask
        assert (mask.sum(1) > 1).all() and not turn.paid[~turn.done].any()
        paid.append(turn.paid[turn.done])
        turn = tables.move(any_legal(mask, chance))
    assert torch.cat(paid).any(1).sum() > 100 and torch.cat(paid).sum(1).abs().max() < 1e-4


@pytest.mark.exhaustive
def test_self_play_from_random_weights_learns_to_bid():
    result = tg.evaluate("euchre", tg.learn("euchre", steps=500_000, width=64, **NO_HELP), "heuristic", 2000)
    assert result.mean > -0.4 and result.behaviour["call_rate"] > 0.1


def test_muon_moves_a_hidden_layer_alike_in_every_direction():
    layer = torch.nn.Linear(32, 16)
    optimizer = Muon(layer, [layer])
    torch.nn.init.zeros_(layer.weight)
    layer.weight.grad = torch.eye(16, 32) * torch.logspace(0, -1.5, 16)[:, None]
    optimizer.step(1.0)
    sizes = torch.linalg.svdvals(layer.weight.detach())
    assert sizes.max() < 2 * sizes.min() and (layer.weight.diagonal() < 0).all()


@pytest.mark.parametrize("reward", ["win", "points"])
def test_a_reward_that_the_learner_would_ignore_is_refused(reward, tmp_path):
    with pytest.raises(ValueError, match=f"cannot learn from reward='{reward}'"):
        tg.learn(tg.Game("euchre", reward=reward), tmp_path / "run", **TINY)
    assert not (tmp_path / "run").exists()


def test_a_run_that_was_saved_with_another_reward_still_resumes(tmp_path):
    tg.learn("euchre", tmp_path, lambda figures: False, width=64, **TINY)
    saved = checkpoint.load(tmp_path / "resume.safetensors")
    saved.notes["settings"]["rules"]["reward"] = "win"
    checkpoint.save(tmp_path / "resume.safetensors", saved._replace(game=saved.game.replace(reward="win")))
    assert tg.learn(tg.Game("euchre", reward="win"), tmp_path, resume=True).game.options["reward"] == "win"


def test_each_seed_is_scored_on_deals_of_its_own(tmp_path):
    """The policy stands still, so only the deals can differ."""
    still = TINY | {"game": "euchre", "steps": 512, "start": "policy", "teacher": 0, "critic": 1}
    told, results = [], []
    for number, seed in enumerate((1, 1, 2, 2**64 - 1)):
        results.append(run.train(still | {"seed": seed}, tmp_path / str(number), callback=told.append).result().mean)
    for scores in ([(figures["score/margin"], figures["score/ci95"]) for figures in told], results):
        assert scores[0] == scores[1] and len(set(scores)) == 3


@pytest.mark.parametrize("name", ["mine", "some/where/mine.safetensors"])
def test_a_saved_agent_opens_as_it_was(name, tmp_path):
    for agent in (tg.learn("euchre", width=64, **TINY), tg.agent("policy", "euchre")):
        agent.save(tmp_path / name)
        opened = tg.agent(tmp_path / name, "euchre")
        assert np.array_equal(tg.simulate("euchre", opened, 2000), tg.simulate("euchre", agent, 2000))
        assert opened.to_torch().reads == agent.to_torch().reads


def test_a_device_may_be_given_as_torchs_own(tmp_path):
    tg.learn("euchre", tmp_path, width=64, device=torch.device("cpu"), **TINY)
    assert 'device = "cpu"' in (tmp_path / "settings.toml").read_text()
