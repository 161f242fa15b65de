"""What one move gains over another, in a card player's words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trickgym.agents.games.any_game import AHEAD
from trickgym.agents.search.agent import Analysis
from trickgym.agents.search.rollouts import TALLIES

_MOST_EVENTS = 2
# The least differences that are worth a word.
_CHANCE = 0.03
_AMOUNTS = {"tricks": 0.1, "card points": 0.5}


class Change(NamedTuple):
    """In how often something happens, or in the mean of a tally."""

    made: float
    better: float
    covariance: float  # of the thing with the value, over both moves

    @property
    def size(self) -> float:
        return abs(self.better - self.made)

    @property
    def helps(self) -> bool:
        return (self.better - self.made) * self.covariance > 0

    @property
    def worth(self) -> float:
        """What this change of a chance would gain by itself."""
        chance = (self.made + self.better) / 2
        return self.size * abs(self.covariance) / (chance * (1 - chance))


def changes(analyses: Sequence[Analysis], made: str, better: str, events: Sequence[str]) -> dict[str, Change]:
    """Of each tally and each event. The first event is about one trick, and is worth what tricks are."""
    rows = [(each, [each.actions.index(made), each.actions.index(better)]) for each in analyses]
    means = np.mean([each.means[both] for each, both in rows], axis=0)
    products = np.mean([each.products[both] for each, both in rows], axis=(0, 1))
    covariances = products - means.mean(axis=0) * np.mean([each.values[both] for each, both in rows])
    covariances[len(TALLIES)] = np.copysign(covariances[len(TALLIES)], covariances[0])
    return dict(zip((*TALLIES, *events), map(Change, *means.tolist(), covariances.tolist()), strict=False))


def _with_subject(event: str) -> str:
    """An event is about the seat's team or side, or else begins with what the seat does."""
    first, _, rest = event.partition(" ")
    return f"your {event}" if first in ("team", "side") else f"you {first.removesuffix('s')} {rest}"


def _gain(event: str, change: Change) -> str:
    how = "raises the chance" if change.better > change.made else "lowers the risk"
    return f"{how} that {_with_subject(event)}, from {change.made:.0%} to {change.better:.0%}"


def what_it_gains(better: str, found: dict[str, Change]) -> str:
    """Only what speaks for the better move, the weightiest first. It gives no points, since the cost does."""
    helping = {name: change for name, change in found.items() if change.helps}
    events = [name for name, change in helping.items() if name not in TALLIES and change.size >= _CHANCE]
    events.sort(key=lambda name: (name == AHEAD, -helping[name].worth))  # which only restates the gain
    taken = [
        f"{change.size:.1f} {'more' if change.better > change.made else 'fewer'} {name}"
        for name, change in helping.items()
        if change.size >= _AMOUNTS.get(name, np.inf)
    ]
    if events:
        reason = f"{better} {'; and '.join(_gain(name, found[name]) for name in events[:_MOST_EVENTS])}."
    elif taken:
        reason = f"With {better} you take {' and '.join(taken)}, on average."
    else:
        reason = f"{better} does better on average, though no one outcome changes much."
    if found["margin"].better <= found["margin"].made:
        reason += " It gains nothing in this hand's score alone, and the gain is in the chance of winning the match."
    return reason
