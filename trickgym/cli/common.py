"""Arguments and output that the commands share."""

import contextlib
import functools
import json
import math
import pkgutil
import sys
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

import trickgym
from trickgym.agents.evaluation.behaviour import Behaviour
from trickgym.envs.games import SHIPPED, find, give_its_name, is_rules
from trickgym.envs.jit.target import LISTENERS, NOTICE
from trickgym.envs.support.errors import InputError, printable, require, show
from trickgym.envs.tables.game import Game


def game_named(name: str | None) -> str | None:
    """The name of a game, after importing its class if that is how it was given."""
    if name is None or not name.startswith("python:"):
        return name
    try:
        rules = pkgutil.resolve_name(name.removeprefix("python:"))
    except Exception as error:  # the module is the caller's, and can fail in any way
        raise InputError(f"cannot load the game {name[:200]}: {type(error).__name__}: {error}") from error
    if not is_rules(rules):
        raise InputError(f"{name[:200]} is not a subclass of tg.Rules")
    give_its_name(rules)
    return find(rules).name


GameName = Annotated[
    str,
    typer.Argument(
        metavar="GAME",
        help=f"One of {', '.join(SHIPPED)}, an installed game, or python:MODULE.CLASS.",
        callback=game_named,
    ),
]
Rules = Annotated[list[str] | None, typer.Option("--rule", metavar="NAME=VALUE", help="A game option; repeatable.")]
Seed = Annotated[int, typer.Option(help="Decides the deals.")]
Threads = Annotated[int, typer.Option(help="Threads to play on.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]


def _value(text: str) -> Any:
    """`true`, `10`, `0.5`, `10,9` or `(10,)`; anything else is a word."""
    if "," in text or text.startswith(("(", "[")):
        return [_value(part.strip()) for part in text.strip("()[] ").split(",") if part.strip()]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return text.strip("'\"")


def assignments(flag: str, texts: list[str] | None) -> dict[str, Any]:
    values = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} takes name=value, not {show(text)}")
        values[name.strip().replace("-", "_")] = _value(value.strip())
    return values


def options_of(game: str, rules: list[str] | None) -> dict[str, Any]:
    options = assignments("--rule", rules)
    for option in find(game).options:
        if option.takes_list and isinstance(options.get(option.name), int):  # a list of one has no comma to show it
            options[option.name] = [options[option.name]]
    return options


def game_of(name: str, rules: list[str] | None) -> Game:
    return Game(name, **options_of(name, rules))


def say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))))


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(report: Mapping[str, Any]) -> str:
    """Strict JSON: an interval that one deal cannot give is null. It has the version, since agents change with that."""
    return json.dumps(_finite({**report, "version": trickgym.__version__}))


def say_behaviour(heading: str, behaviour: Behaviour) -> None:
    say(f"{heading}\n{textwrap.indent(str(behaviour), '  ')}")


def check_folder(path: Path) -> None:
    """Refuse a file that could not be written, before the long work that is to go in it."""
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"cannot write {path}: name a file in a folder that exists")


def check_chart(path: Path | None) -> None:
    if path:
        check_folder(path)
        formats = require("matplotlib.backend_bases", "train").FigureCanvasBase.get_supported_filetypes()
        if path.suffix[1:].lower() not in formats:
            raise InputError(f"cannot draw {path}: name a .png, .svg or .pdf file")


@contextlib.contextmanager
def progress_bar(title: str, total: float) -> Iterator[Any]:
    """On standard error, if that is a terminal. Yields a function of the amount done and a note."""
    console = Console(stderr=True)
    parts = (
        TextColumn(title),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    bar = Progress(*parts, console=console, transient=True, redirect_stdout=False)
    with bar if console.is_terminal else contextlib.nullcontext():  # rich 13 prints a line even when disabled
        task = bar.add_task("", total=total)
        yield lambda done, note="": bar.update(task, completed=done, description=note)


@contextlib.contextmanager
def compile_notice() -> Iterator[None]:
    """Explains the pause, once."""

    @functools.cache
    def tell() -> None:
        complain(NOTICE)

    LISTENERS.append(tell)
    try:
        yield
    finally:
        LISTENERS.remove(tell)
