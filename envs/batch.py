"""Many tables, stepped by one compiled call."""

import copy
import functools
import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import view
from trickgym.envs.actions import NO_ACTIONS, action_array, check_actions
from trickgym.envs.core import loops, seated_loops
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import OVER
from trickgym.envs.engine import MOST_TABLES, TABLES_FOR_A_THREAD
from trickgym.envs.errors import InputError, listed, show, whole_number
from trickgym.envs.fixed import fixed
from trickgym.envs.game import Game, as_game, check_seat, engine_of
from trickgym.envs.jit.record import Array, as_bytes, copied
from trickgym.envs.jit.threads import Runner, check_threads
from trickgym.envs.lineup import Lineup, Seated, Specs
from trickgym.envs.rows import Rows, as_array, one_row, row_numbers
from trickgym.envs.step import Outputs, Step
from trickgym.envs.table import Table, record_of, table_of
from trickgym.envs.view import Views, views_of

_REBUILT = ("_engine", "_runner", "_lock", "_lineup", "_none", "_outputs")  # what a copy or a pickle makes anew
_PLAYED_AT_ONCE = 1 << 14  # by `play_out`


def _seated(game: Game, seats: Sequence[Any] | None) -> list[Seated | None] | None:
    """An agent or None for each seat; None if the caller has them all."""
    if seats is None:
        return None
    if len(listed("seats", seats)) != game.num_seats:
        raise InputError(f"seats must have an agent or None for each of {game.num_seats} seats, not {len(seats)}")
    specs = [spec for spec in seats if spec is not None]
    if len(specs) == game.num_seats:
        raise InputError(
            "seats must leave you at least one seat, as None; to watch agents play, use simulate or dataset"
        )
    agents = iter(Specs.agents_for(specs, game, len(specs)))
    return [None if spec is None else next(agents) for spec in seats] if specs else None


class Batch:
    """`tables` independent tables. The results do not depend on `threads`.

    With `skip_forced`, a move with only one legal action is made at once and never shown. `seats` has an agent
    for each seat that is to be played inside `step`, and None for each of yours. Without `restart`, a table stops
    when its hand ends. Calls from several threads take turns.
    """

    game: Game = fixed()
    tables: int = fixed()

    def __init__(
        self,
        game: Game | str,
        tables: int = 4096,
        seed: int | None = 0,
        threads: int = 1,
        skip_forced: bool = False,
        *,
        seats: Sequence[Any] | None = None,
        restart: bool = True,
    ) -> None:
        game, count = as_game(game), whole_number("tables", tables, 1, MOST_TABLES)
        settings = check_threads(threads), bool(skip_forced), _seated(game, seats), bool(restart)
        self._hold(game, engine_of(game).new_tables(count, seed_word(seed)), None, *settings)

    def _hold(
        self,
        game: Game,
        tables: Array,
        legal: Array | None,
        threads: int,
        skip_forced: bool,
        seats: list[Seated | None] | None,
        restart: bool,
    ) -> "Batch":
        """Take over these records and their legal actions, which are None until the first deal."""
        self.game, self.tables, self.threads, self.skip_forced = game, len(tables), threads, skip_forced
        self._seats, self._restart, self._lineup = seats, restart, Lineup(game, seats) if seats else None
        self._engine, self._runner, self._lock = engine_of(game), Runner(), threading.RLock()
        self._tables, self._legal = tables, np.zeros(len(tables), np.int64) if legal is None else legal
        self._started, self._kept_final, self._agents_moving = legal is not None, False, False
        self._finished = self._none = np.empty(0, tables.dtype)
        self._finished_now, self._outputs = NO_ACTIONS, Outputs(game, len(tables))
        return self

    @classmethod
    def of(
        cls,
        tables: Iterable[Table],
        restart: bool = True,
        *,
        threads: int = 1,
        skip_forced: bool = False,
        seats: Sequence[Any] | None = None,
    ) -> "Batch":
        """Copies of tables of one game, each going on as it would have."""
        given = list(
            tables
            if isinstance(tables, Iterable) and not isinstance(tables, str | np.ndarray)
            else listed("tables", tables)
        )
        whole_number("the number of tables", len(given), 1, MOST_TABLES)
        for row, table in enumerate(given):
            if not isinstance(table, Table):
                raise InputError(f"Batch.of takes Tables, and row {row} is {show(table)}")
            if table.game is not given[0].game and table.game != given[0].game:
                raise InputError(f"the tables must be of one game: row {row} is {table.game!r}, not {given[0].game!r}")
        game = given[0].game
        records = np.frombuffer(
            bytearray().join(record_of(table).tobytes() for table in given), engine_of(game).blank.dtype
        )
        legal = np.where(records["phase"] == OVER, 0, seated_loops.MOVING)
        settings = check_threads(threads), bool(skip_forced), _seated(game, seats), bool(restart)
        batch = cls.__new__(cls)._hold(game, records, legal, *settings)
        batch._advance(records, legal, NO_ACTIONS, batch._none)
        return batch

    def reset(self, seed: int | None = None) -> Step:
        """Begin a new episode at every table, with its next deal or, given a seed, from that seed."""
        key = None if seed is None else seed_word(seed)
        with self._lock:
            tables = copied(self._tables) if key is None else self._engine.new_tables(self.tables, key)
            self._engine.over_rows(loops.open_episodes, check_threads(self.threads), tables)
            legal = np.full(self.tables, seated_loops.MOVING)
            if self._lineup:
                self._advance(tables, legal, NO_ACTIONS, self._none)
            step = self._run(tables, legal, NO_ACTIONS, self._outputs.new(), self._none)
            self._tables, self._legal, self._started, self._kept_final = tables, legal, True, False
            return step

    def step(self, actions: ArrayLike, *, out: Step | None = None, keep_final: bool = False) -> Step:
        """Make one move at each table. If any is illegal, none is made.

        The arrays returned are new, unless `out` is an earlier `Step`, which is then overwritten.
        `keep_final` makes `final_observations` available until the next step.
        """
        numbers = action_array(actions, self.tables)
        if out is not None:
            self._outputs.check(out)
        with self._lock:
            self._check_started()
            tables, legal = self._tables, self._legal
            check_actions(self.game, tables, legal, numbers)
            if keep_final and not len(self._finished):
                self._finished = np.empty_like(tables)
            step, finished = out or self._outputs.new(), self._finished if keep_final else self._none
            self._kept_final = False
            if self._lineup:
                try:
                    self._agents_moving = True
                    with self._lineup.all_or_nothing(tables, legal):
                        paid = self._advance(tables, legal, numbers, finished)
                finally:
                    self._agents_moving = False
                self._run(tables, legal, NO_ACTIONS, step, self._none)
                step.rewards[:], step.hand_over[:], step.done[:], step.truncated[:] = paid
            else:
                self._run(tables, legal, numbers, step, finished)
            if keep_final:
                self._finished_now, self._kept_final = np.flatnonzero(step.done), True
            return step

    def current(self) -> Step:
        """The `Step` for the positions as they stand, with no rewards."""
        with self._lock:
            self._check_started()
            return self._run(self._tables, self._legal, NO_ACTIONS, self._outputs.new(), self._none)

    def final_observations(self) -> Array:
        """[done tables, seats, observation_size]: what each seat saw last, at the tables that just finished."""
        with self._lock:
            if not self._kept_final:
                raise InputError("final observations need the last step to be made with keep_final=True")
            finished = self._finished.take(self._finished_now)
        seats = range(self.game.num_seats)
        return np.stack([self._engine.observe(finished, np.full(len(finished), s))[0] for s in seats], axis=1)

    def observe(self, seat: ArrayLike) -> Array:
        """[tables, observation_size] int8, for any seat, to act or not: one seat, or one for each table."""
        seats = as_array("seat", seat).copy()
        if seats.shape not in ((), (self.tables,)) or seats.dtype.kind not in "iu":
            raise InputError(f"seat must be a whole number, or {self.tables:,} of them, not {show(seat)}")
        for extreme in (seats.min(), seats.max()) if seats.size else ():
            check_seat(self.game, int(extreme))
        with self._lock:
            self._check_started()
            return self._engine.observe(
                self._tables, np.full(self.tables, seats, np.int64), check_threads(self.threads)
            )[0]

    def hidden(self) -> Array:
        """[tables, hidden_size] int8: what each seat to act cannot see, as `Table.hidden` gives it."""
        with self._lock:
            self._check_started()
            return self._engine.hidden(self._tables, self._tables["seat"].astype(np.int64), check_threads(self.threads))

    def views(self) -> Views:
        """What the seat to act may know, at every table."""
        with self._lock:
            self._check_started()
            return views_of(self.game, self._tables, None, self._legal.copy(), check_threads(self.threads))

    def play_out(self, agents: Any = "random", seed: int | None = 0) -> Array:
        """[tables, seats] float32: the margins of the current hands, finished by one agent or a list by seat.

        The batch does not move.
        """
        lineup = Lineup(self.game, Specs.agents_for(agents, self.game, self.game.num_seats))
        key, state = seed_word(seed), self._engine.state
        margins = np.empty((self.tables, self.game.num_seats), np.float32)
        with self._lock:
            self._check_started()
            for start in range(0, self.tables, _PLAYED_AT_ONCE):
                tables = copied(self._tables[start : start + _PLAYED_AT_ONCE])
                seated_loops.reseed_agents[state](tables, key, start)
                lineup.finish_hands(tables, check_threads(self.threads))
                seated_loops.write_margins[state](tables, margins[start:])
        return margins

    def table(self, row: int) -> Table:
        """A `Table` at one row's position: this hand's deal and history, the scores, and the same later deals."""
        row = one_row(row, self.tables)
        with self._lock:
            self._check_started()
            record, unpaid = copied(self._tables[row : row + 1]), bool(self._legal[row])
        if record["phase"][0] != OVER:
            return table_of(self.game, record)
        ended = np.empty_like(record)
        seated_loops.close_hand[self._engine.state](record, unpaid, np.zeros(self.game.num_seats), ended)
        return table_of(self.game, record, [ended])

    def copy(self) -> "Batch":
        """A snapshot that continues identically. It has the same seated agents."""
        return copy.copy(self)

    def __len__(self) -> int:
        return self.tables

    def __getitem__(self, rows: Rows) -> "Batch":
        """A new batch of copies, with this one's settings."""
        chosen = row_numbers(rows, self.tables)
        whole_number("the number of rows", len(chosen), 0, MOST_TABLES)
        with self._lock:
            self._check_started()
            copies = self._tables.take(chosen), self._legal[chosen]
        return Batch.__new__(Batch)._hold(
            self.game, *copies, self.threads, self.skip_forced, self._seats, self._restart
        )

    def __setitem__(self, rows: Rows, other: "Batch") -> None:
        """Put copies of another batch's tables in these rows. They go on under this batch's settings."""
        chosen = row_numbers(rows, self.tables)
        if not isinstance(other, Batch):
            raise InputError(f"only a Batch can be assigned, such as Batch.of([table]), not {show(other)}")
        if other.game != self.game:
            raise InputError(f"cannot put tables of {other.game!r} in a batch of {self.game!r}")
        if len(other) != len(chosen):
            raise InputError(f"cannot put {len(other):,} tables in {len(chosen):,} rows")
        copies = other[:]
        tables, legal = copies._tables, np.where(copies._legal, seated_loops.MOVING, 0)
        with self._lock:
            self._check_started()
            self._advance(tables, legal, NO_ACTIONS, self._none)
            # One statement, so that Ctrl-C cannot come between a table and its legal actions.
            as_bytes(self._tables)[chosen], self._legal[chosen] = as_bytes(tables), legal

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = {name: value for name, value in vars(self).items() if name not in _REBUILT}
            return state | {name: copied(state[name]) for name in ("_tables", "_legal", "_finished")}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        state = {name: value for name, value in stored.items() if name not in _REBUILT}
        upgraded = engine_of(state["game"]).upgraded
        tables, legal = upgraded(state.pop("_tables")), np.array(state.pop("_legal"))
        self._hold(state["game"], tables, legal, 1, False, state.get("_seats"), True)
        vars(self).update(state, _finished=upgraded(state["_finished"]))

    def __repr__(self) -> str:
        return f"<Batch of {self.tables:,} tables of {self.game!r}>"

    def _check_started(self) -> None:
        if not self._started:
            raise InputError("call reset() first")
        if self._agents_moving:
            raise InputError("a seated agent cannot use the batch that it is playing in")

    def _run(self, tables: Array, legal: Array, actions: Array, step: Step, finished: Array) -> Step:
        """Make the caller's moves, if there are any, and fill in `step`."""
        kernel = loops.step_tables[self._engine.state]
        work = functools.partial(kernel, tables, legal, actions, bool(self.skip_forced), self._restart, *step, finished)
        self._runner.run(work, self.tables, check_threads(self.threads), TABLES_FOR_A_THREAD)
        return step

    def _advance(self, tables: Array, legal: Array, actions: Array, finished: Array) -> tuple[Array, ...]:
        """Make the caller's moves, if there are any, and play on to its next turn. Returns the rewards and flags."""
        lineup, threads = self._lineup or Lineup(self.game, [None] * self.game.num_seats), check_threads(self.threads)
        flags = np.zeros((3, len(tables)), np.bool_)
        paid = np.zeros((len(tables), self.game.num_seats), np.float32), flags[0], flags[1], flags[2]
        how = lineup.callers, self._engine.idle_action, bool(self.skip_forced), self._restart, len(actions) > 0
        kernel = seated_loops.advance_tables[self._engine.state]
        while True:
            work = functools.partial(kernel, tables, legal, actions, lineup.players, *how, *paid, finished)
            lineup.runner.run(work, len(tables), threads, TABLES_FOR_A_THREAD)
            if not lineup.move_outsiders(tables):
                return paid
            actions = NO_ACTIONS


def records_of(batch: Batch) -> Array:
    """The batch's own records, for the rest of the package to read."""
    return batch._tables


def bytes_for_a_table(game: Game) -> int:
    batch = Batch(game, 1)
    return batch._tables.nbytes + batch._legal.nbytes


def _of_worlds(game: Game, tables: Array, legal: Array, threads: int) -> Batch:
    return Batch.__new__(Batch)._hold(game, tables, legal, threads, False, None, False)


view.Makers.batch = _of_worlds
