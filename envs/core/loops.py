"""The compiled entry points behind `Table`, `Batch` and `simulate`. `tables` is an array of records."""

import numpy as np

from trickgym.envs.core import rules, twins
from trickgym.envs.core.chance import any_of, seed_apart
from trickgym.envs.core.episode import deal_next, seed_table, settle
from trickgym.envs.core.hiding import hide, undeal
from trickgym.envs.core.layout import WORD, expand_mask, stream
from trickgym.envs.core.observation import observe_hidden
from trickgym.envs.core.players import noise_now, play_at_random, play_on
from trickgym.envs.core.state import (
    FINISHED,
    MOST_ACTIONS,
    MOST_CHOICES,
    MOST_ENTRIES,
    OVER,
    RUNNING,
    TRUNCATED,
    Actions,
    State,
)
from trickgym.envs.core.tricks import action_for, choice_for, is_legal, make_move
from trickgym.envs.jit.bits import count, either, first, index
from trickgym.envs.jit.compile import AtomicEntry, Entry, kernel
from trickgym.envs.jit.memory import assign, copy_of, finish_streams, is_unsigned, prefetch_record, stack
from trickgym.envs.jit.record import Array

# In place of the next seat to act.
HAND_OVER = -1
ILLEGAL = -2
_TOGETHER = 32
_MOST_WORDS = MOST_ENTRIES // WORD + 1
_MOST_ROWS = 1 << 40
NO_MOVE = -1
FAULT_BITS = 8  # a fault is a table's number plus 1, above this many bits of its action's plus 1


@Entry
def seed_tables(blank: Array, tables: Array, seed: int, first_index: int, start: int, stop: int) -> None:
    for i in range(start, stop):
        assign(tables[i], blank[0])
        seed_table(tables[i], seed, first_index + i)


@Entry
def seed_tables_apart(tables: Array, seed: int, use: int, first_index: int) -> None:
    """Give tables streams that no real table has. The cards that they hold now stay."""
    for i in range(len(tables)):
        deals = tables[i].deals
        seed_table(tables[i], seed_apart(seed, use, first_index + i), 0)
        tables[i].deals = deals


@Entry
def open_episodes(tables: Array, start: int, stop: int) -> None:
    """Begin a new episode at each table, with its next deal."""
    for i in range(start, stop):
        tables[i].status = FINISHED
        deal_next(tables[i])


@Entry
def undeal_table(tables: Array) -> None:
    undeal(tables[0])


@Entry
def begin_table(tables: Array) -> None:
    rules.begin(tables[0])


@Entry
def hide_table(tables: Array, seat: int) -> None:
    hide(tables[0], seat)


@AtomicEntry
def legal_actions(tables: Array) -> Actions:
    """A bit for each, from `first_action` on."""
    return twins.as_actions(tables[0], rules.legal(tables[0]))


@AtomicEntry
def first_action(tables: Array) -> int:
    return action_for(tables[0], 0)


@AtomicEntry
def any_legal(tables: Array) -> int:
    """A random legal action, from the table's own stream."""
    return action_for(tables[0], any_of(noise_now(tables[0]), rules.legal(tables[0])))


@AtomicEntry
def move(tables: Array, action: int, rewards: Array, ended: Array) -> int:
    """Make a move at one table if it is legal, and return the next seat to act.

    If it ends the hand, settle that, copy it to `ended` and deal on.
    """
    t = tables[0]
    if not is_legal(t, rules.legal(t), action):
        return ILLEGAL
    make_move(t, action)
    if t.phase != OVER:
        return int(t.seat)
    settle(t, rewards)
    assign(ended[0], t)
    if t.status == RUNNING:
        deal_next(t)
    return HAND_OVER


@AtomicEntry
def observe_seat(tables: Array, seat: int, obs: Array, mask: Array) -> None:
    """`observe_seats` for one table. `obs` may be of floats."""
    t, seen = tables[0], stack(np.int8, MOST_ENTRIES)
    rules.observe(t, seat, seen)
    for entry in range(len(obs)):
        obs[entry] = seen[entry]
    expand_mask(t, rules.legal(t) if seat == t.seat else 0, mask)


@Entry
def observe_seats(tables: Array, seats: Array, obs: Array, mask: Array, start: int, stop: int) -> None:
    """Write what one seat of each table sees, and its legal actions: none, unless it is to act."""
    for i in range(max(start, 0), stop):
        t = tables[i]
        rules.observe(t, seats[i], obs[i])
        expand_mask(t, rules.legal(t) if seats[i] == t.seat else 0, mask[i])


@Entry
def observe_turns(tables: Array, obs: Array, start: int, stop: int) -> None:
    """What each seat to act sees."""
    for i in range(max(start, 0), stop):
        rules.observe(tables[i], tables[i].seat, obs[i])


@Entry
def write_legal(tables: Array, mask: Array, start: int, stop: int) -> None:
    for i in range(max(start, 0), stop):
        expand_mask(tables[i], rules.legal(tables[i]), mask[i])


@Entry
def observe_hidden_cards(tables: Array, seats: Array, cards: int, out: Array, start: int, stop: int) -> None:
    """For one seat of each table or, if `seats` is empty, for the seat to act."""
    for i in range(max(start, 0), stop):
        observe_hidden(tables[i], seats[i] if len(seats) else tables[i].seat, cards, out[i])


@kernel
def _is_refused(t: State, legal: Actions, action: int) -> bool:
    """A table with no legal action ignores the one that it is given."""
    return not is_legal(t, legal, action) and legal != 0


@Entry
def first_illegal(tables: Array, legal: Array, actions: Array) -> int:
    """The first table whose action is not among its `legal` ones, or -1."""
    for i in range(len(legal)):
        if _is_refused(tables[i], legal[i], actions[i]):
            return i
    return -1


@Entry
def screen_actions(tables: Array, legal: Array, actions: Array, fault: Array, start: int, stop: int) -> None:
    """Replace each illegal action with NO_MOVE, and note one of them in the one word of `fault`, unless it has one."""
    for i in range(start, stop):
        if _is_refused(tables[i], legal[i], actions[i]):
            if fault[0] == 0:
                fault[0] = (i + 1) << FAULT_BITS | min(max(actions[i], -1), MOST_ACTIONS) + 1
            actions[i] = NO_MOVE


@Entry
def step_tables(
    tables: Array,
    legal: Array,
    actions: Array,
    skip_forced: bool,
    restart: bool,
    obs: Array,
    mask: Array,
    seat: Array,
    rewards: Array,
    hand_over: Array,
    done: Array,
    truncated: Array,
    finished: Array,
    start: int,
    stop: int,
) -> None:
    """Make one checked move at each table, or none if `actions` is empty, and report.

    `legal` is kept up to date for the next check. `finished`, unless empty, gets each table that ends.
    `obs` may be empty too. One of uint8 is streamed past the cache.
    A table whose hand is over has either stopped, with no legal action, or has one that only collects its pay.

    A few tables at a time go through each part of the work: moving, paying and showing. Each part is then a tight
    loop, and the rules, which branch at random, are kept apart from the showing, which does not branch at all.
    """
    moves, packed = stack(np.int64, _TOGETHER), stack(np.int64, _MOST_WORDS)
    before = 0
    for begin in range(max(start, 0), stop, _TOGETHER):
        end = min(begin + _TOGETHER, stop)
        paid = rewards[begin:end].flat
        for entry in range(len(paid)):
            paid[entry] = 0
        hand_over[begin:end] = done[begin:end] = truncated[begin:end] = False
        moving = (1 << (end - begin)) - 1
        for row in range(end - begin):
            i = index(begin + row, _MOST_ROWS)
            moves[row] = NO_MOVE
            if len(actions):
                moves[row] = either(legal[i], max(choice_for(tables[i], actions[i]), NO_MOVE), NO_MOVE)
        while moving:
            ended = _move_rows(tables, legal, moves, begin, moving)
            while ended:
                i = index(begin + first(ended), _MOST_ROWS)
                t = tables[i]
                ended = ended & (ended - 1)
                settle(t, rewards[i])
                hand_over[i] = True
                done[i] = t.status != RUNNING
                truncated[i] = t.status == TRUNCATED
                if t.status != RUNNING and len(finished):
                    assign(finished[i], t)
                if restart:
                    deal_next(t)
                legal[i] = rules.legal(t)
            moving = _forced_rows(legal, moves, begin, moving) if skip_forced else 0
        for i in range(begin, end):
            t = tables[index(i, _MOST_ROWS)]
            prefetch_record(t, _TOGETHER)
            seat[i] = t.seat
            expand_mask(t, legal[i], mask[i])
            if is_unsigned(obs):
                rules.observe(t, index(t.seat, len(t.hands)), packed)
                before = stream(packed, before, obs[i], i == start, i == stop - 1)
            elif len(obs):
                rules.observe(t, index(t.seat, len(t.hands)), obs[i])
    if is_unsigned(obs):
        finish_streams()


@kernel
def _move_rows(tables: Array, legal: Array, moves: Array, begin: int, rows: int) -> int:
    """`rows` has a bit for each table from `begin` on. Returns those that are to be paid."""
    ended = 0
    while rows:
        row = index(first(rows), _TOGETHER)
        i = index(begin + row, _MOST_ROWS)
        rows = rows & (rows - 1)
        t = tables[i]
        action = moves[row]
        if t.phase != OVER and action >= 0:
            rules.apply(t, index(action, MOST_CHOICES))
        if t.phase != OVER:
            legal[i] = rules.legal(t)
        elif action >= 0:
            ended |= 1 << row
    return ended


@kernel
def _forced_rows(legal: Array, moves: Array, begin: int, rows: int) -> int:
    """Those of the `rows` that have moved and now have one legal action, which is put in `moves`."""
    again = 0
    while rows:
        row = index(first(rows), _TOGETHER)
        actions = legal[index(begin + row, _MOST_ROWS)]
        rows = rows & (rows - 1)
        again |= ((count(actions) == 1) & (moves[row] != NO_MOVE)) << row
        moves[row] = first(actions)
    return again


@kernel
def _simulate(blank: Array, seed: int, lineup: Array, points: Array, start: int, stop: int, at_random: bool) -> None:
    t = copy_of(blank[0])
    for i in range(start, stop):
        seed_table(t, seed, i)
        t.status = FINISHED
        deal_next(t)
        if at_random:
            play_at_random(t)
        else:
            play_on(t, lineup)
        for seat in range(points.shape[1]):
            points[i, seat] = t.points[seat]


@Entry
def simulate_hands(blank: Array, seed: int, lineup: Array, points: Array, start: int, stop: int) -> None:
    """Play the first hand of the tables numbered from `start` to `stop`, without ever storing them."""
    _simulate(blank, seed, lineup, points, start, stop, False)


@Entry
def simulate_at_random(blank: Array, seed: int, lineup: Array, points: Array, start: int, stop: int) -> None:
    """The same for UNIFORM players. With no agent to call, the loop is a good deal tighter."""
    _simulate(blank, seed, lineup, points, start, stop, True)
