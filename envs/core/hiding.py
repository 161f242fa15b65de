"""What a seat cannot see: erasing it, and undoing a hand to its deal."""

from trickgym.envs.core import rules
from trickgym.envs.core.state import HIDDEN, State
from trickgym.envs.jit.bits import count, has, one_hot
from trickgym.envs.jit.compile import kernel


@kernel
def calls_made(t: State) -> int:
    """How many moves came before the first lead."""
    return t.moves - count(t.gone)


@kernel
def hide(t: State, seat: int) -> None:
    """Turn a table into the view of one seat."""
    for other in range(t.seats):
        if other != seat:
            t.hands[other] = 0
    t.stream = t.luck = t.deals = t.undealt = 0
    if seat != t.taker:
        for move in range(calls_made(t)):
            if has(t.buried, t.history[move]):
                t.history[move] = HIDDEN
        t.buried = 0
        t.taken_up &= one_hot(t.upcard)
    for move in range(t.moves, len(t.history)):  # left over from earlier hands
        t.history[move] = t.actors[move] = 0


@kernel
def rewind(t: State) -> None:
    """Go back to the deal. The history's entries stay in place, to be played again."""
    for seat in range(t.seats):
        t.hands[seat] |= t.played[seat]
    if t.taker >= 0:
        t.hands[t.taker] = (t.hands[t.taker] | t.buried) & ~t.taken_up
    rules.begin(t)
