"""Threads share the work of a run, never spin, and leave its result to its seed."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import trickgym as tg
from trickgym.train import config, learner
from trickgym.train.learner import Learner
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

SMALL = {"width": 64, "round_size": 2048, "batch_size": 2048, "judge_deals": 2}


def test_our_networks_leave_torch_no_threads_to_spin_and_a_seed_repeats():
    before, during = torch.get_num_threads(), set()

    def weights():
        settings = SMALL | {"steps": 8192, "threads": 4, "teacher": 0.25, "critic": 0.25, "self_teacher": 0.25}
        agent = tg.learn("euchre", callback=lambda figures: during.add(torch.get_num_threads()), **settings)
        return np.concatenate([array.ravel() for layer in agent.layers for array in layer])

    assert np.array_equal(weights(), weights()) and during == {1} and torch.get_num_threads() == before


@pytest.mark.parametrize("teacher", [1, 0], ids=["teacher", "ppo"])
def test_threads_find_the_gradients_and_figures_that_one_does(teacher):
    def first_round(threads):
        values = SMALL | {"game": "euchre", "teacher": teacher, "critic": 0, "threads": threads}
        learner, gradients = Learner(Settings.of(values), Ranks(), torch.device("cpu")), []
        for name, optimizer in learner.optimizers.items():
            weights = list(getattr(learner.model, name).parameters())
            optimizer.step = lambda rate, weights=weights: gradients.extend(weight.grad for weight in weights)
        return {name: figure for name, figure in learner.round().items() if "loss" in name}, gradients

    (losses, gradients), (shared_losses, shared_gradients) = first_round(1), first_round(3)
    assert shared_losses == pytest.approx(losses, abs=1e-5) and gradients
    torch.testing.assert_close(shared_gradients, gradients, rtol=1e-3, atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts the threads in /proc")
def test_a_callers_module_has_torchs_threads_and_openmp_has_too_many_to_spin():
    def network(game):
        return torch.nn.Linear(game.observation_size, len(game.actions))

    def threads_in_a_run(threads):
        def note(figures):
            seen.append((torch.get_num_threads(), len(os.listdir("/proc/self/task"))))  # noqa: PTH208

        seen = []
        tg.learn("euchre", None, note, network, steps=64, round_size=64, batch_size=64, threads=threads)
        return seen[0]

    (one, few), (two, many) = threads_in_a_run(1), threads_in_a_run(2)
    assert (one, two) == (1, 2) and many - few > os.cpu_count()


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, 3),
        ({"cpu.max": "max 100000\n"}, 3),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_the_default_is_no_more_threads_than_the_process_may_use(files, threads, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(config, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 1, 2}, raising=False)
    assert config.default_threads() == threads


@pytest.mark.exhaustive
def test_the_benchmark_of_threads_covers_each_stage_idle_and_busy():
    words = "-m trickgym.benchmarks.threads euchre --turns 1 --round-size 2048 --threads 2"
    lines = [json.loads(line) for line in subprocess.check_output([sys.executable, *words.split()]).splitlines()]
    cases = [(line["stage"], line["busy_processes"]) for line in lines if line["ratio"] > 0]
    assert cases == [("teacher", 0), ("teacher", 1), ("ppo", 0), ("ppo", 1), ("self_teacher", 0), ("self_teacher", 1)]


def test_gathering_ahead_changes_no_weight(monkeypatch):
    def weights():
        agent = tg.learn("euchre", steps=8192, round_size=1024, batch_size=1024, width=64, threads=2, judge_deals=2)
        return [weight for weight, _ in agent.layers]

    started = []
    begin = learner.in_the_background
    monkeypatch.setattr(learner, "in_the_background", lambda work: started.append(work) or begin(work))
    ahead = weights()
    monkeypatch.setattr(learner, "_MOST_AHEAD", 0)
    assert all(map(np.array_equal, ahead, weights())) and len(started) == 6


def test_scrunch_has_the_self_teacher_unless_the_run_is_brief_or_asks_for_ppo():
    def share(is_ours=True, **given):
        return Settings.of({"game": "scrunch"} | given, is_ours=is_ours).self_teacher

    assert share() == share(minutes=0.5) == 0.7
    assert share(minutes=0.2) == share(clip=0.1) == share(teacher=0.5) == share(is_ours=False) == 0
