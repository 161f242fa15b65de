"""A setting of the learner either works or is refused."""

import tomllib

import numpy as np
import pytest

import trickgym as tg
from tests.envs.kit.games import Whist
from tests.released import Net
from trickgym.train.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

TINY = {"steps": 256, "round_size": 256, "batch_size": 256}


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ({"width": 128}, {"network": Net}),
        ({"width": 256}, {"network": Net}),
        ({"depth": 3}, {"network": Net}),
        ({"critic_width": 32}, {"critic_network": Net}),
        ({"teacher_rate": 0.01}, {"teacher": 0}),
        ({"critic_network": Net}, {"teacher": 1}),
        ({"curious": 0.1}, {}),
        ({"hurried": 0.1}, {}),
        ({"clip": 0.1}, {"teacher": 1}),
        ({"learning_rate": 0.1}, {"teacher": 1}),
        ({"pool_tables": 0.1}, {"against": "random"}),
        ({"further_features": True}, {}),
    ],
    ids=lambda given: "-".join(given),
)
def test_a_setting_that_would_do_nothing_is_refused(name, others, tmp_path):
    with pytest.raises(ValueError, match=f"with {next(iter(name))}|{next(iter(name))} would do nothing"):
        tg.learn("euchre", tmp_path / "run", **name, **others, **TINY)
    assert not (tmp_path / "run").exists()


def saved(folder):
    return tomllib.loads((folder / "settings.toml").read_text())


def test_numpys_numbers_are_numbers(tmp_path):
    given = {
        "steps": np.int64(256),
        "round_size": np.int32(256),
        "batch_size": np.uint16(128),
        "seed": np.uint64(2**63),
    }
    given |= {
        "learning_rate": np.float32(0.25),
        "entropy": np.float64(0.5),
        "further_features": np.False_,
        "clip": np.int8(1),
    }
    tg.learn("euchre", tmp_path, network=Net, **given)
    assert saved(tmp_path).items() >= given.items()


def test_a_seed_of_none_is_drawn_afresh_and_kept(tmp_path):
    for name in "ab":
        tg.learn("euchre", tmp_path / name, network=Net, seed=None, **TINY)
    drawn = saved(tmp_path / "a")["seed"]
    tg.learn("euchre", tmp_path / "a", network=Net, seed=None, resume=True)
    assert saved(tmp_path / "a")["seed"] == drawn != saved(tmp_path / "b")["seed"]


@pytest.mark.parametrize(
    ("given", "teacher", "gae_lambda"),
    [
        ({}, 0.5, 0.8),
        ({"minutes": 1}, 0.85, 0.8),
        ({"steps": 10**7, "minutes": 1}, 0.5, 0.8),
        ({"minutes": 1, "self_teacher": 0.5}, 0.5, 0.8),
        ({"game": "spades"}, 0.15, 0.95),
        ({"game": "spades", "minutes": 1}, 0.85, 0.95),
        ({"game": Whist}, 0.15, 0.95),
        ({"game": Whist, "minutes": 1}, 0.15, 0.95),
    ],
)
def test_defaults_follow_the_runs_length_and_game(given, teacher, gae_lambda):
    settings = Settings.of({"game": "euchre"} | given)
    assert (settings.teacher, settings.gae_lambda) == (teacher, gae_lambda)
    assert bool(settings.coached) == bool(settings.heuristic_tables) == (given.get("game") is not Whist)


@pytest.mark.parametrize("steps", [1000, 50_000, 3_000_000, 10**9])
def test_a_gpus_rounds_keep_to_the_budget(steps):
    settings = Settings.of({"game": "euchre", "device": "cuda", "teacher": 0, "steps": steps})
    assert min(steps / 32, 1 << 19) < settings.round_size <= max(steps / 16, 64)
