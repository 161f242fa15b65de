"""What a Sheepshead seat observes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.layout import (
    BLOCK_WORDS,
    FLAG,
    Layout,
    Slot,
    binary,
    clear,
    expand_seats,
    one_card_or_suit,
    one_of,
    put,
    put_each,
    set_of,
    sign_first,
    signed,
)
from trickgym.envs.core.observation import Common, declare_common, put_common, put_common_seats
from trickgym.envs.core.state import NOBODY, Cards
from trickgym.envs.games.sheepshead import calling
from trickgym.envs.games.sheepshead.calling import UNDER, WideSheepsheadState, under_card
from trickgym.envs.games.sheepshead.numbers import (
    CARDS,
    HAND_SIZE,
    PHASES,
    SEATS,
    SUITS,
    SheepsheadState,
    partners_card,
    points_in,
)
from trickgym.envs.games.sheepshead.rules import ALL_PASS, PARTNER_RULES
from trickgym.envs.jit.bits import either, has
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.lanes import lanes, places
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

SAFE_AT = (30, 31)
_LOWER_SAFE_AT = SAFE_AT[0]


class Slots(NamedTuple):
    """Where one layout keeps the fields that both have."""

    common: Common
    blind: Slot
    buried: Slot
    alone: Slot
    trick_points: Slot
    doublers: Slot
    hands_played: Slot
    hands: Slot
    all_pass: Slot
    double_on_bump: Slot
    safe_at: Slot
    go_alone: Slot
    passed: Slot
    picker: Slot
    partner: Slot
    card_points: Slot
    scores: Slot


def _declare(layout: Layout, phases: Sequence[str], score_digits: int) -> Slots:
    return Slots(
        declare_common(layout, CARDS, SUITS, phases, HAND_SIZE),
        layout.field("blind", set_of(CARDS), "the blind, if you picked it"),
        layout.field("buried", set_of(CARDS), "your own bury"),
        layout.field("alone", FLAG, "the picker said `alone`"),
        layout.field("trick_points", binary(6), "the card points in this trick"),
        layout.field("doublers", binary(10), "the doublers that are up"),
        layout.field("hands_played", binary(10), "the hands finished in this episode"),
        layout.field("hands", binary(10), "the option"),
        layout.field("all_pass", one_of(ALL_PASS), "the option"),
        layout.field("double_on_bump", FLAG, "the option"),
        layout.field("picker_safe_at", one_of(SAFE_AT), "the option"),
        layout.field("go_alone", FLAG, "the option"),
        layout.seat_field("passed", FLAG, "it passed"),
        layout.seat_field("picker", FLAG, "it picked"),
        layout.seat_field("partner", FLAG, "you know that it is the picker's partner"),
        layout.seat_field("card_points", binary(7), "the card points in its tricks"),
        layout.seat_field("scores", signed(score_digits), "its total"),
    )


LAYOUT = Layout()
WIDE_LAYOUT = Layout()
_PLAIN = _declare(LAYOUT, PHASES, 17)
_WIDE = _declare(WIDE_LAYOUT, calling.PHASES, 19)
_PARTNER_RULE = WIDE_LAYOUT.field("partner_rule", one_of(PARTNER_RULES), "the option `partner`")
_CRACK = WIDE_LAYOUT.field("crack", FLAG, "the option")
_CALLED = WIDE_LAYOUT.field(
    "called", one_card_or_suit(CARDS), "the partner's card; under `called_ace`, once it is called"
)
_IS_UNDER = WIDE_LAYOUT.field("is_under", FLAG, "the call was under")
_UNDER = WIDE_LAYOUT.field(
    "under", one_card_or_suit(CARDS), "your own under card. Only you count it in the card points."
)
_UNDER_TRICK = WIDE_LAYOUT.field("under_trick", binary(3), "the trick that it was played to, from 1")
_CRACKED = WIDE_LAYOUT.seat_field("cracked", FLAG, "it cracked, or cracked again")
_DECLINED = WIDE_LAYOUT.seat_field("declined", FLAG, "it passed when asked to")
_TOOK_UNDER = WIDE_LAYOUT.seat_field("took_under", FLAG, "it took the under card")

_SIZES = LAYOUT.sizes
_WIDE_SIZES = WIDE_LAYOUT.sizes
_WORDS = LAYOUT.words(SEATS)
_WIDE_WORDS = WIDE_LAYOUT.words(SEATS)


@kernel
def _put_both(
    words: Array, blocks: Array, at: Slots, t: SheepsheadState, seat: int, under: Cards, taken_by: int
) -> None:
    """`under` is the under card, if this seat knows it."""
    clear(words)
    clear(blocks)
    put_common(words, at.common, t, seat)
    put(words, at.blind, t.taken_up * (seat == t.taker))
    put(words, at.buried, (t.buried & ~under) * (seat == t.taker))
    put(words, at.alone, t.alone)
    put(words, at.trick_points, points_in(t.trick | either(t.trick & rules.tokens(t), under, 0)))
    put(words, at.doublers, t.doublers)
    put(words, at.hands_played, t.hands_played)
    put(words, at.hands, t.match_hands)
    put(words, at.all_pass, 1 << t.all_pass)
    put(words, at.double_on_bump, t.double_on_bump)
    put(words, at.safe_at, 1 << (t.picker_safe_at - _LOWER_SAFE_AT))
    put(words, at.go_alone, t.go_alone)
    each = places(t.hands)
    has_sides = (t.taker >= 0) & (t.alone == 0)
    card = partners_card(t)
    turn = each - t.dealer - 1 + SEATS * (each <= t.dealer)
    has_card = (lanes(t.played) & card != 0) | (t.hands[seat] & card != 0) & (each == seat)
    put_common_seats(blocks, at.common, t)
    put_each(blocks, at.passed, t.passes > turn)
    put_each(blocks, at.picker, each == t.taker)
    put_each(blocks, at.partner, has_card & has_sides & (each != t.taker))
    put_each(blocks, at.card_points, lanes(t.points_taken) + points_in(under) * (each == taken_by))
    put_each(blocks, at.scores, sign_first(lanes(t.scores)))


@implements(rules.observe, SheepsheadState)
def observe(t: SheepsheadState, seat: int, out: Array) -> None:
    words = stack(np.int64, _WORDS)
    blocks = stack(np.int64, BLOCK_WORDS)
    _put_both(words, blocks, _PLAIN, t, seat, 0, NOBODY)
    expand_seats(words, _SIZES, blocks, seat, SEATS, out)


@implements(rules.observe, WideSheepsheadState)
def observe_wide(t: WideSheepsheadState, seat: int, out: Array) -> None:
    words = stack(np.int64, _WIDE_WORDS)
    blocks = stack(np.int64, BLOCK_WORDS)
    under = under_card(t) * (seat == t.taker)
    each = places(t.hands)
    trick = (t.tricks + 1) * has(t.trick, UNDER)
    for digit in range(_UNDER_TRICK.width):
        trick |= has(t.trick_digits[digit], UNDER) << digit
    _put_both(words, blocks, _WIDE, t, seat, under, t.under_winner)
    put(words, _PARTNER_RULE, 1 << t.partner_rule)
    put(words, _CRACK, t.crack)
    put(words, _CALLED, partners_card(t))
    put(words, _IS_UNDER, t.is_under)
    put(words, _UNDER, under)
    put(words, _UNDER_TRICK, trick)
    put_each(blocks, _CRACKED, has(t.cracked, each))
    put_each(blocks, _DECLINED, has(t.declined, each))
    put_each(blocks, _TOOK_UNDER, each == t.under_winner)
    expand_seats(words, _WIDE_SIZES, blocks, seat, SEATS, out)
