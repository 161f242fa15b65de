"""A review as one HTML page that fetches nothing. It has no script: radio buttons step through a hand."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from trickgym.agents.evaluation import pages
from trickgym.agents.evaluation.pages import Report
from trickgym.envs.core.cards import is_call
from trickgym.envs.errors import printable
from trickgym.envs.text import FACE_DOWN

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_CARD = re.compile(r"(?<![^\s(_])([2-9TJQKA])([CDHS])\b")
_BID = re.compile(r"\bbid(?=\d)")
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; max-width: 48rem; margin: 1.2rem auto; padding: 0 .7rem; color: #1d2420 }
h1 { font-size: 1.4rem } h2 { margin-top: 2rem; font-size: 1.2rem } h3 { margin: 0 0 .4rem; font-size: 1rem }
article { margin: .7rem 0; padding: .7rem; border: 1px solid #cdd7d0; border-radius: 10px; overflow-wrap: anywhere }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem .15rem 0; text-align: left; vertical-align: top } th { white-space: nowrap }
.figures td, .figures th { border-bottom: 1px solid #dde3df; white-space: normal }
.figures th:first-child { overflow-wrap: anywhere }
.felt { display: flex; flex-wrap: wrap; gap: 5px; margin: .5rem 0; padding: .5rem; border-radius: 8px; background: #1d6b47; color: #fff }
figure { margin: 0 .4rem 0 0; font-size: .75rem; text-align: center }
.card { display: inline-block; min-width: 1.9em; padding: .55em .2em; border: 1px solid #0005; border-radius: 5px;
  background: #fdfaf1; color: #1c1d22; font: 700 1.05rem Georgia, serif; font-variant-numeric: lining-nums; text-align: center }
.red { color: #c21f30 } .made { outline: 3px solid #f0a23a } .better { outline: 3px solid #6fe39c }
.mistake { color: #a3261a } summary { padding: .4rem 0; font-weight: 600; cursor: pointer }
.steps > input { position: fixed; top: 0; opacity: 0; pointer-events: none } .steps > input:not(:checked) + article { display: none }
.steps > input:focus-visible + article { outline: 2px solid #2a7de1 }
nav { display: flex; justify-content: space-between; align-items: center; margin-bottom: .5rem }
label { padding: .4rem .9rem; border: 1px solid #7d8c84; border-radius: 8px; cursor: pointer }
"""


def _text(words: str) -> str:
    return escape(printable(words))


def _face(card: re.Match[str]) -> str:
    return f'<span class="{"red" * (card[2] in "DH")}">{card[1].replace("T", "10")}{_SYMBOLS[card[2]]}\ufe0e</span>'


def _with_suits(words: str) -> str:
    return _BID.sub("bid ", _CARD.sub(_face, _text(words))).replace("call_<", "call <")


def _card(name: str, mark: str = "") -> str:
    return f'<span class="card {mark}">{_with_suits(name)}</span>'


def _table(rows: pages.Rows, headings: Sequence[str] = ()) -> str:
    head = "".join(f"<th>{_with_suits(heading)}</th>" for heading in headings)
    body = "".join(
        f"<tr><th>{_text(first)}</th>{''.join(f'<td>{_with_suits(cell)}</td>' for cell in rest)}</tr>"
        for first, *rest in rows
    )
    return f'<table class="figures"><tr>{head}</tr>{body}</table>' if headings else f"<table>{body}</table>"


def _trick(report: Report, position: Mapping[str, Any]) -> str:
    def figure(seat: int, face: str, leads: bool) -> str:
        caption = _text(pages.name_of(report, seat)) + "<br>leads" * leads
        return f"<figure>{face}<figcaption>{caption}</figcaption></figure>"

    moves = [*position["tricks"][-1], (position["seat"], "?")]
    return f'<div class="felt">{"".join(figure(by, _card(card), not at) for at, (by, card) in enumerate(moves))}</div>'


def _verdict(position: Mapping[str, Any], decision: Mapping[str, Any] | None) -> str:
    action = position["action"]
    verb = "Said" if is_call(action) and not position["tricks"] else "Played" if position["tricks"] else "Put away"
    made = f"{verb} <b>{_with_suits(action)}</b>."
    if decision is None:
        return f"<p>{made}</p>"
    exact = pages.open_hand(decision)
    more = [f"With all cards face up: {exact}."] * bool(exact) + pages.notes(decision)
    remarks = "".join(f"<p>{_text(remark)}</p>" for remark in more)
    if decision["choice"] == action:
        return f"<p>{made} The agent agrees.</p>{remarks}"
    choice, cost = f"<b>{_with_suits(decision['choice'])}</b>", pages.cost_of(decision)
    if decision["mistake"]:
        judgement = f'<span class="mistake">Better was {choice}, by {cost} points.</span>'
    else:
        judgement = f"The agent would choose {choice}, but the gain of {cost} is too small to be sure of."
    chances = _table(pages.odds(decision), ["How often", action, decision["choice"]]) * bool(decision["odds"])
    return f"<p>{made} {judgement}</p>{chances}{remarks}"


def _position(report: Report, hand: int, position: Mapping[str, Any], decision: Mapping[str, Any] | None) -> str:
    marks = ({decision["choice"]: "better"} if decision else {}) | {position["action"]: "made"} | {FACE_DOWN: ""}
    name = _text(pages.name_of(report, position["seat"]))
    return (
        f"<h3>Hand {hand}, {position['place']}: {name}</h3>{_table(pages.setting(report, position))}"
        + (_trick(report, position) if position["tricks"] else "")
        + f'<div class="felt" aria-label="Holding">{"".join(_card(c, marks.get(c, "")) for c in position["cards"])}</div>'
        + _verdict(position, decision)
    )


def _hand(report: Report, hand: int) -> str:
    positions = report["positions"][hand - 1]
    decisions = {decision["move"]: decision for decision in report["decisions"] if decision["hand"] == hand}
    steps = [_position(report, hand, position, decisions.get(move)) for move, position in enumerate(positions)]
    steps.append("<h3>The score</h3>" + "".join(f"<p>{_with_suits(line)}</p>" for line in report["accounts"][hand - 1]))
    parts = []
    for at, step in enumerate(steps):
        back, on = (f"h{hand}m{(at + change) % len(steps)}" for change in (-1, 1))
        parts.append(
            f'<input type="radio" name="h{hand}" id="h{hand}m{at}" aria-label="Move {at + 1}"{" checked" * (not at)}>'
            f'<article><nav><label for="{back}">Back</label>{at + 1} of {len(steps)}<label for="{on}">Next</label></nav>'
            f"{step}</article>"
        )
    mistakes = sum(decision["mistake"] for decision in decisions.values())
    summary = f"Hand {hand}" + f": {mistakes} mistake{'s' * (mistakes > 1)}" * bool(mistakes)
    return f'<details><summary>{summary}</summary><div class="steps">{"".join(parts)}</div></details>'


def as_html(report: Report, seat: int | None = None) -> str:
    """It opens with the costliest moves: those of one seat, if that is given."""
    title, (headings, *totals) = _text(pages.title(report)), pages.totals(report)
    lessons = [
        f"<article>{_position(report, decision['hand'], pages.position_of(report, decision), decision)}</article>"
        for decision in pages.lessons(report, seat)
    ]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1><p>{_text(pages.legend(report))}</p>",
        f"<h2>{'The' if seat is None else 'Your'} costliest moves</h2>",
        *(lessons or ["<p>No move was a clear mistake.</p>"]),
        f"<h2>Totals</h2>{_table(totals, headings)}<h2>Step through a hand</h2>",
        *(_hand(report, hand) for hand in range(1, report["hands"] + 1)),
    ]
    return "\n".join(parts) + "</html>\n"
