"""Further features for any game, from the names of its calls, as `bid7_hearts` has a number and a suit.

A number tells each side how many tricks it still needs. Calls that differ only in their suits are put in the order of
the seat's strength in those suits, so that what is learned about bidding its best suit serves all four.
"""

import re
from typing import Any

import numpy as np

from trickgym.envs.core import hints, rules
from trickgym.envs.core.cards import SUIT_NAMES
from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.layout import WORD, Layout, level, one_of, put_in, set_of, thermometer
from trickgym.envs.core.state import MOST_SUITS, PLAYING, SEATS_IN_VOIDS, SUITS_IN_A_DECK, State
from trickgym.envs.core.tricks import tricks_left
from trickgym.envs.jit.bits import count, has
from trickgym.envs.jit.compile import generic, implements_later, kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.cards import SUITS
from trickgym.envs.kit.shape import Shape

_NONE = -1
_TOP = 16  # trumps that are told apart
_SPARE = 3  # overtricks that are

_SIDE = Layout()
_NEEDS = _SIDE.field("needs", level(12), "the tricks called less those taken, plus 4")
_SLACK = _SIDE.field("slack", level(6), "the tricks that can still be lost, plus 1")
_SUIT = Layout()
_TRUMPS = _SUIT.field("trumps", set_of([str(place) for place in range(_TOP)]), "yours if it were trump, from the best")
_LENGTH = _SUIT.field("length", level(8), "how many those are")
_TOPS = _SUIT.field("tops", level(4), "the best cards of other suits that you would hold")
_NAME = _SUIT.field("name", one_of(SUIT_NAMES), "which suit it is")
_NAMED = _SUIT.field("named", set_of([str(place) for place in range(SEATS_IN_VOIDS)]), "the seats that have named it")
_SIDE_BITS = _SIDE.shared_bits
_SUIT_BITS = _SUIT.shared_bits
_NUMBER, _SUIT_NAMED, _SIBLINGS = range(3)  # the columns of `_fact`


@generic
def _fact(t: Any, call: int, column: int) -> int:
    raise NotImplementedError


@generic
def _card_if_trump(t: Any, suit: int, place: int) -> int:
    """The trumps from the best down, and then each suit's best card that is no trump; or -1."""
    raise NotImplementedError


@generic
def _parts(t: Any) -> tuple[int, int]:
    """How many blocks there are of needs, and of suits."""
    raise NotImplementedError


def _facts(shape: Shape) -> Array:
    """For each call: its number of tricks, its suit, and the calls that name each suit in the same way."""
    calls = [str(call) for call in shape.calls]
    facts = np.full((len(calls) + 1, _SIBLINGS + SUITS_IN_A_DECK), _NONE)
    for row, call in zip(facts, calls, strict=False):
        words = call.split("_")
        if (digits := re.search(r"\d+", call)) and call.islower() and int(digits[0]) <= shape.most_tricks:
            row[_NUMBER] = int(digits[0])
        for suit, name in enumerate(SUIT_NAMES):
            siblings = ["_".join(other if word == name else word for word in words) for other in SUIT_NAMES]
            if name in words and set(siblings) <= set(calls):
                row[_SUIT_NAMED:] = suit, *map(calls.index, siblings)
    return facts


def _cards_if_trump(shape: Shape) -> Array:
    """Where trump does not decide the ranking alone, the first ranking with that trump serves."""
    ranking = shape.ranking
    cards = np.full((SUITS_IN_A_DECK, _TOP + MOST_SUITS), _NONE)
    for row, suit in zip(cards, SUITS, strict=True):
        ranks = ranking.at(*next((case for case in ranking.cases if suit in case), ranking.cases[0]))
        trumps = ranks.trumps | ranks.cards.get(suit, 0)
        best_first = sorted(shape.deck, key=lambda card: (ranks.stronger[card] & trumps).bit_count())
        listed = [shape.numbers[card] for card in best_first if trumps >> shape.numbers[card] & 1][:_TOP]
        unbeaten = [shape.numbers[card] for card in shape.deck if not ranks.stronger[card] & ~trumps]
        tops = [card for card in unbeaten if not trumps >> card & 1][:MOST_SUITS]
        row[: len(listed)], row[_TOP : _TOP + len(tops)] = listed, tops
    return cards


def declare(shape: Shape, state: type[State]) -> int:
    """Give a game's kernels what its calls say, and return how many bits these features have."""
    facts, cards = _facts(shape), _cards_if_trump(shape)
    needs = (shape.teams or shape.seats) + 1 if (facts[:, _NUMBER] != _NONE).any() else 0
    suits = SUITS_IN_A_DECK if (facts[:, _SUIT_NAMED] != _NONE).any() else 0
    implements_later(_fact, state, lambda: kernel(lambda t, call, column: facts[call, column]))
    implements_later(_card_if_trump, state, lambda: kernel(lambda t, suit, place: cards[suit, place]))
    implements_later(_parts, state, lambda: kernel(lambda t: (needs, suits)))
    return needs * _SIDE_BITS + suits * _SUIT_BITS


@kernel
def _put_needs(words: Array, at: int, t: State, needs: int) -> None:
    put_in(words, at, _NEEDS, thermometer(needs + _SPARE + 1, _NEEDS.width))
    put_in(words, at, _SLACK, thermometer(tricks_left(t) - needs + 1, _SLACK.width))


@kernel
def _put_sides(t: State, words: Array) -> None:
    """For each side, by the sum of its seats' last numbers. Then for the side that made the very last."""
    sides = rules.about(t).teams or len(t.hands)
    said = stack(np.int64, SEATS_IN_VOIDS)
    said[:] = _NONE
    last = _NONE
    for move in range(calls_made(t)):
        call = t.history[move] - hints.slots(t).cards
        if call >= 0 and _fact(t, call, _NUMBER) != _NONE:
            last = t.actors[move]
            said[last] = _fact(t, call, _NUMBER)
    for place in range(sides):
        side = (t.seat + place) % sides
        called = taken = has_called = 0
        for seat in range(side, len(t.hands), sides):
            called += max(said[seat], 0)
            has_called |= said[seat] != _NONE
            taken += t.won[seat]
        if has_called:
            _put_needs(words, place * _SIDE_BITS, t, called - taken)
        if last != _NONE and last % sides == side:
            _put_needs(words, sides * _SIDE_BITS, t, said[last] - taken)


@kernel
def _put_suits(t: State, words: Array, start: int, places: Array) -> None:
    keys = stack(np.int64, SUITS_IN_A_DECK)
    for suit in range(SUITS_IN_A_DECK):
        held = 0
        for place in range(_TOP):
            card = _card_if_trump(t, suit, place)
            held |= (card != _NONE and has(t.hands[t.seat], card) != 0) << _TOP - 1 - place
        keys[suit] = (count(held) << _TOP | held) * SUITS_IN_A_DECK + suit
    for suit in range(SUITS_IN_A_DECK):
        places[suit] = tops = named = 0
        for other in range(SUITS_IN_A_DECK):
            places[suit] += keys[other] > keys[suit]
        for place in range(_TOP, _TOP + MOST_SUITS):
            card = _card_if_trump(t, suit, place)
            tops += card != _NONE and has(t.hands[t.seat], card) != 0
        for move in range(calls_made(t)):
            call = t.history[move] - hints.slots(t).cards
            if call >= 0 and _fact(t, call, _SUIT_NAMED) == suit:
                named |= 1 << (t.actors[move] - t.seat) % len(t.hands)
        at = start + places[suit] * _SUIT_BITS
        held = keys[suit] // SUITS_IN_A_DECK & (1 << _TOP) - 1
        put_in(words, at, _TRUMPS, held)
        put_in(words, at, _LENGTH, thermometer(count(held), _LENGTH.width))
        put_in(words, at, _TOPS, thermometer(tops, _TOPS.width))
        put_in(words, at, _NAME, 1 << suit)
        put_in(words, at, _NAMED, named)


@kernel
def words_of_calls(t: State) -> int:
    needs, suits = _parts(t)
    return max((needs * _SIDE_BITS + suits * _SUIT_BITS + WORD - 1) // WORD, 1)


@kernel
def encode(t: State, words: Array, places: Array) -> None:
    """`places` gets each suit's place by the seat's strength in it, for `output_of`."""
    needs, suits = _parts(t)
    if needs:
        _put_sides(t, words)
    if suits and t.phase > PLAYING:
        _put_suits(t, words, needs * _SIDE_BITS, places)


@kernel
def output_of(t: State, call: int, places: Array) -> int:
    suit = _fact(t, call, _SUIT_NAMED)
    return call if suit == _NONE else _fact(t, call, _SIBLINGS + places[suit])
