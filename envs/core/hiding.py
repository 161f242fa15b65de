"""What a seat cannot see: erasing it, and undoing a hand to its deal."""

from trickgym.envs.core import rules
from trickgym.envs.core.state import HIDDEN, State
from trickgym.envs.core.tricks import places_from
from trickgym.envs.jit.bits import count, has, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.record import Array

# In a written history.
PADDING = -1
PUT_AWAY = -2


@kernel
def calls_made(t: State) -> int:
    """How many moves came before the first lead."""
    return t.moves - count(t.gone)


@kernel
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
    moves = t.moves
    for move in range(len(t.history)):  # the rest is left over from earlier hands
        t.history[move] *= move < moves
        t.actors[move] *= move < moves


@kernel
def write_history(t: State, seat: int, out: Array) -> None:
    """Write the hand's moves as `seat` saw them: pairs of the mover, counted from `seat`, and the action."""
    moves = t.moves
    seats = t.seats
    unseen = 0 if seat == t.taker else t.buried
    for entry in range(len(out)):
        out[entry] = PADDING
    for move in range(moves):
        out[2 * move] = places_from(seat, t.actors[move], seats)
        out[2 * move + 1] = t.history[move]
    for move in range(calls_made(t)):
        if t.history[move] == HIDDEN or has(unseen, t.history[move]):
            out[2 * move + 1] = PUT_AWAY


@kernel
def rewind(t: State) -> None:
    """Go back to the deal. The history's entries stay in place, to be played again."""
    for seat in range(t.seats):
        t.hands[seat] |= t.played[seat]
    if t.taker >= 0:
        t.hands[t.taker] = (t.hands[t.taker] | t.buried) & ~t.taken_up
    rules.begin(t)
