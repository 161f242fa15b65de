"""`trickgym ladder`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from trickgym.agents.evaluation.ladder import draw_heat_map, ladder
from trickgym.agents.specs import honest_name, names_for
from trickgym.cli.common import (
    GameName,
    Json,
    Rules,
    Seed,
    Threads,
    as_json,
    check_chart,
    game_of,
    progress_bar,
    say,
    say_behaviour,
)
from trickgym.envs.support.columns import columns


def command(
    game: GameName,
    agents: Annotated[list[str] | None, typer.Argument(metavar="[AGENT]...", help="The quick ones by default.")] = None,
    deals: Annotated[int, typer.Option(help="For each pair.")] = 200,
    chart: Annotated[Path | None, typer.Option(help="Draw a heat map in this picture.")] = None,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = 1,
    json: Json = False,
) -> None:
    """Score each agent against a table of each other one, and rate them."""
    check_chart(chart)
    played = game_of(game, rule)
    quick = [f"{name}:worlds=64" if name == "search" else name for name in names_for(played) if name != "expert"]
    names = [honest_name(played, name) for name in agents or quick]
    with progress_bar("playing", len(names) * (len(names) - 1)) as show_progress:
        standings = ladder(played, names, deals, seed, threads=threads, progress=show_progress)
    results = standings.results
    if json:
        pairs = [{"agent": a, "opponent": b} | dataclasses.asdict(result) for (a, b), result in results.items()]
        ratings = {name: rating._asdict() for name, rating in standings.ratings.items()}
        about = {"game": played.name, "options": played.options, "agents": names}
        print(as_json(about | {"results": pairs, "ratings": ratings, "cycles": standings.cycles}))
    else:
        cells = {pair: f"{result.mean:+.3f} ± {result.ci95:.3f}" for pair, result in results.items()}
        say(f"{played.name}: each row's margin a hand at a table of each column, over {deals:,} deals (95% intervals)")
        say(columns([["", *names], *([row, *(cells.get((row, column), "-") for column in names)] for row in names)]))
        for row in names:
            column = names[-1] if row != names[-1] else names[-2]
            say_behaviour(f"{row}, against {column}:", results[row, column].behaviour)
        say(f"Ratings:\n{standings}")
    if chart:
        draw_heat_map(played, names, results, chart)
