"""A review as one HTML page that fetches nothing and runs no script. `review.html` is its template."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any, NamedTuple

from trickgym.agents.evaluation import pages
from trickgym.agents.evaluation.pages import Report
from trickgym.envs.core.cards import JOKERS, is_call
from trickgym.envs.support.errors import printable
from trickgym.envs.tables.text import FACE_DOWN, label

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_AS_TEXT = "\ufe0e"  # keeps phones from drawing a suit as an emoji
_CARD = re.compile(r"(?<![^\s(_])((?:1?[1-9]|[A-Z])[CDHS]|[BL]J)\b")
_CALL = re.compile(r"\b[a-z]+[\d_]\w*")
OPENING = (
    '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">\n'
)


class _Piece(NamedTuple):
    text: str
    suit: str = ""  # if it is a card


def _pieces(words: str, jokers: Mapping[str, str]) -> Iterator[_Piece]:
    """Words as a player would write them, with each card apart."""
    for place, part in enumerate(_CARD.split(_CALL.sub(lambda call: label(call[0]), words))):
        if place % 2 == 0 or part in JOKERS:
            yield _Piece(jokers.get(part, part))
        else:
            yield _Piece(part[:-1].replace("T", "10") + _SYMBOLS[part[-1]] + _AS_TEXT, part[-1])


def _verb(position: Mapping[str, Any]) -> str:
    if is_call(position["action"]) and position["action"] not in position["cards"]:
        return "Said"
    return "Played" if position["tricks"] else "Chose"


def _mark(card: str, position: Mapping[str, Any], decision: Mapping[str, Any] | None) -> str:
    if card == FACE_DOWN:
        return ""
    if card == position["action"]:
        return "made"
    return "better" if decision and card == decision["choice"] else ""


def _without_control_characters(value: object) -> object:
    """The template's own markup is left as it is."""
    return printable(value) if type(value) is str else value


def as_html(report: Report, seat: int | None = None) -> str:
    """It opens with the costliest moves: those of one seat, if that is given."""
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_without_control_characters
    )
    environment.filters["pieces"] = _pieces
    template = environment.from_string((resources.files(__package__) / "review.html").read_text("utf-8"))
    decisions = {(decision["hand"], decision["move"]): decision for decision in report["decisions"]}
    page = template.render(report=report, seat=seat, decisions=decisions, pages=pages, verb=_verb, mark=_mark)
    return f"{OPENING}{page}\n"
