"""Agents playing whole hands and matches against each other."""

import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.envs.core import loops, rules
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.compile import Entry
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.errors import whole_number
from trickgym.envs.core.players import CHOOSER, UNIFORM, play_on
from trickgym.envs.core.spec import MOST_COUNTS
from trickgym.envs.core.state import OVER, RUNNING, Array
from trickgym.envs.core.threads import check_threads, in_slices
from trickgym.envs.game import Game, as_game
from trickgym.envs.lineup import Lineup

MOST_HANDS = 10**9
_CHUNK_SECONDS, _MOST_GROWTH = 0.5, 1000
_TABLES_FOR_PYTHON = 1024


def chunks(total: int, compiled: bool, threads: int, largest: int) -> Iterator[range]:
    """Split a job so that Ctrl-C and progress bars get their turn, however slow the agents are.

    Python agents get a fixed size, since one with its own random state would otherwise depend on timing.
    """
    start, size = 0, threads if compiled else _TABLES_FOR_PYTHON
    while start < total:
        began = time.perf_counter()
        yield range(start, min(start + size, total))
        start += size
        if compiled:
            growth = min(_CHUNK_SECONDS / (time.perf_counter() - began + 1e-9), _MOST_GROWTH)
            size = min(max(size, int(size * growth)), largest)


@Entry
def _play_hands(tables: Array, lineup: Array, start: int, stop: int) -> None:
    for i in range(start, stop):
        play_on(tables[i], lineup)


@Entry
def _close_hands(tables: Array, margins: Array, counts: Array, unused: Array) -> None:
    for i in range(len(tables)):
        t = tables[i]
        if t.status == RUNNING:
            for seat in range(t.seats):
                margins[i, seat] += rules.margin(t, seat)
                rules.tally(t, seat, counts[seat])
            settle(t, unused)


@Entry
def _deal_on(tables: Array) -> None:
    for i in range(len(tables)):
        if tables[i].status == RUNNING and tables[i].phase == OVER:
            deal_next(tables[i])


def play_episodes(
    lineup: Lineup, tables: Array, threads: int, on_hand: Callable[[Array], None] | None = None
) -> tuple[Array, Array]:
    """Play one episode at each seeded table. `on_hand` is told which tables have just finished a hand.

    Returns the summed margins, [tables, seats], and the counts of behaviour, [seats, MOST_COUNTS].
    """
    state, seats = lineup.game._spec.state, lineup.game.num_seats
    margins, counts = np.zeros((len(tables), seats)), np.zeros((seats, MOST_COUNTS), np.int64)
    play = _play_hands[state]
    loops.deal_tables[state](tables, True)
    while (running := tables["status"] == RUNNING).any():
        while True:
            in_slices(lambda start, stop: play(tables, lineup.players, start, stop), len(tables), threads)
            if not lineup.move_outsiders(tables):
                break
        _close_hands[state](tables, margins, counts, np.zeros(seats))
        if on_hand:
            on_hand(np.flatnonzero(running))
        _deal_on[state](tables)
    return margins, counts


def simulate(
    game: Game | str,
    agents: AgentSpec | Sequence[AgentSpec] = "random",
    hands: int = 10_000,
    seed: int | None = 0,
    threads: int = 1,
) -> Array:
    """Play independent hands from a zero score. Returns each hand's points, [hands, seats] int32.

    `agents` is one agent, or a list with one for each seat. The result does not depend on `threads`.
    """
    game = as_game(game).replace(episode="hand")
    hands, threads, key = whole_number("hands", hands, 1, MOST_HANDS), check_threads(threads), seed_word(seed)
    lineup = Lineup(game, agents_for(agents, game, game.num_seats))
    points = np.empty((hands, game.num_seats), np.int32)
    at_random = (lineup.players[:, CHOOSER] == UNIFORM).all()
    kernel = (loops.simulate_at_random if at_random else loops.simulate_hands)[game._spec.state]

    def play(chunk: range) -> None:
        if lineup.compiled:
            in_slices(
                lambda start, stop: kernel(game._blank, key, lineup.players, points, chunk[0] + start, chunk[0] + stop),
                len(chunk),
                threads,
            )
        else:
            tables = game._tables(len(chunk), key, chunk.start)
            play_episodes(lineup, tables, threads)
            points[chunk.start : chunk.stop] = tables["points"][:, : game.num_seats]

    for chunk in chunks(hands, lineup.compiled, threads, MOST_HANDS):
        play(chunk)
    return points
