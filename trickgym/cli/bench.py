"""`trickgym bench`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from trickgym.benchmarks import speed
from trickgym.benchmarks.chart import draw_chart
from trickgym.benchmarks.games import PEERS, SUBJECTS
from trickgym.benchmarks.timing import Figure
from trickgym.cli.common import Json, as_json, check_chart, game_named, progress_bar, say
from trickgym.envs.support.columns import columns


def _number(value: float, digits: int) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{digits}g}"


def _cell(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{_number(value, 3)} ± {_number(value.spread, 2)}" if isinstance(value, Figure) else _number(value, 3)


def _spreads(figures: speed.Figures) -> speed.Figures:
    return {key: figure.spread for key, figure in figures.items() if isinstance(figure, Figure)}


def _table(title: str, labels: Mapping[str, str], games: Mapping[str, speed.Figures]) -> str:
    measured = [key for key in labels if any(key in figures for figures in games.values())]
    rows = [[labels[key], *(_cell(figures.get(key)) for figures in games.values())] for key in measured]
    return columns([[title, *games], *rows])


def command(
    games: Annotated[list[str] | None, typer.Argument(metavar="[GAME]...", help="All of them by default.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"One part; repeatable: {', '.join(speed.PARTS)}.")] = None,
    seconds: Annotated[float, typer.Option(help="Spent on each figure.")] = 0.5,
    chart: Annotated[Path | None, typer.Option(help="Draw the headline figures in this picture.")] = None,
    device: Annotated[str | None, typer.Option(help="Time this device, such as cuda, beside one core.")] = None,
    release: Annotated[
        Path | None,
        typer.Option(exists=True, help="An earlier release's Python, to time learning or starts beside."),
    ] = None,
    json: Json = False,
) -> None:
    """Measure the speed of everything, beside OpenSpiel where that is installed."""
    check_chart(chart)
    names = [str(game_named(game)) for game in games or SUBJECTS]
    parts = only or (list(speed.PARTS) if device is None and release is None else [])
    figures: dict[str, speed.Figures] = {}
    further = (device is not None) + (release is not None and parts != ["start"])
    with progress_bar("timing", len(names) * (len(parts) + further)) as show_progress:
        for done, (name, more) in enumerate(
            speed.measure(names, parts, seconds, device, release and release.absolute()), 1
        ):
            figures.setdefault(name, {}).update(more)
            show_progress(done, name)
    ratios = {name: speed.ratios(of_game) for name, of_game in figures.items()}
    machine = speed.machine(device)
    alone = [name.capitalize() for name in figures if name not in PEERS]
    notes = [f"OpenSpiel has no {name}, so that game has no ratios against it." for name in alone]
    if "open_spiel" not in machine:
        notes.append('OpenSpiel is not installed; run: pip install "trickgym[bench]"')
    if json:
        spreads = {name: _spreads(figures[name] | ratios[name]) for name in figures}
        print(as_json({"machine": machine, "figures": figures, "ratios": ratios, "spreads": spreads, "notes": notes}))
    else:
        tables = _table("", speed.LABELS, figures), _table("ratio", {name: name for name in speed.RATIOS}, ratios)
        say("\n\n".join([*tables, *notes, ", ".join(f"{key} {value}" for key, value in machine.items())]))
    if chart:
        draw_chart(figures, chart)
