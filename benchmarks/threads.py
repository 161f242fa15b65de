"""What the command's default threads gain over one thread: `python -m trickgym.benchmarks.threads GAME`.

Two runs take turns at rounds, first alone and then beside busy processes, which leave them one core. torch has been
imported first, as in a user's script. A run that has used up a container's quota goes at the rate of the processor's
time and not the clock's, so the ratio is given for that too.
"""

import contextlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent import futures
from typing import Any

import torch
import typer

from trickgym.agents.specs import names_for
from trickgym.envs.tables.game import Game
from trickgym.train.config import default_threads
from trickgym.train.learner import Learner
from trickgym.train.model import Own
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.threads import flushing_denormals, torch_threads

STAGES: dict[str, dict[str, Any]] = {
    "teacher": {"teacher": 1},
    "ppo": {"teacher": 0, "critic": 0},
    "self_teacher": {"teacher": 0, "critic": 0, "self_teacher": 1},
}
_ROUNDS = 2  # in a turn
_SPIN = "import os\nparent = os.getppid()\nprint(flush=True)\nwhile os.getppid() == parent: sum(range(100_000))"


@contextlib.contextmanager
def _beside(processes: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(processes):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", _SPIN], stdout=subprocess.PIPE))
            stack.callback(busy.kill)
            assert busy.stdout
            busy.stdout.readline()
        yield


def _seconds(learner: Learner) -> tuple[float, float]:
    """For a round, by the clock and of the processor's. What is gathered ahead is not left to the rival's turn."""
    with torch_threads(Own().threads_for_torch(learner.settings), learner.settings.threads):
        began = time.perf_counter(), time.process_time()
        for _ in range(_ROUNDS):
            learner.round()
        futures.wait(learner.ahead.values())
        return (time.perf_counter() - began[0]) / _ROUNDS, (time.process_time() - began[1]) / _ROUNDS


def _learners(game: Game, stage: str, threads: int, round_size: int | None = None) -> tuple[Learner, Learner]:
    """On one thread, and on so many."""
    given = {"game": game.name, "rules": game.options, "steps": 10**12} | STAGES[stage]
    given |= {"start": "policy"} if stage != "teacher" and "policy" in names_for(game) else {}
    given |= {"round_size": round_size} if round_size else {}
    one, many = (Learner(Settings.of(given | {"threads": n}), Ranks(), torch.device("cpu")) for n in (1, threads))
    _compare(one, many, 1)  # compiles
    return one, many


def two_over_one(game: Game) -> dict[str, float]:
    """For `trickgym bench`: each stage's decisions learned from in a second."""
    figures: dict[str, float] = {}
    with flushing_denormals():
        for stage in STAGES:
            rates = _compare(*_learners(game, stage, 2), 3)
            figures |= {f"{stage}_1": rates["one_thread"], f"{stage}_2": rates["one_thread"] * rates["ratio"]}
    return figures


def _compare(one: Learner, many: Learner, turns: int) -> dict[str, float]:
    """Each ratio is the median over the turns."""
    pairs = [(_seconds(one), _seconds(many)) for _ in range(turns)]
    return {
        "one_thread": one.settings.round_size / statistics.median(first[0] for first, _ in pairs),
        "ratio": statistics.median(first[0] / second[0] for first, second in pairs),
        "ratio_by_processor_time": statistics.median(first[1] / second[1] for first, second in pairs),
    }


def main(
    game: str,
    turns: int = typer.Option(6, min=1, help="Turns to time in each case."),
    threads: int = typer.Option(default_threads(), min=1, help="In place of the command's default."),
    round_size: int | None = None,
) -> None:
    """Print one thread's decisions learned from in a second, and the rate of the default threads over that."""
    with flushing_denormals():
        for stage in STAGES:
            one, many = _learners(Game(game), stage, threads, round_size)
            for busy in (0, max(threads - 1, 1)):
                with _beside(busy):
                    figures = _compare(one, many, turns)
                case = {"game": Game(game).name, "stage": stage, "threads": threads, "busy_processes": busy}
                print(json.dumps(case | {name: round(figure, 2) for name, figure in figures.items()}), flush=True)


if __name__ == "__main__":
    typer.run(main)
