"""Strength against time for a decision: `python -m trickgym.benchmarks.strength CHART`."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import typer

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.games import PROFILES
from trickgym.benchmarks.games import SUBJECTS
from trickgym.envs.support.errors import require
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.table import Table

FAMILIES = {
    "search": ("search:worlds=8", "search:worlds=64", "search"),
    "policy": ("policy",),
    "expert": ("expert:worlds=32", "expert"),
}
_TIMED_HANDS = 8
_MOST_DEALS = 50_000


def decision_seconds(game: Game, agent: Agent) -> Any:
    """The processor's time for each decision that had a choice, in a few hands of self-play."""
    seconds = []
    for seed in range(_TIMED_HANDS):
        table = Table(game, seed)
        while not table.done:
            view = table.view(table.seat)
            began = time.process_time()
            action = agent.act(view)
            took = time.process_time() - began
            if len(view.legal_actions()) > 1:
                seconds.append(took)
            table.play(action)
    return np.array(seconds[1:])  # the first may have compiled


def point(game: Game, spec: str, seconds: float) -> dict[str, Any]:
    """As many deals against the heuristic as fit in about `seconds`."""
    agent = specs.agent(spec, game)
    times = decision_seconds(game, agent)
    deals = int(np.clip(seconds * _TIMED_HANDS / times.sum(), 10, _MOST_DEALS))
    result = evaluate(game, agent, "heuristic", deals)
    timing = {"ms": 1000 * times.mean(), "slowest_ms": 1000 * times.max()}
    return {"game": game.name, "agent": spec, "deals": deals, "mean": result.mean, "ci95": result.ci95} | timing


def main(chart: Path, seconds: float = 15) -> None:
    """Print each point as JSON, and draw them. A default agent gets twice the time of a reduced one."""
    figure = require("matplotlib.figure", "train").Figure(figsize=(11, 3.4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(PROFILES)), PROFILES, strict=True):
        game = SUBJECTS[name].game
        for family, members in FAMILIES.items():
            points = [point(game, spec, seconds if spec == family else seconds / 2) for spec in members]
            print("\n".join(map(json.dumps, points)), flush=True)
            axes.errorbar(*([p[key] for p in points] for key in ("ms", "mean", "ci95")), marker="o", label=family)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(title=name, xscale="log", xlabel="ms for a decision, through act()")
    figure.axes[0].set(ylabel="margin a hand against heuristic")
    figure.axes[0].legend()
    figure.savefig(chart, dpi=100)


if __name__ == "__main__":
    typer.run(main)
