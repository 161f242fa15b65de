"""Whole hands that fit one of which only some cards are known, as in a position in words or a record with gaps."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trickgym.envs.core import following, loops, view_loops
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.hiding import PLACES, UNDEALT
from trickgym.envs.core.state import HIDDEN, OVER, PLAYING, SEATS_IN_VOIDS
from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.jit.record import Array, as_bytes, copied, fields
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables import text
from trickgym.envs.tables.game import Game, engine_of

# Deals to try. What follows a move can depend on the cards, and a call can need a hand that is very rare.
_PLAIN_DEALS = (16,)
_DEALS = (1024, 65_536)
_WITNESSES = 64
_MOST_VIEWS = 200


class Sketch(NamedTuple):
    """What is known of a hand. Its cards must be the game's, and all different."""

    game: Game
    first: Array  # a record with its dealer, upcard, size of hand, totals and what is known of a stock
    hands: Sequence[Sequence[int]]  # some of the cards dealt to each seat
    kitty: Sequence[int]
    moves: Sequence[int]  # as a history numbers them, with HIDDEN for an unknown card

    @property
    def dealt(self) -> Array:
        dealt = np.zeros(PLACES, np.int64)
        dealt[: len(self.hands)] = [as_word(mask_of(hand)) for hand in self.hands]
        dealt[UNDEALT] = as_word(mask_of(self.kitty))
        if engine_of(self.game).definition.upcard_is_the_dealers:
            dealt[self.first["dealer"][0]] |= as_word(1 << int(self.first["upcard"][0]))
        return dealt


def distinct(records: Array) -> list[Array]:
    """Each as an array of one."""
    rows = {row.tobytes(): number for number, row in enumerate(as_bytes(records))}
    return [copied(records[number : number + 1]) for number in rows.values()]


def as_seen_by(game: Game, records: Array, seat: int) -> list[Array]:
    """The different views of these, which it erases."""
    for row in range(len(records)):
        loops.hide_table[engine_of(game).state](records[row : row + 1], seat)
    return distinct(records)


def completions(sketch: Sketch, view: Array, count: int, seed: int = 0) -> Array:
    """Records of so many hands that fit one of its `outcomes`, or of none."""
    worlds = np.empty(count, view.dtype)
    found = following.complete_hands[engine_of(sketch.game).state](view, sketch.dealt, seed, worlds)
    return worlds if found else worlds[:0]


def glimpses(sketch: Sketch, deals: int) -> list[Array]:
    """An onlooker's views after its moves, if nobody had to follow any rule about which card to put down."""
    views, fits = np.empty(deals, sketch.first.dtype), np.empty(deals, np.bool_)
    moves = np.array(sketch.moves, np.int64)
    following.follow_hands[engine_of(sketch.game).state](sketch.first, sketch.dealt, moves, views, fits)
    return distinct(as_bytes(views)[fits].view(views.dtype))


def outcomes(sketch: Sketch) -> list[Array]:
    """Each view that an onlooker can really have had. Some may differ only in which of two twins is which."""
    for deals in _PLAIN_DEALS if engine_of(sketch.game).definition.made.translation.about.is_plain else _DEALS:
        if len(views := glimpses(sketch, deals)) > _MOST_VIEWS:
            raise InputError("too much was announced or shown for this hand to be followed without more of its cards")
        if found := [view for view in views if len(completions(sketch, view, 1))]:
            break
    return found


def _against_a_card(game: Game, world: Array, card: int, copies: int) -> str:
    """Why the seat whose turn it is does not hold it."""
    t, engine = fields(world), engine_of(game)
    name, seat = engine.names[card], text.turn_of(t)
    if copies & int(t.gone) == copies:
        return f"{name} has already been put down, by seat {t.actors[t.history[: t.moves].tolist().index(card)]}"
    if t.phase == PLAYING and name in engine.cards:
        suit = view_loops.suit_of_card[engine.state](world, card)
        if t.voids >> (suit * SEATS_IN_VOIDS + seat) & 1:
            return f"seat {seat} did not follow {engine.definition.suits[suit]} earlier, which was a revoke"
    return f"seat {seat} does not hold {name}"


def _against(game: Game, worlds: Array, move: int) -> str:
    """Why a move cannot follow any of these hands. It names no other card."""
    t, engine = fields(worlds), engine_of(game)
    if t.phase == OVER:
        return "the hand is already over"
    if move == HIDDEN:
        return "a card in a trick is seen by all, so give it by name" if t.phase == PLAYING else "a call is due"
    name, seat = engine.names[move], text.turn_of(t)
    action = engine.number(name)
    if is_call(name) or (t.phase != PLAYING and engine.legal(worlds[:1]) % 2**engine.definition.first_call == 0):
        return text.broken_rule(game, worlds[:1], action)
    copies = mask_of(number for number, other in enumerate(engine.names) if other == name)
    holding = np.flatnonzero(worlds["hands"][:, seat] & as_word(copies))
    if not len(holding):
        return _against_a_card(game, worlds[:1], move, copies)
    world = worlds[holding[0] :][:1]
    if engine.legal(world) >> action & 1:
        return f"no deal was found in which seat {seat} makes the move {name}"
    return text.broken_rule(game, world, action) + ("" if len(holding) == len(worlds) else ", however the cards lie")


def first_fault(sketch: Sketch) -> tuple[int, Array, str]:
    """For one with no `outcomes`: its first impossible move, a hand as it stood before that, and the reason."""

    def up_to(moves: int) -> list[Array]:
        return outcomes(sketch._replace(moves=sketch.moves[:moves]))

    move = bisect.bisect_left(range(1, len(sketch.moves)), True, key=lambda moves: not up_to(moves))
    if not (before := up_to(move)):
        return 0, sketch.first, "no deal was found that has these cards"
    worlds = completions(sketch, before[0], _WITNESSES)
    return move, worlds[:1], _against(sketch.game, worlds, sketch.moves[move])
