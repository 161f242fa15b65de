"""The compiled entry points for tables at which agents sit. A `lineup` is [seats, 2], as `players` describes.

`waiting` gets what `play_on` returned for each table.
"""

from trickgym.envs.core import rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.loops import NO_MOVE
from trickgym.envs.core.players import CHOOSER, DRAWN, SETTINGS, member_at, play_on
from trickgym.envs.core.state import OVER, RUNNING, TRUNCATED
from trickgym.envs.core.tricks import choice_for, is_legal, make_move
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign
from trickgym.envs.jit.record import Array

MOVING = -1  # in place of a table's legal actions, while it is on its way to the caller's turn


@Entry
def play_hands(tables: Array, lineup: Array, waiting: Array, start: int, stop: int) -> None:
    for i in range(start, stop):
        waiting[i] = play_on(tables[i], lineup)


@Entry
def write_members(tables: Array, settled: Array, lineup: Array, out: Array) -> None:
    """Which member is in each DRAWN seat, and -1 for the others. A hand that is `settled` counts among those played."""
    for i in range(len(tables)):
        for seat in range(out.shape[1]):
            out[i, seat] = -1
            if lineup[seat, CHOOSER] == DRAWN:
                earlier = tables[i].hands_played - settled[i]
                out[i, seat] = member_at(tables[i], seat, earlier, lineup[seat, SETTINGS])[2]


@Entry
def apply_checked(tables: Array, rows: Array, actions: Array) -> int:
    """Make a move at each of these rows and return -1, or make none and return the first that is illegal."""
    for i in range(len(rows)):
        if not is_legal(tables[rows[i]], rules.legal(tables[rows[i]]), actions[i]):
            return i
    for i in range(len(rows)):
        make_move(tables[rows[i]], actions[i])
    return -1


@Entry
def reseed_agents(tables: Array, seed: int, first_index: int) -> None:
    for i in range(len(tables)):
        tables[i].luck = word(seed, first_index + i)


@Entry
def write_margins(tables: Array, margins: Array) -> None:
    for i in range(len(tables)):
        for seat in range(margins.shape[1]):
            margins[i, seat] = rules.margin(tables[i], seat)


@Entry
def advance_tables(
    tables: Array,
    legal: Array,
    actions: Array,
    lineup: Array,
    idle_seat: int,
    idle_action: int,
    restart: bool,
    paying: bool,
    rewards: Array,
    hand_over: Array,
    done: Array,
    truncated: Array,
    finished: Array,
    waiting: Array,
    start: int,
    stop: int,
) -> None:
    """Make the checked moves, if `actions` has any, and play on until it is the caller's turn.

    A table is left MOVING where Python must move an agent. The rewards and flags add up over such calls.
    A hand that ends when nothing can be paid, or when the rewards are already those of the episode before,
    waits unsettled for the `idle_action` of `idle_seat`. The rest is as in `loops.step_tables`.
    """
    for i in range(max(start, 0), stop):
        t = tables[i]
        waiting[i] = 0
        if legal[i] == 0 and restart:
            deal_next(t)
            legal[i] = MOVING
        elif legal[i] and len(actions) and actions[i] != NO_MOVE:
            if t.phase != OVER:
                make_move(t, actions[i])
            legal[i] = MOVING
        while legal[i] == MOVING:
            waiting[i] = play_on(t, lineup)
            if waiting[i]:
                break
            if t.phase != OVER:
                legal[i] = rules.legal(t)
            elif done[i] or not paying:
                t.seat = idle_seat
                legal[i] = 1 << choice_for(t, idle_action)
            else:
                settle(t, rewards[i])
                hand_over[i] = True
                done[i] = t.status != RUNNING
                truncated[i] = t.status == TRUNCATED
                if done[i] and len(finished):
                    assign(finished[i], t)
                if restart:
                    deal_next(t)
                else:
                    legal[i] = 0


@Entry
def close_hand(tables: Array, unpaid: bool, rewards: Array, ended: Array) -> None:
    """Bring a table whose hand is over to where `loops.move` would have left it."""
    t = tables[0]
    if unpaid:
        settle(t, rewards)
    assign(ended[0], t)
    if t.status == RUNNING:
        deal_next(t)
