"""How a match stands, as bits for a network. In a single hand they are all clear.

How near the end is comes from asking the rules: would the match be over after so many more points, or hands?
"""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.layout import FLAG, WORD, Layout, clear, expand, level, put, put_in, thermometer
from trickgym.envs.core.state import HAND, RUNNING, SEATS_IN_VOIDS, State
from trickgym.envs.core.tricks import seat_at
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import copy_of, stack
from trickgym.envs.jit.record import Array

STEPS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512])  # of points
_STEPS = len(STEPS)

LAYOUT = Layout()
_IN_A_MATCH = LAYOUT.field("in_a_match", FLAG, "the episode is a match")
_LAST_HANDS = LAYOUT.field(
    "last_hands", level(5), "5 if this hand is the last whatever it scores, 4 if the next is, ..."
)
_AHEAD = LAYOUT.seat_field("ahead", level(_STEPS), "the steps by which it leads you")
_BEHIND = LAYOUT.seat_field("behind", level(_STEPS), "those by which it trails you")
_GAIN_ENDS = LAYOUT.seat_field("gain_ends", level(_STEPS), "the steps that, if it gained them, would end the match")
_LOSS_ENDS = LAYOUT.seat_field("loss_ends", level(_STEPS), "those that would if it lost them")
_SHARED_BITS = LAYOUT.shared_bits
_SIDE_BITS = LAYOUT.seat_bits
_WORDS = LAYOUT.size(SEATS_IN_VOIDS) // WORD + 2


@kernel
def _steps_in(points: int) -> int:
    steps = 0
    for step in range(_STEPS):
        steps += STEPS[step] <= points
    return steps


@kernel
def _steps_that_end(t: State, later: State, side: int, sides: int, sign: int) -> int:
    """Counted from the largest."""
    steps = 0
    while steps < _STEPS:
        for seat in range(t.seats):
            later.scores[seat] = t.scores[seat] + (sign * STEPS[_STEPS - 1 - steps] if seat % sides == side else 0)
        if rules.match_status(later) == RUNNING:
            break
        steps += 1
    return steps


@kernel
def write_standings(t: State, sides: int, words: Array) -> None:
    """For the seat to act, with a block for each side from its own on. The words must be clear."""
    if t.episode == HAND:
        return
    later = copy_of(t)
    last_hands = _LAST_HANDS.width
    later.hands_played += 1
    while last_hands and rules.match_status(later) == RUNNING:  # the rules are never asked about a hand past the last
        later.hands_played += 1
        last_hands -= 1
    later.hands_played = t.hands_played + 1
    put(words, _IN_A_MATCH, 1)
    put(words, _LAST_HANDS, thermometer(last_hands, _LAST_HANDS.width))
    for place in range(sides):
        other = seat_at(t.seat, place, t.seats)
        at = _SHARED_BITS + place * _SIDE_BITS
        lead = t.scores[other] - t.scores[t.seat]
        put_in(words, at, _AHEAD, thermometer(_steps_in(lead), _STEPS))
        put_in(words, at, _BEHIND, thermometer(_steps_in(-lead), _STEPS))
        if last_hands < _LAST_HANDS.width:
            put_in(words, at, _GAIN_ENDS, thermometer(_steps_that_end(t, later, other % sides, sides, 1), _STEPS))
            put_in(words, at, _LOSS_ENDS, thermometer(_steps_that_end(t, later, other % sides, sides, -1), _STEPS))


@Entry
def show_standings(tables: Array, sides: int, out: Array, start: int, stop: int) -> None:
    words = stack(np.int64, _WORDS)
    for i in range(max(start, 0), stop):
        clear(words)
        write_standings(tables[i], sides, words)
        expand(words, _SHARED_BITS + sides * _SIDE_BITS, out[i])
