"""The table as an RGB picture."""

import functools
import math
from collections.abc import Collection
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trickgym.envs.core.cards import JOKERS, is_call
from trickgym.envs.core.state import NO_CARD, OVER
from trickgym.envs.jit.record import Array
from trickgym.envs.tables import text
from trickgym.envs.tables.game import Game, engine_of

WIDTH = 800
HEIGHT = 600
_CARD_WIDTH = 30
_CARD_HEIGHT = 46
_OVERLAP = 20

_FELT = "#16603a"
_PAPER = "#faf8f0"
_BACK = "#2e488c"
_INK = "#181818"
_RED = "#c41e28"
_GOLD = "#ffd65a"

# Pillow's font has no suits, so each is some discs and polygons, about its own centre.
_STEM = [(0, 1), (3, 7), (-3, 7)]
_DISC = 3
_SUITS: dict[str, tuple[list[tuple[int, int]], list[list[tuple[int, int]]]]] = {
    "C": ([(0, -4), (-4, 1), (4, 1)], [[(0, -3), (3, 2), (-3, 2)], _STEM]),
    "D": ([], [[(0, -7), (6, 0), (0, 7), (-6, 0)]]),
    "H": ([(-3, -3), (3, -3)], [[(-6, -1), (6, -1), (0, 7)]]),
    "S": ([(-3, 1), (3, 1)], [[(-6, 0), (6, 0), (0, -7)], _STEM]),
}

_font = functools.cache(ImageFont.load_default)


def _write(canvas: ImageDraw.ImageDraw, centre: int, y: int, words: str, colour: str = _PAPER) -> None:
    """Centred, unless that would run off the picture."""
    width = canvas.textlength(words, _font(14))
    canvas.text((max(2, min(centre - width / 2, WIDTH - width - 2)), y), words, colour, _font(14))


def _card(canvas: ImageDraw.ImageDraw, x: int, y: int, name: str | None, edge: str = _INK) -> None:
    """Without a name, or if it is a token, it lies face down."""
    box = (x, y, x + _CARD_WIDTH, y + _CARD_HEIGHT)
    if name is None or is_call(name):
        canvas.rounded_rectangle(box, 3, _BACK, edge)
        return
    rank, suit = (name, "") if name in JOKERS else (name[:-1], name[-1])
    colour = _RED if suit in ("D", "H") else _INK
    canvas.rounded_rectangle(box, 3, _PAPER, edge)
    canvas.text((x + 10, y + 12), rank.replace("T", "10"), colour, _font(15), anchor="mm")
    if suit not in _SUITS:
        canvas.text((x + 10, y + 32), suit, colour, _font(15), anchor="mm")
    discs, polygons = _SUITS.get(suit, ([], []))
    for across, down in discs:
        canvas.circle((x + 10 + across, y + 32 + down), _DISC, colour)
    for corners in polygons:
        canvas.polygon([(x + 10 + across, y + 32 + down) for across, down in corners], colour)


def _centred_card(canvas: ImageDraw.ImageDraw, across: float, down: float, name: str, edge: str = _INK) -> None:
    _card(canvas, round((WIDTH - _CARD_WIDTH) / 2 + across), round((HEIGHT - _CARD_HEIGHT) / 2 + down), name, edge)


def draw(game: Game, t: Any, face_up: Collection[int], bottom: int) -> Array:
    """[HEIGHT, WIDTH, 3] uint8, with the seat `bottom` nearest."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
    canvas = ImageDraw.Draw(image)
    _write(canvas, WIDTH // 2, 6, text.title(game, t))
    calls, tricks = text.calls_and_tricks(game, t)
    played = dict(tricks[-1]) if tricks else {}
    for seat in range(game.num_seats):
        angle = 2 * math.pi * (seat - bottom) / game.num_seats
        across = -math.sin(angle)
        down = math.cos(angle)
        x = round(WIDTH / 2 + 285 * across)
        y = round(HEIGHT / 2 + 215 * down) - 25

        cards = text.held(game, t, seat) if seat in (*face_up, *text.dummies(t)) else [None] * text.cards_held(t, seat)
        left = x - (_OVERLAP * (len(cards) - 1) + _CARD_WIDTH) // 2
        for place, card in enumerate(cards):
            _card(canvas, left + _OVERLAP * place, y, card)
        if seat == t.seat and t.phase != OVER:
            _write(canvas, x, y - 19, f"> seat {seat}: {t.scores[seat]}", _GOLD)
        else:
            _write(canvas, x, y - 19, f"seat {seat}: {t.scores[seat]}")
        _write(canvas, x, y + _CARD_HEIGHT + 3, ", ".join(text.roles(game, t, seat)))
        said = [action for by, action in calls if by == seat and is_call(action)]
        _write(canvas, x, y + _CARD_HEIGHT + 19, f"tricks {t.won[seat]}" if tricks else " ".join(said))
        if seat in played:
            _centred_card(canvas, 85 * across, 75 * down, played[seat])
    if t.upcard != NO_CARD and (t.stock or not tricks):
        _centred_card(canvas, 0, 0, engine_of(game).names[t.upcard], _GOLD)
    return np.array(image)
