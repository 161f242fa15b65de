"""What the adapters share: spaces, the handling of illegal actions, and rendering."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces

from trickgym.envs.core import options
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables import text
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.view import visible_record

RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 1}
ON_ILLEGAL = options.choice("on_illegal", ("raise", "random"))
SHOW_ALL = options.flag("show_all", False)


def bits_space(size: int, dtype: Any = np.int8) -> spaces.Box:
    return spaces.Box(0, 1, (size,), dtype)


def check_dtype(dtype: Any) -> np.dtype[Any]:
    """Of observations. Wrappers that rescale them keep the space's type, so floats are the default."""
    if isinstance(dtype, str | type | np.dtype):
        for known in (np.int8, np.float32):
            if dtype in (known, known.__name__):
                return np.dtype(known)
    raise InputError(f"dtype must be 'int8' or 'float32', not {show(dtype)}")


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and not (isinstance(mode, str) and mode in RENDER_MODES):
        raise InputError(f"render_mode must be None or one of {', '.join(RENDER_MODES)}, not {show(mode)}")
    return mode


def render(table: Table, mode: str | None, seat: int, show_all: bool) -> str | Array | None:
    """Draw one table as `seat` sees it, or with every hand face up."""
    if mode is None:
        return None
    game = table.game
    face_up: Collection[int] = range(game.num_seats) if show_all else [seat]
    t = fields(record_of(table) if show_all else visible_record(table.view(seat)))
    if mode == "rgb_array":
        from trickgym.envs.adapters.drawing import draw  # it imports Pillow

        return draw(game, t, face_up, 0 if show_all else seat)
    picture = text.picture(game, t, face_up)
    if mode == "human":
        print(picture, end="\n\n")
        return None
    return picture
