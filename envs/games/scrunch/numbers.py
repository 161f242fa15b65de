"""The numbers of Scrunch's cards, calls and phases, for the kernels that are written for it."""

from typing import Annotated

import numpy as np

from trickgym.envs.core import episode, rules
from trickgym.envs.core.cards import RANKS, by_rank
from trickgym.envs.core.episode import entry_for
from trickgym.envs.core.state import FINISHED, RUNNING, Cards
from trickgym.envs.games.scrunch.rules import MOST_HANDS, NAMED_SCHEDULES
from trickgym.envs.games.tuned import TunedState, deal_cards
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array, Small, Word

CARDS = by_rank(RANKS)
DECK = (1 << len(CARDS)) - 1
CLUBS = mask_of(range(0, len(CARDS), 4))
BID_ZERO = len(CARDS)

PHASES = ("bid",)
SCHEDULES = (*NAMED_SCHEDULES, "custom")
ZERO, TRICKS, PENALTY = range(3)
HANDS, BID_SOME, EXACT, TRICKS_BID = range(4)  # the counts of `count_behaviour`


class ScrunchState(TunedState):
    """With the fields of `Scrunch`, and these."""

    deck: Word  # the cards in use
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


@implements(episode.shuffle, ScrunchState)
def _shuffle(t: ScrunchState, key: int) -> None:
    deal_cards(t, key, t.deck, t.schedule[entry_for(t, key, t.match_hands)])


@implements(rules.match_status, ScrunchState)
def match_status(t: ScrunchState) -> int:
    return FINISHED if t.hands_played >= t.match_hands else RUNNING


@implements(rules.count_behaviour, ScrunchState)
def count_behaviour(t: ScrunchState, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    hooked_into_one = t.hook and seat == t.dealer and t.bids[seat] == 1 and t.bid_total == t.hand_size + 1
    counts[BID_SOME] += t.bids[seat] > 0 and not hooked_into_one
    counts[EXACT] += t.bids[seat] == t.won[seat]
    counts[TRICKS_BID] += t.bids[seat]
