"""Strength against seconds of learning: `python -m trickgym.benchmarks.budgets CHART`."""

import json
import multiprocessing
import warnings
from pathlib import Path
from typing import Any

import typer

from trickgym.agents.evaluation.duplicate import NeverBids, evaluate
from trickgym.benchmarks.games import SUBJECTS
from trickgym.envs.support.errors import require
from trickgym.train.learning import learn

_OPPONENTS = ("heuristic", "policy")


def point(name: str, seconds: float, deals: int, seed: int) -> dict[str, Any]:
    """A fresh default run on one thread, at the table of each opponent."""
    with warnings.catch_warnings(action="ignore", category=NeverBids):
        agent = learn(name, minutes=seconds / 60)
        results = {opponent: evaluate(name, agent, opponent, deals, seed) for opponent in _OPPONENTS}
    found = {"game": name, "seconds": seconds} | {key: [each.mean, each.ci95] for key, each in results.items()}
    print(json.dumps(found), flush=True)
    return found


def draw(points: list[dict[str, Any]], chart: Path) -> None:
    figure = require("matplotlib.figure", "train").Figure(figsize=(12, 2.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(SUBJECTS)), SUBJECTS, strict=True):
        runs = sorted((each for each in points if each["game"] == name), key=lambda each: each["seconds"])
        budgets = [each["seconds"] for each in runs]
        for opponent in _OPPONENTS:
            margins = zip(*(each[opponent] for each in runs), strict=True)
            axes.errorbar(budgets, *margins, marker="o", label=f"against {opponent}")
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(title=name, xscale="log", xlabel="seconds of learning")
        axes.set_xticks(budgets, [f"{budget:g}" for budget in budgets])
        axes.minorticks_off()
    figure.axes[0].set(ylabel="margin a hand")
    figure.axes[0].legend(fontsize=8, loc="center right")
    figure.savefig(chart, dpi=100)


def main(chart: Path, seconds: str = "4,15,60", deals: int = 10_000, seed: int = 0, processes: int = 1) -> None:
    """Print each run's margins and their intervals as JSON, and draw them. Give each process a core."""
    budgets = sorted(map(float, seconds.split(",")), reverse=True)
    runs = [(name, budget, deals, seed) for budget in budgets for name in SUBJECTS]
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        draw(pool.starmap(point, runs, chunksize=1), chart)


if __name__ == "__main__":
    typer.run(main)
