"""What a Scrunch seat observes."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.cards import SUIT_NAMES
from trickgym.envs.core.layout import (
    BLOCK_WORDS,
    FLAG,
    Layout,
    binary,
    clear,
    expand_seats,
    level,
    one_card_or_suit,
    one_of,
    put,
    put_each,
    sign_first,
    signed,
    thermometer,
)
from trickgym.envs.core.observation import declare_common, put_common, put_common_seats
from trickgym.envs.core.state import MATCH, OVER
from trickgym.envs.games.scrunch.numbers import CARDS, PHASES, SCHEDULES, ScrunchState, suit_cards
from trickgym.envs.games.scrunch.rules import MISSED_BIDS, MOST_CARDS, MOST_SEATS
from trickgym.envs.jit.bits import count
from trickgym.envs.jit.compile import implements
from trickgym.envs.jit.lanes import lanes
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

LAYOUT = Layout()
_COMMON = declare_common(LAYOUT, CARDS, SUIT_NAMES, PHASES, MOST_CARDS)
_UPCARD = LAYOUT.field("upcard", one_card_or_suit(CARDS), "the card turned up")
_TRUMP = LAYOUT.field("trump", one_card_or_suit(SUIT_NAMES), "its suit")
_TRUMPS_HELD = LAYOUT.field("trumps_held", level(MOST_CARDS), "how many trumps you hold")
_SIZE = LAYOUT.field("size", level(MOST_CARDS), "the cards dealt to each seat")
_NEXT_SIZE = LAYOUT.field("next_size", binary(4), "the same for the next hand; 0 if this is the last")
_HANDS_PLAYED = LAYOUT.field("hands_played", binary(7), "the hands finished in this episode")
_HANDS = LAYOUT.field("hands", binary(7), "the length of the schedule")
_SCHEDULE = LAYOUT.field("schedule", one_of(SCHEDULES), "the option; `custom` for any other sequence")
_HOOK = LAYOUT.field("hook", FLAG, "the option")
_MISSED_BID = LAYOUT.field("missed_bid", one_of(MISSED_BIDS), "the option")
_BIDS = LAYOUT.seat_field("bids", one_of(range(MOST_CARDS + 1)), "its bid, once made")
_STANDING = LAYOUT.seat_field("standing", one_of(("short", "exact", "over")), "its tricks against its bid")
_SCORES = LAYOUT.seat_field("scores", signed(14), "its total")

_SIZES = LAYOUT.sizes
_WORDS = LAYOUT.words(MOST_SEATS)


@implements(rules.observe, ScrunchState)
def observe(t: ScrunchState, seat: int, out: Array) -> None:
    words = stack(np.int64, _WORDS)
    blocks = stack(np.int64, BLOCK_WORDS)
    clear(words)
    clear(blocks)
    put_common(words, _COMMON, t, seat)
    put(words, _UPCARD, 1 << t.upcard)
    put(words, _TRUMP, 1 << t.trump)
    put(words, _TRUMPS_HELD, thermometer(count(t.hands[seat] & suit_cards(t.trump)), MOST_CARDS))
    put(words, _SIZE, thermometer(t.hand_size, MOST_CARDS))
    more = t.episode == MATCH and t.phase != OVER and t.hands_played + 1 < t.match_hands
    put(words, _NEXT_SIZE, t.schedule[t.hands_played + 1] if more else 0)
    put(words, _HANDS_PLAYED, t.hands_played)
    put(words, _HANDS, t.match_hands)
    put(words, _SCHEDULE, 1 << t.schedule_kind)
    put(words, _HOOK, t.hook)
    put(words, _MISSED_BID, 1 << t.missed_bid)
    bids = lanes(t.bids)
    won = lanes(t.won)
    put_common_seats(blocks, _COMMON, t)
    put_each(blocks, _BIDS, 1 << (bids + 1) >> 1)
    put_each(blocks, _STANDING, (bids >= 0) << ((won >= bids) + (won > bids)))
    put_each(blocks, _SCORES, sign_first(lanes(t.scores)))
    expand_seats(words, _SIZES, blocks, seat, len(t.hands), out)
