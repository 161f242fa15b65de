"""Scrunch as a network sees it."""

import numpy as np

from trickgym.agents.games import generics, race
from trickgym.agents.games.encoding import in_order, lowest_bit, ranked, sort_three, when, words_for
from trickgym.envs.core.cards import RANKS
from trickgym.envs.core.layout import FLAG, WORD, Layout, binary, exactly, level, put, put_bits, put_in, thermometer
from trickgym.envs.core.state import MATCH, MOST_CHOICES, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import seat_at, unseen, voids_of
from trickgym.envs.games.scrunch.numbers import BID_ZERO, CARDS, DECK, ScrunchState, suit_cards, suit_of
from trickgym.envs.games.scrunch.rules import MOST_CARDS, MOST_SEATS
from trickgym.envs.jit.bits import count, first, has, last
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game

_PLACES = len(CARDS)
_SUIT = len(RANKS)
_NEARNESS = 0.3 ** np.arange(MOST_CHOICES)  # of a bid that is so many from the one expected

# Suits are ordered: trump, any side suit led, then by your length in them.
LAYOUT = Layout()
_HAND = LAYOUT.field("hand", binary(_PLACES), "by rank among live cards")
_LENGTHS = LAYOUT.field("lengths", binary(20), "five for each suit")
_OUT = LAYOUT.field("out", binary(40), "how many, ten for each suit")
_UNDER = LAYOUT.field("under", binary(24), "cards out below your lowest, six for each suit")
_WINNERS = LAYOUT.field("winners", level(3), "legal cards that take the trick")
_LOSERS = LAYOUT.field("losers", level(3), "")
_THREATS = LAYOUT.field("threats", level(9), "cards out that beat the winning one in its suit")
_LED = LAYOUT.field("led", binary(4), "nothing, trump, a side suit, or one that was trumped")
_FOLLOWS = LAYOUT.field("follows", FLAG, "")
_TO_PLAY = LAYOUT.field("to_play", binary(8), "")
_BIDDER = LAYOUT.field("bidder", binary(7), "your place, while bidding")
_LEFT = LAYOUT.field("left", binary(MOST_CARDS), "tricks")
_SIZE = LAYOUT.field("size", level(5), "in twos")
_SURPLUS = LAYOUT.field("surplus", binary(11), "tricks still wanted, less tricks left")
_OPTIONS = LAYOUT.field("options", binary(4), "")
_NEED = LAYOUT.seat_field("need", level(8), "has bid, is not over, then the tricks that it lacks")
_SLACK = LAYOUT.seat_field("slack", binary(4), "tricks that it can afford to lose")
_STATE = LAYOUT.seat_field("state", binary(3), "exact, over, winning this trick")
_WON = LAYOUT.seat_field("won", level(4), "")
_VOIDS = LAYOUT.seat_field("voids", binary(4), "")
_TRUMPS_PLAYED = LAYOUT.seat_field("trumps_played", level(3), "")
_SHARED_BITS = LAYOUT.shared_bits
_SEAT_BITS = LAYOUT.seat_bits

# The further features tell how much of the deck is in play. They lie alike at every size of table.
DECK_LAYOUT = Layout()
_SHORT = DECK_LAYOUT.field("short", level(_SUIT - 2), "ranks left out of the deck")
_SCARCE = DECK_LAYOUT.field("scarce", level(12), "how far the undealt cards are from being twelve")
_HELD = DECK_LAYOUT.field("held", level(11), "the share of the cards out that are in a hand, in twelfths")
_DECK_AT = words_for(LAYOUT.size(MOST_SEATS))
_RACE_AT = _DECK_AT + words_for(DECK_LAYOUT.shared_bits)
FURTHER = _DECK_AT * WORD + DECK_LAYOUT.shared_bits, _RACE_AT * WORD + race.BITS
_SPREAD = 6.0  # of one seat's points


def sizes(game: Game) -> tuple[int, int]:
    return LAYOUT.size(game.num_seats), (game.num_seats - 1) * _PLACES


@kernel
def _standing(t: ScrunchState, out: Cards, suit: int) -> int:
    hand = t.hands[t.seat]
    cards = suit_cards(suit)
    own = ranked(hand, (hand | out) & cards, _SUIT)
    return (suit == t.led_suit) << 28 | count(own) << 24 | own << 8 | count(out & cards) << 2 | suit


@implements(generics.encode, ScrunchState)
def encode(t: ScrunchState, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    seat = t.seat
    trump = t.trump
    hand = t.hands[t.seat]
    out = unseen(t, t.seat, DECK)
    order = sort_three(_standing(t, out, trump ^ 1), _standing(t, out, trump ^ 2), _standing(t, out, trump ^ 3))
    suits = (trump & 3, order[0] & 3, order[1] & 3, order[2] & 3)
    live = hand | out
    places = 0
    left = t.hand_size - t.tricks
    for place in range(4):
        cards = suit_cards(suits[place])
        places |= place << (2 * suits[place])
        put_bits(features, _HAND.start + _SUIT * place, _SUIT, ranked(hand, live & cards, _SUIT))
        put_bits(features, _LENGTHS.start + 5 * place, 5, thermometer(count(hand & cards), 5))
        put_bits(features, _OUT.start + 10 * place, 10, exactly(count(out & cards), 10))
        below = count(out & cards & (lowest_bit(hand & cards) - 1))
        put_bits(features, _UNDER.start + 6 * place, 6, when(hand & cards, thermometer(6 - below, 6)))
    trumped = t.trick & suit_cards(trump) != 0
    put(features, _WINNERS, thermometer(count(actions & t.beats), _WINNERS.width))
    put(features, _LOSERS, when(t.trick, thermometer(count(actions & ~t.beats), _LOSERS.width)))
    put(features, _THREATS, thermometer(count(out & t.beats & ~when(not trumped, suit_cards(trump))), _THREATS.width))
    put(features, _LED, 1 << when(t.trick, 1 + when(t.led_suit != trump, 1 + trumped)))
    put(features, _FOLLOWS, hand & t.led != 0)
    put(features, _TO_PLAY, 1 << t.to_play)
    put(features, _BIDDER, when(t.phase != PLAYING, 1 << t.moves))
    put(features, _LEFT, 1 << (left - 1))
    put(features, _SIZE, thermometer(t.hand_size >> 1, _SIZE.width))
    put(features, _OPTIONS, 1 << t.missed_bid | t.hook << 3)

    wanted = 0
    for place in range(t.seats):
        other = seat_at(seat, place, t.seats)
        block = _SHARED_BITS + place * _SEAT_BITS
        need = t.bids[other] - t.won[other]
        voids = voids_of(t, other)
        if t.bids[other] >= 0:
            wanted += when(need <= left, max(need, 0))
            put_in(features, block, _NEED, thermometer(max(need + 2, 1), _NEED.width))
            put_in(features, block, _SLACK, thermometer(3 - left + need, _SLACK.width))
            winning = (other == t.winner) & (t.trick != 0)
            put_in(features, block, _STATE, (need == 0) | (need < 0) << 1 | winning << 2)
        put_in(features, block, _WON, thermometer(t.won[other], _WON.width))
        put_in(features, block, _TRUMPS_PLAYED, thermometer(count(t.played[other] & suit_cards(trump)), 3))
        put_in(features, block, _VOIDS, in_order(voids, suits))
        for order_of_suit in range(4 if len(hidden) and place else 0):
            start = (place - 1) * _PLACES + order_of_suit * _SUIT
            put_bits(hidden, start, _SUIT, ranked(t.hands[other], live & suit_cards(suits[order_of_suit]), _SUIT))
    put(features, _SURPLUS, exactly(wanted - left + 6, _SURPLUS.width))
    if len(features) > _DECK_AT:
        _encode_deck(t, count(out), features[_DECK_AT:])
    if len(features) > _RACE_AT:
        race.encode(t, _SPREAD, features[_RACE_AT:])

    for choice in range(count(actions)):
        action = first(actions)
        actions &= actions - 1
        if action >= BID_ZERO:  # bids borrow the outputs of the last suit's cards, which are never legal together
            options[choice] = 1 << (3 * _SUIT + action - BID_ZERO)
        else:
            place = places >> (2 * suit_of(action)) & 3
            rank = ranked(1 << action, live & suit_cards(suit_of(action)), _SUIT)
            options[choice] = rank << (place * _SUIT) | _traits(t, action, out) << _PLACES


@kernel
def _encode_deck(t: ScrunchState, out: int, words: Array) -> None:
    undealt = count(t.deck) - 1 - t.seats * t.hand_size
    put(words, _SHORT, thermometer(_SUIT - count(t.deck) // 4, _SHORT.width))
    put(words, _SCARCE, thermometer(_SCARCE.width - undealt, _SCARCE.width))
    put(words, _HELD, thermometer((_HELD.width + 1) * (out - undealt) // max(out, 1), _HELD.width))


@kernel
def _traits(t: ScrunchState, action: int, out: Cards) -> int:
    card = 1 << action
    cards = suit_cards(suit_of(action))
    suit = t.hands[t.seat] & cards
    voids = 0
    wants = 0
    for other in range(t.seats):
        void = has(voids_of(t, other), suit_of(action)) & (other != t.seat)
        voids |= void
        wants |= void & (t.bids[other] > t.won[other]) & ~has(voids_of(t, other), t.trump)
    return (
        (card & t.beats != 0)
        | (card == lowest_bit(suit & t.beats)) << 1
        | (action == last(suit & ~t.beats)) << 2
        | (card == lowest_bit(suit)) << 3
        | (action == last(suit)) << 4
        | (card == suit) << 5
        | (out & cards & -card == 0) << 6
        | (count(out & cards & -card) <= 2) << 7
        | (count(out & cards & (card - 1)) <= 1) << 8
        | (suit_of(action) == t.trump) << 9
        | voids << 10
        | wants << 11
    )


@implements(generics.nearness, ScrunchState)
def nearness(t: ScrunchState, expected: int, made: int) -> float:
    nearness: float = _NEARNESS[abs(expected - made)]
    return nearness


@implements(generics.events, ScrunchState)
def events(t: ScrunchState, seat: int, trick_winner: int) -> int:
    over = t.won[seat] - t.bids[seat]
    return (trick_winner == seat) | (over == 0) << 1 | (over > 0) << 2 | (over < 0) << 3


def situations(game: Game, tables: Array, random: np.random.Generator) -> None:
    """A match is dealt the first size of its schedule, so that is drawn from all of them."""
    sizes = tables["schedule"][np.arange(len(tables)), random.integers(tables["match_hands"])]
    race.situations(tables, _SPREAD, random)
    tables["schedule"][:, 0] = np.where(tables["episode"] == MATCH, sizes, tables["schedule"][:, 0])
