"""What a Sheepshead seat observes."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.layout import (
    BLOCK_WORDS,
    FLAG,
    Layout,
    binary,
    clear,
    expand_seats,
    one_of,
    put,
    put_each,
    set_of,
    sign_first,
    signed,
)
from trickgym.envs.core.observation import declare_common, put_common, put_common_seats
from trickgym.envs.games.sheepshead.rules import (
    ALL_PASS,
    CARDS,
    HAND_SIZE,
    PARTNER_CARD,
    PHASES,
    SEATS,
    SUITS,
    Sheepshead,
    points_in,
)
from trickgym.envs.jit.bits import has
from trickgym.envs.jit.compile import implements
from trickgym.envs.jit.lanes import lanes, places
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

SAFE_AT = (30, 31)
_LOWER_SAFE_AT = SAFE_AT[0]

LAYOUT = Layout()
_COMMON = declare_common(LAYOUT, CARDS, SUITS, PHASES, HAND_SIZE)
_BLIND = LAYOUT.field("blind", set_of(CARDS), "the blind, if you picked it")
_BURIED = LAYOUT.field("buried", set_of(CARDS), "your own bury")
_ALONE = LAYOUT.field("alone", FLAG, "the picker said `alone`")
_TRICK_POINTS = LAYOUT.field("trick_points", binary(6), "the card points in this trick")
_DOUBLERS = LAYOUT.field("doublers", binary(10), "the doublers that are up")
_HANDS_PLAYED = LAYOUT.field("hands_played", binary(10), "the hands finished in this episode")
_HANDS = LAYOUT.field("hands", binary(10), "the option")
_ALL_PASS = LAYOUT.field("all_pass", one_of(ALL_PASS), "the option")
_DOUBLE_ON_BUMP = LAYOUT.field("double_on_bump", FLAG, "the option")
_SAFE_AT = LAYOUT.field("picker_safe_at", one_of(SAFE_AT), "the option")
_GO_ALONE = LAYOUT.field("go_alone", FLAG, "the option")
_PASSED = LAYOUT.seat_field("passed", FLAG, "it passed")
_PICKER = LAYOUT.seat_field("picker", FLAG, "it picked")
_PARTNER = LAYOUT.seat_field("partner", FLAG, "you know that it is the picker's partner")
_CARD_POINTS = LAYOUT.seat_field("card_points", binary(7), "the card points in its tricks")
_SCORES = LAYOUT.seat_field("scores", signed(17), "its total")

_SIZES, _WORDS = LAYOUT.sizes, LAYOUT.words(SEATS)


@implements(rules.observe, Sheepshead)
def observe(t: Sheepshead, seat: int, out: Array) -> None:
    words, blocks = stack(np.int64, _WORDS), stack(np.int64, BLOCK_WORDS)
    clear(words)
    clear(blocks)
    put_common(words, _COMMON, t, seat)
    put(words, _BLIND, t.taken_up * (seat == t.taker))
    put(words, _BURIED, t.buried * (seat == t.taker))
    put(words, _ALONE, t.alone)
    put(words, _TRICK_POINTS, points_in(t.trick))
    put(words, _DOUBLERS, t.doublers)
    put(words, _HANDS_PLAYED, t.hands_played)
    put(words, _HANDS, t.match_hands)
    put(words, _ALL_PASS, 1 << t.all_pass)
    put(words, _DOUBLE_ON_BUMP, t.double_on_bump)
    put(words, _SAFE_AT, 1 << (t.picker_safe_at - _LOWER_SAFE_AT))
    put(words, _GO_ALONE, t.go_alone)
    each, has_sides = places(t.hands), (t.taker >= 0) & (t.alone == 0)
    turn = each - t.dealer - 1 + SEATS * (each <= t.dealer)
    has_jack = has(lanes(t.played), PARTNER_CARD) | has(t.hands[seat], PARTNER_CARD) & (each == seat)
    put_common_seats(blocks, _COMMON, t)
    put_each(blocks, _PASSED, t.passes > turn)
    put_each(blocks, _PICKER, each == t.taker)
    put_each(blocks, _PARTNER, has_jack & has_sides & (each != t.taker))
    put_each(blocks, _CARD_POINTS, lanes(t.card_points))
    put_each(blocks, _SCORES, sign_first(lanes(t.scores)))
    expand_seats(words, _SIZES, blocks, seat, SEATS, out)
