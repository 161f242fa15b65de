"""`trickgym play`."""

import ipaddress
import secrets
import socket
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from trickgym.agents import specs
from trickgym.cli.common import Rules, game_named, game_of
from trickgym.envs.core.chance import seed_word
from trickgym.envs.games import listed_names
from trickgym.envs.support.errors import InputError, SetupError, needing, require, show
from trickgym.envs.tables.game import Game


def _usual_saves() -> Path:
    import platformdirs

    try:
        return platformdirs.user_config_path("trickgym", appauthor=False, roaming=True) / "tables"
    except RuntimeError:
        raise SetupError("there is no home folder to keep games in: name a folder with --saves, or set HOME") from None


def _first_game(name: str | None, rules: list[str] | None, opponents: str | None) -> Game:
    """The game that was named or, failing that, the first that suits the rules and the opponents."""
    failures = []
    for candidate in [name] if name else listed_names():
        try:
            game = game_of(candidate, rules)
            specs.agent(opponents or "random", game)
        except InputError as error:
            failures.append(error)
        else:
            return game
    raise failures[0]


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot listen on port {port} of {show(host)}; check --host and --port ({error})") from None


def _addresses(bound: str) -> list[str]:
    """Those at which another device may reach a socket. It would not know this machine's name."""
    found = [ipaddress.ip_address(bound)]
    if found[0].is_unspecified:
        ips = (ip.ip for adapter in require("ifaddr", "web").get_adapters() for ip in adapter.ips)
        own = (ipaddress.ip_address(ip if isinstance(ip, str) else ip[0]) for ip in ips)
        found = [each for each in own if each.version == found[0].version and not each.is_link_local]
        found = [each for each in found if not each.is_loopback] or found
    return [f"[{each}]" if each.version == 6 else str(each) for each in found]


def command(
    game: Annotated[
        str | None,
        typer.Argument(help="The game to offer first, by name or as python:MODULE.CLASS.", callback=game_named),
    ] = None,
    opponents: Annotated[str | None, typer.Option(help="An agent to offer first, such as your checkpoint.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8752,
    host: Annotated[
        str | None, typer.Option(help="This machine's address on your network, to play from a phone.")
    ] = None,
    saves: Annotated[
        Path | None, typer.Option(help="The folder for games in progress; one of your own by default.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    rule: Rules = None,
    seed: Annotated[int | None, typer.Option(help="Deal every table alike.")] = None,
) -> None:
    """Play against the agents in a browser."""
    with needing("web"):
        import uvicorn

        from trickgym.web.app import create_app
    seed_word(seed)
    first = _first_game(game, rule, opponents)
    opponents = opponents or specs.usual_opponent(first)
    offered = {name: name for name in specs.NAMES}
    label = (
        opponents
        if opponents.partition(":")[0] in offered
        else f"your {Path(opponents.removeprefix('python:')).name or 'run'}"
    )
    secret = None if host is None else secrets.token_urlsafe(16)
    folder = saves or _usual_saves()
    app = create_app(offered | {label: opponents}, first, label, seed, folder, secret)
    listener = _listener("127.0.0.1" if host is None else host, port)
    name, port = listener.getsockname()[:2]
    address, *others = (f"http://{each}:{port}/{f'?secret={secret}' if secret else ''}" for each in _addresses(name))
    print(
        f"The table is at {address} until you press Ctrl-C.",
        *(f"Or at {link}" for link in others),
        sep="\n",
        flush=True,
    )
    if not no_browser:
        webbrowser.open(address)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])
