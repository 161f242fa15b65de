"""An observation's fields, declared once: their offsets, their decoder and their docs all come from here.

Every entry of an observation is 0 or 1. Kernels pack the fields into words, then expand those into bytes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trickgym.envs.core.cards import names
from trickgym.envs.jit.bits import shift_down
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.memory import holds_words, spread
from trickgym.envs.jit.record import Array

WORD = 64
_CHUNK = 32  # bits that `spread` writes at once


class Slot(NamedTuple):
    """Where a field lies: from the start of the observation or, for a seat's field, of that seat's block."""

    start: int
    width: int


class Coding(NamedTuple):
    """How a value is written in bits."""

    width: int
    name: str
    read: Callable[[int], Any]


FLAG = Coding(1, "flag", bool)


def set_of(labels: Sequence[str]) -> Coding:
    return Coding(len(labels), "set", lambda bits: names(bits, labels))


def one_of(labels: Sequence[Any]) -> Coding:
    """One bit set, or none for `None`."""
    return Coding(len(labels), "one-hot", lambda bits: labels[bits.bit_length() - 1] if bits else None)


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

    def read(bits: int) -> dict[str, int]:
        numbers = (
            sum((bits >> (digit * len(deck) + card) & 1) << digit for digit in range(digits))
            for card in range(len(deck))
        )
        return {name: number for name, number in zip(deck, numbers, strict=True) if number}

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
    for index in range(len(words)):
        words[index] = 0


@kernel
def put_bits(words: Array, start: int, width: int, value: int) -> None:
    """With a constant `start` and `width` this is a shift and an OR."""
    index, offset = start >> 6, start & (WORD - 1)
    words[index] |= value << offset
    if offset + width > WORD:
        words[index + 1] |= shift_down(value, WORD - offset)


@kernel
def put(words: Array, slot: Slot, value: int) -> None:
    put_bits(words, slot.start, slot.width, value)


@kernel
def put_in(words: Array, block: int, slot: Slot, value: int) -> None:
    """Write a field of the block that starts at bit `block`."""
    put_bits(words, block + slot.start, slot.width, value)


@kernel
def sign_first(number: int) -> int:
    return abs(number) << 1 | (number < 0)


@kernel
def thermometer(value: int, width: int) -> int:
    return (1 << min(max(value, 0), width)) - 1


@kernel
def expand(words: Array, size: int, out: Array) -> None:
    """Write `size` packed bits, at least 32, as bytes. An `out` of int64 gets them still packed."""
    if holds_words(out):
        for index in range((size + WORD - 1) >> 6):
            out[index] = words[index]
        return
    for index in range(size >> 6):
        spread(out, index * WORD, words[index])
        spread(out, index * WORD + _CHUNK, words[index] >> _CHUNK)
    if size & _CHUNK:
        spread(out, size & -WORD, words[size >> 6])
    if size & (_CHUNK - 1):  # the last store overlaps the one before it
        index, offset = (size - _CHUNK) >> 6, (size - _CHUNK) & (WORD - 1)
        spread(out, size - _CHUNK, shift_down(words[index], offset) | words[index + 1] << 1 << (63 - offset))


@kernel
def expand_mask(actions: int, out: Array) -> None:
    """The same for a mask of 32 to 63 actions."""
    if holds_words(out):
        out[0] = actions
        return
    spread(out, 0, actions)
    spread(out, len(out) - _CHUNK, actions >> (len(out) - _CHUNK))
