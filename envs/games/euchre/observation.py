"""What a Euchre seat observes."""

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
    thermometer,
)
from trickgym.envs.core.observation import declare_common, put_common, put_common_seats
from trickgym.envs.games.euchre.numbers import CARDS, HAND_SIZE, PHASES, SEATS, EuchreState, left
from trickgym.envs.games.euchre.rules import LONER_LEADS
from trickgym.envs.jit.bits import has, one_hot
from trickgym.envs.jit.compile import implements
from trickgym.envs.jit.lanes import places
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

LAYOUT = Layout()
_COMMON = declare_common(LAYOUT, CARDS, SUIT_NAMES, PHASES, HAND_SIZE)
_UPCARD = LAYOUT.field("upcard", one_card_or_suit(CARDS), "the card turned up")
_DISCARD = LAYOUT.field("discard", one_card_or_suit(CARDS), "your own discard")
_TRUMP = LAYOUT.field("trump", one_card_or_suit(SUIT_NAMES), "the trump suit, once made")
_PICKED_UP = LAYOUT.field("picked_up", FLAG, "the dealer took the upcard")
_SCORE = LAYOUT.field("score", binary(6), "your team's total")
_THEIR_SCORE = LAYOUT.field("their_score", binary(6), "the other team's total")
_TO_GO = LAYOUT.field("to_go", level(5), "the points that your team lacks, up to 5")
_THEIR_TO_GO = LAYOUT.field("their_to_go", level(5), "the points that the other team lacks, up to 5")
_HANDS_PLAYED = LAYOUT.field("hands_played", binary(8), "the hands finished in this episode")
_FORCED_ALONE = LAYOUT.field("forced_alone", FLAG, "the option")
_STICK = LAYOUT.field("stick_the_dealer", FLAG, "the option")
_DISCARD_UPCARD = LAYOUT.field("discard_upcard", FLAG, "the option")
_LONER_LEAD = LAYOUT.field("loner_lead", one_of(LONER_LEADS), "the option")
_DEFEND_ALONE = LAYOUT.field("defend_alone", FLAG, "the option")
_TARGET = LAYOUT.field("target", binary(6), "the option")
_PASSES = LAYOUT.seat_field("passes", level(2), "the rounds in which it passed")
_MAKER = LAYOUT.seat_field("maker", FLAG, "it made trump: by ordering, unless it had passed once")
_ALONE = LAYOUT.seat_field("alone", FLAG, "it plays alone, and its partner sits out")
_TOGETHER = LAYOUT.seat_field("together", FLAG, "it said `together`")

_SIZES = LAYOUT.sizes
_WORDS = LAYOUT.words(SEATS)


@implements(rules.observe, EuchreState)
def observe(t: EuchreState, seat: int, out: Array) -> None:
    words = stack(np.int64, _WORDS)
    blocks = stack(np.int64, BLOCK_WORDS)
    clear(words)
    clear(blocks)
    put_common(words, _COMMON, t, seat)
    put(words, _UPCARD, 1 << t.upcard)
    put(words, _DISCARD, t.buried * (seat == t.taker))
    put(words, _TRUMP, one_hot(t.trump))
    put(words, _PICKED_UP, t.taker >= 0)
    put(words, _SCORE, t.scores[seat])
    put(words, _THEIR_SCORE, t.scores[left(seat)])
    put(words, _TO_GO, thermometer(t.target - t.scores[seat], _TO_GO.width))
    put(words, _THEIR_TO_GO, thermometer(t.target - t.scores[left(seat)], _THEIR_TO_GO.width))
    put(words, _HANDS_PLAYED, t.hands_played)
    put(words, _FORCED_ALONE, t.forced_alone)
    put(words, _STICK, t.stick_the_dealer)
    put(words, _DISCARD_UPCARD, t.discard_upcard)
    put(words, _LONER_LEAD, 1 << t.loner_lead)
    put(words, _DEFEND_ALONE, t.defend_alone)
    put(words, _TARGET, t.target)
    each = places(t.hands)
    turn = (each - t.dealer - 1) & 3
    put_common_seats(blocks, _COMMON, t)
    put_each(blocks, _PASSES, (t.passes > turn) | (t.passes > turn + SEATS) << 1)
    put_each(blocks, _MAKER, each == t.maker)
    put_each(blocks, _ALONE, has(t.alone, each))
    put_each(blocks, _TOGETHER, has(t.together, each))
    expand_seats(words, _SIZES, blocks, seat, SEATS, out)
