"""An observation's fields, declared once: their offsets, their decoder and their docs all come from here.

Every entry of an observation is 0 or 1. Kernels pack the fields into words, then expand those into bytes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import rules, twins
from trickgym.envs.core.cards import names
from trickgym.envs.core.state import Actions, State
from trickgym.envs.core.tricks import action_for, seat_at
from trickgym.envs.jit.bits import either, index, low_bits, shift_down
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.lanes import MOST_LANES, Lanes, merge_lanes
from trickgym.envs.jit.memory import holds_words, place_in_line, prefetch, spread, spread_word, stack, stream_word
from trickgym.envs.jit.record import Array

WORD = 64
MOST_FOR_A_SEAT = 8 * WORD
BLOCK_WORDS = 2 * MOST_LANES  # for seats' blocks of up to 128 bits each
_SEAT_WORDS = MOST_FOR_A_SEAT // WORD + 1
_CHUNK = 32  # bits that `spread` writes at once
_AHEAD = 6144  # bytes; rows follow one another, so this fetches a later one while this one is written


class Slot(NamedTuple):
    """Where a field lies: from the start of the observation or, for a seat's field, of that seat's block."""

    start: int
    width: int


class Sizes(NamedTuple):
    """In bits: of the fields of the whole table, and of one seat's block."""

    shared: int
    seat: int


class Coding(NamedTuple):
    """How a value is written in bits."""

    width: int
    name: str
    read: Callable[[int], Any]
    names_cards: bool = False  # or suits, so that the features cannot keep it as it is


FLAG = Coding(1, "flag", bool)


def set_of(labels: Sequence[str]) -> Coding:
    return Coding(len(labels), "set", lambda bits: names(bits, labels))


def one_of(labels: Sequence[Any]) -> Coding:
    """One bit set, or none for `None`."""
    return Coding(len(labels), "one-hot", lambda bits: labels[bits.bit_length() - 1] if bits else None)


def one_card_or_suit(labels: Sequence[str]) -> Coding:
    return one_of(labels)._replace(names_cards=True)


def binary(width: int) -> Coding:
    return Coding(width, "binary", int)


def signed(width: int) -> Coding:
    """A sign bit, then the magnitude in `width` binary digits; see `sign_first`."""
    return Coding(width + 1, "sign, then binary", lambda bits: -(bits >> 1) if bits & 1 else bits >> 1)


def level(width: int) -> Coding:
    """As many bits set as the value, up to `width`; see `thermometer`."""
    return Coding(width, "thermometer", int.bit_count)


def number_by_card(deck: Sequence[str], digits: int) -> Coding:
    """A number for each card, as one set of cards for each binary digit. Cards with 0 are left out."""
    keys = [name if deck.index(name) == place else f"other {name}" for place, name in enumerate(deck)]

    def read(bits: int) -> dict[str, int]:
        numbers = (
            sum((bits >> (digit * len(deck) + card) & 1) << digit for digit in range(digits))
            for card in range(len(deck))
        )
        return {name: number for name, number in zip(keys, numbers, strict=True) if number}

    return Coding(digits * len(deck), "a set for each binary digit", read)


@dataclass(frozen=True)
class Field:
    name: str
    slot: Slot
    coding: Coding
    meaning: str


class Layout:
    """Fields of the whole table, then one block of fields for each seat."""

    def __init__(self) -> None:
        self.shared: list[Field] = []
        self.by_seat: list[Field] = []
        self.shared_bits = self.seat_bits = 0

    def field(self, name: str, coding: Coding, meaning: str) -> Slot:
        slot = Slot(self.shared_bits, coding.width)
        self.shared.append(Field(name, slot, coding, meaning))
        self.shared_bits += coding.width
        return slot

    def seat_field(self, name: str, coding: Coding, meaning: str) -> Slot:
        slot = Slot(self.seat_bits, coding.width)
        self.by_seat.append(Field(name, slot, coding, meaning))
        self.seat_bits += coding.width
        return slot

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.shared_bits, self.seat_bits)

    def size(self, seats: int) -> int:
        return self.shared_bits + seats * self.seat_bits

    def words(self, seats: int) -> int:
        """The words that hold the packed bits, with a spare one for a field's overhang."""
        return self.size(seats) // WORD + 2

    def slices(self, seats: int) -> dict[str, Any]:
        """Where each field lies. A seat's field has a list: the observer's, then clockwise."""

        def place(field: Field, block: int = 0) -> slice:
            return slice(block + field.slot.start, block + field.slot.start + field.slot.width)

        return {field.name: place(field) for field in self.shared} | {
            field.name: [place(field, self.size(seat)) for seat in range(seats)] for field in self.by_seat
        }

    def decode(self, bits: int, seats: int) -> dict[str, Any]:
        def read(field: Field, block: int = 0) -> Any:
            return field.coding.read(bits >> (block + field.slot.start) & ((1 << field.slot.width) - 1))

        blocks = [self.size(place) for place in range(seats)]
        return {field.name: read(field) for field in self.shared} | {
            field.name: [read(field, block) for block in blocks] for field in self.by_seat
        }


@kernel
def clear(words: Array) -> None:
    for word in range(len(words)):
        words[word] = 0


@kernel
def put_bits(words: Array, start: int, width: int, value: int) -> None:
    """With a constant `start` and `width` this is a shift and an OR."""
    word = start >> 6
    offset = start & (WORD - 1)
    words[word] |= value << offset
    if offset + width > WORD:
        words[word + 1] |= shift_down(value, WORD - offset)


@kernel
def put(words: Array, slot: Slot, value: int) -> None:
    put_bits(words, slot.start, slot.width, value)


@kernel
def put_in(words: Array, block: int, slot: Slot, value: int) -> None:
    """Write a field of the block that starts at bit `block`."""
    put_bits(words, block + slot.start, slot.width, value)


@kernel
def put_each(blocks: Array, slot: Slot, values: Lanes) -> None:
    """Write one field of every seat's block. `blocks` holds all the seats' first words, then their second..."""
    word = slot.start >> 6
    offset = slot.start & (WORD - 1)
    merge_lanes(blocks, word * MOST_LANES, values << offset)
    if offset + slot.width > WORD:
        overhang = values >> (WORD - offset)
        merge_lanes(blocks, (word + 1) * MOST_LANES, overhang & low_bits(offset) if slot.width == WORD else overhang)


@kernel
def sign_first(number: int) -> int:
    return abs(number) << 1 | (number < 0)


@kernel
def thermometer(value: int, width: int) -> int:
    return (1 << min(max(value, 0), width)) - 1


@kernel
def exactly(value: int, width: int) -> int:
    """One bit of `width`. The first and last also stand for anything beyond them."""
    return 1 << min(max(value, 0), width - 1)


@kernel
def _expand_at(words: Array, size: int, out: Array, at: int) -> None:
    if size < _CHUNK:
        for bit in range(size):
            out[at + bit] = words[0] >> bit & 1
        return
    for word in range(size >> 6):
        prefetch(out, at + word * WORD + _AHEAD)
        spread_word(out, at + word * WORD, words[word])
    if size & _CHUNK:
        spread(out, at + (size & -WORD), words[size >> 6], 0)
    if size & (_CHUNK - 1):  # the last store overlaps the one before it
        word = (size - _CHUNK) >> 6
        offset = (size - _CHUNK) & (WORD - 1)
        prefetch(out, at + (size & -WORD) + _AHEAD)
        if offset <= _CHUNK:
            spread(out, at + size - _CHUNK, words[word], offset)
        else:
            spread(out, at + size - _CHUNK, shift_down(words[word], offset) | words[word + 1] << (WORD - offset), 0)


@kernel
def expand(words: Array, size: int, out: Array) -> None:
    """Write `size` packed bits as bytes. An `out` of int64 gets them still packed."""
    if holds_words(out):
        for word in range((size + WORD - 1) >> 6):
            out[word] = words[word]
    else:
        _expand_at(words, size, out, 0)


@kernel
def stream(words: Array, before: int, out: Array, is_first: bool, is_last: bool) -> int:
    """`expand` past the cache, for a row of at least 64 bytes in a run of them. Returns its last 64 bits.

    Only whole lines can be streamed, so a row's first line begins with the end of the row `before`.
    """
    size, held = len(out), place_in_line(out)
    whole, rest = size >> 6, size & WORD - 1
    ending: int = shift_down(words[whole - 1], rest) | words[whole] << 1 << WORD - 1 - rest
    for word in range(1 if is_first and held else 0, (held + size) >> 6):
        earlier = words[word - 1] if word else before
        stream_word(out, word * WORD - held, words[word] << held | shift_down(shift_down(earlier, 1), WORD - 1 - held))
    if is_first:
        spread_word(out, 0, words[0])
    if is_last:
        spread_word(out, size - WORD, ending)
    return ending


@kernel
def expand_seats(words: Array, sizes: Sizes, blocks: Array, seat: int, seats: int, out: Array) -> None:
    """`expand` for an observation: the shared fields in `words`, then each seat's block, clockwise from `seat`."""
    block = stack(np.int64, _SEAT_WORDS)
    used = (sizes.seat + WORD - 1) >> 6
    if not holds_words(out):
        _expand_at(words, sizes.shared, out, 0)
    for place in range(seats):
        other = index(seat_at(seat, place, seats), MOST_LANES)
        at = sizes.shared + place * sizes.seat
        block[used] = 0
        for word in range(used):
            block[word] = blocks[word * MOST_LANES + other]
            if holds_words(out):
                put_bits(words, at + word * WORD, min(sizes.seat - word * WORD, WORD), block[word])
        if not holds_words(out):
            _expand_at(block, sizes.seat, out, at)
    if holds_words(out):
        expand(words, sizes.shared + seats * sizes.seat, out)


@kernel
def expand_mask(t: State, choices: Actions, out: Array) -> None:
    """The same for a table's mask."""
    actions = rules.about(t).actions
    choices = twins.as_actions(t, choices)
    if actions >= _CHUNK and twins.move_of_action(t, actions) <= WORD and not holds_words(out):
        spread(out, 0, choices, 0)
        spread(out, actions - _CHUNK, choices, actions - _CHUNK)
        return
    skipped = action_for(t, 0)
    words = stack(np.int64, 3)
    words[0] = either(skipped < WORD, choices << (skipped & WORD - 1), 0)
    words[1] = either(skipped, shift_down(choices, -skipped & WORD - 1), 0)
    words[2] = 0
    expand(words, actions, out)
