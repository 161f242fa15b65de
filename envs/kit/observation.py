"""A game's observation, which follows from the fields that it declares."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import hints, layout, rules
from trickgym.envs.core.layout import (
    FLAG,
    MOST_FOR_A_SEAT,
    WORD,
    Coding,
    Layout,
    binary,
    clear,
    expand_seats,
    level,
    one_card_or_suit,
    one_of,
    put,
    put_each,
    set_of,
    sign_first,
    signed,
    thermometer,
)
from trickgym.envs.core.observation import Common, declare_common, put_common, put_common_seats
from trickgym.envs.core.state import MOST_ENTRIES, NOBODY, OVER, SEATS_IN_VOIDS, SUITS_IN_A_DECK, State
from trickgym.envs.core.twins import counted
from trickgym.envs.jit.bits import as_word, either, has, one_hot
from trickgym.envs.jit.compile import generic, implements, kernel
from trickgym.envs.jit.lanes import MOST_LANES, lanes, places
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.fields import BOOLS, CARDS, Slot
from trickgym.envs.kit.rules import MOST_HANDS, MOST_SCORE, Rules
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import RulesError

_ABSENT = layout.Slot(0, 0)
_MOST_ONE_HOT = 32  # values of a number
_WORDS = MOST_ENTRIES // WORD + 2
_BLOCK_WORDS = (MOST_FOR_A_SEAT // WORD + 1) * MOST_LANES


class Seen(NamedTuple):
    """Where a game's observation has the kit's fields. One that it lacks has no width."""

    sizes: layout.Sizes
    common: Common
    hands_played: layout.Slot
    scores: layout.Slot
    upcard: layout.Slot
    kitty: layout.Slot
    buried: layout.Slot
    taker: layout.Slot
    given: layout.Slot
    received: layout.Slot
    given_to: layout.Slot
    shown: layout.Slot
    showed: layout.Slot
    card_points: layout.Slot
    stock: layout.Slot
    top_card: layout.Slot
    turn: layout.Slot
    dummy: layout.Slot


@generic
def seen(t: State) -> Seen:
    raise NotImplementedError


@generic
def put_fields(t: State, seat: int, words: Array, blocks: Array) -> None:
    """Write the game's own fields and options into an observation."""


class Observation(NamedTuple):
    layout: Layout
    seen: Seen
    source: str  # of `put_fields`


def _plain(values: Iterable[Any]) -> list[Any]:
    """Cards and suits reach users as ordinary text, which can be sorted and pickled."""
    return [str(value) if isinstance(value, str) else value for value in values]


def _coded(slot: Slot, shape: Shape) -> tuple[Coding, str]:
    """A field's coding, and the source of its bits, given that of its value `{0}`."""
    domain = slot.domain
    if domain is BOOLS:
        return FLAG, "{0}"
    if domain is CARDS:
        return set_of(_plain(shape.deck))._replace(names_cards=True), f"{{0}} & {as_word(shape.all_cards)}"
    if slot.names == "seat":
        return one_of(range(shape.seats)), f"({{0}} >= 0) << ({{0}} - seat + {shape.seats} * ({{0}} < seat))"
    if len(domain.values) <= (_MOST_ONE_HOT if isinstance(domain.values, range) else WORD):
        coding = (one_card_or_suit if slot.names else one_of)(_plain(domain.values))
        return coding, f"({{0}} >= {domain.low}) << ({{0}} - {domain.low} & 63)"
    least = min(domain.low - domain.optional, 0)
    name = f"binary, plus {-least}" if least else "binary"
    return Coding(
        (domain.high - least).bit_length(), name, lambda bits: domain.decode(bits + least)
    ), f"{{0}} - {least}"


def _declare_own(made: Layout, slot: Slot, shape: Shape) -> str:
    """Returns the statement that writes it."""
    field = slot.field
    name = field.outer_name
    if any(name == other.name for other in (*made.shared, *made.by_seat)):
        raise RulesError(
            f"every observation has a field {name}, so {shape.rules.__name__} needs another name for its own"
        )
    meaning = field.meaning or ("the option" if field.role == "option" else "")
    value = f"t.{slot.stored}"
    is_for_each = slot.by_seat and field.role == "public"
    if slot.is_mask_of_seats:
        value = f"({value} >> {'each' if is_for_each else 'seat'} & 1)"
    elif slot.by_seat:
        value = f"lanes({value})" if is_for_each else f"{value}[seat]"
    coding, bits = _coded(slot, shape)
    if slot.names == "seat" and not is_for_each:
        coding, bits, is_for_each = FLAG, "each == {0}", True
    start, width = (made.seat_field if is_for_each else made.field)(name, coding, meaning)
    return f"{'put_each(blocks' if is_for_each else 'put(words'}, Slot({start}, {width}), {bits.format(value)})"


def declare(shape: Shape, used: Collection[object]) -> Observation:
    """`used` are the methods of `Rules` that the game calls."""
    made = Layout()
    shared, by_seat = made.field, made.seat_field
    deck = _plain(shape.deck)
    cards = set_of(deck)
    common = declare_common(made, deck, _plain(shape.suits), shape.phases[2:], shape.most_tricks)
    slots = {
        "hands_played": shared("hands_played", binary(MOST_HANDS.bit_length()), "the hands finished in this episode"),
        "scores": by_seat("scores", signed(MOST_SCORE.bit_length()), "its total"),
    }
    if Rules.turn_up in used or Rules.show_last_card in used:
        slots["upcard"] = shared("upcard", one_card_or_suit(deck), "the card turned up")
    if Rules.take_kitty in used:
        slots["kitty"] = shared("kitty", cards, "the kitty, if you took it")
    if Rules.take_kitty in used or Rules.take_upcard in used:
        slots["buried"] = shared("buried", cards, "the cards that you put away")
        slots["taker"] = by_seat("taker", FLAG, "it took up cards")
    if Rules.give in used:
        slots["given"] = shared("given", cards, "the cards that you have passed")
        slots["received"] = shared("received", cards, "those that you have picked up")
        slots["given_to"] = by_seat("given_to", FLAG, "you have passed to it")
    if Rules.show in used or shape.draws:
        slots["shown"] = shared("shown", cards, "the cards that have been shown")
        slots["showed"] = by_seat("showed", FLAG, "it showed some")
    if shape.draws:
        slots["stock"] = shared("stock", level(shape.stock_size), "the cards that can still be drawn")
    if Rules.turn_up_top in used:
        slots["top_card"] = shared("top_card", one_card_or_suit(deck), "the stock's, if it lies face up")
    if shape.has_turns:
        slots["turn"] = by_seat("turn", FLAG, "its card is due")
    if shape.has_dummy:
        slots["dummy"] = by_seat("dummy", FLAG, "its hand is face up, and another seat plays it")
    if shape.rules.card_points:
        most = sum(abs(shape.card_points[card]) for card in shape.deck)
        slots["card_points"] = by_seat("card_points", signed(most.bit_length()), "the card points in its tricks")
    lines = [_declare_own(made, slot, shape) for slot in shape.own]
    if shape.holds("trump"):
        start, _ = shared("has_trump", FLAG, "there is a trump suit")
        lines.append(f"put(words, Slot({start}, 1), t.trump >= 0)")
    source = "\n    ".join(["def put_fields(t, seat, words, blocks):", "each = places(t.hands)", *lines])
    at = Seen(made.sizes, common, *(slots.get(name, _ABSENT) for name in Seen._fields[2:]))
    return Observation(made, at, source)


@kernel
def _put_card_points(blocks: Array, slot: layout.Slot, t: State) -> None:
    offset = slot.start & WORD - 1
    for seat in range(len(t.hands)):
        bits = sign_first(hints.points_taken(t, seat))
        blocks[(slot.start >> 6) * MOST_LANES + seat] |= bits << offset
        if offset + slot.width > WORD:
            blocks[((slot.start >> 6) + 1) * MOST_LANES + seat] |= bits >> WORD - offset


@implements(rules.observe, State)
def _observe(t: State, seat: int, out: Array) -> None:
    at = seen(t)
    words = stack(np.int64, _WORDS)
    blocks = stack(np.int64, _BLOCK_WORDS)
    clear(words[: (at.sizes.shared + len(t.hands) * at.sizes.seat >> 6) + 2])
    clear(blocks[: ((at.sizes.seat >> 6) + 1) * MOST_LANES])
    each = places(t.hands)
    put_common(words, at.common, t, seat)
    put_common_seats(blocks, at.common, t)
    if at.common.voids.width > SUITS_IN_A_DECK:
        put_each(blocks, at.common.voids, has(t.voids, each + SUITS_IN_A_DECK * SEATS_IN_VOIDS) << SUITS_IN_A_DECK)
    put(words, at.hands_played, t.hands_played)
    put_each(blocks, at.scores, sign_first(lanes(t.scores)))
    if at.upcard.width:
        put(words, at.upcard, one_hot(t.upcard))
    if at.kitty.width:
        put(words, at.kitty, either(seat == t.taker, counted(t, t.taken_up), 0))
    if at.buried.width:
        put(words, at.buried, either(seat == t.taker, counted(t, t.buried), 0))
        put_each(blocks, at.taker, each == t.taker)
    if at.given.width:
        put(words, at.given, counted(t, t.given[seat]))
        put(words, at.received, counted(t, t.received[seat]))
        put_each(blocks, at.given_to, has(t.gave_to[seat], each))
    if at.shown.width:
        shown = t.face_up
        showed = 0
        for other in range(len(t.shown)):
            shown |= t.shown[other]
            showed |= (t.shown[other] != 0) << other
        put(words, at.shown, counted(t, shown & ~rules.tokens(t)))
        put_each(blocks, at.showed, has(showed, each))
    if at.stock.width:
        put(words, at.stock, thermometer(t.stock, at.stock.width))
    if at.top_card.width:
        put(words, at.top_card, hints.top_card(t))
    if at.turn.width:
        put_each(blocks, at.turn, each == either(t.to_play and t.phase != OVER, t.turn[0], NOBODY))
    if at.dummy.width:
        dummies = 0
        for other in range(len(t.played_by)):
            dummies |= (t.played_by[other] != other) << other
        put_each(blocks, at.dummy, has(dummies, each))
    put_fields(t, seat, words, blocks)
    if at.card_points.width:
        _put_card_points(blocks, at.card_points, t)
    expand_seats(words, at.sizes, blocks, seat, len(t.hands), out)
