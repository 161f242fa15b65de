"""Redealing what a seat cannot see, uniformly among the deals that fit its view.

Only voids constrain a hand, so cards of one suit are interchangeable. For the seats that have shown a void,
a table counts the ways to reach each tally of suits dealt, seat by seat. A sample walks that table backwards
to fix each such seat's shape, draws the cards, and shuffles the rest freely. Nothing is ever rejected, so
tight constraints cost no more than loose ones.

An upcard that another seat took up is in that hand or is its discard. These are two cases with a table each.
"""

import math
from typing import Annotated

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, draw, fraction, word
from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.state import HIDDEN, NOBODY, Cards, State
from trickgym.envs.core.tricks import unseen, voids_of
from trickgym.envs.jit.bits import count, first, has
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.record import Array, Record, Word

_SUITS, _SEATS, _CASES = 4, 8, 2
_KEPT, _DISCARDED = range(_CASES)
_MOST_TALLIES = 13**4  # of four suits, with at most 48 cards unseen once there is a void
_MOST_SHAPES = 66  # of ten cards in three suits
_BORROWS = 0x80808080  # set if a subtraction took more of some suit than there was
CHOOSE = np.array([[float(math.comb(n, k)) for k in range(16)] for n in range(53)])


class Sampler(Record):
    """A shape or a tally is four counts, one in each byte of a word."""

    suits: Annotated[Array, np.int64, _SUITS]  # the unseen cards of each
    strides: Annotated[Array, np.int64, _SUITS]  # from a tally to its place in `ways`
    lengths: Word  # the tally of all the unseen cards
    held: Annotated[Array, np.int64, _CASES, _SEATS]  # how many to draw for each seat
    bound: Annotated[Array, np.int64, _SEATS]  # the seats with a void
    allowed: Annotated[Array, np.int64, _SEATS]  # their other suits, one bit each
    bound_seats: Word
    shapes: Annotated[Array, np.int32, _CASES, _SEATS, _MOST_SHAPES]
    shape_counts: Annotated[Array, np.int64, _CASES, _SEATS]
    origins: Annotated[Array, np.int64, _CASES]  # of each case in `ways`
    finals: Annotated[Array, np.int64, _CASES, 2]  # the span of `tallies` that every bound seat has added to
    totals: Annotated[Array, np.float64, _CASES]  # of their ways
    ways: Annotated[Array, np.float64, _MOST_TALLIES]
    tallies: Annotated[Array, np.int32, _MOST_TALLIES]
    upcard: Word  # as a mask, if its place is in doubt
    face_down: Word  # cards that another seat has put away
    kept_chance: Annotated[float, np.float64]


SAMPLER = Sampler.dtype


@kernel
def _part(tally: int, suit: int) -> int:
    return tally >> 8 * suit & 255


@kernel
def _place(s: Sampler, case: int, tally: int) -> int:
    place: int = s.origins[case]
    for suit in range(_SUITS):
        place += _part(tally, suit) * s.strides[suit]
    return place


@kernel
def _choices(left: int, shape: int) -> float:
    """The hands of this shape among the cards that are left."""
    ways = 1.0
    for suit in range(_SUITS):
        ways *= CHOOSE[_part(left, suit), _part(shape, suit)]
    return ways


@kernel
def _list_shapes(s: Sampler, case: int, step: int) -> None:
    cards, allowed, found = s.held[case, s.bound[step]], s.allowed[step], 0
    for a in range(cards * has(allowed, 0) + 1):
        for b in range((cards - a) * has(allowed, 1) + 1):
            for c in range((cards - a - b) * has(allowed, 2) + 1):
                d = cards - a - b - c
                shape = a | b << 8 | c << 16 | d << 24
                if (d == 0 or has(allowed, 3)) and _choices(s.lengths, shape):
                    s.shapes[case, step, found] = shape
                    found += 1
    s.shape_counts[case, step] = found


@routine
def _count_ways(s: Sampler, case: int) -> float:
    """Fill one case's table. Returns the chance that a free shuffle would respect the voids."""
    size, cards, shuffles = 1, 0, 1.0
    for suit in range(_SUITS):
        s.strides[suit] = size
        size *= _part(s.lengths, suit) + 1 if s.bound_seats else 1
        cards += _part(s.lengths, suit)
    start = s.origins[case] = case * size
    s.ways[start : start + size] = 0
    s.ways[start], s.tallies[start], stop = 1, 0, start + 1
    for step in range(s.bound_seats):
        _list_shapes(s, case, step)
        held, end = s.held[case, s.bound[step]], stop
        if held == 0:  # its one card is the upcard
            continue
        for tally in s.tallies[start:stop]:
            before = s.ways[_place(s, case, tally)]
            for shape in s.shapes[case, step, : s.shape_counts[case, step]]:
                ways = before * _choices(s.lengths - tally, shape)
                if ways > 0:
                    place = _place(s, case, tally + shape)
                    if s.ways[place] == 0:
                        s.tallies[end] = tally + shape
                        end += 1
                    s.ways[place] += ways
        start, stop = stop, end
        shuffles *= CHOOSE[cards, held]
        cards -= held
    s.finals[case, 0], s.finals[case, 1] = start, stop
    total = 0.0
    for tally in s.tallies[start:stop]:
        total += s.ways[_place(s, case, tally)]
    s.totals[case] = total
    return total / shuffles


@kernel
def prepare(s: Sampler, view: State, seat: int) -> None:
    """Work out, once for a view, what every sample of it needs."""
    s.lengths = s.bound_seats = 0
    for suit in range(_SUITS):
        s.suits[suit] = unseen(view, seat, rules.suit_cards(view, suit))
        s.lengths |= count(s.suits[suit]) << 8 * suit
    for other in range(view.seats):
        held = view.hand_size - count(view.played[other]) + (view.to_bury if other == view.taker else 0)
        s.held[_KEPT, other] = s.held[_DISCARDED, other] = held = 0 if other == seat else held
        if held and voids_of(view, other):
            s.bound[s.bound_seats], s.allowed[s.bound_seats] = other, ~voids_of(view, other)
            s.bound_seats += 1
    s.face_down = 0
    for move in range(calls_made(view)):
        s.face_down += view.history[move] == HIDDEN
    s.upcard = 0 if seat == view.taker else view.taken_up & ~view.gone

    kept, discarded = 1.0, 0.0
    if s.upcard:
        shown_out = has(voids_of(view, view.taker), rules.suit_of(view, first(s.upcard)))
        kept = 0.0 if shown_out else float(s.held[_KEPT, view.taker])
        discarded = float(s.face_down * rules.may_bury_upcard(view))
        s.held[_KEPT, view.taker] -= 1
    kept *= _count_ways(s, _KEPT) if kept else 0.0
    discarded *= _count_ways(s, _DISCARDED) if discarded else 0.0
    s.kept_chance = kept / (kept + discarded)


@routine
def _deal_bound(s: Sampler, case: int, key: int, hands: list[int]) -> Cards:
    """Deal to the seats with voids. Returns the cards left."""
    left: Cards = s.suits[0] | s.suits[1] | s.suits[2] | s.suits[3]
    tally, target = 0, fraction(word(key, -1)) * s.totals[case]
    for final in s.tallies[s.finals[case, 0] : s.finals[case, 1]]:
        tally = final
        target -= s.ways[_place(s, case, final)]
        if target < 0:
            break
    for step in range(s.bound_seats - 1, -1, -1):
        chosen, target = 0, fraction(word(key, -2 - step)) * s.ways[_place(s, case, tally)]
        for shape in s.shapes[case, step, : s.shape_counts[case, step]]:
            before = tally - shape
            if before & _BORROWS == 0 and s.ways[_place(s, case, before)] > 0:
                chosen = shape
                target -= s.ways[_place(s, case, before)] * _choices(s.lengths - before, shape)
                if target < 0:
                    break
        tally -= chosen
        for suit in range(_SUITS):
            cards = draw(word(key, _SUITS * step + suit), left & s.suits[suit], _part(chosen, suit))
            hands[s.bound[step]] |= cards
            left ^= cards
    return left


@kernel
def redeal(s: Sampler, t: State, seat: int, key: int) -> None:
    """Fill in a copy of the view that `s` was prepared for."""
    case = _KEPT if fraction(word(key, 0)) < s.kept_chance else _DISCARDED
    left = _deal_bound(s, case, word(key, 1), t.hands[:])
    for other in range(t.seats):
        if t.hands[other] == 0:
            t.hands[other] = draw(word(key, 2 + other), left, s.held[case, other])
            left ^= t.hands[other]
    if t.taker != NOBODY and t.taker != seat:
        key = word(key, -1)
        t.buried = s.upcard if case == _DISCARDED else draw(word(key, -1), left, s.face_down)
        t.hands[t.taker] |= s.upcard & ~t.buried
        left &= ~t.buried
        if t.taken_up == 0:  # a blind: any of the taker's cards may have come from it
            cards = t.hands[t.taker] | t.played[t.taker] | t.buried
            t.taken_up = draw(word(key, -2), cards, s.face_down + t.to_bury)
        unlisted = t.buried
        for move in range(calls_made(t)):
            if t.history[move] == HIDDEN:
                t.history[move] = any_of(word(key, move), unlisted)
                unlisted ^= 1 << t.history[move]
    t.undealt = left
