"""The features' numbering of cards and calls, in which positions that differ only by the names of suits look alike.

The suits go in a canonical order, each with a run of numbers. The top of a run is the best card that is still live, and
the cards that are out of play come below the live ones. So the numbering is a permutation of the actions.
"""

from typing import NamedTuple

import numpy as np

from trickgym.envs.core import hints, rules, twins
from trickgym.envs.core.chance import word
from trickgym.envs.core.state import MOST_CHOICES, MOST_SUITS, Actions, Cards, State
from trickgym.envs.core.tricks import shown_out, unseen
from trickgym.envs.jit.bits import (
    as_word,
    count,
    deposit,
    either,
    extract,
    first,
    has,
    last,
    low_bits,
    mask_of,
    nth,
    one_hot,
)
from trickgym.envs.jit.compile import kernel, overridable
from trickgym.envs.jit.memory import stack

SUIT_BITS = 3
END_BITS = 8
_PATTERN_BITS = 13
_HASH_BITS = 29
_WITH_DIGIT = np.array([as_word(mask_of(card for card in range(64) if card >> digit & 1)) for digit in range(6)])


class Order(NamedTuple):
    """Each packs a number for each place in the order."""

    suits: int
    ends: int  # of their runs of numbers


class Numbering(NamedTuple):
    """For one seat, at one moment. A mask is *by rank* if each suit's run holds all of its cards from low to high."""

    order: Order
    live: int  # by rank
    numbers: int  # those of the live cards


@kernel
def deck_of(t: State) -> Cards:
    return low_bits(hints.slots(t).cards)


@kernel
def suit_at(order: Order, place: int) -> int:
    return order.suits >> SUIT_BITS * place & (1 << SUIT_BITS) - 1


@kernel
def _start_of(order: Order, place: int) -> int:
    return order.ends << END_BITS >> END_BITS * place & (1 << END_BITS) - 1


@kernel
def _below(number: int) -> int:
    return either(number, low_bits(max(number, 1)), 0)


@kernel
def run_of(order: Order, place: int) -> int:
    """The numbers of the suit at a place in the order, as a mask."""
    return _below(_start_of(order, place + 1)) & ~_below(_start_of(order, place))


@kernel
def elsewhere(t: State, seat: int) -> Cards:
    """The live cards that `seat` does not hold: those unseen, and any that it has seen go to another seat."""
    taken = either(seat == t.taker, 0, t.taken_up & one_hot(t.upcard))
    own = t.hands[seat] | either(seat == t.taker, t.buried, 0)
    return unseen(t, seat, deck_of(t)) | (taken | rules.known(t, seat) & ~own) & ~t.gone


@kernel
def voids_seen_from(t: State, seat: int, suit: int) -> int:
    """The seats that have failed to follow a suit, counted from `seat`."""
    voids = shown_out(t, suit)
    return (voids >> seat | voids << t.seats - seat) & (1 << t.seats) - 1


@overridable
def order_for(t: State, seat: int) -> Order:
    """Trumps first, then by length, kind, the suit led and the cards held. All else that tells two apart is hashed."""
    at = hints.slots(t)
    keys = stack(np.int64, MOST_SUITS)
    for suit in range(at.places):
        whole = rules.suit_cards(t, suit) & deck_of(t)
        own = hints.ranked(t, t.hands[seat], 0, suit)
        others = hints.ranked(t, elsewhere(t, seat), 0, suit)
        named = last(hints.ranked(t, hints.named_card(t), 0, suit)) << 8 | voids_seen_from(t, seat, suit)
        rest = word(word(own, others), word(hints.ranked(t, rules.known(t, seat) & elsewhere(t, seat), 0, suit), named))
        pattern = extract(own, own | others) << _PATTERN_BITS >> (count(own | others) & 63)
        key = (whole & hints.trumps(t) != 0) << 7 | count(whole)
        key = key << SUIT_BITS | ~at.kinds >> SUIT_BITS * suit & low_bits(SUIT_BITS)
        key = (key << 1 | (suit == t.led_suit)) << 6 | count(own)
        key = key << _PATTERN_BITS | pattern & low_bits(_PATTERN_BITS)
        keys[suit] = (key << _HASH_BITS | rest & low_bits(_HASH_BITS)) << SUIT_BITS | suit
    suits = sizes = 0
    for suit in range(at.places):
        place = 0
        for other in range(at.places):
            place += keys[other] > keys[suit]
        suits |= suit << SUIT_BITS * place
        sizes |= count(rules.suit_cards(t, suit) & deck_of(t)) << END_BITS * place
    ends = 0
    for place in range(at.places):
        ends += sizes << END_BITS * place & low_bits(END_BITS * at.places)
    return Order(suits, ends)


@kernel
def by_rank(t: State, order: Order, cards: Cards) -> int:
    ranks = 0
    for place in range(hints.slots(t).places):
        ranks |= hints.ranked(t, cards, suit_at(order, 0), suit_at(order, place)) << (_start_of(order, place) & 63)
    return ranks


@kernel
def numbering_for(t: State, seat: int) -> Numbering:
    order = order_for(t, seat)
    live = by_rank(t, order, twins.with_twins(t, t.hands[seat] | elsewhere(t, seat)))
    numbers = 0
    for place in range(hints.slots(t).places):
        run = run_of(order, place)
        numbers |= run & -1 << (_start_of(order, place + 1) - count(live & run) & 63) & -(live & run != 0)
    return Numbering(order, live, numbers)


@kernel
def others_by_rank(t: State, numbering: Numbering, seat: int, holder: int, own: int) -> int:
    """The live cards that `seat` knows to be out of one hand, given those in it. Two twins are live while either is."""
    if not rules.about(t).twins:
        return numbering.live & ~own
    return by_rank(t, numbering.order, (t.hands[seat] | elsewhere(t, seat)) & ~t.hands[holder])


@kernel
def numbered_ranks(numbering: Numbering, ranks: int) -> int:
    """From a mask by rank."""
    live = deposit(extract(ranks, numbering.live), numbering.numbers)
    return live | deposit(extract(ranks, ~numbering.live), ~numbering.numbers)


@kernel
def numbered(t: State, numbering: Numbering, actions: Actions) -> Actions:
    """A mask of cards or calls, in the features' numbering. Calls that name suits are put in the suits' order."""
    naming = in_order = 0
    for place in range(hints.slots(t).places):
        calls = hints.calls_naming(t, suit_at(numbering.order, place))
        in_order |= extract(actions, calls) << count(naming)
        naming |= calls
    cards = numbered_ranks(numbering, by_rank(t, numbering.order, actions))
    return cards | deposit(in_order, naming) | actions & ~(deck_of(t) | naming)


@kernel
def number_of(t: State, numbering: Numbering, action: int) -> int:
    move = twins.move_of_action(t, action)
    return twins.action_of_move(t, first(numbered(t, numbering, 1 << move))) if move < MOST_CHOICES else action


@kernel
def _card_of(t: State, numbering: Numbering, number: int) -> int:
    """A binary digit at a time, which needs no search."""
    order = numbering.order
    live = deposit(extract(1 << number, numbering.numbers), numbering.live)
    rank = first(live | deposit(extract(1 << number, ~numbering.numbers), ~numbering.live))
    place = card = 0
    for later in range(1, hints.slots(t).places):
        place += rank >= _start_of(order, later)
    for digit in range(len(_WITH_DIGIT)):
        ranks = hints.ranked(t, _WITH_DIGIT[digit] & deck_of(t), suit_at(order, 0), suit_at(order, place))
        card |= has(ranks, rank - _start_of(order, place) & 63) << digit
    return card


@kernel
def _move_of(t: State, number: int) -> int:
    if not 0 <= number < MOST_CHOICES:
        return number
    if number < hints.slots(t).cards:
        return _card_of(t, numbering_for(t, t.seat), number)
    naming = 0
    for suit in range(hints.slots(t).places):
        naming |= hints.calls_naming(t, suit)
    if not has(naming, number):
        return number
    order = order_for(t, t.seat)
    skipped = count(naming & (1 << number) - 1)
    for place in range(hints.slots(t).places):
        calls = hints.calls_naming(t, suit_at(order, place))
        if skipped < count(calls):
            return nth(calls, skipped)
        skipped -= count(calls)
    return number


@kernel
def action_of(t: State, number: int) -> int:
    """The reverse of `number_of`, for the seat to act. A number that is out of range stays so."""
    return twins.action_of_move(t, _move_of(t, twins.move_of_action(t, number)))
