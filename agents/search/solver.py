"""Exact values with every card face up, for a hand that has two sides or one team, by the game's own score.

One side plays for the margin of the seat that is asked about, and the other against it. That margin is closed in on by
null-window alpha-beta searches, which share a table of bounds on the positions between tricks.
"""

from typing import Any

import numpy as np

from trickgym.agents.games import generics
from trickgym.envs.core import hints, rules
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Cards, State
from trickgym.envs.core.tricks import left_of, tricks_left, turn_of
from trickgym.envs.jit.bits import (
    count,
    either,
    first,
    has,
    high_product,
    index,
    low_product,
    nth,
    one_hot,
    prefer,
    wrapping_add,
)
from trickgym.envs.jit.compile import Callback, Entry, kernel
from trickgym.envs.jit.memory import address_of, array_at, call, copy_of, is_raised, record_at, stack, words_of
from trickgym.envs.jit.record import Array, Record, Word, fields, packed
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table, record_of

_MOST_CARDS_FOR_ONE_TEAM = 16  # with no opponent, no line of play is cut off
MOST_CARDS = 32  # still to be played
MOST_TRICKS = 8
_CARD_BITS = 6
_MOST_SLOT_BITS = 20
_PARTS = 60  # of a point. Every margin is a whole number of these.
_LEVEL = 1 << 24  # the value of a margin of 0, since a callback gives no negative number
_HASH = 0x2545F4914F6CDD1D
_POSITION, _LEAST, _MOST, _BEST = range(_SLOT := 4)


class _Search(Record):
    seat: Word  # whose margin it is
    side: Word  # one bit for each seat that plays for it
    known: Word  # the address of the table
    slots: Word
    stop: Word  # the address of a word that Ctrl-C raises


_SEARCH = _Search.dtype


@kernel
def _wins_trick(t: State, s: _Search, card: int) -> bool:
    """A guess, for ordering moves: whether the side to act takes this trick after `card`."""
    led = t.led if t.trick else rules.suit_cards(t, rules.suit_of(t, card))
    side = has(s.side, t.seat)
    seat = turn_of(t)
    friends = 0
    foes = 0
    to_play = t.to_play - 1
    while to_play:
        seat = left_of(seat, len(t.hands))
        if t.played[seat] or t.tricks == 0:
            cards = prefer(t.hands[seat], led)
            friendly = has(s.side, seat) == side
            friends = friends | either(friendly, cards, 0)
            foes = foes | either(friendly, 0, cards)
            to_play -= 1
    takes = t.trick == 0 or has(t.beats, card) != 0
    beats = rules.stronger(t, card) if takes else t.beats
    if (takes or has(s.side, t.winner) == side) and foes & beats == 0:
        return True
    friends &= beats
    while friends:
        if rules.stronger(t, first(friends)) & foes == 0:
            return True
        friends &= friends - 1
    return False


@kernel
def _has_an_equal(t: State, card: int, cards: Cards, live: Cards) -> bool:
    """Whether the next card up is among these, and no rule tells the two apart."""
    above = rules.stronger(t, card) & live
    higher = above & cards & rules.suit_cards(t, rules.suit_of(t, card))
    while higher:
        other = first(higher)
        higher &= higher - 1
        if above & ~rules.stronger(t, other) == 1 << other:
            return rules.kind_of(t, other) == rules.kind_of(t, card)
    return False


@kernel
def _ordered_moves(t: State, s: _Search, favourite: int, moves: Array) -> int:
    """List the legal moves, likeliest first, with one for each run of equals. Returns how many there are."""
    left = cards = rules.legal(t)
    if count(cards) == 1:
        moves[0] = first(cards)
        return 1
    if len(t.played_at) and t.phase != PLAYING:
        for place in range(count(cards)):
            moves[place] = nth(cards, place)
        return count(cards)
    live = t.trick | (t.undealt | one_hot(t.upcard) if len(t.pile) else 0)
    for seat in range(len(t.hands)):
        live |= t.hands[seat]
    found = 0
    while left:
        card = first(left)
        left &= left - 1
        if _has_an_equal(t, card, cards, live):
            continue
        above = count(rules.stronger(t, card) & live & ~cards)
        worth = 2 * hints.card_points(t, 1 << card)
        promise = 1000 + worth + either(t.trick, above, -above) if _wins_trick(t, s, card) else 100 - worth + above
        move = either(card == favourite, 1 << 30, promise) << _CARD_BITS | card
        place = found
        while place and moves[place - 1] < move:
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
        found += 1
    return found


@kernel
def _position(t: State) -> int:
    """A hash of all that the rest of the hand depends on."""
    position: Any = copy_of(t)
    position.history[:] = position.actors[:] = position.trick_digits[:] = 0
    position.played_at[:] = position.seen_in[:] = position.seen_after[:] = 0
    generics.pool_takings(position)
    position.voids *= rules.about(t).reads_voids
    if not rules.about(t).reads_taken:
        position.taken[:] = 0
    mixed = 0
    words = words_of(position)
    for at in range(len(words)):
        salted = words[at] ^ low_product(at + 1, _HASH)
        mixed = wrapping_add(mixed, low_product(salted, _HASH) ^ high_product(salted, _HASH))
    return mixed


@Callback
def _bound(t: State, goal: int, itself: int, address: int) -> int:
    """A lower bound on a position's value if that reaches `goal`, and otherwise an upper one."""
    s = record_at(address, _SEARCH)
    if t.phase == OVER:
        return int(rules.margin(t, s.seat) * _PARTS + _LEVEL + 0.5)
    slot = stack(np.int64, _SLOT)
    slot[_POSITION], slot[_LEAST], slot[_MOST], slot[_BEST] = 0, 0, 2 * _LEVEL, -1
    known = array_at(s.known, np.int64, _SLOT * s.slots)
    at = -1
    if t.trick == 0:
        least, most = generics.margin_bounds(t, s.seat)
        slot[_LEAST], slot[_MOST] = least * _PARTS + _LEVEL, most * _PARTS + _LEVEL
        if slot[_LEAST] >= goal or slot[_MOST] < goal or is_raised(s.stop):
            return int(slot[_LEAST] if slot[_LEAST] >= goal else slot[_MOST])
    if t.trick == 0 and tricks_left(t) > 1:
        slot[_POSITION] = _position(t)
        at = _SLOT * high_product(slot[_POSITION], s.slots)
        for part in range(_SLOT if known[at] == slot[_POSITION] else 0):
            slot[part] = known[at + part]
        if slot[_LEAST] >= goal or slot[_MOST] < goal:
            return int(slot[_LEAST] if slot[_LEAST] >= goal else slot[_MOST])
    moves = stack(np.int64, MOST_CHOICES)
    raises = has(s.side, t.seat) != 0
    best = 0 if raises else 2 * _LEVEL
    for move in moves[: _ordered_moves(t, s, slot[_BEST], moves)]:
        card = index(move & ((1 << _CARD_BITS) - 1), MOST_CHOICES)
        after = copy_of(t)
        rules.apply(after, card)
        value = call(itself, after, goal, itself, address)
        best = max(best, value) if raises else min(best, value)
        if (best >= goal) == raises:
            slot[_BEST] = card
            break
    slot[_LEAST if best >= goal else _MOST] = best
    for part in range(_SLOT if at >= 0 else 0):
        known[at + part] = slot[part]
    return best


@Entry
def _solve(tables: Array, bound: int, address: int, margins: Array) -> None:
    t = tables[0]
    s = record_at(address, _SEARCH)
    s.seat = t.seat
    s.side = rules.side_of(t, t.seat)
    cards = rules.legal(t)
    value = _LEVEL  # cards tend to be alike, so each starts from the last one's
    for choice in range(len(margins)):
        after = copy_of(t)
        rules.apply(after, first(cards))
        cards &= cards - 1
        least = 0
        most = 2 * _LEVEL
        while least < most and not is_raised(s.stop):
            goal = max(value, least + 1)
            value = call(bound, after, goal, bound, address)
            least, most = (value, most) if value >= goal else (least, value)
        margins[choice] = (value - _LEVEL) / _PARTS


@Entry
def _count_sides(tables: Array) -> int:
    firsts = 0
    for seat in range(len(tables[0].hands)):
        firsts |= 1 << first(rules.side_of(tables[0], seat))
    return count(firsts)


def obstacle(table: Table) -> str | None:
    """Why this position cannot be solved, if it cannot."""
    engine = engine_of(table.game)
    t = fields(record_of(table))
    no_sides = "has no two sides, so no value is exact: each player's best depends on the others' aims"
    if not engine.definition.has_sides and engine.seats > 2:
        return f"{table.game.name} {no_sides}"
    if t.phase == OVER or not t.to_play:
        return "the game is over" if t.phase == OVER else "play has not begun: finish the calls first"
    if _count_sides[engine.state](record_of(table)) != min(engine.sides, 2):
        return f"this hand {no_sides}"
    cards = MOST_CARDS if engine.sides > 1 else _MOST_CARDS_FOR_ONE_TEAM
    if (left := tricks_left(t)) > (most := min(MOST_TRICKS, cards // t.active)):
        return f"{left} tricks are left, and with {t.active} players the solver takes the last {most}"
    return None


def solve(table: Table) -> dict[str, float]:
    """Each legal move's margin for the seat to act, with all cards face up and best play by both sides."""
    if not isinstance(table, Table):
        raise InputError(f"solve takes a Table, not a {type(table).__name__}; for a view, solve view.sample()")
    table = table.copy()  # another thread may play on meanwhile
    if reason := obstacle(table):
        raise InputError(f"cannot solve: {reason}")
    state, t = engine_of(table.game).state, fields(record_of(table))
    cards = table.legal_actions()
    slots = 1 << min(int(t.active) * int(tricks_left(t)) * 2 // 3, _MOST_SLOT_BITS)
    known = np.zeros((slots, _SLOT), np.int64)
    runner = Runner()
    search = packed(_Search, {"known": address_of(known), "slots": slots, "stop": runner.stop_address()})
    margins = np.empty(len(cards))
    arguments = record_of(table), _bound[state], address_of(search), margins
    runner.run(lambda start, stop: _solve[state](*arguments), 1)
    return dict(zip(cards, margins.tolist(), strict=True))
