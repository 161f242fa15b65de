"""Agents playing whole hands and matches against each other."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from trickgym.agents.evaluation.behaviour import Tally
from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.core import loops, rules
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.state import OVER, RUNNING
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import check_threads
from trickgym.envs.support.errors import whole_number
from trickgym.envs.tables.game import GameSpec, as_game, engine_of

MOST_HANDS = 10**9
_CHUNK_SECONDS = 0.5
_MOST_GROWTH = 1000
_TABLES_FOR_PYTHON = 1024


def chunks(total: int, compiled: bool, threads: int, largest: int) -> Iterator[range]:
    """Split a job so that progress bars get their turn, however slow the agents are.

    Python agents get a fixed size, since one with its own random state would otherwise depend on timing.
    """
    start = 0
    size = threads if compiled else _TABLES_FOR_PYTHON
    while start < total:
        began = time.perf_counter()
        yield range(start, min(start + size, total))
        start += size
        if compiled:
            growth = min(_CHUNK_SECONDS / (time.perf_counter() - began + 1e-9), _MOST_GROWTH)
            size = min(max(size, int(size * growth)), largest)


@Entry
def _close_hands(tables: Array, margins: Array, unused: Array) -> None:
    for i in range(len(tables)):
        t = tables[i]
        if t.status == RUNNING and t.phase == OVER:
            for seat in range(t.seats):
                margins[i, seat] += rules.margin(t, seat)
            settle(t, unused)


@Entry
def _deal_on(tables: Array) -> None:
    for i in range(len(tables)):
        if tables[i].status == RUNNING and tables[i].phase == OVER:
            deal_next(tables[i])


def play_episodes(
    lineup: Lineup,
    tables: Array,
    threads: int,
    tally: Tally | None = None,
    on_hand: Callable[[Array], None] | None = None,
) -> Array:
    """Play one episode at each seeded table. `on_hand` is told which tables have just finished a hand.

    Returns the summed margins, [tables, seats], and adds what each seat did to any `tally`.
    """
    state = engine_of(lineup.game).state
    seats = lineup.game.num_seats
    margins = np.zeros((len(tables), seats))

    def close_hands() -> None:
        over = (tables["status"] == RUNNING) & (tables["phase"] == OVER)
        if tally:
            tally.count_hands(tables)
        _close_hands[state](tables, margins, np.zeros(seats))
        if on_hand:
            on_hand(np.flatnonzero(over))

    engine_of(lineup.game).open_episodes(tables)
    while (tables["status"] == RUNNING).any():
        if tally:
            tally.note_deals(tables)
        try:
            lineup.finish_hands(tables, threads)
        except BaseException as error:
            if isinstance(error, Exception) or not lineup.runner.can_be_cut_short:  # or a search may have misplayed
                close_hands()
            raise
        close_hands()
        _deal_on[state](tables)
    return margins


def simulate(
    game: GameSpec,
    agents: AgentSpec | Sequence[AgentSpec] = "random",
    hands: int = 10_000,
    seed: int | None = 0,
    threads: int = 1,
    *,
    device: Any = None,
) -> Any:
    """Play independent hands from a zero score. Returns each hand's points, [hands, seats] int32.

    `agents` is one agent, or a list with one for each seat. The result does not depend on `threads` or on the
    `device`, with which it is a torch tensor.
    """
    game = as_game(game).replace(episode="hand")
    hands = whole_number("hands", hands, 1, MOST_HANDS)
    threads = check_threads(threads)
    key = seed_word(seed)
    device = device_for(game, device)
    lineup = Lineup(game, agents_for(agents, game, game.num_seats), device)
    points = device.empty((hands, game.num_seats), np.int32)
    if lineup.compiled:
        entry = loops.simulate_at_random if lineup.at_random else loops.simulate_hands
        blank = engine_of(game).blank
        device.run(entry, lineup.runner, hands, threads, device.load(blank), key, lineup.players, points)
        return device.show(points)
    for chunk in chunks(hands, False, threads, MOST_HANDS):
        tables = engine_of(game).new_tables(len(chunk), key, chunk.start)
        play_episodes(lineup, tables, threads)
        points[chunk.start : chunk.stop] = tables["points"][:, : game.num_seats]
    return device.show(points)
