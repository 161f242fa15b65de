"""What the adapters share: spaces, the handling of illegal actions, and rendering."""

from collections.abc import Collection

import numpy as np
from gymnasium import spaces

from trickgym.envs import text
from trickgym.envs.adapters import drawing
from trickgym.envs.core import options
from trickgym.envs.core.errors import InputError, show
from trickgym.envs.core.state import Array, fields
from trickgym.envs.game import Game
from trickgym.envs.view import View

RENDER_MODES = ["ansi", "human", "rgb_array"]
ON_ILLEGAL = options.choice("on_illegal", ("raise", "random"))
SHOW_ALL = options.flag("show_all", False)


def bits_space(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.int8)


def idle_action(game: Game) -> int:
    """The one action of a seat with nothing to do, since learners cannot take an empty mask: `pass` or `bid0`."""
    return len(game._spec.deck)


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(f"render_mode must be None or one of {', '.join(RENDER_MODES)}, not {show(mode)}")
    return mode


def render(game: Game, tables: Array, mode: str | None, seat: int, show_all: bool) -> str | Array | None:
    """Draw one table as `seat` sees it, or with every hand face up."""
    if mode is None:
        return None
    face_up: Collection[int] = range(game.num_seats) if show_all else [seat]
    t = fields(tables if show_all else View(game, tables, seat)._tables)
    if mode == "rgb_array":
        return drawing.draw(game, t, face_up, 0 if show_all else seat)
    picture = text.picture(game, t, face_up)
    if mode == "human":
        print(picture, end="\n\n")
        return None
    return picture
