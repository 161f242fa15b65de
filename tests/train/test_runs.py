"""Runs survive interruption, refuse what they should, and scale over processes."""

import errno
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy

import trickgym as tg
from tests.helpers import FIXTURES, NAMES, untrained
from trickgym.agents.networks import checkpoint
from trickgym.agents.networks.perceptron import OurNetwork
from trickgym.agents.networks.policy import Policy
from trickgym.agents.specs import WEIGHTS
from trickgym.train.config import PRESETS, read_toml
from trickgym.train.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

# Small, but it passes through all four stages and fills the pool of past networks.
SMALL = """
steps = 20480
threads = 1
width = 64
critic_width = 16
round_size = 512
batch_size = 128
teacher = 0.2
self_teacher = 0.2
pool_tables = 0.3
vary = 0.5
save_seconds = 0
judge_deals = 20
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "small.toml"
    path.write_text(SMALL)
    return path


def command(config, out, *more):
    return [sys.executable, "-m", "trickgym", "train", "euchre", "--config", config, "--out", out, *more]


@pytest.fixture(scope="module")
def whole_run(config, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    subprocess.run(command(config, out), check=True, capture_output=True)
    return out


def state(folder):
    return checkpoint.load(folder / "resume.safetensors")


def same_tensors(a, b):
    return a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)


@pytest.mark.exhaustive
def test_a_seed_and_a_step_budget_give_the_same_weights(trickgym, config, whole_run, tmp_path):
    for seed in (0, 1):
        assert trickgym(f"train euchre --seed {seed} --config {config} --out", tmp_path / str(seed)).status == 0
        assert same_tensors(state(tmp_path / str(seed)).tensors, state(whole_run).tensors) == (seed == 0)


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.exhaustive)]
)
def test_a_stopped_run_resumes_to_the_same_end(trickgym, config, whole_run, tmp_path, stop, status):
    with subprocess.Popen(command(config, tmp_path), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if " ppo" in line)
        time.sleep(0.05)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == status and 0 < state(tmp_path).notes["counters"]["steps"] < 20480
    assert trickgym("train euchre --resume --out", tmp_path).status == 0
    assert same_tensors(state(tmp_path).tensors, state(whole_run).tensors)
    assert len(state(tmp_path).notes["curve"]) == len(state(whole_run).notes["curve"])


def test_a_full_disk_leaves_the_last_whole_checkpoint(trickgym, config, whole_run, tmp_path, monkeypatch):
    writes = iter(range(50))

    def filling(descriptor):
        if next(writes, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", filling)
        printed = trickgym(f"train euchre --config {config} --out", tmp_path)
    assert printed.status == 2 and "No space left" in printed.err and not list(tmp_path.glob("*.partial"))
    assert 0 < state(tmp_path).notes["counters"]["steps"] < 20480 and tg.agent(tmp_path, "euchre").name == str(tmp_path)
    assert trickgym("train euchre --resume --out", tmp_path).status == 0
    assert same_tensors(state(tmp_path).tensors, state(whole_run).tensors)


def test_a_run_is_never_overwritten_or_resumed_with_other_settings(trickgym, whole_run, tmp_path):
    before = {path: path.read_bytes() for path in whole_run.iterdir()}
    for words, cause in {
        "euchre": "already in use",
        "euchre --resume --seed 5": "has seed = 0",
        "euchre --resume --rule target=5": "has rules = ",
        "scrunch --resume": "plays euchre, not scrunch",
    }.items():
        assert cause in trickgym(f"train {words} --out", whole_run).mistake()
    assert before == {path: path.read_bytes() for path in whole_run.iterdir()}
    assert "no checkpoint" in trickgym("train euchre --resume --out", tmp_path).mistake()


def test_a_run_resumes_in_another_precision(trickgym, config, tmp_path):
    words = f"train euchre --config {config} --steps 1024 --set precision=bfloat16 --out"
    assert trickgym(words, tmp_path).status == 0
    words = "train euchre --resume --steps 1536 --set precision=float32 --json --out"
    assert trickgym(words, tmp_path).json()["steps"] == 1536
    assert state(tmp_path).notes["settings"]["precision"] == "float32"


def test_saved_settings_are_a_config(whole_run):
    assert Settings.of(read_toml(whole_run / "settings.toml")) == Settings.of(state(whole_run).notes["settings"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"steps = ", "not valid TOML"),
        ("steps = 5".encode("utf-16"), "save it as UTF-8"),
        (b"#" * 70_000, "too large"),
        (b'game = "scrunch"', "is for scrunch"),
        (b'width = "wide"', "width must be"),
        (b"entropy = nan", "entropy must be"),
        (b"rules = 3", "must be a table"),
        (b"further_features = 1", "true or false"),
        (b'optimizer = "sgd"', "muon, soap or adam"),
        (b"pool_tables = 0.9", "heuristic_tables + pool_tables may not"),
    ],
    ids=range(10),
)
def test_bad_configs_are_refused(trickgym, tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    assert cause in trickgym(f"train euchre --out {tmp_path / 'run'} --config", tmp_path / "bad.toml").mistake()
    assert not (tmp_path / "run").exists()


def test_a_config_saved_on_windows_reads_the_same(config, tmp_path):
    (tmp_path / "windows.toml").write_bytes(SMALL.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_toml(tmp_path / "windows.toml") == read_toml(config)


def test_bad_checkpoints_are_refused_with_the_reason(whole_run, tmp_path):
    good = (whole_run / "policy.safetensors").read_bytes()
    saved = checkpoint.load(whole_run / "policy.safetensors")
    checkpoint.save(tmp_path / "thin", saved._replace(tensors=saved.tensors | {"policy.1.bias": np.zeros(3, "f4")}))
    for cause, content in {
        "damaged, or is not a safetensors": good[:-100],
        "checksum": good[:-1] + bytes([good[-1] ^ 1]),
        "has format 7": good.replace(b'{\\"format\\": 1', b'{\\"format\\": 7'),
        "not a trickgym checkpoint": safetensors.numpy.save({"weight": np.zeros(3)}),
        "not a safetensors file": b"cos\nsystem\n(S'false'\ntR.",
        "does not hold a network": (tmp_path / "thin").read_bytes(),
    }.items():
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            tg.agent(tmp_path / "bad", "euchre")
    with pytest.raises(ValueError, match="plays euchre, not sheepshead"):
        tg.agent(whole_run, "sheepshead")


def test_a_run_folder_of_format_1_still_plays_and_resumes(trickgym, tmp_path):
    (tmp_path / "resume.safetensors").write_bytes((FIXTURES / "run-v1.safetensors").read_bytes())
    before = state(tmp_path).notes["counters"]["steps"]
    assert (
        trickgym(f"train euchre --resume --steps {before + 512} --json --out", tmp_path).json()["steps"] == before + 512
    )


def test_two_ranks_hold_identical_weights(config, whole_run, tmp_path):
    program = """
import sys, torch
from trickgym.train import run
from trickgym.train.config import read_toml
from pathlib import Path

learn = run._learn
def learn_and_keep(learner, *arguments):
    learn(learner, *arguments)
    weights = torch.cat([weight.detach().ravel() for weight in learner.model.modules.parameters()])
    weights.numpy().tofile(f"{sys.argv[2]}.{learner.ranks.rank}")
run._learn = learn_and_keep
outcome = run.train(read_toml(Path(sys.argv[1])) | {"game": "euchre"}, Path(sys.argv[2]))
print(outcome and outcome.steps)
"""
    shared = {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo", "TRICKGYM_RENDEZVOUS": f"file://{tmp_path}/meet"}
    arguments = [sys.executable, "-c", program, config, tmp_path / "run"]
    ranks = [
        subprocess.Popen(arguments, env=os.environ | shared | {"RANK": rank}, stdout=subprocess.PIPE) for rank in "01"
    ]
    assert [rank.communicate(timeout=300)[0].split()[-1] for rank in ranks] == [b"20480", b"None"]
    assert (tmp_path / "run.0").read_bytes() == (tmp_path / "run.1").read_bytes()
    assert state(tmp_path / "run").notes["counters"]["rounds"] * 2 == state(whole_run).notes["counters"]["rounds"]


@pytest.mark.exhaustive
def test_the_benchmark_of_ranks_covers_each_stage():
    command = [sys.executable, "-m", "trickgym.benchmarks.ranks", "euchre", "--turns", "1", "--round-size", "2048"]
    lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    assert [line["stage"] for line in lines] == ["teacher", "ppo", "self_teacher"]
    assert all(line["ratio"] == line["two_ranks"] / line["one_rank"] > 0 for line in lines)


@pytest.mark.exhaustive
def test_a_best_response_exploits_its_opponent_more_than_self_play_does(trickgym, config, tmp_path):
    words = f"train sheepshead --config {config} --steps 60000 --set round_size=2048 --set save_seconds=99 --json"
    response = trickgym(f"{words} --against random --out", tmp_path / "response").json()
    trickgym(f"{words} --out", tmp_path / "self").json()
    assert response["mean"] - 2 * response["ci95"] > tg.evaluate("sheepshead", tmp_path / "self", "random", 1500).mean


@pytest.mark.parametrize("path", sorted(WEIGHTS.iterdir()), ids=lambda path: path.stem)
def test_every_shipped_network_is_small_and_has_a_preset_that_makes_its_like_from_nothing(path):
    game = Policy.game_of(path)
    preset = Settings.of(read_toml(PRESETS / f"{game.name}.toml") | {"rules": game.options})
    assert path.stat().st_size <= 3_000_000 and not preset.start
    preset.check_used(Settings.model_fields, False, False)
    fresh = OurNetwork(game, preset.width, preset.depth, preset.feature_set).export()
    assert [weight.shape for weight, _ in fresh] == [weight.shape for weight, _ in tg.agent("policy", game).layers]


@pytest.mark.parametrize(
    ("key", "game", "further"),
    [
        *((name, name, False) for name in NAMES),
        ("further", tg.Game("sheepshead", hands=8), True),
        ("further, wide", tg.Game("sheepshead", hands=8, partner="called_ace", crack=True), True),
    ],
)
def test_networks_of_format_1_still_mean_what_they_did(key, game, further):
    """The features are part of the checkpoint format, and any change to them shows here."""
    table = tg.Table(game, seed=1)
    bot = untrained(table.game, further=further)
    for action, probability in json.loads((FIXTURES / "policy-v1.json").read_text())[key]:
        assert bot.probabilities(table.view(table.seat))[action] == pytest.approx(probability, abs=2e-4)
        table.play(action)


def test_a_folder_serves_one_run_at_a_time_and_a_killed_run_lets_go(trickgym, config, tmp_path):
    with subprocess.Popen(command(config, tmp_path, "--steps", "999999999"), stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not (tmp_path / "settings.toml").exists():
                time.sleep(0.1)
            assert "in use by another run" in trickgym("train euchre --resume --out", tmp_path).mistake()
        finally:
            process.kill()
    (tmp_path / "resume.safetensors.0123.partial").touch()
    assert trickgym("train euchre --resume --steps 1 --out", tmp_path).status == 0
    assert not list(tmp_path.glob("*.partial"))
