"""What a seat cannot see: erasing it, and undoing a hand to its deal."""

from trickgym.envs.core import rules
from trickgym.envs.core.state import HIDDEN, State
from trickgym.envs.core.tricks import places_from
from trickgym.envs.jit.bits import count, has, one_hot
from trickgym.envs.jit.compile import kernel, overridable
from trickgym.envs.jit.record import Array

# In a written history.
PADDING = -1
PUT_AWAY = -2


@kernel
def calls_made(t: State) -> int:
    """How many moves came before the first lead."""
    return t.moves - count(t.gone)


@overridable
def hide(t: State, seat: int) -> None:
    """Turn a table into the view of one seat."""
    for other in range(t.seats):
        if other != seat:
            t.hands[other] &= rules.tokens(t)
    t.stream = t.luck = t.deals = t.undealt = 0
    if seat != t.taker:
        for move in range(calls_made(t)):
            if has(t.buried, t.history[move]):
                t.history[move] = HIDDEN
        t.buried = 0
        t.taken_up &= one_hot(t.upcard)
    clear_later_moves(t)


@kernel
def clear_later_moves(t: State) -> None:
    """They are left over from earlier hands."""
    moves = t.moves
    for move in range(len(t.history)):
        t.history[move] *= move < moves
        t.actors[move] *= move < moves


@overridable
def write_history(t: State, seat: int, out: Array) -> None:
    """Write the hand's moves as `seat` saw them: pairs of the mover, counted from `seat`, and the action."""
    list_moves(t, seat, out)
    unseen = 0 if seat == t.taker else t.buried
    for move in range(calls_made(t)):
        if t.history[move] == HIDDEN or has(unseen, t.history[move]):
            out[2 * move + 1] = PUT_AWAY


@kernel
def list_moves(t: State, seat: int, out: Array) -> None:
    moves = t.moves
    seats = t.seats
    for entry in range(len(out)):
        out[entry] = PADDING
    for move in range(moves):
        out[2 * move] = places_from(seat, t.actors[move], seats)
        out[2 * move + 1] = t.history[move]


@overridable
def undeal(t: State) -> None:
    """Give every seat back the cards that it was dealt."""
    for seat in range(t.seats):
        t.hands[seat] = (t.hands[seat] | t.played[seat]) & ~rules.tokens(t)
    if t.taker >= 0:
        t.hands[t.taker] = (t.hands[t.taker] | t.buried) & ~t.taken_up


@kernel
def rewind(t: State) -> None:
    """Go back to the deal. The history's entries stay in place, to be played again."""
    undeal(t)
    rules.begin(t)
