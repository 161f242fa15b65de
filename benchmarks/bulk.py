"""The work that `speed` times for positions in bulk, which is how the engine reaches a user's own network."""

import subprocess
import sys
import time
import warnings
from collections import deque

import numpy as np

from trickgym.agents.evaluation.duplicate import NeverBids, evaluate
from trickgym.benchmarks import workloads
from trickgym.benchmarks.timing import Trial, timed
from trickgym.envs.batches.batch import Batch
from trickgym.envs.support.errors import require
from trickgym.envs.tables.game import Game, engine_of
from trickgym.train.dataset import dataset

TABLES = 4096
WORLDS = 64
_HANDS = 5000
# Linux's own count for the new program. `getrusage` would report the larger peak of the process that started it.
_PEAK_MEMORY = """
import re, trickgym as tg
for chunk in tg.dataset(tg.Game({name!r}, **{options!r}), "heuristic", 10**6, hidden=True): pass
print(1024 * int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]))
"""


def _after(game: Game, tables: int, moves: int) -> Batch:
    """Tables at which that many random moves have been made, and the hand goes on."""
    batch = Batch(game, 2 * tables, restart=False)
    chance = np.random.default_rng(0)
    step = batch.reset()
    for _ in range(moves):
        step = batch.step(workloads.random_actions(step.mask, chance))
    return batch[step.mask.any(axis=1)][:tables]


def _rows(game: Game, agent: str) -> int:
    return sum(len(chunk.action) for chunk in dataset(game, agent, _HANDS))


def trials(game: Game) -> dict[str, Trial]:
    batch = workloads.mid_play(game, TABLES)
    longest = engine_of(game).most_moves
    halfway = _after(game, TABLES // WORLDS, _rows(game, "random") // _HANDS // 2).views()
    return {
        "bulk_step": workloads.stepping(batch, 44),
        "of_step": workloads.stepping(Batch.of(batch.table(row) for row in range(TABLES)), 44),
        "worlds_step": workloads.stepping(_after(game, TABLES // WORLDS, 0).views().worlds(WORLDS), longest // 2),
        "worlds": timed(4 * TABLES, lambda: [len(halfway.worlds(WORLDS, seed)) for seed in range(4)]),
        "history": timed(20 * TABLES, lambda: [len(batch.views().history()) for _ in range(20)]),
    }


def dataset_rows(game: Game) -> Trial:
    return timed(_rows(game, "heuristic"), lambda: deque(dataset(game, "heuristic", _HANDS), maxlen=1))


def evaluation_seconds(game: Game, deals: int = 4096) -> tuple[float, float]:
    """What `evaluate` takes with a 2x256 torch module against the heuristic, and the module's own part of that."""
    torch = require("torch", "train")
    width = workloads.NETWORK_WIDTH
    torch.set_num_threads(1)
    nn = torch.nn
    inside = []
    layers = nn.Linear(game.observation_size, width), nn.Linear(width, width), nn.Linear(width, len(game.actions))
    module = nn.Sequential(layers[0], nn.ReLU(inplace=True), layers[1], nn.ReLU(inplace=True), layers[2])
    module.register_forward_pre_hook(lambda *_: inside.append(-time.perf_counter()))
    module.register_forward_hook(lambda *_: inside.append(time.perf_counter()))

    def once() -> tuple[float, float]:
        inside.clear()
        with warnings.catch_warnings(action="ignore", category=NeverBids):
            return timed(1, lambda: evaluate(game, module, "heuristic", deals))()[1], sum(inside)

    return min(once() for _ in range(3))


def dataset_megabytes(game: Game) -> float:
    """The most memory that a new process holds while a million hands go through `dataset`."""
    program = _PEAK_MEMORY.format(name=game.name, options=dict(game.options))
    return int(subprocess.check_output([sys.executable, "-c", program])) / 1e6
