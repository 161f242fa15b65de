"""A review as one HTML page that fetches nothing and runs no script. `review.html` is its template."""

import re
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any, NamedTuple

from trickgym.agents.evaluation import pages
from trickgym.agents.evaluation.pages import Report
from trickgym.envs.core.cards import is_call
from trickgym.envs.support.errors import printable
from trickgym.envs.tables.text import FACE_DOWN

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_AS_TEXT = "\ufe0e"  # keeps phones from drawing a suit as an emoji
_CARD = re.compile(r"(?<![^\s(_])((?:1?[1-9]|[A-Z])[CDHS])\b")
_BID = re.compile(r"\bbid(?=\d)")


class _Piece(NamedTuple):
    text: str
    suit: str = ""  # if it is a card


def _pieces(words: str) -> Iterator[_Piece]:
    """Words as a player would write them, with each card apart."""
    parts = _CARD.split(_BID.sub("bid ", words))
    for before, card in zip(parts[::2], parts[1::2], strict=False):
        yield _Piece(re.sub("call_$", "call ", before))
        yield _Piece(card[:-1].replace("T", "10") + _SYMBOLS[card[-1]] + _AS_TEXT, card[-1])
    yield _Piece(parts[-1])


def _verb(position: Mapping[str, Any]) -> str:
    if position["tricks"]:
        return "Played"
    return "Said" if is_call(position["action"]) else "Put away"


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
    return template.render(report=report, seat=seat, decisions=decisions, pages=pages, verb=_verb, mark=_mark) + "\n"
