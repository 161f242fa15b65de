"""`trickgym train`."""

import dataclasses
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trickgym.agents.evaluation.duplicate import made_at_random
from trickgym.agents.specs import honest_name
from trickgym.cli.common import (
    GameName,
    Json,
    Rules,
    as_json,
    assignments,
    complain,
    game_of,
    options_of,
    progress_bar,
    say,
    say_behaviour,
)
from trickgym.envs.support.errors import InputError, needing, show
from trickgym.envs.tables.game import Game
from trickgym.train.config import PRESETS, default_threads, read_toml

if TYPE_CHECKING:
    from trickgym.train.run import Outcome


def _merged(game: str, config: Path | None, flags: Mapping[str, Any], rule: list[str] | None) -> dict[str, Any]:
    """Flags win over the file. A budget in one unit replaces a budget in the other."""
    values = read_toml(config) if config else {}
    name = Game(game).name
    if Game(flags.get("game", name)).name != name:
        raise InputError(f"--set game={flags['game']} contradicts the command's game, {name}")
    if "rules" in flags:
        raise InputError("--set does not take rules; give each one as --rule NAME=VALUE")
    if Game(values.get("game", name)).name != name:
        raise InputError(f"{config} is for {values['game']}, not {name}")
    if "minutes" in flags and "steps" in flags:
        raise InputError("give --minutes or --steps, not both")
    if "minutes" in flags:
        values["steps"] = 0
    rules = values.get("rules", {})
    if not isinstance(rules, dict):
        raise InputError(f"rules in {config} must be a table, not {show(rules)}")
    return values | dict(flags) | {"game": name, "rules": rules | options_of(name, rule)}


def _trainer(algo: str) -> Callable[..., "Outcome | None"]:
    with needing("train"):
        if algo == "sb3":
            from trickgym.train import sb3

            return sb3.train
        from trickgym.train import run

        return run.train


def _progress_note(figures: Mapping[str, Any]) -> str:
    parts = [f"{figures['stage']}: {figures['score/margin']:+.3f} ± {figures['score/ci95']:.3f} (95% interval)"]
    if "score/bid_rate" in figures:
        parts.append(f"bid rate {figures['score/bid_rate']:.2f}")
    if figures["score/thrown_in_rate"]:
        parts.append(f"{figures['score/thrown_in_rate']:.1%} thrown in")
    if figures["score/never_bids"]:
        parts.append("it never bids")
    if "score/text_moves" in figures:
        parts.append(made_at_random(figures["score/fallbacks"], figures["score/text_moves"]))
    return ", ".join(parts)


def command(
    game: GameName,
    minutes: Annotated[float | None, typer.Option(help="The budget in time; 2 by default.")] = None,
    steps: Annotated[int | None, typer.Option(help="The budget in decisions, with which a seed repeats.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder; runs/GAME-N by default.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings; flags win over it.")] = None,
    preset: Annotated[
        bool, typer.Option("--preset", help="Train the like of the shipped `policy`, from nothing.")
    ] = False,
    setting: Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any setting.")] = None,
    algo: Annotated[Literal["native", "sb3"], typer.Option(help="Our learner, or MaskablePPO.")] = "native",
    against: Annotated[str | None, typer.Option(help="Learn a best response to this agent.")] = None,
    partner: Annotated[str | None, typer.Option(help="Learn with this agent on its side.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, or cuda.")] = None,
    threads: Annotated[int | None, typer.Option(help="For each process; up to 4 by default.")] = None,
    rule: Rules = None,
    seed: Annotated[int | None, typer.Option(help="Decides the first weights and the deals.")] = None,
    json: Json = False,
) -> None:
    """Train a network, and score it against the heuristic."""
    named = {
        "minutes": minutes,
        "steps": steps,
        "against": against,
        "partner": partner,
        "device": device,
        "threads": threads,
        "seed": seed,
    }
    flags = assignments("--set", setting)
    for name, value in named.items():
        if value is not None and flags.setdefault(name, value) != value:
            raise InputError(f"--set {name}={flags[name]} contradicts --{name} {value}")
    if preset and config:
        raise InputError("give --preset or --config, not both")
    if preset and not (config := PRESETS / f"{game_of(game, rule).name}.toml").is_file():
        raise InputError(f"no network comes with {game}, so it has no preset")
    values = _merged(game, config, flags, rule)
    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the run to continue")
    if not resume:
        values.setdefault("threads", default_threads())
    train = _trainer(algo)
    note = ""

    def report(figures: dict[str, Any]) -> None:
        nonlocal note
        if "score/margin" in figures:
            note = _progress_note(figures)
            if not sys.stderr.isatty():  # a log gets a line in place of the bar
                complain(f"{figures['progress']:4.0%} {note}")
        show_progress(figures["progress"], note)

    with progress_bar("training", 1) as show_progress:
        try:
            outcome = train(values, out, resume, report, named=flags.keys())
        except KeyboardInterrupt as stop:
            notes = getattr(stop, "__notes__", [])
            if notes and algo == "native":
                notes = [*notes, "To continue, give that folder as --out, with --resume."]
            complain(" ".join(["Stopped.", *notes]))
            raise
    if outcome is None:
        return
    result = outcome.result()
    opponent = honest_name(outcome.settings.played(), outcome.settings.against or "heuristic")
    if json:
        about = {
            "game": outcome.settings.game,
            "opponent": opponent,
            "out": str(outcome.out),
            "steps": outcome.steps,
            "seconds": outcome.seconds,
        }
        print(as_json(about | dataclasses.asdict(result)))
    else:
        say(f"Learned from {outcome.steps:,} decisions in {outcome.seconds:.0f} s; saved in {outcome.out}")
        say_behaviour(f"Against {opponent}: {result}", result.behaviour)
