"""Sheepshead's further features: the table by friend and foe rather than by seat, and the exact points that count.

A network could work most of them out from the others, but would have to learn each one for every seating.
"""

from typing import NamedTuple

from trickgym.agents.games.encoding import in_order, lowest_bit, ranked, when
from trickgym.envs.core import rules
from trickgym.envs.core.layout import Layout, binary, exactly, level, put, thermometer
from trickgym.envs.core.state import NOBODY, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import left_of, seat_at, seats_after, shown_out, voids_of
from trickgym.envs.games.sheepshead.numbers import (
    ACES,
    CARDS,
    DECK,
    FAIL_CARDS,
    KINGS,
    SEATS,
    SUIT_CARDS,
    TENS,
    TRUMP,
    TRUMPS,
    SheepsheadState,
    partners_card,
    points_in,
    unseen_points,
)
from trickgym.envs.games.sheepshead.rules import Sheepshead
from trickgym.envs.jit.bits import count, either, first, has, last, mask_of, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.record import Array

Suits = tuple[int, int, int]  # the fail suits, in canonical order
FAT = ACES | TENS
_WORTHLESS = mask_of(card for card, name in enumerate(CARDS) if name[0] in "789")
_FIRST_TRUMP = len(FAIL_CARDS)
_TOP_TRUMP = 1 << (len(CARDS) - 1)
_TABLE = (1 << SEATS) - 1
_TO_WIN, _FOR_DOUBLE = Sheepshead.points_to_win, Sheepshead.points_for_double
_ALL_POINTS = 120
_SUMS = mask_of((0, 2, 3, 4, 6, 7, 8, 10, 11, 13, 14, 15, 18, 21, 22, 25, 32))  # that a few cards may add

LAYOUT = Layout()
_ROLE = LAYOUT.field("role", binary(10), "picker, partner or defender, by what is known of the partner; or a leaster")
_WINNER = LAYOUT.field("winner", binary(5), "a friend, a foe or in doubt; the picker; the partner")
_WINNERS_SIGNS = LAYOUT.field("winners_signs", binary(7), "if it is in doubt")
_NEXT = LAYOUT.field("next", binary(5), "the seat to your left, as the winner is")
_LAST = LAYOUT.field("last", binary(5), "the last to play to this trick, likewise")
_FRIENDS = LAYOUT.field("friends", binary(11), "see `_group`, as for the next two")
_FOES = LAYOUT.field("foes", binary(11), "")
_DOUBTFUL = LAYOUT.field("doubtful", binary(11), "")
_SUSPECTS = LAYOUT.field("suspects", binary(4), "one in doubt that led trump is winning, yet to play, last, or there")
_PICKER = LAYOUT.field("picker", binary(32), "see `_player`, as for the next")
_PARTNER = LAYOUT.field("partner", binary(32), "")
_OUR_NEED = LAYOUT.field("our_need", level(17), "which sums would bring your side a step up, with this trick")
_THEIR_NEED = LAYOUT.field("their_need", level(17), "")
_STEPS = LAYOUT.field("steps", binary(8), "how far each side is: a trick, safe, won, doubled")
_POINTS_OUT = LAYOUT.field("points_out", level(10), "in sixes")
_POINTS_HELD = LAYOUT.field("points_held", level(8), "in fours")
_FAT_OUT = LAYOUT.field("fat_out", binary(8), "two trumps, four of fail, two of the suit led")
_MASTERS = LAYOUT.field("masters", level(3), "trumps of yours above all that are out")
_FAIL_RANKS = LAYOUT.field("fail_ranks", binary(12), "yours, among the best four live cards of each suit")
_ABOVE_BEST = LAYOUT.field("above_best", binary(5), "trumps out above your best winner")
_ABOVE_LEAST = LAYOUT.field("above_least", binary(8), "and above your least")
_LEGAL = LAYOUT.field("legal", binary(6), "you follow suit; may play a fat winner or loser, a king, no points, a fail")


class _Sides(NamedTuple):
    """Masks of seats, as far as the seat to act knows."""

    ours: int
    foes: int
    doubtful: int
    picker: int
    partner: int


@kernel
def _sides(t: SheepsheadState, holder: int) -> _Sides:
    you = 1 << t.seat
    picker = one_hot(t.taker)
    if t.taker == NOBODY:
        return _Sides(you, _TABLE & ~you, 0, 0, 0)
    picking = picker | one_hot(holder)
    lacking = shown_out(t, rules.suit_of(t, first(partners_card(t) | _TOP_TRUMP)))
    doubtful = when(holder == NOBODY, _TABLE & ~(you | picker | lacking))
    ours = either(you & picking, picking, _TABLE & ~(picking | doubtful))
    return _Sides(ours, _TABLE & ~(ours | doubtful), doubtful, picker, picking & ~picker)


@kernel
def _role(t: SheepsheadState, sides: _Sides, holder: int) -> int:
    you = 1 << t.seat
    card = partners_card(t)
    known = either(holder == NOBODY, 0, either(sides.partner, 1, 2))
    role = either(you == sides.partner, 3 + (card & t.hands[t.seat] == 0), either(you == sides.picker, 0, 5) + known)
    return either(t.taker == NOBODY, 1 << 8, 1 << role | ((t.gone & card == 0) & (t.alone == 0)) << 9)


@kernel
def _kind(seat: int, sides: _Sides) -> int:
    """Of another seat, given as a mask."""
    side = (seat & sides.ours != 0) | (seat & sides.foes != 0) << 1 | (seat & sides.doubtful != 0) << 2
    return side | (seat & sides.picker != 0) << 3 | (seat & sides.partner != 0) << 4


@kernel
def _group(seats: int, after: int, no_led: int, no_trump: int) -> int:
    """How many are yet to play; whether one of those may have trump, follow, or trump in; how many may have trump."""
    later = seats & after
    may = (later & ~no_trump != 0) | (later & ~no_led != 0) << 1 | (later & no_led & ~no_trump != 0) << 2
    return thermometer(count(later), 4) | may << 4 | thermometer(count(seats & ~no_trump), 4) << 7


@kernel
def _player(t: SheepsheadState, seat: int, after: int, no_led: int, suits: Suits) -> int:
    """A seat's trumps played and their number, its voids, its fail suits played, its part in this trick, its tricks."""
    played = t.played[seat]
    trumps = t.played[seat] & TRUMPS
    fail = 0
    for place in range(3):
        fail |= (played & SUIT_CARDS[suits[place]] != 0) << place
    voids = in_order(voids_of(t, seat), (suits[0], suits[1], suits[2], TRUMP))
    now = has(after, seat) | has(no_led, seat) << 1 | (trumps & t.trick != 0) << 2
    shown = trumps >> _FIRST_TRUMP | exactly(count(trumps), 6) >> 1 << 14 | voids << 19 | fail << 23
    return shown | now << 26 | thermometer(t.won[seat], 3) << 29


@kernel
def _put_seats(
    t: SheepsheadState, sides: _Sides, out: Cards, holder: int, suits: Suits, signs: Array, words: Array
) -> None:
    you = 1 << t.seat
    after = seats_after(t, SEATS)
    winner = when(t.trick, one_hot(t.winner))
    final = when(after, 1 << seat_at(t.seat, t.to_play - 1, SEATS))
    put(words, _WINNER, _kind(winner, sides))
    put(words, _NEXT, _kind(1 << left_of(t.seat, SEATS), sides))
    put(words, _LAST, _kind(final, sides))
    no_trump = either(out & TRUMPS, shown_out(t, TRUMP), _TABLE)
    no_led = when(t.trick, either(out & t.led, shown_out(t, max(t.led_suit, 0)), _TABLE))
    put(words, _FRIENDS, _group(sides.ours & ~you, after, no_led, no_trump))
    put(words, _FOES, _group(sides.foes, after, no_led, no_trump))
    put(words, _DOUBTFUL, _group(sides.doubtful, after, no_led, no_trump))
    if sides.picker & ~you:
        put(words, _PICKER, _player(t, t.taker, after, no_led, suits))
    if sides.partner & ~you:
        put(words, _PARTNER, _player(t, holder, after, no_led, suits))
    suspects = 0
    for other in range(SEATS):
        suspects |= (signs[other] & has(sides.doubtful, other)) << other  # the first sign is a lead of trump
        put(words, _WINNERS_SIGNS, when(has(winner & sides.doubtful, other), signs[other]))
    where = (suspects & winner != 0) | (suspects & after != 0) << 1 | (suspects & final != 0) << 2
    put(words, _SUSPECTS, where | (suspects != 0) << 3)


@kernel
def _standing(t: SheepsheadState, seats: int, picking: bool, face_down: int) -> tuple[int, int]:
    """A side's steps, and what it needs for the next."""
    points = face_down
    took = 0
    for seat in range(SEATS):
        points += when(has(seats, seat), t.points_taken[seat])
        took |= has(seats, seat) & (t.won[seat] > 0)
    safe = either(picking, t.picker_safe_at, _ALL_POINTS + 1 - _FOR_DOUBLE)
    won = either(picking, _TO_WIN, _ALL_POINTS + 1 - _TO_WIN)
    doubled = either(picking, _FOR_DOUBLE, _ALL_POINTS + 1 - t.picker_safe_at)
    step = either(points < safe, safe, either(points < won, won, either(points < doubled, doubled, 2 * _ALL_POINTS)))
    short = min(max(step - points - points_in(t.trick), 0), last(_SUMS) + 1)
    steps = took | (points >= safe) << 1 | (points >= won) << 2 | (points >= doubled) << 3
    return steps, thermometer(count(_SUMS >> short), _OUR_NEED.width)


@kernel
def _put_points(t: SheepsheadState, sides: _Sides, words: Array) -> None:
    picking = sides.ours & sides.picker != 0
    ours, our_need = _standing(t, sides.ours, picking, when(t.seat == t.taker, unseen_points(t, sides.ours)))
    theirs, their_need = _standing(t, sides.foes, not picking, 0)
    put(words, _OUR_NEED, our_need)
    put(words, _THEIR_NEED, their_need)
    put(words, _STEPS, ours | theirs << 4)


@kernel
def _put_cards(t: SheepsheadState, cards: Cards, out: Cards, suits: Suits, words: Array) -> None:
    hand = t.hands[t.seat]
    fat = out & FAT
    ranks = 0
    put(words, _POINTS_OUT, thermometer(points_in(out) // 6, _POINTS_OUT.width))
    fat_fail = thermometer(count(fat & ~TRUMPS), 4) | thermometer(count(fat & t.led & ~TRUMPS), 2) << 4
    put(words, _FAT_OUT, thermometer(count(fat & TRUMPS), 2) | fat_fail << 2)
    for place in range(3):
        ranks |= ranked(hand, (hand | out) & SUIT_CARDS[suits[place]], 6) >> 2 << 4 * place
    put(words, _FAIL_RANKS, ranks)
    winners = cards & either(t.trick, t.beats, TRUMPS)
    if winners:
        put(words, _ABOVE_BEST, exactly(count(out & TRUMPS & -(1 << last(winners))), _ABOVE_BEST.width))
        put(words, _ABOVE_LEAST, exactly(count(out & TRUMPS & -lowest_bit(winners)), _ABOVE_LEAST.width))
    losers = cards & ~winners
    legal = (cards & t.led != 0) | (winners & FAT != 0) << 1 | (losers & FAT != 0) << 2 | (losers & KINGS != 0) << 3
    put(words, _LEGAL, legal | (losers & _WORTHLESS != 0) << 4 | (cards & ~TRUMPS != 0) << 5)


@kernel
def encode(
    t: SheepsheadState, actions: Actions, out: Cards, holder: int, suits: Suits, signs: Array, words: Array
) -> None:
    """`holder` is the seat known to have the partner's card, and `signs` what each seat's play has said."""
    hand = t.hands[t.seat]
    put(words, _MASTERS, thermometer(count(hand & TRUMPS & -(1 << last(out & TRUMPS | 1))), _MASTERS.width))
    put(words, _POINTS_HELD, thermometer((points_in(hand) + 2) // 4, _POINTS_HELD.width))
    if t.phase == PLAYING:
        sides = _sides(t, holder)
        put(words, _ROLE, _role(t, sides, holder))
        _put_seats(t, sides, out, holder, suits, signs, words)
        _put_cards(t, actions & DECK, out, suits, words)
        if t.taker != NOBODY:
            _put_points(t, sides, words)
