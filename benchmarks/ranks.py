"""How training scales from one rank to two: `python -m trickgym.benchmarks.ranks GAME`.

Two processes meet on loopback. They take turns at training alone, while the other waits, and together, so a
machine whose speed drifts treats both cases alike. Each has one thread.
"""

import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import typer
from torch.multiprocessing.spawn import spawn

from trickgym.envs.tables.game import Game
from trickgym.train.learner import Learner
from trickgym.train.ranks import RENDEZVOUS, Ranks
from trickgym.train.settings import Settings
from trickgym.train.threads import flushing_denormals

STAGES: dict[str, dict[str, Any]] = {
    "teacher": {"teacher": 1},
    "ppo": {"teacher": 0, "critic": 0},
    "self_teacher": {"teacher": 0, "self_teacher": 1, "round_size": 4096},
}


def _compare(settings: Settings, ranks: Ranks, turns: int) -> dict[str, float]:
    alone, together = (Learner(settings, group, torch.device("cpu")) for group in (Ranks(), ranks))
    for learner in (alone, together):
        learner.round()
    seconds = {alone: 0.0, together: 0.0}
    for turn in range(turns):
        for learner in seconds:
            ranks.largest(0)  # both start, and stop, at once
            began = time.perf_counter()
            if learner is together or turn % ranks.count == ranks.rank:
                learner.round()
            seconds[learner] += ranks.largest(time.perf_counter() - began)[0]
    one, two = (turns * settings.round_size * learner.ranks.count / spent for learner, spent in seconds.items())
    return {"one_rank": one, "two_ranks": two, "ratio": two / one}


def _rank(rank: int, game: str, turns: int, round_size: int | None, meeting: str) -> None:
    os.environ |= {RENDEZVOUS: meeting, "GLOO_SOCKET_IFNAME": "lo"}
    torch.set_num_threads(1)
    with Ranks(rank, 2).joined() as ranks, flushing_denormals():
        for stage, shares in STAGES.items():
            given: dict[str, Any] = shares | ({"round_size": round_size} if round_size else {})
            figures = _compare(Settings.of({"game": game, "steps": 10**12, "start": "policy"} | given), ranks, turns)
            if rank == 0:
                print(json.dumps({"game": game, "stage": stage} | figures), flush=True)


def main(
    game: str, turns: int = typer.Option(16, min=1, help="Rounds to time in each case."), round_size: int | None = None
) -> None:
    """Print the decisions learned from in a second, for each stage."""
    with tempfile.TemporaryDirectory() as folder:
        spawn(_rank, (Game(game).name, turns, round_size, Path(folder, "meeting").as_uri()), nprocs=2)


if __name__ == "__main__":
    typer.run(main)
