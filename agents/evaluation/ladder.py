"""Cross-play: each agent against a table of each other one."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from trickgym.agents import specs
from trickgym.agents.evaluation.duplicate import Result, evaluate
from trickgym.envs.errors import InputError, require
from trickgym.envs.game import Game

Pair = tuple[str, str]


def cross_play(game: Game, names: Sequence[str], deals: int, seed: int, threads: int) -> Iterator[tuple[Pair, Result]]:
    """Every ordered pair, on the same deals."""
    if len(set(names)) != len(names) or len(names) < 2:
        raise InputError("a ladder needs two or more different agents")
    agents = {name: specs.agent(name, game) for name in names}
    for row, column in itertools.permutations(names, 2):
        yield (row, column), evaluate(game, agents[row], agents[column], deals, seed, threads=threads)


def draw_heat_map(game: Game, names: Sequence[str], results: Mapping[Pair, Result], path: Path) -> None:
    means = np.array([[results[row, column].mean if row != column else np.nan for column in names] for row in names])
    size = 2 + 1.1 * len(names)
    figure = require("matplotlib.figure", "train").Figure(figsize=(size + 0.5, size - 0.5), layout="constrained")
    axes, reach = figure.subplots(), 1.6 * max(np.nanmax(np.abs(means)), 1e-9)
    axes.imshow(means, cmap="RdBu", vmin=-reach, vmax=reach)
    for (row, column), result in results.items():
        label = f"{result.mean:+.2f}\n± {result.ci95:.2f}"
        axes.text(names.index(column), names.index(row), label, ha="center", va="center")
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(title=f"{game.name}: margin a hand", xlabel="at a table of", ylabel="agent")
    figure.savefig(path, dpi=100)
