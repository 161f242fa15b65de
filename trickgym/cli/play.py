"""`trickgym play`."""

import socket
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from trickgym.agents import specs
from trickgym.cli.common import Rules, game_of
from trickgym.envs.core.chance import seed_word
from trickgym.envs.errors import InputError, require
from trickgym.envs.game import Game
from trickgym.envs.games import DEFINITIONS


def _first_game(name: str | None, rules: list[str] | None, opponents: str | None) -> Game:
    """The game that was named or, failing that, the first that suits the rules and the opponents."""
    failures = []
    for candidate in [name] if name else DEFINITIONS:
        try:
            game = game_of(candidate, rules)
            specs.agent(opponents or "random", game)
        except InputError as error:
            failures.append(error)
        else:
            return game
    raise failures[0]


def command(
    game: Annotated[str | None, typer.Argument(help="The game to offer first.")] = None,
    opponents: Annotated[str | None, typer.Option(help="An agent to offer first, such as your checkpoint.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8752,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    rule: Rules = None,
    seed: Annotated[int | None, typer.Option(help="Deal every table alike.")] = None,
) -> None:
    """Play against the agents in a browser."""
    uvicorn, web = require("uvicorn", "web"), require("trickgym.web.app", "web")
    seed_word(seed)
    first = _first_game(game, rule, opponents)
    opponents = opponents or "policy"
    offered = {name: name for name in specs.NAMES}
    label = (
        opponents
        if opponents.partition(":")[0] in offered
        else f"your {Path(opponents.removeprefix('python:')).name or 'run'}"
    )
    app = web.create_app(offered | {label: opponents}, first, label, seed)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}; choose another with --port ({error.strerror})") from None
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    print(f"The table is at {address} until you press Ctrl-C.", flush=True)
    if not no_browser:
        webbrowser.open(address)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])
