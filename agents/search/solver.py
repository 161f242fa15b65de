"""Exact values with every card face up, for games of two sides.

A hand's result is a rung on a ladder of goals for the declarers, such as 61 points or every trick. Each goal
is a null-window alpha-beta search, and the transposition table bounds what can still be won from a position.
"""

from typing import Annotated

import numpy as np

from trickgym.agents.games import generics, profile_of
from trickgym.envs.core import hints, rules
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Cards, State
from trickgym.envs.core.tricks import left_of
from trickgym.envs.jit.bits import count, either, first, has, low_product, prefer, shift_down
from trickgym.envs.jit.compile import Callback, Entry, kernel
from trickgym.envs.jit.memory import address_of, call, copy_of, record_at, stack
from trickgym.envs.jit.record import Array, Record, Word, fields
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table, record_of

_SLOT_BITS = 16
_BOUND_BITS = 8
_CARD_BITS = 6
_NO_BOUND = (1 << _BOUND_BITS) - 1
_HASH = 0x2545F4914F6CDD1D


class _Search(Record):
    declarers: Word  # one bit for each seat
    playing: Word  # the same, without any that sit out
    by_points: Word  # the goal counts card points, not tricks
    known: Annotated[Array, np.int64, 1 << _SLOT_BITS]  # a position, then the least and the most still to win


_SEARCH = _Search.dtype


@kernel
def _wins_trick(t: State, s: _Search, card: int) -> bool:
    """A guess, for ordering moves: whether the side to act takes this trick after `card`."""
    led = t.led if t.trick else rules.suit_cards(t, rules.suit_of(t, card))
    side = has(s.declarers, t.seat)
    seat = t.seat
    friends = 0
    foes = 0
    to_play = t.to_play - 1
    while to_play:
        seat = left_of(seat, t.seats)
        if has(s.playing, seat):
            cards = prefer(t.hands[seat], led)
            friendly = has(s.declarers, seat) == side
            friends = friends | either(friendly, cards, 0)
            foes = foes | either(friendly, 0, cards)
            to_play -= 1
    takes = t.trick == 0 or has(t.beats, card) != 0
    beats = rules.stronger(t, card) if takes else t.beats
    if (takes or has(s.declarers, t.winner) == side) and foes & beats == 0:
        return True
    friends &= beats
    while friends:
        if rules.stronger(t, first(friends)) & foes == 0:
            return True
        friends &= friends - 1
    return False


@kernel
def _ordered_moves(t: State, s: _Search, cards: Cards, moves: Array) -> int:
    """List the cards, likeliest first, with one for each run of equals. Returns how many there are."""
    if count(cards) == 1:
        moves[0] = first(cards)
        return 1
    others = t.trick
    kinds = stack(np.int64, MOST_CHOICES)
    found = 0
    for seat in range(t.seats):
        others |= either(has(s.playing, seat) and seat != t.seat, t.hands[seat], 0)
    while cards:
        card = first(cards)
        cards &= cards - 1
        above = rules.stronger(t, card) & others
        worth = hints.card_points(t, 1 << card) * s.by_points
        kind = (above << _BOUND_BITS | worth) << 2 | rules.suit_of(t, card)
        repeated = False
        for other in kinds[:found]:
            repeated |= other == kind
        if repeated:
            continue
        if _wins_trick(t, s, card):
            promise = 1000 + 2 * worth + either(t.trick, count(above), -count(above))
        else:
            promise = 100 - 2 * worth + count(above)
        kinds[found] = kind
        move = promise << _CARD_BITS | card
        place = found
        while place and moves[place - 1] < move:
            moves[place] = moves[place - 1]
            place -= 1
        moves[place] = move
        found += 1
    return found


@Callback
def _reaches(t: State, goal: int, itself: int, address: int) -> int:
    """Whether the declarers can force their points or tricks up to `goal`."""
    s = record_at(address, _SEARCH)
    won, in_play = generics.progress(t, s.declarers, s.by_points)
    need = goal - won
    if need <= 0 or need > in_play:
        return need <= 0
    gone = (t.gone & ~rules.tokens(t)) << 1 | (t.gone & rules.tokens(t) != 0)
    position = ((gone << 3 | t.seat) << 1 | s.by_points) + 1
    slot = shift_down(low_product(position, _HASH), 64 - _SLOT_BITS)
    least = 0
    most = _NO_BOUND
    if t.trick == 0 and s.known[slot] >> 2 * _BOUND_BITS == position:
        least = s.known[slot] >> _BOUND_BITS & _NO_BOUND
        most = s.known[slot] & _NO_BOUND
        if need <= least or need > most:
            return int(need <= least)
    moves = stack(np.int64, MOST_CHOICES)
    wanted = has(s.declarers, t.seat)
    reached = 1 - wanted
    for move in moves[: _ordered_moves(t, s, rules.legal(t), moves)]:
        after = copy_of(t)
        rules.apply(after, move & ((1 << _CARD_BITS) - 1))
        if call(itself, after, goal, itself, address) == wanted:
            reached = wanted
            break
    if t.trick == 0:
        least, most = (need, most) if reached else (least, need - 1)
        s.known[slot] = (position << _BOUND_BITS | least) << _BOUND_BITS | most
    return reached


@Entry
def _solve(tables: Array, reaches: int, address: int, goals: Array, margins: Array) -> None:
    t = tables[0]
    s = record_at(address, _SEARCH)
    rung = len(goals) // 2
    s.declarers, s.playing = generics.sides(t)
    cards = rules.legal(t)
    for choice in range(len(margins)):
        after = copy_of(t)
        rules.apply(after, first(cards))
        cards &= cards - 1
        # Goals below `low` are reached, and those from `high` on are not.
        low = 0
        high = len(goals)
        while low < high:  # cards tend to be alike, so start from the last one's rung
            rung = min(max(rung, low), high - 1)
            s.by_points = goals[rung, 0]
            if call(reaches, after, goals[rung, 1], reaches, address):
                low = rung + 1
            else:
                high = rung
        rung = low
        margins[choice] = generics.margin_at(t, t.seat, low)


def obstacle(table: Table) -> str | None:
    """Why this position cannot be solved, if it cannot."""
    t = fields(record_of(table))
    profile = profile_of(table.game)
    no_sides = "has no two sides, so no value is exact: each player's best depends on the others' aims"
    if not engine_of(table.game).definition.is_hand_tuned:
        return f"the solver does not know the sides and goals of {table.game.name}"
    if profile.goals is None:
        return f"{table.game.name} {no_sides}"
    if t.phase != PLAYING:
        return "the game is over" if t.phase == OVER else "play has not begun: finish the calls first"
    if profile.goals(t) is None:
        return f"{profile.sideless} {no_sides}"
    return None


def solve(table: Table) -> dict[str, float]:
    """Each legal card's margin for the seat to act, with all cards face up and best play by both sides."""
    if not isinstance(table, Table):
        raise InputError(f"solve takes a Table, not a {type(table).__name__}; for a view, solve view.sample()")
    table = table.copy()  # another thread may play on meanwhile
    goals = profile_of(table.game).goals
    if (reason := obstacle(table)) or goals is None:
        raise InputError(f"cannot solve: {reason}")
    state = engine_of(table.game).state
    cards = table.legal_actions()
    search = np.zeros(1, _SEARCH)
    margins = np.empty(len(cards))
    _solve[state](
        record_of(table), _reaches[state], address_of(search), np.array(goals(fields(record_of(table)))), margins
    )
    return dict(zip(cards, margins.tolist(), strict=True))
