"""Euchre as a network sees it, and what a hand is worth at a given score."""

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import in_order, lowest_bit, ranked, when
from trickgym.envs.core import rules
from trickgym.envs.core.layout import FLAG, Layout, binary, level, put, put_bits, put_in, thermometer
from trickgym.envs.core.state import HAND, MATCH, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import unseen, voids_of
from trickgym.envs.games.euchre.numbers import (
    ALONE,
    CARDS,
    CLUBS,
    DECK,
    SEATS,
    SUIT_CARDS,
    EuchreState,
    left,
    team,
    team_tricks,
    upcard_suit,
)
from trickgym.envs.jit.bits import count, either, extract, first, has, last, mask_of, one_hot
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game

# Cards are arranged as the two suits of the other colour, then "next", then trump, each from low to high.
# Until trump is made, the upcard's suit stands for it.
_STARTS = (0, 6, 12, 17)
_WIDTHS = (6, 6, 5, 7)
_PLACES = 24
_JACKS = mask_of(card for card, name in enumerate(CARDS) if name[0] == "J")
_FIRST_JACK = CARDS.index("JC")
_TRAITS = len(CARDS) + 8  # the first output after those of the actions
_HORIZON = 10  # points to go, beyond which the score is taken not to matter further

LAYOUT = Layout()
_HAND = LAYOUT.field("hand", binary(_PLACES), "by rank among live cards, as are the next three")
_OUT = LAYOUT.field("out", binary(_PLACES), "")
_WINNERS = LAYOUT.field("winners", binary(_PLACES), "")
_THREATS = LAYOUT.field("threats", binary(_PLACES), "cards out that would take the trick")
_LIVE_UPCARD = LAYOUT.field("live_upcard", binary(7), "where the dealer took it and has not played it")
_UPCARD = LAYOUT.field("upcard", binary(_PLACES), "")
_LENGTHS = LAYOUT.field("lengths", binary(16), "four for each suit")
_LED = LAYOUT.field("led", binary(4), "")
_TO_PLAY = LAYOUT.field("to_play", binary(5), "")
_PHASE = LAYOUT.field("phase", binary(7), "")
_PASSES = LAYOUT.field("passes", binary(8), "")
_OUR_TRICKS = LAYOUT.field("our_tricks", binary(5), "")
_THEIR_TRICKS = LAYOUT.field("their_tricks", binary(5), "")
_OUR_NEARNESS = LAYOUT.field("our_nearness", level(_HORIZON), "to the target, in a match")
_THEIR_NEARNESS = LAYOUT.field("their_nearness", level(_HORIZON), "")
_OPTIONS = LAYOUT.field("options", binary(5), "")
_PLAYED = LAYOUT.seat_field("played", binary(_PLACES), "")
_VOIDS = LAYOUT.seat_field("voids", binary(4), "")
_DEALER = LAYOUT.seat_field("dealer", FLAG, "")
_MAKER = LAYOUT.seat_field("maker", FLAG, "")
_ALONE = LAYOUT.seat_field("alone", FLAG, "")
_WINNING = LAYOUT.seat_field("winning", FLAG, "")
_SHARED_BITS = LAYOUT.shared_bits
_SEAT_BITS = LAYOUT.seat_bits

Suits = tuple[int, int, int, int]


def sizes(game: Game) -> tuple[int, int]:
    return LAYOUT.size(SEATS), (SEATS - 1) * _PLACES


@kernel
def arranged(cards: Cards, suits: Suits) -> int:
    trump = suits[3]
    bowers = has(cards, _FIRST_JACK + suits[2]) << (_PLACES - 2) | has(cards, _FIRST_JACK + trump) << (_PLACES - 1)
    bits = bowers | extract(cards, SUIT_CARDS[trump, trump] & ~_JACKS) << _STARTS[3]
    for place in range(3):
        bits |= extract(cards, SUIT_CARDS[trump, suits[place]]) << _STARTS[place]
    return bits


@kernel
def _suit(place: int) -> int:
    return ((1 << _WIDTHS[place]) - 1) << _STARTS[place]


@kernel
def _ranked(cards: int, live: int) -> int:
    bits = 0
    for place in range(4):
        bits |= ranked(cards, live & _suit(place), _WIDTHS[place]) << _STARTS[place]
    return bits


@kernel
def _standing(t: EuchreState, trump: int, suit: int) -> int:
    """Orders the two suits that the rules treat alike."""
    cards = SUIT_CARDS[trump, suit]
    own = extract(t.hands[t.seat], cards)
    gone = extract(t.gone, cards)
    return (suit == t.led_suit) << 20 | count(own) << 16 | own << 8 | gone << 1 | (suit == upcard_suit(t))


@implements(generics.encode, EuchreState)
def encode(t: EuchreState, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    seat = t.seat
    trump = either(t.trump < 0, upcard_suit(t), t.trump)
    major = either(_standing(t, trump, trump ^ 1) > _standing(t, trump, trump ^ 2), trump ^ 1, trump ^ 2)
    suits = (major ^ 3, major, trump ^ 3, trump)
    held_upcard = when(seat != t.taker, t.taken_up & ~t.gone)
    hand = arranged(t.hands[seat], suits)
    out = arranged(unseen(t, seat, DECK) | held_upcard, suits)
    live = hand | out
    mine = _ranked(hand, live)
    theirs = _ranked(out, live)
    beats = _ranked(arranged(t.beats, suits), live)
    put(features, _HAND, mine)
    put(features, _OUT, theirs)
    put(features, _WINNERS, mine & beats)
    put(features, _THREATS, theirs & beats)
    put(features, _LIVE_UPCARD, ranked(arranged(held_upcard, suits), live & _suit(3), _WIDTHS[3]))
    put(features, _UPCARD, arranged(1 << t.upcard, suits))
    for place in range(4):
        put_bits(features, _LENGTHS.start + 4 * place, 4, thermometer(count(hand & _suit(place)), 4))
    put(features, _LED, in_order(one_hot(t.led_suit), suits))
    put(features, _TO_PLAY, 1 << t.to_play)
    put(features, _PHASE, 1 << t.phase)
    put(features, _PASSES, 1 << t.passes)
    put(features, _OUR_TRICKS, 1 << team_tricks(t, seat))
    put(features, _THEIR_TRICKS, 1 << team_tricks(t, left(seat)))
    if t.episode != HAND:
        put(features, _OUR_NEARNESS, thermometer(_HORIZON + 1 - _to_go(t, seat), _HORIZON))
        put(features, _THEIR_NEARNESS, thermometer(_HORIZON + 1 - _to_go(t, left(seat)), _HORIZON))
    rules = t.forced_alone | t.stick_the_dealer << 1 | t.discard_upcard << 2 | t.loner_lead << 3
    put(features, _OPTIONS, rules | t.defend_alone << 4)
    for place in range(SEATS):
        other = (seat + place) & 3
        block = _SHARED_BITS + place * _SEAT_BITS
        put_in(features, block, _PLAYED, arranged(t.played[other], suits))
        put_in(features, block, _VOIDS, in_order(voids_of(t, other), suits))
        put_in(features, block, _DEALER, other == t.dealer)
        put_in(features, block, _MAKER, other == t.maker)
        put_in(features, block, _ALONE, has(t.alone, other))
        put_in(features, block, _WINNING, (other == t.winner) & (t.trick != 0))
        if len(hidden) and place:
            put_bits(hidden, (place - 1) * _PLACES, _PLACES, _ranked(arranged(t.hands[other], suits), live))

    for choice in range(count(actions)):
        action = first(actions)
        actions &= actions - 1
        if action < len(CARDS):
            options[choice] = _card_option(t, _ranked(arranged(1 << action, suits), live), mine, theirs, beats)
        elif CLUBS <= action < ALONE:
            options[choice] = in_order(1 << (action - CLUBS), suits) << CLUBS
        else:
            options[choice] = 1 << action


@kernel
def _card_option(t: EuchreState, card: int, mine: int, theirs: int, beats: int) -> int:
    place = (card >> _STARTS[1] != 0) + (card >> _STARTS[2] != 0) + (card >> _STARTS[3] != 0)
    suit = mine & _suit(place)
    traits = (
        (card & beats != 0)
        | (card == lowest_bit(suit & beats)) << 1
        | (card == lowest_bit(suit)) << 2
        | (card == 1 << last(suit)) << 3
        | (card == suit) << 4
        | (card > theirs & _suit(place)) << 5
        | (theirs & _suit(place) == 0) << 6
        | (place == 3) << 7
        | (count(suit) == 2) << 8
    )
    return card | traits << either(t.phase == PLAYING, _TRAITS, _TRAITS + 9)


# The margins that a hand gives the dealer's team, and their shares in the heuristic's self-play.
_MARGINS = (-4, -2, -1, 0, 1, 2, 4)
_SHARES = (0.015, 0.135, 0.19, 0.03, 0.44, 0.15, 0.04)


def _match_worth() -> Array:
    """[dealers' points to go, the others', 4 + margin]: the change in the dealers' chance of the match.

    Each row is scaled so that a point either way is worth about 1, as it is in a single hand.
    """
    to_go = np.arange(_HORIZON + 1)
    ours, theirs = np.meshgrid(to_go, to_go, indexing="ij")
    chance = (ours == 0).astype(float)  # of the team about to deal

    def after(points: int) -> Array:
        return np.asarray(1 - chance[np.maximum(theirs + min(points, 0), 0), np.maximum(ours - max(points, 0), 0)])

    for _ in range(4 * _HORIZON):
        expected = sum(share * after(points) for points, share in zip(_MARGINS, _SHARES, strict=True))
        chance = np.where(ours * theirs > 0, expected, chance)
    change = np.stack([after(points) - chance for points in range(-4, 5)], axis=2)
    scale = np.maximum((after(1) - after(-1) + (after(2) - after(-2)) / 2) / 4, 1e-6)
    return np.asarray(change / scale[..., None])


_MATCH_WORTH = _match_worth()


@kernel
def _to_go(t: EuchreState, seat: int) -> int:
    return min(t.target - t.scores[seat], _HORIZON)


@implements(generics.nearness, EuchreState)
def nearness(t: EuchreState, expected: int, made: int) -> float:
    return 0.0


@implements(generics.events, EuchreState)
def events(t: EuchreState, seat: int, trick_winner: int) -> int:
    makes = t.maker >= 0 and team(t.maker) == team(seat)
    defends = t.maker >= 0 and team(t.maker) != team(seat)
    scored = t.points[seat] > 0
    swept = team_tricks(t, seat) == t.hand_size
    trick = trick_winner >= 0 and team(trick_winner) == team(seat)
    return trick | (makes & scored) << 1 | (makes & swept) << 2 | (makes & (not scored)) << 3 | (defends & scored) << 4


@implements(generics.utility, EuchreState)
def _utility(t: EuchreState, seat: int, model: Array) -> float:
    """Its own table knows who deals, and is exact where a point or two decide."""
    if t.episode == HAND:
        return rules.margin(t, seat)
    worth: float = _MATCH_WORTH[_to_go(t, t.dealer), _to_go(t, left(t.dealer)), 4 + int(rules.margin(t, t.dealer))]
    return worth if team(seat) == team(t.dealer) else -worth


def situations(game: Game, tables: Array, random: np.random.Generator) -> None:
    """Set half of the training hands in a match, at any score."""
    in_match = random.random(len(tables)) < 0.5
    scores = random.integers(0, tables["target"][:, None], (len(tables), 2))
    tables["episode"] = np.where(in_match, MATCH, HAND)
    tables["scores"] = np.tile(scores * in_match[:, None], 2)
