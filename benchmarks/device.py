"""`trickgym bench --device`: tables and learning on a GPU, beside one core in the same run."""

import time
from collections.abc import Callable
from typing import Any

from trickgym.benchmarks import workloads
from trickgym.benchmarks.timing import Trial, mean_rates
from trickgym.envs.batches.batch import Batch
from trickgym.envs.support.errors import require
from trickgym.envs.tables.game import Game

_TABLES = {"cuda": (1 << 14, 1 << 16, 1 << 18, 1 << 20), "cpu": (1 << 10, 1 << 12)}
_STEPS = 20
_SPREADING_STEPS = 60


def _to_its_end(device: Any, amount: int, work: Callable[[], object]) -> tuple[float, float]:
    wait = getattr(require("torch", "train"), device.type).synchronize
    wait(device)
    began = time.perf_counter()
    work()
    wait(device)
    return amount, time.perf_counter() - began


def _steps_and_fills(game: Game, tables: int, device: str) -> tuple[Trial, Trial]:
    """Steps that do not wait, into one `Step`; and only filling its observations."""
    torch = require("torch", "train")
    start = Batch(game, tables, device=device)
    out = start.reset()

    def move(batch: Batch) -> Any:
        actions = (torch.rand(out.mask.shape, device=batch.device) + 2 * out.mask).argmax(1)
        batch.step(actions, out=out)
        return actions

    for _ in range(_SPREADING_STEPS):
        move(start)
    ahead = start.copy()
    script = [move(ahead) for _ in range(_STEPS)]

    def steps() -> tuple[float, float]:
        batch = start.copy()
        took = _to_its_end(batch.device, tables * _STEPS, lambda: [batch.step(a, out=out, wait=False) for a in script])
        batch.check()
        return took

    return steps, lambda: _to_its_end(start.device, tables * _STEPS, lambda: [out.obs.fill_(1) for _ in script])


def _learning(game: Game, device: str) -> Trial:
    """Whole rounds of self-play from random weights, with that device's default rounds and optimiser."""
    values = {"teacher": 0, "critic": 0, "width": workloads.NETWORK_WIDTH, "device": device}
    return workloads.rounds({"game": game.name, "rules": game.options} | values)


def figures(game: Game, device: str, seconds: float) -> dict[str, float]:
    sizes = _TABLES[Batch(game, 1, device=device).device.type]
    require("torch", "train").set_num_threads(1)
    trials = {"core_step": workloads.batch_steps(game, 4096, 44, reuse=True)}
    for tables in sizes:
        trials[f"step {tables}"], trials[f"fill {tables}"] = _steps_and_fills(game, tables, device)
    rates = mean_rates(trials, seconds)
    best = max(sizes, key=lambda tables: rates[f"step {tables}"])
    return {
        "core_step": rates["core_step"],
        "device_step": rates[f"step {best}"],
        "device_tables": best,
        "device_fill": rates[f"fill {best}"],
    } | mean_rates({"core_learning": _learning(game, "cpu"), "device_learning": _learning(game, device)}, seconds)


def name_of(device: str) -> str:
    return device if device.startswith("cpu") else str(require("torch", "cuda").cuda.get_device_name(device))
