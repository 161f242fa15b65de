"""The seconds that default runs of `tg.learn` need to make a good player on one thread, and where they go."""

import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.evaluation.duplicate import NeverBids, evaluate
from trickgym.benchmarks.timing import Figure
from trickgym.benchmarks.workloads import NETWORK_WIDTH
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game
from trickgym.train import run
from trickgym.train.model import Own
from trickgym.train.optimizer import Soap

BUDGETS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 40, 48, 60, 72, 96, 128)  # in seconds
_RELEASES_SECONDS = 120
_DEALS = 20_000


def _learned(game: Game, seconds: float, own: Own = Own(), callback: run.Callback | None = None) -> run.Outcome:  # noqa: B008
    with tempfile.TemporaryDirectory() as folder:
        values = {"game": game.name, "rules": game.options, "minutes": seconds / 60}
        outcome = run.train(values, Path(folder), callback=callback, own=own)
    assert outcome
    return outcome


def _first_run_that(
    is_enough: Callable[[run.Outcome], bool], game: Game, budgets: Sequence[float]
) -> run.Outcome | None:
    with warnings.catch_warnings(action="ignore", category=NeverBids):
        return next(filter(is_enough, (_learned(game, seconds) for seconds in budgets)), None)


def seconds_to_beat_the_heuristic(game: Game) -> dict[str, float]:
    """Of fresh runs with ever larger budgets, the first whose whole interval is above zero."""
    outcome = _first_run_that(lambda outcome: (result := outcome.result()).mean > result.ci95, game, BUDGETS)
    if outcome is None:
        return {}
    result = outcome.result()
    return {"seconds_to_beat": outcome.seconds, "margin": Figure(result.mean, result.ci95)}


def beside_a_release(game: Game, python: Path) -> dict[str, float]:
    """The release's own two-minute run, and the first of today's whose mean is level with it at its table."""
    rules = [f"--rule={name}={','.join(map(str, np.ravel(value)))}" for name, value in game.options.items()]
    with tempfile.TemporaryDirectory() as folder:
        budget = "--minutes", str(_RELEASES_SECONDS / 60), "--threads", "1"
        command = [str(python), "-m", "trickgym", "train", game.name, *rules, *budget, "--out", "run", "--json"]
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if printed.returncode:
            raise InputError(f"{python} cannot train {game.name}: {printed.stderr.strip()[-200:]}")
        report = json.loads(printed.stdout)
        figures = {"release_seconds": report["seconds"], "release_rate": report["steps"] / report["seconds"]}
        theirs = Path(folder, "run")
        outcome = _first_run_that(
            lambda outcome: evaluate(game, outcome.agent, theirs, _DEALS, run.FINAL_SEED).mean >= 0,
            game,
            [seconds for seconds in BUDGETS if seconds >= _RELEASES_SECONDS / 5],
        )
    if outcome is None:
        return figures
    return figures | {"seconds_to_match": outcome.seconds, "rate": outcome.steps / outcome.seconds}


class _Clock:
    def __init__(self) -> None:
        self.seconds = 0.0

    def start(self, *_: object) -> None:
        self.seconds -= time.perf_counter()

    def stop(self, *_: object) -> None:
        self.seconds += time.perf_counter()


class _Clocked(nn.Module):
    """A user's module, with SiLU and a skip connection. It times its own passes, forward and backward."""

    reads = ("features",)

    def __init__(self, game: Game, clock: _Clock) -> None:
        super().__init__()
        self.first = nn.Linear(game.feature_size, NETWORK_WIDTH)
        self.second = nn.Linear(NETWORK_WIDTH, NETWORK_WIDTH)
        self.logits = nn.Linear(NETWORK_WIDTH, game.feature_actions)
        self.first.weight.register_post_accumulate_grad_hook(clock.stop)
        self._clock = clock

    def forward(self, features: Tensor) -> Tensor:
        self._clock.start()
        hidden = torch.nn.functional.silu(self.first(features))
        logits: Tensor = self.logits(hidden + torch.nn.functional.silu(self.second(hidden)))
        self._clock.stop()
        if logits.requires_grad:
            logits.register_hook(self._clock.start)
        return logits


def seconds_in_a_module(game: Game, seconds: float) -> dict[str, float]:
    """From the end of a run's first round to the end of its last: in all, and inside the module and its optimiser."""
    clock = _Clock()
    marks = []

    def clocked_step(optimizer: Soap, rate: float, step: Any = Soap.step) -> None:
        clock.start()
        step(optimizer, rate)
        clock.stop()

    with mock.patch.object(Soap, "step", clocked_step):
        own = Own(lambda game: _Clocked(game, clock))
        _learned(game, seconds, own, lambda figures: marks.append((figures["seconds"], clock.seconds)))
    return {"learn_seconds": marks[-1][0] - marks[0][0], "module_seconds": marks[-1][1] - marks[0][1]}
