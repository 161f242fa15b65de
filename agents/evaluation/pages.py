"""A review's report in words, and as text for a terminal. `webpage` draws the same words."""

import itertools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import is_call
from trickgym.envs.support.columns import columns
from trickgym.envs.support.errors import printable
from trickgym.envs.tables.text import FACE_DOWN

Report = Mapping[str, Any]
Rows = list[list[str]]
MOST_LESSONS = 5
LEGEND = (
    "A move's cost is how many points of margin the agent's choice would have gained on average, given only what that "
    "player could see, ± one standard error. A mistake is a cost too large to be noise."
)
_MOVE_HEADINGS = ["when", "player", "holding", "made", "agent", "cost", "open hand", "notes"]
_OPEN_HAND = "Open hand is the exact margin with all cards face up: after the move made, and after the best."


def title(report: Report) -> str:
    return f"{report['title'] or report['game']}, reviewed by {report['agent']}"


def legend(report: Report) -> str:
    if not report["skipped"]:
        return LEGEND
    return f"{LEGEND} {report['skipped']} moves are not judged, since the record does not show the cards."


def name_of(report: Report, seat: int) -> str:
    return str(report["players"][seat]["name"])


def mistakes(report: Report, seat: int | None = None) -> list[Mapping[str, Any]]:
    """Of one seat or of all, the costliest first."""
    found = (d for d in report["decisions"] if d["mistake"] and seat in (None, d["seat"]))
    return sorted(found, key=lambda decision: -decision["cost"])


def lessons(report: Report, seat: int | None = None) -> list[Mapping[str, Any]]:
    return mistakes(report, seat)[:MOST_LESSONS]


def the_rest(report: Report, seat: int | None = None) -> Rows:
    """Where to find each mistake that is not among the lessons."""
    return [
        [f"Hand {d['hand']}, {d['place']}", name_of(report, d["seat"]), cost_of(d), d["reason"]]
        for d in mistakes(report, seat)[MOST_LESSONS:]
    ]


def position_of(report: Report, decision: Mapping[str, Any]) -> Mapping[str, Any]:
    position: Mapping[str, Any] = report["positions"][decision["hand"] - 1][decision["move"]]
    return position


def said(report: Report, moves: Sequence[Sequence[Any]]) -> str:
    return ", ".join(f"{name_of(report, seat)} {action}" for seat, action in moves)


def _call(report: Report, action: str) -> str:
    return action if is_call(action) else report["secret_move"].format("a card" if action == FACE_DOWN else action)


def setting(report: Report, position: Mapping[str, Any]) -> Rows:
    """The public facts of a position, each under a heading."""
    seats = [
        f"{name_of(report, seat)} {won} ({', '.join(roles)})" if roles else f"{name_of(report, seat)} {won}"
        for seat, (won, roles) in enumerate(zip(position["won"], position["roles"], strict=True))
    ]
    rows = [
        ["Deal", ", ".join([f"dealt by {name_of(report, position['dealer'])}", *position["facts"]])],
        ["Calls", said(report, [(seat, _call(report, action)) for seat, action in position["calls"]])],
        ["Tricks won", ", ".join(seats) if position["tricks"] else ""],
        *([f"Trick {number}", said(report, trick)] for number, trick in enumerate(position["tricks"][:-1], 1)),
    ]
    return [row for row in rows if row[1]]


def cost_of(decision: Mapping[str, Any]) -> str:
    return f"{decision['cost']:z.2f} ± {decision['error']:.2f}"


def odds(decision: Mapping[str, Any]) -> Rows:
    """How often each thing happens: after the move made, and after the agent's choice."""
    return [[event, *(f"{chance:.0%}" for chance in chances)] for event, chances in decision["odds"].items()]


def open_hand(decision: Mapping[str, Any]) -> str:
    exact = decision["open_hand"]
    return f"{exact[decision['action']]:+g}, best {max(exact.values()):+g}" if exact else ""


def notes(decision: Mapping[str, Any]) -> list[str]:
    comments = list(decision["comments"])
    return ["an unknown card was sampled", *comments] if decision["sampled"] else comments


def totals(report: Report) -> Rows:
    rows = (
        [p["name"], str(score), f"{p['agreed']} of {p['decisions']}", cost_of(p), str(p["mistakes"])]
        for seat, (p, score) in enumerate(zip(report["players"], report["scores"], strict=True))
        if report["seat"] in (None, seat)
    )
    return [["player", "score", "agreed", "cost", "mistakes"], *rows]


def _move(report: Report, decision: Mapping[str, Any]) -> list[str]:
    agreed = decision["choice"] == decision["action"]
    return [
        decision["place"],
        name_of(report, decision["seat"]),
        " ".join(decision["cards"]),
        decision["action"],
        "same" if agreed else decision["choice"],
        "" if agreed else cost_of(decision),
        open_hand(decision),
        "; ".join(["mistake", *notes(decision)] if decision["mistake"] else notes(decision)),
    ]


def _sections(report: Report) -> Iterator[tuple[str, Rows]]:
    for decision in lessons(report):
        position = position_of(report, decision)
        trick = [["This trick", said(report, trick) or "to lead"] for trick in position["tricks"][-1:]]
        moves = f"{decision['action']}, where {decision['choice']} was better by {cost_of(decision)}"
        chances = [["", f"{event}: {made} against {better}"] for event, made, better in odds(decision)]
        yield (
            f"Costly: hand {decision['hand']}, {decision['place']}, {name_of(report, decision['seat'])}",
            [
                *setting(report, position),
                *trick,
                ["Holding", " ".join(position["cards"])],
                ["Made", moves],
                ["Why", decision["reason"]],
                *chances,
            ],
        )
    if rest := the_rest(report):
        yield "The smaller mistakes, which are also marked in their hands below", rest
    yield "Totals", totals(report)
    for hand, decisions in itertools.groupby(report["decisions"], key=lambda decision: decision["hand"]):
        yield f"Hand {hand}", [_MOVE_HEADINGS, *(_move(report, decision) for decision in decisions)]


def as_text(report: Report) -> str:
    lines = [printable(title(report)), f"{legend(report)} {_OPEN_HAND}"]
    for heading, rows in _sections(report):
        lines += ["", printable(heading), textwrap.indent(columns(rows, "left"), "  ")]
    return "\n".join(lines)
