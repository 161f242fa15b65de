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
_MOVE_HEADINGS = ["when", "player", "holding", "made", "coach", "cost", "notes"]
_COACHES = {"expert": "our strongest player", "search": "our searching player", "policy": "our trained player"}


def title(report: Report) -> str:
    coach = _COACHES.get(report["agent"].partition(":")[0], report["agent"])
    return f"{report['title'] or report['game'].replace('_', ' ').capitalize()}, reviewed by {coach}"


def unit(report: Report) -> str:
    return "points, weighed by the match score" if report["for_the_match"] else "points"


def legend(report: Report) -> str:
    sentences = [
        "The coach sees only what the player could see. A move's cost is what the coach's move would have gained on "
        f"the opponents, on average, in {unit(report)}. The figure after ± is its standard error.",
        "A point counts for more when it could decide the match." * report["for_the_match"],
        "A mistake is a cost too large to be luck, and only mistakes are given one.",
        f"{report['skipped']} moves are not judged, since the record does not show the cards."
        * bool(report["skipped"]),
    ]
    return " ".join(filter(None, sentences))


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


def _calls(report: Report, moves: Sequence[Sequence[Any]]) -> Iterator[tuple[int, str]]:
    """With the cards that a seat chose in a row as one move."""
    for (seat, are_calls), run in itertools.groupby(moves, lambda move: (move[0], is_call(move[1]))):
        actions = [action for _, action in run]
        unseen = f"{len(actions)} cards" if actions[1:] else "a card"
        cards = report["secret_move"].format(unseen if FACE_DOWN in actions else " ".join(actions))
        yield from ((seat, action) for action in (actions if are_calls else [cards]))


def setting(report: Report, position: Mapping[str, Any]) -> Rows:
    """The public facts of a position, each under a heading."""
    seats = [
        f"{name_of(report, seat)} {won} ({', '.join(roles)})" if roles else f"{name_of(report, seat)} {won}"
        for seat, (won, roles) in enumerate(zip(position["won"], position["roles"], strict=True))
    ]
    rows = [
        ["Deal", ", ".join([f"dealt by {name_of(report, position['dealer'])}", *position["facts"]])],
        ["Calls", said(report, list(_calls(report, position["calls"])))],
        ["Tricks won", ", ".join(seats) if position["tricks"] else ""],
        *([f"Trick {number}", said(report, trick)] for number, trick in enumerate(position["tricks"][:-1], 1)),
    ]
    return [row for row in rows if row[1]]


def cost_of(decision: Mapping[str, Any]) -> str:
    return f"{decision['cost']:z.2f} ± {decision['error']:.2f}"


def odds(decision: Mapping[str, Any]) -> Rows:
    """How often each thing happens: after the coach's choice, and after the move made."""
    return [[event, *(f"{chance:.0%}" for chance in chances[::-1])] for event, chances in decision["odds"].items()]


def open_hand(decision: Mapping[str, Any]) -> str:
    """What the solver says, which knows more than the player could."""
    if not (exact := decision["open_hand"]) or len(set(exact.values())) == 1:
        return ""
    best = [card for card, value in exact.items() if value == max(exact.values())]
    verdict = "this was as good as any" if decision["action"] in best else f"{' or '.join(best)} was best"
    return f"had every card been face up, {verdict}"


def notes(decision: Mapping[str, Any]) -> list[str]:
    comments = list(decision["comments"])
    return (
        ["one of the player's cards is not recorded, and was guessed at", *comments]
        if decision["sampled"]
        else comments
    )


def totals(report: Report) -> Rows:
    rows = (
        [
            p["name"],
            str(-score if report["penalties"] else score),
            f"{p['agreed']} of {p['decisions']}",
            cost_of(p),
            str(p["mistakes"]),
        ]
        for seat, (p, score) in enumerate(zip(report["players"], report["scores"], strict=True))
        if report["seat"] in (None, seat)
    )
    return [["player", "score", "agreed with the coach", "cost of mistakes", "mistakes"], *rows]


def _move(report: Report, decision: Mapping[str, Any]) -> list[str]:
    agreed = decision["choice"] == decision["action"]
    return [
        decision["place"],
        name_of(report, decision["seat"]),
        " ".join(decision["cards"]),
        decision["action"],
        "same" if agreed else decision["choice"],
        cost_of(decision) if decision["mistake"] else "",
        "; ".join(filter(None, ["mistake" * decision["mistake"], open_hand(decision), *notes(decision)])),
    ]


def _sections(report: Report) -> Iterator[tuple[str, Rows]]:
    for decision in lessons(report):
        position = position_of(report, decision)
        trick = [["This trick", said(report, trick) or "to lead"] for trick in position["tricks"][-1:]]
        moves = f"{decision['action']}, where {decision['choice']} was better by {cost_of(decision)} {unit(report)}"
        chances = [
            ["", f"{event}: {better} with {decision['choice']}, {made} with {decision['action']}"]
            for event, better, made in odds(decision)
        ]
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
    lines = [printable(title(report)), legend(report)]
    for heading, rows in _sections(report):
        lines += ["", printable(heading), textwrap.indent(columns(rows, "left"), "  ")]
    return "\n".join(lines)
