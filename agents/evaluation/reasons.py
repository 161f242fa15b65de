"""What one move gains over another, in a card player's words."""

from collections.abc import Mapping

_MOST_EVENTS = 2
# The least differences that are worth a word.
_CHANCE = 0.03
_AMOUNTS = {"tricks": 0.1, "card points": 0.5}
_POINTS = 0.005


def _more(difference: float, what: str, decimals: int = 1) -> str:
    return f"{abs(difference):.{decimals}f} {'more' if difference > 0 else 'fewer'} {what}"


def _on_average(gains: Mapping[str, float]) -> str:
    taken = [_more(gains[what], what) for what, least in _AMOUNTS.items() if abs(gains[what]) >= least]
    theirs = gains["points"] - gains["margin"]
    clauses = [f"you take {' and '.join(taken)}"] if taken else []
    if abs(gains["points"]) >= _POINTS:
        clauses.append(f"you score {_more(gains['points'], 'points', 2)}")
    if abs(theirs) >= _POINTS:
        clauses.append(f"your opponents score {_more(theirs, 'points', 2)}")
    return f"On average {', '.join(clauses[:-1])}{', and ' * (len(clauses) > 1)}{clauses[-1]}." if clauses else ""


def what_it_gains(better: str, made: str, odds: Mapping[str, tuple[float, float]], gains: Mapping[str, float]) -> str:
    """`odds` has each event's chance after the move made and after the better one, and `gains` each tally's rise."""
    changes = sorted(odds, key=lambda event: -abs(odds[event][1] - odds[event][0]))[:_MOST_EVENTS]
    events = [
        f"{_with_subject(event)} {odds[event][1]:.0%} of the time, against {odds[event][0]:.0%} with {made}"
        for event in changes
        if abs(odds[event][1] - odds[event][0]) >= _CHANCE
    ]
    sentences = [f"With {better}, {'; and '.join(events)}." if events else f"{better} changes little but the score."]
    sentences.append(_on_average(gains))
    if gains["margin"] < _POINTS:
        sentences.append("It gains nothing in this hand alone, so any gain is in the chance of winning the match.")
    return " ".join(filter(None, sentences))


def _with_subject(event: str) -> str:
    """An event is about the seat's team or side, or else begins with what the seat does."""
    first, _, rest = event.partition(" ")
    return f"your {event}" if first in ("team", "side") else f"you {first.removesuffix('s')} {rest}"
