"""A review's report as text, or as one HTML page. Both are drawn from the same rows."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from trickgym.envs.errors import printable

Report = Mapping[str, Any]
_MOVE_HEADINGS = ["when", "player", "holding", "made", "agent", "cost", "open hand", "notes"]
_LEGEND = (
    "A cost is the margin that the agent's choice would have gained, from that player's view, ± one standard error. "
    "Open hand is the exact margin with all cards face up: after the move made, and after the best."
)
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1d2420 }
h2 { margin: 1.6rem 0 .4rem; font-size: 1.1rem } div { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .6rem; border-bottom: 1px solid #dde3df; white-space: nowrap }
td:last-child { white-space: normal } th { background: #eef3ef } .mistake { background: #fde8e6; font-weight: 600 }
"""


class Section(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: list[tuple[list[str], bool]]  # cells, and whether the row is a mistake


def _move(report: Report, decision: Mapping[str, Any], when: str) -> tuple[list[str], bool]:
    agreed, exact = decision["choice"] == decision["action"], decision["open_hand"]
    notes = ["mistake"] * decision["mistake"] + ["an unknown card was sampled"] * decision["sampled"]
    cells = [
        when,
        report["players"][decision["seat"]]["name"],
        " ".join(decision["cards"]),
        decision["action"],
        "same" if agreed else decision["choice"],
        "" if agreed else f"{decision['cost']:.2f} ± {decision['error']:.2f}",
        f"{exact[decision['action']]:+g}, best {max(exact.values()):+g}" if exact else "",
        "; ".join(notes + decision["comments"]),
    ]
    return cells, decision["mistake"]


def _sections(report: Report) -> Iterator[Section]:
    for hand, decisions in itertools.groupby(report["decisions"], key=lambda decision: decision["hand"]):
        yield Section(f"Hand {hand}", _MOVE_HEADINGS, [_move(report, d, d["place"]) for d in decisions])
    totals = [
        [
            p["name"],
            str(score),
            f"{p['agreed']} of {p['decisions']}",
            f"{p['cost']:.2f} ± {p['error']:.2f}",
            str(p["mistakes"]),
        ]
        for p, score in zip(report["players"], report["scores"], strict=True)
    ]
    yield Section("Totals", ["player", "score", "agreed", "cost", "mistakes"], [(row, False) for row in totals])
    worst = [_move(report, d, f"hand {d['hand']}, {d['place']}") for p in report["players"] for d in p["worst"]]
    if worst:
        yield Section("Each player's worst moves", _MOVE_HEADINGS, worst)


def _introduction(report: Report) -> tuple[str, str]:
    skipped = f" {report['skipped']} moves are not judged, since the record does not show the cards." * bool(
        report["skipped"]
    )
    return f"{report['title'] or report['game']}, reviewed by {report['agent']}", _LEGEND + skipped


def as_text(report: Report) -> str:
    lines = list(map(printable, _introduction(report)))
    for section in _sections(report):
        rows = [section.headings, *(list(map(printable, cells)) for cells, _ in section.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", section.title, *(("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)]
    return "\n".join(lines)


def _html(text: str) -> str:
    return escape(printable(text))


def as_html(report: Report) -> str:
    """Self-contained, with no script. The totals come first."""
    title, legend = map(_html, _introduction(report))
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1><p>{legend}</p>",
    ]
    for section in sorted(_sections(report), key=lambda section: section.title.startswith("Hand")):
        parts.append(
            f"<h2>{section.title}</h2><div><table><tr>{''.join(f'<th>{h}</th>' for h in section.headings)}</tr>"
        )
        for cells, mistake in section.rows:
            opening = '<tr class="mistake">' if mistake else "<tr>"
            parts.append(opening + "".join(f"<td>{_html(cell)}</td>" for cell in cells) + "</tr>")
        parts.append("</table></div>")
    return "\n".join(parts) + "</html>\n"
