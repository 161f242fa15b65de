"""How a match of so many hands stands, as the networks of two games read it. The record must have `match_hands`.

Gaps are measured by a *softness*, which is about how far the totals can still move. `spread` is the standard deviation
of one seat's points in a hand.
"""

from typing import Any

import numpy as np

from trickgym.agents.games.encoding import when
from trickgym.envs.core.layout import Layout, level, put, put_in, thermometer
from trickgym.envs.core.state import HAND, MATCH
from trickgym.envs.core.tricks import seat_at
from trickgym.envs.jit.bits import square_root
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.record import Array

_SOFTNESS = 0.8
_MOST_SEATS = 7
_MOST_LEFT = 12  # in a training hand

# All are clear at the start of a long match, as they are outside one.
LAYOUT = Layout()
_ENDING = LAYOUT.field("ending", level(5), "at most five hands are left, down to this one alone")
_AHEAD = LAYOUT.field("ahead", level(8), "of the best rival, in halves of the softness, as are the rest")
_BEHIND = LAYOUT.field("behind", level(12), "")
_WINNER = LAYOUT.field("winner", level(4), "how far the seat that is winning this trick trails the best rival")
_TAKER = LAYOUT.field("taker", level(4), "")
_TRAILS = LAYOUT.seat_field("trails", level(4), "for each other seat")
_SHARED_BITS = LAYOUT.shared_bits
_SEAT_BITS = LAYOUT.seat_bits
BITS = LAYOUT.size(_MOST_SEATS - 1)


@kernel
def encode(t: Any, spread: float, words: Array) -> None:
    if t.episode == HAND:
        return
    left = max(t.match_hands - t.hands_played, 1)
    steps = 2 / (_SOFTNESS * spread * square_root(left))  # in a point
    best = -1 << 40
    for other in range(t.seats):
        best = best if other == t.seat else max(best, t.scores[other])
    put(words, _ENDING, thermometer(_ENDING.width + 1 - left, _ENDING.width))
    put(words, _AHEAD, thermometer(int((t.scores[t.seat] - best) * steps), _AHEAD.width))
    put(words, _BEHIND, thermometer(int((best - t.scores[t.seat]) * steps), _BEHIND.width))
    for place in range(1, t.seats):
        other = seat_at(t.seat, place, t.seats)
        trails = thermometer(int((best - t.scores[other]) * steps + 1) >> 1, _TRAILS.width)
        put_in(words, _SHARED_BITS + (place - 1) * _SEAT_BITS, _TRAILS, trails)
        put(words, _WINNER, when((other == t.winner) & (t.trick != 0), trails))
        put(words, _TAKER, when(other == t.taker, trails))


def situations(tables: Array, spread: float, random: np.random.Generator) -> None:
    """Set half of the training hands in a match, mostly near its end."""
    in_match = random.random(len(tables)) < 0.5
    played = random.integers(1, tables["match_hands"].clip(2, 2 * _MOST_LEFT))
    scores = random.normal(0, spread, tables["scores"].shape) * np.sqrt(played * in_match)[:, None]
    is_seated = np.arange(scores.shape[1]) < tables["seats"][:, None]
    left = random.geometric(0.4, len(tables)).clip(max=_MOST_LEFT)
    tables["episode"] = np.where(in_match, MATCH, HAND)
    tables["scores"] = np.rint(scores) * is_seated
    tables["match_hands"] = np.where(in_match, left, tables["match_hands"])
