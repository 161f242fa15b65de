"""The benchmark runs and reports. Nothing here depends on how fast anything is."""

import sys

import numpy as np
import pytest

from tests.helpers import each_name
from trickgym import Game, Table
from trickgym.benchmarks import openspiel, peer, speed, workloads
from trickgym.benchmarks.games import PEERS, SUBJECTS
from trickgym.benchmarks.timing import Figure, mean_rates, ratio
from trickgym.envs.batches.batch import bytes_for_a_table


@pytest.mark.slow
@pytest.mark.exhaustive
def test_ratios_are_of_figures_from_the_same_run(trickgym, tmp_path):
    parts = " ".join(f"--only {part}" for part in speed.PARTS if part not in ("size", "start")) + " --device cpu"
    report = trickgym(f"bench euchre {parts} --seconds 0 --json --chart", tmp_path / "chart.png").json()
    figures, ratios = report["figures"]["euchre"], report["ratios"]["euchre"]
    assert speed.LABELS.keys() - figures.keys() == {
        *("release_seconds", "seconds_to_match", "release_rate", "rate"),
        "called_hands",
        "called_batch",
        "batch_quarter",
        "batch_million",
        "bytes",
        "dataset_megabytes",
        *(key for key in speed.LABELS if key.endswith(("_warm", "_wait"))),
    }
    assert ratios["random hands, over OpenSpiel"] == figures["random"] / figures["peer_hands"]
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.exhaustive
def test_learning_is_timed_beside_a_release(trickgym, monkeypatch):
    monkeypatch.setattr("trickgym.benchmarks.learning._RELEASES_SECONDS", 1)
    report = trickgym("bench scrunch --json --release", sys.executable).json()
    figures, ratios = report["figures"]["scrunch"], report["ratios"]["scrunch"]
    assert ratios["decisions learned from, over the release"] == figures["rate"] / figures["release_rate"]
    assert figures["release_seconds"] >= 1 <= figures["seconds_to_match"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_starts_are_timed_beside_a_release(trickgym, monkeypatch):
    monkeypatch.setattr("trickgym.benchmarks.starts.WAITS", {"second_game": "", "edit": ""})
    report = trickgym("bench euchre --only start --json --release", sys.executable).json()
    figures, ratios = report["figures"]["euchre"], report["ratios"]["euchre"]
    assert len(figures) == 8 and len(ratios) == 4
    edited = ratios["a first step, after an edit to a variant's score, compiling, over the release"]
    assert edited == figures["edit_wait"] / figures["release_edit_wait"]


def test_sheepshead_is_compared_with_no_other_game(trickgym):
    report = trickgym("bench sheepshead --only hands --seconds 0 --json").json()
    assert (
        report["figures"]["sheepshead"].keys() == {"random", "heuristic", "called_hands"}
        and "no Sheepshead" in report["notes"][0]
    )


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_stand_in_is_not_timed_as_a_heuristic(trickgym, monkeypatch):
    monkeypatch.setattr(speed, "_MILLION", 1024)
    game = "python:tests.envs.kit.games.Whist"
    report = trickgym(f"bench {game} --only bulk --only learners --only size --seconds 0 --json").json()
    assert report["figures"]["whist"].keys() == {
        *("bulk_step", "of_step", "worlds_step", "worlds", "history"),
        *("batch_quarter", "batch_million", "bytes"),
    }


@pytest.mark.parametrize("name", PEERS)
def test_openspiel_is_timed_without_building_a_list_and_gives_the_same_values(name, monkeypatch):
    state = openspiel.Mirror(Table(SUBJECTS[name].game)).state
    (observation := peer.observer(state.get_game())).set_from(state, state.current_player())
    listed = "observation_tensor" if name == "spades" else "information_state_tensor"
    assert observation.tensor.any() and np.array_equal(observation.tensor, getattr(state, listed)())
    monkeypatch.delattr(openspiel.pyspiel().State, listed)
    assert peer.steps(state.get_game(), 2)()[0] > 8


@pytest.mark.parametrize(
    "words", ["--only everything", "--seconds -1", "--chart nowhere/chart.png", "--chart x.doc", "--device mps", "go"]
)
def test_mistakes_are_refused_before_any_timing(trickgym, words):
    assert words.split()[-1] in trickgym(f"bench {words}").mistake()


def test_a_rate_is_the_mean_of_the_rounds_without_the_warm_up():
    seconds = iter([0.001, 4, 1, 1.6])
    rate = mean_rates({"work": lambda: (8, next(seconds))}, 0)["work"]
    assert (rate, rate.spread) == (5, 3) and ratio(rate, Figure(2, 1.6)).spread == pytest.approx(2.5)


@each_name
def test_a_table_takes_at_most_512_bytes(name):
    assert bytes_for_a_table(Game(name)) <= 512


def test_a_million_tables_step():
    batch = workloads.Batch(Game("euchre"), 10**6, threads=2)
    step = batch.reset()
    assert batch.step(step.mask.argmax(1), out=step).mask.any(axis=1).all()
