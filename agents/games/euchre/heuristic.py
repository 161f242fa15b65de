"""Euchre as a sound club player plays it."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.suits import masters, runs_out, singletons, under, whole_suits
from trickgym.envs.core.rules import stronger, suit_of
from trickgym.envs.core.state import MATCH, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import shown_out, unseen
from trickgym.envs.games.euchre.numbers import (
    ALONE,
    CARDS,
    CLUBS,
    DECK,
    DISCARD,
    MAKER_ALONE,
    ORDER,
    PASS,
    ROUND_ONE,
    ROUND_TWO,
    SEATS,
    SUIT_CARDS,
    TOGETHER,
    EuchreState,
    left,
    partner,
    team,
    upcard_suit,
)
from trickgym.envs.games.euchre.rules import TRICKS_TO_MAKE
from trickgym.envs.jit.bits import count, either, first, has, last, mask_of, prefer
from trickgym.envs.jit.compile import Callback, implements, kernel
from trickgym.envs.jit.memory import record_at
from trickgym.envs.jit.record import Array, Medium, Record, packed
from trickgym.envs.tables.game import Game

_STRIDE = 4
_JACKS, _KINGS, _ACES = (mask_of(c for c, name in enumerate(CARDS) if name[0] == rank) for rank in "JKA")
_FIRST_JACK = CARDS.index("JC")
_ONE_OF_EACH_SUIT = (1 << _STRIDE) - 1
_TEAM_ZERO = 0b0101

# A hand's strength is a sum of the first group. `order_N` and `name_N` are the strengths that the Nth
# seat from the dealer's left needs in each round.
THRESHOLDS = {
    "trump": 130,
    "right": 110,
    "left": 27,
    "trump_ace": 19,
    "trump_king": 8,
    "side_ace": 63,
    "side_king": 29,
    "void": 41,
    "bower_up_for": -12,
    "bower_up_against": 200,
    "next": 101,
    "order_0": 630,
    "order_1": 420,
    "order_2": 645,
    "order_3": 370,
    "name_0": 385,
    "name_1": 180,
    "name_2": 340,
    "name_3": 430,
    "last_point": 100,
    "alone": 630,
    "alone_on_lead": 615,
    "forced_alone": 550,
    "defend_alone": 515,
}


class _Settings(Record):
    trump: Medium
    right: Medium
    left: Medium
    trump_ace: Medium
    trump_king: Medium
    side_ace: Medium
    side_king: Medium
    void: Medium
    bower_up_for: Medium
    bower_up_against: Medium
    next: Medium  # for naming the other suit of the upcard's colour, against the dealer
    to_call: Annotated[list[int], np.int32, 2 * SEATS]  # by the number of passes so far
    last_point: Medium  # less is needed when any point wins the others the match, since a euchre costs no more
    alone: Medium
    alone_on_lead: Medium
    forced_alone: Medium
    defend_alone: Medium


_SETTINGS = _Settings.dtype


def settings(game: Game, thresholds: Mapping[str, int]) -> Array:
    rest = dict(thresholds)
    to_call = [rest.pop(f"{call}_{place}") for call in ("order", "name") for place in range(SEATS)]
    return packed(_Settings, {**rest, "to_call": to_call})


@kernel
def _right(trump: int) -> Cards:
    return 1 << (_FIRST_JACK + trump)


@kernel
def _highest(cards: Cards, trump: int) -> int:
    trumps = SUIT_CARDS[trump, trump]
    return last(prefer(prefer(prefer(cards, trumps), trumps & _JACKS), _right(trump)))


@kernel
def _lowest(cards: Cards, trump: int) -> int:
    trumps = SUIT_CARDS[trump, trump]
    return first(prefer(prefer(prefer(cards, ~trumps), ~(trumps & _JACKS)), ~_right(trump)))


@kernel
def _strength(k: _Settings, cards: Cards, trump: int) -> int:
    trumps = cards & SUIT_CARDS[trump, trump]
    side = cards ^ trumps
    side_suits = count((side | under(side, _STRIDE)) & _ONE_OF_EACH_SUIT)
    return (
        k.trump * count(trumps)
        + k.right * count(trumps & _right(trump))
        + k.left * count(trumps & _JACKS & ~_right(trump))
        + k.trump_ace * count(trumps & _ACES)
        + k.trump_king * count(trumps & _KINGS)
        + k.side_ace * count(side & _ACES)
        + k.side_king * count(side & _KINGS)
        + k.void * (3 - side_suits) * (count(trumps) >= 2)
    )


@kernel
def _discard(cards: Cards, trump: int) -> int:
    """Make a void if that costs no ace; otherwise shorten a suit that has none."""
    side = cards & ~SUIT_CARDS[trump, trump]
    spare = prefer(prefer(cards, side), side & ~_ACES)
    spare = prefer(prefer(spare, singletons(side, _STRIDE)), ~under(side & _ACES, _STRIDE))
    return _lowest(spare, trump)


@kernel
def _needed_to_call(t: EuchreState, k: _Settings) -> int:
    at_the_brink = t.episode == MATCH and t.scores[left(t.seat)] + 1 >= t.target
    return k.to_call[t.passes] - k.last_point * at_the_brink


@kernel
def _round_one(t: EuchreState, k: _Settings) -> int:
    cards = t.hands[t.seat]
    trump = upcard_suit(t)
    needed = _needed_to_call(t, k)
    bower_up = has(_JACKS, t.upcard)
    if t.seat == t.dealer:
        cards |= 1 << t.upcard
        cards ^= 1 << _discard(cards, trump)
    elif t.seat != partner(t.dealer):
        needed += k.bower_up_against * bower_up
    elif t.forced_alone:
        needed = k.forced_alone
    else:
        needed -= k.bower_up_for * bower_up
    return either(_strength(k, cards, trump) >= needed, ORDER, PASS)


@kernel
def _round_two(t: EuchreState, k: _Settings, actions: Actions) -> int:
    """The dealer's team turned down a colour, so its other suit, "next", favours their opponents."""
    best = either(has(actions, PASS), _needed_to_call(t, k) - 1, -1_000_000)
    choice = PASS
    lean = either(team(t.seat) == team(t.dealer), 0, k.next)
    for step in range(1, 4):
        suit = upcard_suit(t) ^ step
        strength = _strength(k, t.hands[t.seat], suit) + lean * (step == 3)
        choice = either(strength > best, CLUBS + suit, choice)
        best = max(best, strength)
    return choice


@kernel
def _sensible(t: EuchreState, actions: Actions) -> Actions:
    """Nobody goes alone for four points when two would win the match."""
    two_would_win = t.episode == MATCH and t.scores[t.seat] + 2 >= t.target
    return actions & ~(two_would_win << ALONE)


@implements(generics.senseless, EuchreState)
def _senseless(t: EuchreState, actions: Actions, asked: Actions) -> Actions:
    return asked & ~_sensible(t, actions)


@kernel
def _declare(t: EuchreState, k: _Settings, actions: Actions) -> int:
    needed = k.defend_alone
    if t.phase == MAKER_ALONE:
        needed = either(t.seat == left(t.dealer), k.alone_on_lead, k.alone)
    return either(
        _strength(k, t.hands[t.seat], t.trump) >= needed and has(_sensible(t, actions), ALONE), ALONE, TOGETHER
    )


@kernel
def _claim(t: EuchreState, cards: Cards, out: Cards) -> Cards:
    """The cards that take this trick, and leave a hand that takes all the others, however the rest lie."""
    trumps = SUIT_CARDS[t.trump, t.trump]
    hand = t.hands[t.seat]
    claims = 0
    best = masters(hand & ~trumps, out & ~trumps, _STRIDE)
    if count(hand & ~trumps & ~best) > 1:
        return 0
    opponents = (_TEAM_ZERO << team(left(t.seat))) & ~t.sitting_out
    theirs = either(opponents & ~shown_out(t, t.trump), out & trumps, 0)
    best |= hand & trumps & either(theirs, stronger(t, _highest(theirs | 1, t.trump)), DECK)
    cards &= either(t.trick, t.beats, DECK)
    while cards:
        card = first(cards)
        cards &= cards - 1
        led = either(t.trick, t.led, SUIT_CARDS[t.trump, suit_of(t, card)])
        threats = either(t.to_play > 1, stronger(t, card) & (theirs | out & led & ~trumps), 0)
        drawn = (led == trumps) & (t.trick == 0)
        claims |= (
            threats == 0 and runs_out(best & ~(1 << card), hand ^ 1 << card, trumps, count(theirs) - drawn)
        ) << card
    return claims


@kernel
def _lead(t: EuchreState, cards: Cards, out: Cards) -> int:
    trump = t.trump
    seat = t.seat
    trumps = SUIT_CARDS[trump, trump]
    mine = cards & trumps
    side = cards & ~trumps
    opponents = (_TEAM_ZERO << team(left(seat))) & ~t.sitting_out
    their_trumps = either(opponents & ~shown_out(t, trump), out & trumps, 0)
    winners = masters(side, out & ~trumps, _STRIDE)
    top = _highest(cards, trump)
    has_top = has(mine, _highest(mine | their_trumps | 1, trump))
    if team(seat) == team(t.maker):
        first_round = (t.gone & trumps) == 0
        length = count(mine) >= either(first_round, 2, TRICKS_TO_MAKE)
        draw = (their_trumps != 0) & (has_top | either(seat == t.maker, length, first_round))
        draw |= (count(side) <= 1) & has_top
        if draw & (mine != 0):
            return either(has_top | (seat != t.maker), top, _lowest(mine, trump))
    fresh = ~whole_suits(t.gone & ~trumps, _STRIDE)
    if winners:
        return last(prefer(winners, fresh))
    short = either(mine, prefer(side, singletons(side, _STRIDE)), side)
    return either(side, either(seat == t.maker, last(side), first(short)), top)


@kernel
def _follow(t: EuchreState, cards: Cards, out: Cards) -> int:
    trump = t.trump
    seat = t.seat
    trumps = SUIT_CARDS[trump, trump]
    side = cards & ~trumps
    winning = cards & t.beats
    spare = prefer(cards, side & ~masters(side, out & ~trumps, _STRIDE))
    spare = prefer(spare, either(t.hands[seat] & trumps, singletons(side, _STRIDE) & ~_KINGS, 0))
    throw = _lowest(spare, trump)
    cheapest = _lowest(winning, trump)
    is_last = t.to_play == 1
    ruffing = (cards & t.led) == 0
    threats = out & t.beats & t.led
    best = _highest(cards, trump)
    is_master = best == _highest(cards | out & t.led, trump)
    partner_safe = is_last | (threats == 0) | (~ruffing & ~is_master) | (count(threats) == 1) & ~ruffing
    take = either(is_last | ruffing | ((t.led_suit == trump) & ~is_master), cheapest, best)
    return either((winning == 0) | ((t.winner == partner(seat)) & partner_safe), throw, take)


@Callback
def choose(t: EuchreState, actions: Actions, noise: int, address: int) -> int:
    if t.phase == PLAYING:
        out = unseen(t, t.seat, DECK) | either(t.seat == t.taker, 0, t.taken_up & ~t.gone)
        out &= ~either(has(t.sitting_out, t.dealer), t.taken_up, 0)
        claims = _claim(t, actions, out)
        if claims:
            return _lowest(claims, t.trump) if t.trick else _highest(claims, t.trump)
        return _follow(t, actions, out) if t.trick else _lead(t, actions, out)
    k = record_at(address, _SETTINGS)
    if t.phase == ROUND_ONE:
        return _round_one(t, k)
    if t.phase == ROUND_TWO:
        return _round_two(t, k, actions)
    return _discard(actions, t.trump) if t.phase == DISCARD else _declare(t, k, actions)
