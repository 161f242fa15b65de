"""The part of an observation that every game has, and the hidden cards that critics may ask for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import rules, twins
from trickgym.envs.core.layout import (
    FLAG,
    WORD,
    Layout,
    Slot,
    clear,
    expand,
    number_by_card,
    one_card_or_suit,
    one_of,
    put,
    put_bits,
    put_each,
    set_of,
)
from trickgym.envs.core.state import EPISODES, MOST_CARDS_IN_A_DECK, NOBODY, OVER, REWARDS, SEATS_IN_VOIDS, State
from trickgym.envs.core.tricks import dealt_to, hand_before, seat_at, unseen, voids_of
from trickgym.envs.core.twins import counted
from trickgym.envs.jit.bits import either, low_bits, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.lanes import lanes, places
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

_HIDDEN_WORDS = (SEATS_IN_VOIDS + 1) * MOST_CARDS_IN_A_DECK // WORD + 2


class Common(NamedTuple):
    """Where one game keeps the common fields."""

    hand: Slot
    unseen: Slot
    trick: Slot
    winners: Slot
    suit_led: Slot
    trick_number: Slot
    phase: Slot
    episode: Slot
    reward: Slot
    played: Slot
    voids: Slot
    tricks: Slot
    dealer: Slot
    to_act: Slot
    leading: Slot
    winning: Slot


def declare_common(
    layout: Layout, deck: Sequence[str], suits: Sequence[str], phases: Sequence[str], most_tricks: int
) -> Common:
    cards = set_of(deck)
    return Common(
        layout.field("hand", cards, "your cards"),
        layout.field("unseen", cards, "the cards that you have not seen in this hand"),
        layout.field("trick", cards, "the cards in the trick being played"),
        layout.field("winners", cards, "your cards that beat the trick so far"),
        layout.field("suit_led", one_card_or_suit(suits), "the suit led to this trick"),
        layout.field(
            "trick_number",
            number_by_card(deck, most_tricks.bit_length()),
            "for each card in a finished trick, which trick, from 1",
        ),
        layout.field("phase", one_of(("over", "play", *phases)), "what is being decided"),
        layout.field("episode", one_of(EPISODES), "the option"),
        layout.field("reward", one_of(REWARDS), "the option"),
        layout.seat_field("played", cards, "the cards that it has played"),
        layout.seat_field("voids", set_of(suits), "the suits that it has failed to follow"),
        layout.seat_field("tricks", one_of(range(most_tricks + 1)), "the tricks that it has taken"),
        layout.seat_field("dealer", FLAG, "it dealt"),
        layout.seat_field("to_act", FLAG, "it is to act"),
        layout.seat_field("leading", FLAG, "it led to this trick"),
        layout.seat_field("winning", FLAG, "it is winning this trick"),
    )


@kernel
def put_common(words: Array, at: Common, t: State, seat: int) -> None:
    cards = at.hand.width
    faces = ~rules.tokens(t)
    put(words, at.hand, counted(t, t.hands[seat] & faces))
    put(words, at.unseen, counted(t, unseen(t, seat, low_bits(cards))))
    put(words, at.trick, counted(t, t.trick & faces))
    put(words, at.winners, counted(t, t.hands[hand_before(t, seat)] & t.beats))
    put(words, at.suit_led, one_hot(t.led_suit))
    swaps = twins.latest_first(t)
    for digit in range(at.trick_number.width // cards):
        numbered = twins.swapped(t.trick_digits[digit], swaps)
        put_bits(words, at.trick_number.start + digit * cards, cards, numbered & faces)
    put(words, at.phase, 1 << t.phase)
    put(words, at.episode, 1 << t.episode)
    put(words, at.reward, 1 << t.reward)


@kernel
def put_common_seats(blocks: Array, at: Common, t: State) -> None:
    each = places(t.hands)
    put_each(blocks, at.played, counted(t, lanes(t.played) & ~rules.tokens(t)))
    put_each(blocks, at.voids, voids_of(t, each))
    put_each(blocks, at.tricks, 1 << lanes(t.won))
    put_each(blocks, at.dealer, each == t.dealer)
    put_each(blocks, at.to_act, each == either(t.phase != OVER, t.seat, NOBODY))
    put_each(blocks, at.leading, each == t.leader)
    put_each(blocks, at.winning, each == either(t.trick, t.winner, NOBODY))


def hidden_size(cards: int, seats: int) -> int:
    """One set of cards for each other seat, one for the undealt cards and one for those put away."""
    return cards * (seats + 1)


def hidden_slices(cards: int, seats: int) -> dict[str, Any]:
    *hands, undealt, buried = (slice(cards * place, cards * (place + 1)) for place in range(seats + 1))
    return {"hands": hands, "undealt": undealt, "buried": buried}


@kernel
def observe_hidden(t: State, seat: int, cards: int, out: Array) -> None:
    """`cards` is the size of the deck."""
    words = stack(np.int64, _HIDDEN_WORDS)
    clear(words)
    for place in range(1, t.seats):
        hand = dealt_to(t, seat_at(seat, place, t.seats)) & ~rules.tokens(t)
        put_bits(words, (place - 1) * cards, cards, counted(t, hand))
    put_bits(words, (t.seats - 1) * cards, cards, counted(t, t.undealt))
    put_bits(words, t.seats * cards, cards, 0 if seat == t.taker else counted(t, t.buried))
    expand(words, cards * (t.seats + 1), out)
