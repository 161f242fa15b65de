"""The features' numbering of cards and calls, in which positions that differ only by the names of suits look alike.

The suits go in a canonical order, each with a run of numbers. The top of a run is the best card that is still live, and
the cards that are out of play come below the live ones. So the numbering is a permutation of the actions.
"""

from typing import NamedTuple

from trickgym.envs.core import hints, rules
from trickgym.envs.core.state import MOST_ACTIONS, MOST_CARDS_IN_A_DECK, SUITS_IN_A_DECK, Actions, Cards, State
from trickgym.envs.core.tricks import shown_out, unseen
from trickgym.envs.jit.bits import count, deposit, either, extract, first, has, last, one_hot
from trickgym.envs.jit.compile import kernel

LONGEST_SIDE_SUIT = 13
_ANY_CARD = (1 << MOST_CARDS_IN_A_DECK) - 1
_ANY_ACTION = (1 << MOST_ACTIONS) - 1


class Numbering(NamedTuple):
    """For one seat, at one moment. A mask is *by rank* if each suit's run holds all of its cards from low to high."""

    suits: int  # two bits for each place in the order
    live: int  # by rank
    numbers: int  # those of the live cards


@kernel
def deck_of(t: State) -> Cards:
    return int((1 << hints.slots(t).ends[-1]) - 1)


@kernel
def run_of(t: State, place: int) -> int:
    """The numbers of the suit at a place in the order, as a mask."""
    at = hints.slots(t)
    return int((1 << at.ends[place]) - (1 << at.starts[place]))


@kernel
def suit_at(suits: int, place: int) -> int:
    return suits >> 2 * place & 3


@kernel
def elsewhere(t: State, seat: int) -> Cards:
    """The live cards that `seat` does not hold: those unseen, and an upcard that another seat has taken."""
    taken = either(seat == t.taker, 0, t.taken_up & one_hot(t.upcard) & ~t.gone)
    return unseen(t, seat, deck_of(t)) | taken


@kernel
def _standing(t: State, seat: int, trump: int, suit: int) -> int:
    """Orders the side suits. It holds all that the features say of one, so two that tie look exactly alike."""
    own = hints.ranked(t, t.hands[seat], trump, suit)
    others = hints.ranked(t, elsewhere(t, seat), trump, suit)
    voids = shown_out(t, suit)
    key = count(hints.ranked(t, deck_of(t), trump, suit)) << 1 | (suit == t.led_suit)
    key = key << 4 | count(own)
    key = key << LONGEST_SIDE_SUIT | extract(own, own | others) << LONGEST_SIDE_SUIT - count(own | others)
    key = key << LONGEST_SIDE_SUIT | others
    key = key << LONGEST_SIDE_SUIT | own
    key = key << 4 | last(hints.ranked(t, hints.named_card(t), trump, suit)) + 1
    key = key << 8 | (voids >> seat | voids << t.seats - seat) & (1 << t.seats) - 1
    return key << 2 | suit


@kernel
def by_rank(t: State, suits: int, cards: Cards) -> int:
    ranks = 0
    for place in range(SUITS_IN_A_DECK):
        ranks |= hints.ranked(t, cards, suit_at(suits, 0), suit_at(suits, place)) << hints.slots(t).starts[place]
    return ranks


@kernel
def numbering_for(t: State, seat: int) -> Numbering:
    trump = hints.trump(t)
    a = _standing(t, seat, trump, trump ^ 1)
    b = _standing(t, seat, trump, trump ^ 2)
    c = _standing(t, seat, trump, trump ^ 3)
    top = max(a, b, c)
    bottom = min(a, b, c)
    suits = trump | (top & 3) << 2 | ((a ^ b ^ c ^ top ^ bottom) & 3) << 4 | (bottom & 3) << 6
    live = by_rank(t, suits, t.hands[seat] | elsewhere(t, seat))
    numbers = 0
    for place in range(SUITS_IN_A_DECK):
        end = hints.slots(t).ends[place]
        numbers |= (1 << end) - (1 << end - count(live & run_of(t, place)))
    return Numbering(suits, live, numbers)


@kernel
def numbered_ranks(numbering: Numbering, ranks: int) -> int:
    """From a mask by rank."""
    live = deposit(extract(ranks, numbering.live), numbering.numbers)
    return live | deposit(extract(ranks, _ANY_CARD & ~numbering.live), _ANY_CARD & ~numbering.numbers)


@kernel
def numbered(t: State, numbering: Numbering, actions: Actions) -> Actions:
    """A mask of cards or calls, in the features' numbering. Calls that name suits are put in the suits' order."""
    naming = in_order = 0
    for place in range(SUITS_IN_A_DECK):
        calls = hints.calls_naming(t, suit_at(numbering.suits, place))
        in_order |= extract(actions, calls) << count(naming)
        naming |= calls
    cards = numbered_ranks(numbering, by_rank(t, numbering.suits, actions))
    return cards | deposit(in_order, naming) | actions & ~(deck_of(t) | naming)


@kernel
def number_of(t: State, numbering: Numbering, action: int) -> int:
    return first(numbered(t, numbering, 1 << action))


@kernel
def action_of(t: State, number: int) -> int:
    """The reverse, for the seat to act. A number that is out of range stays as it is."""
    if not 0 <= number < MOST_ACTIONS:
        return number
    numbering = numbering_for(t, t.seat)
    for among in (rules.legal(t), _ANY_ACTION):
        left = among
        while left:
            if has(numbered(t, numbering, left & -left), number):
                return first(left)
            left &= left - 1
    return number
