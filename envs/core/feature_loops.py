"""The compiled entry points behind `features=True`. Where `seats` is empty, each table's is the seat to act."""

from trickgym.envs.core import rules
from trickgym.envs.core.features import write_features
from trickgym.envs.core.hiding import write_history
from trickgym.envs.core.layout import expand_mask
from trickgym.envs.core.numbering import action_of, number_of, numbered, numbering_for
from trickgym.envs.core.observation import observe_hidden
from trickgym.envs.core.state import State
from trickgym.envs.core.tricks import dealt_to
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import copy_of
from trickgym.envs.jit.record import Array


@kernel
def _seat_of(t: State, seats: Array, row: int) -> int:
    return int(seats[row] if len(seats) else t.seat)


@Entry
def show_features(tables: Array, seats: Array, legal: Array, obs: Array, mask: Array, start: int, stop: int) -> None:
    """`obs` may be empty. If `legal` is, only a seat that is to act has actions."""
    for i in range(max(start, 0), stop):
        t = tables[i]
        seat = _seat_of(t, seats, i)
        numbering = numbering_for(t, seat)
        actions = legal[i] if len(legal) else rules.legal(t) if seat == t.seat else 0
        expand_mask(t, actions if rules.first_action(t) else numbered(t, numbering, actions), mask[i])
        if len(obs):
            write_features(t, seat, numbering, obs[i])


@Entry
def show_hidden(tables: Array, seats: Array, cards: int, out: Array, start: int, stop: int) -> None:
    for i in range(max(start, 0), stop):
        t = tables[i]
        seat = _seat_of(t, seats, i)
        numbering = numbering_for(t, seat)
        renamed = copy_of(t)
        for other in range(t.seats):
            renamed.hands[other] = numbered(t, numbering, dealt_to(t, other))
        for other in range(len(t.face_down)):
            renamed.face_down[other] = 0
        renamed.undealt = numbered(t, numbering, t.undealt)
        renamed.buried = numbered(t, numbering, t.buried)
        observe_hidden(renamed, seat, cards, out[i])


@Entry
def show_histories(tables: Array, out: Array, start: int, stop: int) -> None:
    for i in range(max(start, 0), stop):
        t = tables[i]
        numbering = numbering_for(t, t.seat)
        write_history(t, t.seat, out[i])
        for move in range(t.moves):
            if out[i, 2 * move + 1] >= 0:
                out[i, 2 * move + 1] = number_of(t, numbering, out[i, 2 * move + 1])


@Entry
def write_numbers(tables: Array, out: Array, start: int, stop: int) -> None:
    """Each action's number among the features'."""
    for i in range(max(start, 0), stop):
        t = tables[i]
        numbering = numbering_for(t, t.seat)
        for action in range(out.shape[1]):
            out[i, action] = number_of(t, numbering, action)


@Entry
def to_actions(tables: Array, numbers: Array, start: int, stop: int) -> None:
    """Replace each of the features' numbers with its action."""
    for i in range(max(start, 0), stop):
        numbers[i] = action_of(tables[i], numbers[i])
