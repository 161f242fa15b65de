"""The record of a game that the kit looks after, and the kernels that move its cards before the play.

It keeps a log of where each chosen card went, from which hiding and sampling work out who knows what.
"""

from typing import Annotated

import numpy as np

from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.state import NOBODY, Cards, MediumBySeat, SmallBySeat, State, WordBySeat
from trickgym.envs.jit.bits import count, has, index, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.record import Medium, Small, Word

PUT_AWAY = -2  # in place of a seat that is given a card


class KitState(State, seats=1, moves=1, calls=1, digits=1):
    trick_digits: Annotated[list[int], np.int64, "digits"]
    voids: Word
    moves: Annotated[int, np.int16]
    points: MediumBySeat

    taken: WordBySeat  # the cards of its tricks
    given: WordBySeat  # by it
    received: WordBySeat
    shown: WordBySeat  # to everyone, in its hand
    face_up: Word  # shown while they were undealt
    gave_to: SmallBySeat  # one bit for each seat
    goes_to: Annotated[list[int], np.int8, "calls"]  # for each move before the play; NOBODY for a call
    arrived: Annotated[list[int], np.int16, "calls"]  # how many moves had been made when it was picked up; else 0
    taken_at: Annotated[int, np.int16]  # the same for the cards taken up
    taken_count: Small
    shown_at: Annotated[int, np.int16]  # and for the first that were shown
    number: Medium  # `hands_played`, at the deal


@kernel
def ask(t: State, seat: int, phase: int) -> None:
    t.seat = seat
    t.phase = phase


@kernel
def drop_seat(t: State) -> None:
    t.active -= 1


@kernel
def clear(t: KitState) -> None:
    for seat in range(len(t.hands)):
        t.taken[seat] = t.given[seat] = t.received[seat] = t.shown[seat] = t.gave_to[seat] = 0
    for move in range(len(t.goes_to)):
        t.goes_to[move] = NOBODY
        t.arrived[move] = 0
    t.face_up = t.taken_at = t.taken_count = 0
    t.shown_at = len(t.history)


@kernel
def collect(t: KitState) -> None:
    t.taken[index(t.winner, len(t.hands))] |= t.trick


@kernel
def card_in_trick(t: KitState, place: int) -> int:
    """The lead is at place 0."""
    return t.history[t.moves - count(t.trick) + place]


@kernel
def rank_again(t: KitState, place: int, suit: int, suit_cards: Cards, stronger: Cards) -> None:
    """Weigh a card of this trick against those before it, given what `tricks.play_card` is."""
    if place == 0:
        t.led = suit_cards
        t.led_suit = suit
    if place == 0 or has(t.beats, card_in_trick(t, place)):
        t.winner = t.actors[t.moves - count(t.trick) + place]
        t.beats = stronger


@kernel
def is_chosen(t: KitState, card: Cards) -> bool:
    """Whether this card is the answer that the seat to act has just given, and has gone nowhere yet."""
    move = t.moves - 1
    if move < 0 or t.gone != 0 or move >= len(t.goes_to) or t.actors[move] != t.seat or t.goes_to[move] != NOBODY:
        return False
    return t.history[move] < 64 and card == 1 << t.history[move] and t.hands[t.seat] & card != 0


@kernel
def has_gone(t: KitState) -> bool:
    """Whether the card that was just chosen has."""
    return t.goes_to[t.moves - 1] != NOBODY


@kernel
def note_taking(t: KitState, seat: int, cards: Cards) -> None:
    t.taken_at = t.moves
    t.taken_count = count(cards)
    seen = cards & (t.face_up | one_hot(t.upcard))
    t.shown[seat] |= seen
    if seen:
        t.shown_at = min(t.shown_at, t.moves)


@kernel
def note_laying(t: KitState) -> None:
    t.goes_to[t.moves - 1] = PUT_AWAY


@kernel
def replace(t: State, card: int, token: int) -> None:
    t.hands[t.seat] ^= 1 << card | 1 << token
    t.buried |= 1 << card


@kernel
def give(t: KitState, seat: int) -> None:
    move = t.moves - 1
    card = 1 << t.history[move]
    t.goes_to[move] = seat
    t.hands[t.seat] ^= card
    t.given[t.seat] |= card
    t.gave_to[t.seat] |= 1 << seat


@kernel
def pick_up(t: KitState) -> None:
    for move in range(min(t.moves, len(t.goes_to))):
        seat = t.goes_to[move]
        if seat >= 0 and t.arrived[move] == 0:
            t.arrived[move] = t.moves
            t.hands[seat] |= 1 << t.history[move]
            t.received[seat] |= 1 << t.history[move]


@kernel
def show(t: KitState, cards: Cards) -> None:
    for seat in range(len(t.hands)):
        t.shown[seat] |= t.hands[seat] & cards
    t.face_up |= t.undealt & cards
    t.shown_at = min(t.shown_at, t.moves)


@kernel
def cards_held(t: KitState, seat: int) -> int:
    """How many cards a seat holds, tokens included, which everyone can count."""
    held = t.hand_size - count(t.played[seat]) + (t.to_bury if seat == t.taker else 0)
    for move in range(calls_made(t)):
        if t.goes_to[move] >= 0:
            held += int(t.goes_to[move] == seat and t.arrived[move] != 0) - int(t.actors[move] == seat)
    return held


@kernel
def first_put_away(t: State) -> Cards:
    for move in range(calls_made(t)):
        if 0 <= t.history[move] < 64 and has(t.buried, t.history[move]):
            return 1 << t.history[move]
    return 0


@kernel
def put_away_by_the_seat(t: State) -> Cards:
    return t.buried if t.seat == t.taker else 0


@kernel
def pay(t: State, seat: int, points: int) -> None:
    t.points[seat] = points


@kernel
def moves_made(t: State) -> int:
    return t.moves


@kernel
def pass_turn(t: State, seat: int) -> None:
    t.seat = seat
