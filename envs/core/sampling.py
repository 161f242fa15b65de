"""Redealing what a seat cannot see, uniformly among the deals that fit its view.

This is the quick way, for games whose clues are stated by hand. `kit/sampling.py` serves any game.

A void constrains a hand by suit, so cards of one suit are interchangeable. For the seats that have shown a void,
a table counts the ways to reach each tally of suits dealt, seat by seat. A sample walks that table backwards
to fix each such seat's shape, draws the cards, and shuffles the rest freely. Nothing is ever rejected, so
tight constraints cost no more than loose ones.

A game may know more; see `clues`. Each place that the one narrowed card can have is a case, with a table of its own.
A taker whose cards have clues is dealt first, while every unseen card is still there to be told apart.
"""

from typing import Annotated, Any

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.chance import CHOOSE, any_of, draw, fraction, word
from trickgym.envs.core.clues import Clues, draw_holding, holdings, narrow, read_clues
from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.state import HIDDEN, NOBODY, Cards, State
from trickgym.envs.core.tricks import unseen, voids_of
from trickgym.envs.jit.bits import count, first, has
from trickgym.envs.jit.compile import kernel, overridable, routine
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, Word

MOST_TALLIES = 13**4  # in the tables: of four suits, with at most 48 cards unseen once there is a void
_SUITS = 4
_SEATS = 8
_CASES = 8
_PUT_AWAY = -2  # in place of the narrowed card's holder
_MOST_SHAPES = 66  # of ten cards in three suits
_BORROWS = 0x80808080  # set if a subtraction took more of some suit than there was


class Sampler(Clues):
    """A shape or a tally is four counts, one in each byte of a word."""

    suits: Annotated[Array, np.int64, _SUITS]  # the unseen cards of each, without the narrowed one
    strides: Annotated[Array, np.int64, _SUITS]  # from a tally to its place in `ways`
    size: Word  # of one case's table
    lengths: Word  # the tally of all those cards
    held: Annotated[Array, np.int64, _SEATS]  # how many hidden cards each seat holds
    face_down: Word  # and how many another seat has put away
    first: Word  # the taker, if it has clues; else NOBODY
    bound: Annotated[Array, np.int64, _SEATS]  # the other seats with a void
    allowed: Annotated[Array, np.int64, _SEATS]  # their other suits, one bit each
    bound_seats: Word
    free: Word  # the rest, one bit each

    cases: Word
    holder: Annotated[Array, np.int64, _CASES]  # of the narrowed card
    chances: Annotated[Array, np.float64, _CASES]  # of this case or an earlier one
    shapes: Annotated[Array, np.int32, _CASES, _SEATS, _MOST_SHAPES]
    shape_counts: Annotated[Array, np.int64, _CASES, _SEATS]
    finals: Annotated[Array, np.int64, _CASES, 2]  # the span of `tallies` that every bound seat has added to
    totals: Annotated[Array, np.float64, _CASES]  # of their ways
    ways: Annotated[Array, np.float64, MOST_TALLIES]
    tallies: Annotated[Array, np.int32, MOST_TALLIES]


_SAMPLER = Sampler.dtype


@overridable
def sampler_for(t: State) -> Any:
    """The type of the record that `prepare` fills for this game, and which picks the way to sample."""
    return _SAMPLER


@kernel
def _part(tally: int, suit: int) -> int:
    return tally >> 8 * suit & 255


@kernel
def _place(s: Sampler, case: int, tally: int) -> int:
    place: int = case * s.size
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
def _to_draw(s: Sampler, case: int, place: int) -> int:
    """How many cards a seat needs, or the heap of those put away, beside the narrowed one."""
    cards: int = s.face_down if place == _PUT_AWAY else s.held[place]
    return cards - int(s.holder[case] == place)


@kernel
def _list_shapes(s: Sampler, case: int, step: int) -> None:
    cards = _to_draw(s, case, s.bound[step])
    allowed = s.allowed[step]
    found = 0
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
def _split(s: Sampler, case: int, shape: int, target: float) -> tuple[float, int]:
    """Sum the ways to divide the taker's shape, stopping past `target`. Also gives the last shape put away."""
    cards = _to_draw(s, case, _PUT_AWAY)
    total = 0.0
    last = 0
    for a in range(min(cards, _part(shape, 0)) + 1):
        for b in range(min(cards - a, _part(shape, 1)) + 1):
            for c in range(min(cards - a - b, _part(shape, 2)) + 1):
                away = a | b << 8 | c << 16 | (cards - a - b - c) << 24
                ways = 1.0
                for suit in range(_SUITS):
                    ways *= holdings(s, s.suits[suit], _part(shape, suit), _part(shape, suit) - _part(away, suit))
                if ways > 0 and total <= target:
                    total = total + ways
                    last = away
    return total, last


@routine
def _list_takers_shapes(s: Sampler, case: int, cards: int) -> int:
    """Begin a case's table with the tallies that the taker can own. Returns where their list ends."""
    end = case * s.size
    for a in range(min(cards, _part(s.lengths, 0)) + 1):
        for b in range(min(cards - a, _part(s.lengths, 1)) + 1):
            for c in range(min(cards - a - b, _part(s.lengths, 2)) + 1):
                shape = a | b << 8 | c << 16 | (cards - a - b - c) << 24
                ways = _split(s, case, shape, np.inf)[0]
                if ways > 0:
                    s.ways[_place(s, case, shape)] = ways
                    s.tallies[end] = shape
                    end += 1
    return end


@routine
def _count_ways(s: Sampler, case: int) -> float:
    """Fill one case's table. Returns the chance that a free shuffle would respect the voids and the clues."""
    start = case * s.size
    cards = count(s.suits[0] | s.suits[1] | s.suits[2] | s.suits[3])
    shuffles = 1.0
    s.ways[start : start + s.size] = 0
    if s.first == NOBODY:
        s.ways[start] = 1
        s.tallies[start] = 0
        stop = start + 1
    else:
        kept = _to_draw(s, case, s.first)
        owned = kept + _to_draw(s, case, _PUT_AWAY)
        stop = _list_takers_shapes(s, case, owned)
        shuffles = CHOOSE[cards, owned] * CHOOSE[owned, kept]
        cards -= owned
    for step in range(s.bound_seats):
        _list_shapes(s, case, step)
        held = _to_draw(s, case, s.bound[step])
        end = stop
        if held == 0:  # it holds only the narrowed card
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
        start = stop
        stop = end
        shuffles *= CHOOSE[cards, held]
        cards -= held
    s.finals[case, 0] = start
    s.finals[case, 1] = stop
    total = 0.0
    for tally in s.tallies[start:stop]:
        total += s.ways[_place(s, case, tally)]
    s.totals[case] = total
    return total / shuffles


@kernel
def _add_case(s: Sampler, holder: int, room: int) -> None:
    """`room` is how many cards that place has, and so how often a free shuffle would put the narrowed one there."""
    if room:
        case = s.cases
        s.holder[case] = holder
        chance = room * _count_ways(s, case)
        s.chances[case] = chance + (s.chances[case - 1] if case else 0)
        s.cases += chance > 0


@overridable
def prepare(s: Sampler, view: State, seat: int) -> bool:
    """Work out, once for a view, what every sample of it needs. Returns whether any deal fits it."""
    read_clues(view, s)
    s.card &= ~(view.hands[seat] | view.buried | view.gone)
    pool = s.lengths = s.bound_seats = s.free = s.face_down = s.cases = 0
    for suit in range(_SUITS):
        s.suits[suit] = unseen(view, seat, rules.suit_cards(view, suit)) & ~(s.card | rules.tokens(view))
        s.lengths |= count(s.suits[suit]) << 8 * suit
        pool |= s.suits[suit]
    has_clues = s.owns | s.keeps | s.keeps_one_of | s.heads != 0 and view.taker != seat
    s.first = view.taker if has_clues and narrow(s, view, pool) else NOBODY
    for other in range(view.seats):
        held = view.hand_size - count(view.played[other] | view.hands[other]) + view.to_bury * (other == view.taker)
        s.held[other] = held = 0 if other == seat else held
        if held and other != s.first and voids_of(view, other):
            s.bound[s.bound_seats] = other
            s.allowed[s.bound_seats] = ~voids_of(view, other)
            s.bound_seats += 1
        elif held and other != s.first:
            s.free |= 1 << other
    for move in range(calls_made(view)):
        s.face_down += view.history[move] == HIDDEN
    s.size = 1
    for suit in range(_SUITS):
        s.strides[suit] = s.size
        s.size *= _part(s.lengths, suit) + 1 if s.bound_seats or s.first != NOBODY else 1

    if s.card:
        for other in range(view.seats):
            may_hold = has(s.holders, other) & ~has(voids_of(view, other), rules.suit_of(view, first(s.card)))
            _add_case(s, other, s.held[other] * may_hold)
    _add_case(s, _PUT_AWAY if s.card else NOBODY, s.face_down * s.put_away if s.card else 1)
    for case in range(s.cases):
        s.chances[case] /= s.chances[s.cases - 1]
    return s.cases > 0


@routine
def _deal_bound(s: Sampler, case: int, key: int, hands: list[int]) -> tuple[Cards, Cards]:
    """Deal to the seats that are not free. Returns the cards left, and any that it put away."""
    left: Cards = s.suits[0] | s.suits[1] | s.suits[2] | s.suits[3]
    chosen = stack(np.int64, _SEATS)
    buried = 0
    tally = 0
    target = fraction(word(key, -1)) * s.totals[case]
    for final in s.tallies[s.finals[case, 0] : s.finals[case, 1]]:
        tally = final
        target -= s.ways[_place(s, case, final)]
        if target < 0:
            break
    for step in range(s.bound_seats - 1, -1, -1):
        chosen[step] = 0
        target = fraction(word(key, -2 - step)) * s.ways[_place(s, case, tally)]
        for shape in s.shapes[case, step, : s.shape_counts[case, step]]:
            before = tally - shape
            if before & _BORROWS == 0 and s.ways[_place(s, case, before)] > 0:
                chosen[step] = shape
                target -= s.ways[_place(s, case, before)] * _choices(s.lengths - before, shape)
                if target < 0:
                    break
        tally -= chosen[step]
    if s.first != NOBODY:  # what remains of the tally is its shape
        takers = word(key, -2 - _SEATS)
        away = _split(s, case, tally, fraction(word(takers, -1)) * s.ways[_place(s, case, tally)])[1]
        for suit in range(_SUITS):
            owned = _part(tally, suit)
            hand, put_away = draw_holding(s, s.suits[suit], owned, owned - _part(away, suit), word(takers, suit))
            hands[s.first] |= hand
            buried |= put_away
            left ^= hand | put_away
    for step in range(s.bound_seats - 1, -1, -1):
        for suit in range(_SUITS):
            cards = draw(word(key, _SUITS * step + suit), left & s.suits[suit], _part(chosen[step], suit))
            hands[s.bound[step]] |= cards
            left ^= cards
    return left, buried


@overridable
def redeal(s: Sampler, t: State, seat: int, key: int) -> None:
    """Fill in a copy of the view that `s` was prepared for."""
    case = 0
    chance = fraction(word(key, 0))
    while case < s.cases - 1 and chance >= s.chances[case]:
        case += 1
    left, buried = _deal_bound(s, case, word(key, 1), t.hands[:])
    for other in range(t.seats):
        if has(s.free, other):
            cards = draw(word(key, 2 + other), left, _to_draw(s, case, other))
            t.hands[other] |= cards
            left ^= cards
    if s.holder[case] >= 0:
        t.hands[s.holder[case]] |= s.card
    if t.taker != NOBODY and t.taker != seat:
        key = word(key, -1)
        if s.first == NOBODY:
            buried = draw(word(key, -1), left, _to_draw(s, case, _PUT_AWAY))
        t.buried = buried | s.card * (s.holder[case] == _PUT_AWAY)
        left &= ~buried
        if t.taken_up == 0:  # a face-down kitty: any of the taker's cards may have come from it
            cards = (t.hands[t.taker] | t.played[t.taker] | t.buried) & ~rules.tokens(t)
            t.taken_up = draw(word(key, -2), cards, count(cards) - t.hand_size)
        unlisted = t.buried
        for move in range(calls_made(t)):
            if t.history[move] == HIDDEN:
                t.history[move] = any_of(word(key, move), unlisted)
                unlisted ^= 1 << t.history[move]
    t.undealt = left
