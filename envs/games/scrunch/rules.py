"""The rules of Scrunch, as `seeds/scrunch.md` states them."""

from typing import Annotated

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.cards import RANKS, by_rank
from trickgym.envs.core.chance import below, word
from trickgym.envs.core.state import (
    FINISHED,
    FIRST_CALL,
    HAND,
    OVER,
    PLAYING,
    RUNNING,
    Actions,
    Cards,
    SmallBySeat,
    State,
)
from trickgym.envs.core.tricks import (
    deal_cards,
    left_of,
    note,
    open_hand,
    play_card,
    playable,
    start_play,
    take_trick,
)
from trickgym.envs.jit.bits import either, index, mask_of
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array, Small, Word

FEWEST_SEATS = 2
MOST_SEATS = 7
MOST_CARDS = 10
MOST_HANDS = 64
BONUS = 10
CARDS = by_rank(RANKS)
DECK = (1 << len(CARDS)) - 1
CLUBS = mask_of(range(0, len(CARDS), 4))
BID_ZERO = len(CARDS)
NO_BID = -1

PHASES = ("bid",)
BIDDING = FIRST_CALL
SCHEDULES = ("down_up", "up_down", "down", "up", "custom")
MISSED_BIDS = ("zero", "tricks", "penalty")
ZERO, TRICKS, PENALTY = range(3)
HANDS, BID_SOME, EXACT, TRICKS_BID = range(4)  # the counts of `count_behaviour`
_SIZE_DRAW = -3  # a counter in a hand's stream that no seat uses


class Scrunch(State, seats=MOST_SEATS, moves=56):
    bids: SmallBySeat
    bid_total: Small
    trump: Small

    deck: Word  # the cards in use
    hook: Small
    missed_bid: Small
    schedule_kind: Small
    match_hands: Small
    schedule: Annotated[list[int], np.int8, MOST_HANDS]


@kernel
def suit_of(card: int) -> int:
    return card & 3


@kernel
def suit_cards(suit: int) -> Cards:
    return CLUBS << suit


@implements(rules.suit_of, Scrunch)
def _suit_at_table(t: Scrunch, card: int) -> int:
    return suit_of(card)


@implements(rules.suit_cards, Scrunch)
def _suit_cards_at_table(t: Scrunch, suit: int) -> Cards:
    return suit_cards(suit)


@implements(rules.deck, Scrunch)
def _deck(t: Scrunch) -> Cards:
    return t.deck


@implements(rules.may_bury_upcard, Scrunch)
def may_bury_upcard(t: Scrunch) -> bool:
    return False


@implements(rules.stronger, Scrunch)
def stronger(t: Scrunch, card: int) -> Cards:
    suit = suit_of(card)
    return (suit_cards(suit) & -(2 << card)) | either(suit == t.trump, 0, suit_cards(t.trump))


@implements(rules.shuffle, Scrunch)
def shuffle(t: Scrunch, key: int) -> None:
    entry = below(word(key, _SIZE_DRAW), t.match_hands) if t.episode == HAND else t.hands_played
    deal_cards(t, key, t.deck, t.seats, t.schedule[entry], True)


@implements(rules.begin, Scrunch)
def begin(t: Scrunch) -> None:
    open_hand(t, t.deck, t.seats)
    t.trump = suit_of(t.upcard)
    t.bid_total = 0
    for seat in range(MOST_SEATS):
        t.bids[seat] = NO_BID


@implements(rules.legal, Scrunch)
def legal(t: Scrunch) -> Actions:
    if t.phase == PLAYING:
        return playable(t)
    if t.phase == OVER:
        return 0
    bids = (2 << t.hand_size) - 1
    if t.hook and t.seat == t.dealer:
        bids &= ~either(t.bid_total <= t.hand_size, (1 << t.hand_size) >> min(t.bid_total, t.hand_size), 0)
    return bids << BID_ZERO


@implements(rules.apply, Scrunch)
def apply(t: Scrunch, action: int) -> None:
    note(t, action)
    if t.phase == PLAYING:
        _play(t, action)
        return
    bidder = index(t.seat, MOST_SEATS)
    t.bids[bidder] = action - BID_ZERO
    t.bid_total += action - BID_ZERO
    t.seat = left_of(bidder, t.seats)
    if bidder == t.dealer:
        start_play(t, t.seat)


@kernel
def _play(t: Scrunch, card: int) -> None:
    if not play_card(t, card, suit_of(card), suit_cards(suit_of(card)), stronger(t, card)):
        t.seat = left_of(t.seat, t.seats)
    elif take_trick(t):
        t.phase = OVER
        for seat in range(MOST_SEATS):
            t.points[seat] = score(t, t.bids[seat], t.won[seat]) * (seat < t.seats)


@kernel
def score(t: Scrunch, bid: int, tricks: int) -> int:
    missed = either(t.missed_bid == ZERO, 0, either(t.missed_bid == TRICKS, tricks, -abs(bid - tricks)))
    return either(bid == tricks, BONUS + tricks, missed)


@implements(rules.margin, Scrunch)
def margin(t: Scrunch, seat: int) -> float:
    total = 0
    for other in range(MOST_SEATS):
        total += t.points[other]
    return (t.points[seat] * t.seats - total) / (t.seats - 1)


@implements(rules.match_status, Scrunch)
def match_status(t: Scrunch) -> int:
    return FINISHED if t.hands_played >= t.match_hands else RUNNING


@implements(rules.count_behaviour, Scrunch)
def count_behaviour(t: Scrunch, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    hooked_into_one = t.hook and seat == t.dealer and t.bids[seat] == 1 and t.bid_total == t.hand_size + 1
    counts[BID_SOME] += t.bids[seat] > 0 and not hooked_into_one
    counts[EXACT] += t.bids[seat] == t.won[seat]
    counts[TRICKS_BID] += t.bids[seat]
