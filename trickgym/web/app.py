"""The routes. They serve the page that ships with them, and are not a public interface."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict

from trickgym.agents import specs
from trickgym.agents.evaluation.webpage import OPENING
from trickgym.envs.core.options import COMMON, Option
from trickgym.envs.games import listed_names
from trickgym.envs.jit.target import is_compiling
from trickgym.envs.kit.explaining import in_brief
from trickgym.envs.records.writing import line_of
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.account import rules_in_words
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.text import spoken_names
from trickgym.web.guards import Guard
from trickgym.web.scene import scene
from trickgym.web.sitting import Sitting, Stale, places_of
from trickgym.web.tables import Missing, Tables

_MOST_LISTED = 8
_STRENGTHS = {
    "random": "no skill",
    "stand-in": "a beginner",
    "heuristic": "a club player",
    "search": "good",
    "policy": "strong",
    "expert": "the strongest",
}
_FOR_PLAYERS = ("If you have never played", "Glossary")
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Rules(Strict):
    game: str
    options: dict[str, Any] = {}


class NewTable(Rules):
    agents: list[str | None]  # for each seat, a key of the offered agents; only the first may be null, for the person


class Act(Strict):
    version: int
    action: str = ""  # or several cards, with spaces between
    seat: int = -1


class _PageFiles(StaticFiles):
    """Browsers run a module only if it comes as JavaScript, and a system's own table of types may say otherwise."""

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["content-type"] = f"{_MEDIA_TYPES.get(Path(full_path).suffix, 'text/plain')}; charset=utf-8"
        return response


def _on_the_menu(option: Option, game: Game) -> dict[str, Any]:
    about = {"name": option.name, "meaning": option.meaning, "value": game.options[option.name]}
    if isinstance(option.values, range) and len(option.values) > _MOST_LISTED:
        return about | {"least": option.values[0], "most": option.values[-1]}
    return about | {"values": list(option.values)}


def _rules_page(game: Game) -> str:
    """In Markdown: the rules under these options, between those parts of the rule sheet that are for players."""
    sheet = engine_of(game).definition.rule_sheet().split("\n## ")
    before, after = ([f"## {part.strip()}" for part in sheet if part.startswith(heading)] for heading in _FOR_PLAYERS)
    title = f"# {game.name.replace('_', ' ').capitalize()}"
    page = "\n\n".join([title, *before, "## The rules at this table", *rules_in_words(game), *after])
    return re.sub(r"\b[BL]J\b", lambda joker: spoken_names(game).get(joker[0], joker[0]), page)


def _moot_options(game: Game) -> list[str]:
    """The switches that change no word of the rules, given the other options. Only our games word every one."""
    if not engine_of(game).definition.rule_sheet():
        return []
    rules = in_brief(game.rules, game.options)
    moot = []
    for name in (name for name, value in game.options.items() if isinstance(value, bool)):
        with contextlib.suppress(ValueError):
            moot += [name] * (in_brief(game.rules, {**game.options, name: not game.options[name]}) == rules)
    return moot


def _can_play(spec: str, game: Game) -> bool:
    with contextlib.suppress(InputError):
        is_listed = spec in specs.NAMES and spec != "stand-in"  # which a game with a heuristic may have as well
        return spec in specs.names_for(game) if is_listed else bool(specs.agent(spec, game))
    return False


def create_app(
    offered: Mapping[str, str],
    first: Game,
    opponents: str,
    seed: int | None = None,
    folder: Path | None = None,
    secret: str | None = None,
) -> FastAPI:
    """`offered` maps the names that the page may ask for to agents' specs. The page never names a file.

    Games are saved in `folder`. With a `secret`, any host name is answered, but only to those who know it.
    """
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    tables = Tables(offered, folder)
    app.add_middleware(Guard, secret=secret)

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse(
            {"error": str(error).encode(errors="replace").decode()}, {Missing: 404, Stale: 409}.get(type(error), 400)
        )

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return JSONResponse({"error": f"{show(fault['loc'][-1])}: {fault['msg']}"}, 400)

    @app.get("/api/menu")
    def menu() -> dict[str, Any]:
        games = {}
        for name in dict.fromkeys([*listed_names(), first.name]):
            with contextlib.suppress(InputError):  # a package's game may be broken
                game = first if name == first.name else Game(name)
                options = (*engine_of(game).definition.options, COMMON[0])
                games[name] = {"options": [_on_the_menu(option, game) for option in options]}
        return {"games": games, "game": first.name, "opponents": opponents}

    @app.post("/api/agents")
    def agents(wanted: Rules) -> dict[str, Any]:
        """Those that can play under these rules, and the one to seat first."""
        game = Game(wanted.game, **wanted.options)
        able = [name for name, spec in offered.items() if _can_play(spec, game)]
        usual = opponents if opponents in able else specs.usual_opponent(game)
        return {
            "places": places_of(game.num_seats),
            "teams": engine_of(game).definition.teams,
            "agents": able,
            "strengths": _STRENGTHS,
            "usual": usual,
            "moot": _moot_options(game),
        }

    @app.get("/api/ping")
    async def ping() -> dict[str, Any]:
        return {"compiling": is_compiling()}

    @app.post("/api/rules")
    def rules(wanted: Rules) -> Response:
        return PlainTextResponse(_rules_page(Game(wanted.game, **wanted.options)))

    @app.post("/api/tables")
    def open_table(wanted: NewTable) -> dict[str, Any]:
        sitting = Sitting(Game(wanted.game, **wanted.options), wanted.agents, offered, seed)
        return scene(sitting) | {"id": tables.add(sitting)}

    @app.get("/api/tables/{key}")
    def look(key: str) -> dict[str, Any]:
        with tables.at(key) as sitting:
            return scene(sitting) | {"id": key}

    @app.post("/api/tables/{key}/{verb}")
    def act(key: str, verb: Literal["move", "advance", "hint", "peek", "undo"], asked: Act) -> dict[str, Any]:
        with tables.at(key) as sitting:
            sitting.check_version(asked.version)
            arguments: dict[str, list[Any]] = {"move": [asked.action.split()], "peek": [asked.seat]}
            getattr(sitting, verb)(*arguments.get(verb, []))
            tables.save(key, sitting)
            return scene(sitting) | {"id": key}

    @app.get("/api/tables/{key}/record")
    def record(key: str) -> Response:
        with tables.at(key) as sitting:
            disposition = {"content-disposition": f'attachment; filename="{sitting.table.game.name}.jsonl"'}
            return Response(line_of(sitting.record()), headers=disposition, media_type="application/jsonl")

    @app.get("/api/tables/{key}/review")
    def review(key: str) -> Response:
        """The page opens at once with a sign, which its end hides."""
        with tables.at(key) as sitting:
            sitting.check_over()

        def page() -> Iterator[str]:
            yield OPENING + '<p id="making" role="status">Going over every move. A long game can take a minute…</p>'
            with sitting.lock:
                review = sitting.review()
            yield "<style>#making { display: none }</style>" + review.removeprefix(OPENING)

        return StreamingResponse(page(), media_type="text/html")

    app.mount("/", _PageFiles(directory=Path(__file__).parent / "static", html=True))
    return app
