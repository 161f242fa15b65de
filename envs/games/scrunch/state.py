"""Scrunch's record, in the layout that its observation and its agents are tuned to. One serves every size of table."""

from typing import Annotated

import numpy as np

from trickgym.envs.core import counters, rules
from trickgym.envs.core.cards import RANKS, by_rank
from trickgym.envs.core.chance import below, word
from trickgym.envs.core.state import FINISHED, FIRST_CALL, HAND, RUNNING, Cards, SmallBySeat, State
from trickgym.envs.core.tricks import deal_cards
from trickgym.envs.games.scrunch.rules import MOST_HANDS, MOST_SEATS, NAMED_SCHEDULES, Scrunch
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array, Small, Word
from trickgym.envs.kit.compiling import compile_onto

CARDS = by_rank(RANKS)
DECK = (1 << len(CARDS)) - 1
CLUBS = mask_of(range(0, len(CARDS), 4))
BID_ZERO = len(CARDS)
NO_BID = -1

PHASES = ("bid",)
BIDDING = FIRST_CALL
SCHEDULES = (*NAMED_SCHEDULES, "custom")
ZERO, TRICKS, PENALTY = range(3)
HANDS, BID_SOME, EXACT, TRICKS_BID = range(4)  # the counts of `count_behaviour`


class ScrunchState(State, seats=MOST_SEATS, moves=56):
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


@implements(rules.deck, ScrunchState)
def _deck(t: ScrunchState) -> Cards:
    return t.deck


@implements(rules.shuffle, ScrunchState)
def shuffle(t: ScrunchState, key: int) -> None:
    entry = below(word(key, counters.HAND_SIZE), t.match_hands) if t.episode == HAND else t.hands_played
    deal_cards(t, key, t.deck, t.seats, t.schedule[entry], True)


@implements(rules.margin, ScrunchState)
def margin(t: ScrunchState, seat: int) -> float:
    total = 0
    for other in range(MOST_SEATS):
        total += t.points[other]
    return (t.points[seat] * t.seats - total) / (t.seats - 1)


@implements(rules.match_status, ScrunchState)
def match_status(t: ScrunchState) -> int:
    """The schedule is in the record here, where the kit would compile each one apart."""
    return FINISHED if t.hands_played >= t.match_hands else RUNNING


@implements(rules.count_behaviour, ScrunchState)
def count_behaviour(t: ScrunchState, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    hooked_into_one = t.hook and seat == t.dealer and t.bids[seat] == 1 and t.bid_total == t.hand_size + 1
    counts[BID_SOME] += t.bids[seat] > 0 and not hooked_into_one
    counts[EXACT] += t.bids[seat] == t.won[seat]
    counts[TRICKS_BID] += t.bids[seat]


compile_onto(Scrunch, ScrunchState, {}, {"players": MOST_SEATS}, players="seats")
