"""The table as an RGB picture, drawn with numpy alone."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from trickgym.envs import text
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.state import OVER
from trickgym.envs.game import Game, engine_of
from trickgym.envs.jit.record import Array

WIDTH, HEIGHT = 800, 600
_CARD_WIDTH, _CARD_HEIGHT, _OVERLAP = 30, 46, 20
_FELT, _PAPER, _BACK, _INK, _RED, _GOLD = (
    (22, 96, 58),
    (250, 248, 240),
    (46, 72, 140),
    (24, 24, 24),
    (196, 30, 40),
    (255, 214, 90),
)
Colour = tuple[int, int, int]

# Each letter is five rows of three dots, one octal digit a row.
_DOTS = """
    75557 26227 71747 71317 55711 74717 74757 71122 75757 75717 25755 65656 34443 65556 74647 74644 34553 55755
    72227 11152 55655 44447 57755 65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255 55222 71247
    00700 00024 02020 12221 42224 61202 42124
"""
_LETTERS = dict(zip("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-,:()?>", _DOTS.split(), strict=True))
# Each suit is seven rows of seven dots, two hexadecimal digits a row.
_SUITS = {"C": "1c1c6b7f6b081c", "D": "081c3e7f3e1c08", "H": "367f7f7f3e1c08", "S": "081c3e7f7f081c"}


def _stamp(image: Array, x: int, y: int, rows: list[int], width: int, scale: int, colour: Colour) -> None:
    dots = np.array(rows)[:, None] >> np.arange(width)[::-1] & 1
    area = image[y : y + len(rows) * scale, x : x + width * scale]
    area[dots.repeat(scale, 0).repeat(scale, 1)[: area.shape[0], : area.shape[1]] > 0] = colour


def _write(image: Array, centre: int, y: int, words: str, colour: Colour = _PAPER, scale: int = 2) -> None:
    pitch = 4 * scale
    x = max(2, min(centre - pitch * len(words) // 2, WIDTH - pitch * len(words)))
    for place, letter in enumerate(words.upper()):
        _stamp(image, x + pitch * place, y, list(map(int, _LETTERS.get(letter, "0"))), 3, scale, colour)


def _card(image: Array, x: int, y: int, name: str | None, edge: Colour = _INK) -> None:
    name = None if name and is_call(name) else name  # an under card lies face down
    image[y : y + _CARD_HEIGHT, x : x + _CARD_WIDTH] = edge
    image[y + 1 : y + _CARD_HEIGHT - 1, x + 1 : x + _CARD_WIDTH - 1] = _PAPER if name else _BACK
    if name:
        colour = _RED if name[1] in "DH" else _INK
        _stamp(image, x + 6, y + 5, list(map(int, _LETTERS[name[0]])), 3, 3, colour)
        _stamp(image, x + 4, y + 25, list(bytes.fromhex(_SUITS[name[1]])), 7, 2, colour)


def draw(game: Game, t: Any, face_up: Collection[int], bottom: int) -> Array:
    """[HEIGHT, WIDTH, 3] uint8, with the seat `bottom` nearest."""
    image = np.full((HEIGHT, WIDTH, 3), _FELT, np.uint8)
    _write(image, WIDTH // 2, 8, text.title(game, t))
    calls, tricks = text.calls_and_tricks(game, t)
    for seat in range(game.num_seats):
        angle = 2 * math.pi * (seat - bottom) / game.num_seats
        across, down = -math.sin(angle), math.cos(angle)
        x, y = round(WIDTH / 2 + 285 * across), round(HEIGHT / 2 + 215 * down) - 25
        cards = text.held(game, t, seat) if seat in face_up else [None] * text.cards_held(t, seat)
        for place, card in enumerate(cards):
            _card(image, x - (_OVERLAP * (len(cards) - 1) + _CARD_WIDTH) // 2 + _OVERLAP * place, y, card)
        to_act = seat == t.seat and t.phase != OVER
        _write(image, x, y - 16, ">" * int(to_act) + f"seat {seat}: {t.scores[seat]}", _GOLD if to_act else _PAPER)
        _write(image, x, y + _CARD_HEIGHT + 6, ", ".join(text.roles(game, t, seat)))
        said = [action for by, action in calls if by == seat and is_call(action)]
        _write(image, x, y + _CARD_HEIGHT + 20, f"tricks {t.won[seat]}" if tricks else " ".join(said))
        for by, card in tricks[-1] if tricks else ():
            if by == seat:
                centre = round(WIDTH / 2 + 85 * across), round(HEIGHT / 2 + 75 * down)
                _card(image, centre[0] - _CARD_WIDTH // 2, centre[1] - _CARD_HEIGHT // 2, card)
    if engine_of(game).definition.turns_up and not tricks:
        _card(image, (WIDTH - _CARD_WIDTH) // 2, (HEIGHT - _CARD_HEIGHT) // 2, game.actions[t.upcard], _GOLD)
    return image
