"""The routes. They serve the page that ships with them, and are not a public interface."""

import contextlib
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict

from trickgym.agents import specs
from trickgym.envs.core.options import COMMON
from trickgym.envs.errors import InputError, show
from trickgym.envs.game import Game
from trickgym.envs.games import DEFINITIONS
from trickgym.envs.records.writing import line_of
from trickgym.web.guards import Guard
from trickgym.web.scene import scene
from trickgym.web.sitting import Sitting, Stale

MOST_TABLES = 32
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PLACES = {3: ("Left", "Right"), 4: ("West", "North", "East")}


class Missing(InputError):
    pass


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class NewTable(Strict):
    game: str
    options: dict[str, Any] = {}
    agents: list[str | None]  # for each seat, a key of the offered agents; only the first may be null, for the person


class Act(Strict):
    version: int
    action: str = ""
    seat: int = -1


class _PageFiles(StaticFiles):
    """Browsers run a module only if it comes as JavaScript, and a system's own table of types may say otherwise."""

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["content-type"] = f"{_MEDIA_TYPES.get(Path(full_path).suffix, 'text/plain')}; charset=utf-8"
        return response


def _names(agents: list[str | None]) -> list[str]:
    places = ("South", *_PLACES.get(len(agents), [f"Seat {seat}" for seat in range(1, len(agents))]))
    return ["You" if agent is None else f"{place} ({agent})" for place, agent in zip(places, agents, strict=True)]


def create_app(offered: Mapping[str, str], first: Game, opponents: str, seed: int | None = None) -> FastAPI:
    """`offered` maps the names that the page may ask for to agents' specs. The page never names a file."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    app.add_middleware(Guard)
    tables: OrderedDict[str, Sitting] = OrderedDict()
    lock = threading.Lock()

    @app.exception_handler(InputError)
    def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse(
            {"error": str(error).encode(errors="replace").decode()}, {Missing: 404, Stale: 409}.get(type(error), 400)
        )

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return JSONResponse({"error": f"{show(fault['loc'][-1])}: {fault['msg']}"}, 400)

    @contextlib.contextmanager
    def sitting_at(key: str) -> Iterator[Sitting]:
        with lock:
            if key not in tables:
                raise Missing("that table is gone: the server was restarted, or newer tables took its place")
            tables.move_to_end(key)
            sitting = tables[key]
        with sitting.lock:
            yield sitting

    @app.get("/api/menu")
    def menu() -> dict[str, Any]:
        games = {}
        for name, definition in DEFINITIONS.items():
            game = first if name == first.name else Game(name)
            options = [
                {"name": o.name, "value": game.options[o.name], "values": list(o.values)}
                for o in (*definition.options, COMMON[0])
            ]
            games[name] = {"seats": game.num_seats, "options": options}
        return {"games": games, "agents": list(offered), "game": first.name, "opponents": opponents}

    @app.get("/api/rules/{name}")
    def rules(name: str) -> Response:
        return PlainTextResponse((resources.files("trickgym.seeds") / f"{Game(name).name}.md").read_text("utf-8"))

    @app.post("/api/tables")
    def open_table(wanted: NewTable) -> dict[str, Any]:
        game, key = Game(wanted.game, **wanted.options), secrets.token_urlsafe(12)
        if len(wanted.agents) != game.num_seats or None in wanted.agents[1:]:
            raise InputError(f"name an agent for each of the {game.num_seats} seats; only the first can be yours")
        for name in {name for name in wanted.agents if name is not None} - offered.keys():
            raise InputError(f"{show(name)} is not on offer; the agents are {', '.join(offered)}")
        seeds = [None if seed is None else (seed + seat) % 2**64 for seat in range(game.num_seats)]
        agents = [
            None if name is None else specs.agent(offered[name], game, s)
            for name, s in zip(wanted.agents, seeds, strict=True)
        ]
        sitting = Sitting(game, agents, _names(wanted.agents), seed)
        with lock:
            tables[key] = sitting
            if len(tables) > MOST_TABLES:
                tables.popitem(last=False)
        return scene(sitting) | {"id": key}

    @app.get("/api/tables/{key}")
    def look(key: str) -> dict[str, Any]:
        with sitting_at(key) as sitting:
            return scene(sitting) | {"id": key}

    @app.post("/api/tables/{key}/{verb}")
    def act(key: str, verb: Literal["move", "advance", "hint", "peek", "undo"], asked: Act) -> dict[str, Any]:
        with sitting_at(key) as sitting:
            sitting.check_version(asked.version)
            arguments: dict[str, list[Any]] = {"move": [asked.action], "peek": [asked.seat]}
            hints = getattr(sitting, verb)(*arguments.get(verb, []))
            return scene(sitting) | {"id": key, "hints": hints}

    @app.get("/api/tables/{key}/record")
    def record(key: str) -> Response:
        with sitting_at(key) as sitting:
            disposition = {"content-disposition": f'attachment; filename="{sitting.table.game.name}.jsonl"'}
            return Response(line_of(sitting.record()), headers=disposition, media_type="application/jsonl")

    @app.get("/api/tables/{key}/review")
    def review(key: str) -> Response:
        with sitting_at(key) as sitting:
            return HTMLResponse(sitting.review())

    app.mount("/", _PageFiles(directory=Path(__file__).parent / "static", html=True))
    return app
