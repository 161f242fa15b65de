"""Cross-play: each agent at a table of each other one, and the ratings that fit the results."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trickgym.agents import specs
from trickgym.agents.evaluation.duplicate import Result, evaluate, made_at_random, text_moves
from trickgym.agents.evaluation.intervals import half_width, standard_error, unseen_margin
from trickgym.agents.search.agent import Estimate
from trickgym.agents.specs import AgentSpec
from trickgym.envs.jit.record import Array
from trickgym.envs.support.columns import columns
from trickgym.envs.support.errors import InputError, listed, require, show
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of

Pair = tuple[str, str]


@dataclass(frozen=True)
class Ladder:
    results: dict[Pair, Result]  # of the first agent, at a table of the second
    ratings: dict[str, Estimate]  # in margin a hand, best first; they sum to zero
    cycles: list[tuple[str, ...]]  # each agent in one clearly beats the next, and the last the first

    @property
    def circular(self) -> bool:
        """Whether one rating for each agent would mislead."""
        return bool(self.cycles)

    def __str__(self) -> str:
        lines = [columns([[name, f"{value:+.3f} ± {error:.3f}"] for name, (value, error) in self.ratings.items()])]
        lines.append("Each rating is in margin a hand, ± one standard error.")
        for (row, column), result in self.results.items():
            if result.never_bids:
                lines.append(f"At a table of {column}, {row} never bids.")
            if result.calls:
                at_random = made_at_random(result.fallbacks, text_moves(result))
                lines.append(f"With {row} at a table of {column}, {at_random}.")
        circles = (" beats ".join((*cycle, cycle[0])) for cycle in self.cycles)
        return "\n".join(lines + [f"The results are circular, so ratings mislead: {circle}." for circle in circles])


def _cycles(names: Sequence[str], edges: Array, unseen: float) -> list[tuple[str, ...]]:
    """The shortest circle of clear wins through each agent that is in one."""
    beats = [[edge.mean() > half_width(edge, unseen) for edge in row] for row in edges]
    found: dict[frozenset[int], tuple[str, ...]] = {}
    for start in range(len(names)):
        paths = [[start]]
        reached = {start}
        for path in paths:
            if beats[path[-1]][start]:
                found.setdefault(frozenset(path), tuple(names[agent] for agent in path))
                break
            onward = [agent for agent in range(len(names)) if beats[path[-1]][agent] and agent not in reached]
            reached.update(onward)
            paths += [[*path, agent] for agent in onward]
    return list(found.values())


def _name(game: Game, spec: AgentSpec) -> Any:
    return specs.honest_name(game, spec) if isinstance(spec, str) else getattr(spec, "name", spec)


def ladder(
    game: GameSpec,
    agents: Mapping[str, AgentSpec] | Sequence[AgentSpec],
    deals: int = 5000,
    seed: int | None = 0,
    *,
    threads: int = 1,
    progress: Callable[[int], None] | None = None,
) -> Ladder:
    """Play every ordered pair of the named agents on the same deals. `progress` is told how many have finished.

    An agent's edge over another is half the difference between their margins at each other's tables. The ratings'
    differences fit those edges by least squares, and their standard errors are over the deals.
    """
    game = as_game(game)
    if engine_of(game).sides == 1:
        raise InputError(f"the seats of {game.name} are one team, so there is no ladder; evaluate each agent instead")
    named = agents.items() if isinstance(agents, Mapping) else [(_name(game, a), a) for a in listed("agents", agents)]
    names = [name for name, _ in named]
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"agents must be a mapping from names to agents, or a list of their specs, not {show(agents)}")
    if len(set(names)) != len(names) or len(names) < 2:
        raise InputError("a ladder needs two or more different agents")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of the number finished, not {show(progress)}")
    seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
    players = {name: specs.agent(spec, game) for name, spec in named}
    results = {}
    for row, column in itertools.permutations(names, 2):
        results[row, column] = evaluate(game, players[row], players[column], deals, seed, threads=threads)
        if progress:
            progress(len(results))

    zeros = np.zeros_like(results[names[0], names[1]].per_deal)
    margins = np.array([[zeros if a == b else results[a, b].per_deal for b in names] for a in names])
    edges = (margins - margins.swapaxes(0, 1)) / 2
    rated = edges.mean(axis=1)  # with every pair played, that is the least-squares fit
    unseen = unseen_margin(game) / 2  # a swing at one table moves an edge by half as much
    ratings = {
        name: Estimate(float(by_deal.mean()), standard_error(by_deal, unseen / 2))
        for name, by_deal in zip(names, rated, strict=True)
    }
    return Ladder(
        results, dict(sorted(ratings.items(), key=lambda item: -item[1].value)), _cycles(names, edges, unseen)
    )


def draw_heat_map(game: Game, names: Sequence[str], results: Mapping[Pair, Result], path: Path) -> None:
    means = np.array([[results[row, column].mean if row != column else np.nan for column in names] for row in names])
    size = 2 + 1.1 * len(names)
    figure = require("matplotlib.figure", "train").Figure(figsize=(size + 0.5, size - 0.5), layout="constrained")
    axes = figure.subplots()
    reach = 1.6 * max(np.nanmax(np.abs(means)), 1e-9)
    axes.imshow(means, cmap="RdBu", vmin=-reach, vmax=reach)
    for (row, column), result in results.items():
        label = f"{result.mean:+.2f}\n± {result.ci95:.2f}"
        if result.never_bids:
            label += "\nnever bids"
        if result.calls:
            label += f"\n{result.fallbacks:,} moves\nat random"
        axes.text(names.index(column), names.index(row), label, ha="center", va="center")
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(title=f"{game.name}: margin a hand ± 95% interval", xlabel="at a table of", ylabel="agent")
    figure.savefig(path, dpi=100)
