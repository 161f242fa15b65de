"""`trickgym eval`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from trickgym.agents.evaluation.duplicate import DEFAULT_DEALS, evaluate
from trickgym.agents.specs import honest_name
from trickgym.cli.common import (
    GameName,
    Json,
    Rules,
    Seed,
    Threads,
    as_json,
    game_of,
    progress_bar,
    say,
    say_behaviour,
)


def command(
    game: GameName,
    agent: Annotated[
        str, typer.Argument(help="An agent's name, the path of a checkpoint or run, or python:MODULE.NAME.")
    ],
    opponent: Annotated[str, typer.Argument(help="The agent in the other seats.")] = "heuristic",
    deals: Annotated[int | None, typer.Option(help=f"Single hands to play; {DEFAULT_DEALS:,} by default.")] = None,
    matches: Annotated[int | None, typer.Option(help="Whole matches to play, in place of deals.")] = None,
    partner: Annotated[str | None, typer.Option(help="A different agent to play on its side.")] = None,
    record: Annotated[Path | None, typer.Option(help="Add the games played to this file.")] = None,
    rule: Rules = None,
    seed: Seed = 0,
    threads: Threads = 1,
    json: Json = False,
) -> None:
    """Score an agent in duplicate play, with a 95% interval."""
    played = game_of(game, rule)
    with progress_bar("playing", matches or deals or DEFAULT_DEALS) as show_progress:
        result = evaluate(
            played,
            agent,
            opponent,
            deals,
            seed,
            matches=matches,
            partner=partner,
            threads=threads,
            progress=show_progress,
            record=record,
        )
    agent, opponent = (honest_name(played, spec) for spec in (agent, opponent))
    if json:
        about = {
            "game": played.name,
            "options": played.options,
            "agent": agent,
            "opponent": opponent,
            "seed": seed,
        }
        print(as_json(about | dataclasses.asdict(result)))
    else:
        say(f"{played.name}: {agent} against {opponent}: {result}")
        say_behaviour(f"{agent}:", result.behaviour)
        say_behaviour(f"{opponent}:", result.opponent_behaviour)
