"""Many tables, stepped by one compiled call."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import view
from trickgym.envs.core import seated_loops
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.seated_loops import MOVING
from trickgym.envs.core.state import OVER
from trickgym.envs.engine import MOST_TABLES
from trickgym.envs.errors import InputError, listed, show, whole_number
from trickgym.envs.fixed import fixed, only_when_made
from trickgym.envs.game import Game, as_game, check_seat, engine_of
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import check_threads
from trickgym.envs.lineup import Lineup, Seated, Specs
from trickgym.envs.place import Place, Stored, place_for
from trickgym.envs.rows import Rows, as_array, one_row, row_numbers
from trickgym.envs.step import Step
from trickgym.envs.stepper import Positions, Setup, Stepper
from trickgym.envs.table import Table, record_of, table_of
from trickgym.envs.view import Views, views_of

_NOT_DEALT, _AGENTS_MOVING = "call reset() first", "a seated agent cannot use the batch that it is playing in"
_ARRAYS = ("_tables", "_legal", "_finished", "_fault", "_just_done")  # in a pickle
_GONE = ("_started", "_kept_final", "_finished_now", "_none", "_outputs")  # in a pickle of 0.1.0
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


def _records(tables: Iterable[Table]) -> tuple[Game, Array]:
    is_stream = isinstance(tables, Iterable) and not isinstance(tables, str | np.ndarray)
    given = list(tables if is_stream else listed("tables", tables))
    whole_number("the number of tables", len(given), 1, MOST_TABLES)
    for row, table in enumerate(given):
        if not isinstance(table, Table):
            raise InputError(f"Batch.of takes Tables, and row {row} is {show(table)}")
        if table.game is not given[0].game and table.game != given[0].game:
            raise InputError(f"the tables must be of one game: row {row} is {table.game!r}, not {given[0].game!r}")
    content = bytearray().join(record_of(table).tobytes() for table in given)
    return given[0].game, np.frombuffer(content, engine_of(given[0].game).blank.dtype)


@only_when_made("seed", "seats", "restart", "packed")
class Batch:
    """`tables` independent tables. The results do not depend on `threads` or on the `device`.

    With `skip_forced`, a move with only one legal action is made at once and never shown. `seats` has an agent
    for each seat that is to be played inside `step`, and None for each of yours. Without `restart`, a table stops
    when its hand ends. With a `device`, torch tensors go in and out. With `packed`, observations are bits, for
    `unpack`. Calls from several threads take turns.
    """

    game: Game = fixed()
    tables: int = fixed()
    device: Any = fixed()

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
        device: Any = None,
        packed: bool = False,
    ) -> None:
        game, count, key = as_game(game), whole_number("tables", tables, 1, MOST_TABLES), seed_word(seed)
        place = place_for(game, device)
        undealt = Positions(place.empty((count,), engine_of(game).blank.dtype), place.full((count,), 0))
        setup = Setup(_seated(game, seats), bool(restart), bool(packed))
        self._hold(Stepper(place, undealt, setup), threads, skip_forced, _NOT_DEALT)
        self._stepper.seed(undealt.records, key)

    def _hold(self, stepper: Stepper, threads: int, skip_forced: bool, obstacle: str | None = None) -> "Batch":
        self.game, self.tables, self.device = stepper.place.game, len(stepper.positions.legal), stepper.place.device
        self._stepper, self._place, self._lock = stepper, stepper.place, threading.RLock()
        self.threads, self.skip_forced = threads, skip_forced
        self._obstacle = obstacle  # why the tables cannot be used now
        self._just_done: Stored = None  # the last step's flags, if it kept its final observations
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
        device: Any = None,
        packed: bool = False,
    ) -> "Batch":
        """Copies of tables of one game, each going on as it would have."""
        game, records = _records(tables)
        place = place_for(game, device)
        loaded = Positions(place.load(records), place.load(np.where(records["phase"] == OVER, 0, MOVING)))
        setup = Setup(_seated(game, seats), bool(restart), bool(packed))
        batch = cls.__new__(cls)._hold(Stepper(place, loaded, setup), threads, skip_forced)
        batch._stepper.take_up(loaded)
        return batch

    @property
    def threads(self) -> int:
        return self._stepper.threads

    @threads.setter
    def threads(self, threads: int) -> None:
        self._stepper.threads = check_threads(threads)

    @property
    def skip_forced(self) -> bool:
        return self._stepper.skip_forced

    @skip_forced.setter
    def skip_forced(self, skip_forced: bool) -> None:
        self._stepper.skip_forced = bool(skip_forced)

    def reset(self, seed: int | None = None) -> Step:
        """Begin a new episode at every table, with its next deal or, given a seed, from that seed."""
        key = None if seed is None else seed_word(seed)
        with self._lock:
            stepper = self._stepper if self._obstacle == _NOT_DEALT else self._ready()
            step = stepper.reset(key)
            self._obstacle = self._just_done = None
        return stepper.outputs.shown(step)

    def step(self, actions: ArrayLike, *, out: Step | None = None, keep_final: bool = False, wait: bool = True) -> Step:
        """Make one move at each table. If any is illegal, none is made.

        The arrays returned are new, unless `out` is an earlier `Step`, which is then overwritten.
        `keep_final` makes `final_observations` available until the next step.
        Without `wait`, nothing waits for a GPU: an illegal action leaves only its own table as it was, and is
        reported by `check`, or by the next step that waits.
        """
        numbers, outputs = self._place.actions(actions, self.tables), self._stepper.outputs
        with self._lock:
            stepper, step = self._ready(), outputs.new() if out is None else outputs.stored(out)
            stepper.check_actions(numbers, bool(wait))
            if out is not None:
                self._place.note_writes(out)
            try:
                self._obstacle = _AGENTS_MOVING
                stepper.step(numbers, step, bool(keep_final))
            finally:
                self._obstacle = None
            self._just_done = self._place.copy(step.done) if keep_final else None
        return outputs.shown(step) if out is None else out

    def check(self) -> None:
        """Raise `IllegalAction` if a step with `wait=False` has been given one since the last check."""
        with self._lock:
            self._stepper.check()

    def current(self) -> Step:
        """The `Step` for the positions as they stand, with no rewards."""
        with self._lock:
            return self._stepper.outputs.shown(self._ready().current())

    def final_observations(self) -> Any:
        """[done tables, seats, observation_size]: what each seat saw last, at the tables that just finished."""
        place, seats = self._place, self.game.num_seats
        with self._lock:
            if self._just_done is None:
                raise InputError("final observations need the last step to be made with keep_final=True")
            rows = np.flatnonzero(place.fetch(self._just_done))
            finished = place.take(self._ready().finished, place.load(rows.repeat(seats)))
            obs = self._stepper.observe(finished, place.load(np.tile(np.arange(seats), len(rows))))
        return place.show(obs.reshape(len(rows), seats, obs.shape[1]))

    def observe(self, seat: ArrayLike) -> Any:
        """[tables, observation_size] int8, for any seat, to act or not: one seat, or one for each table."""
        place, seats = self._place, as_array("seat", self._place.readable(seat)).copy()
        if seats.shape not in ((), (self.tables,)) or seats.dtype.kind not in "iu":
            raise InputError(f"seat must be a whole number, or {self.tables:,} of them, not {show(seat)}")
        for extreme in (seats.min(), seats.max()) if seats.size else ():
            check_seat(self.game, int(extreme))
        stored = place.load(seats.astype(np.int64)) if seats.ndim else place.full((self.tables,), int(seats))
        with self._lock:
            return place.show(self._ready().observe(self._stepper.positions.records, stored))

    def hidden(self) -> Any:
        """[tables, hidden_size] int8: what each seat to act cannot see, as `Table.hidden` gives it."""
        with self._lock:
            return self._place.show(self._ready().hidden())

    def views(self) -> Views:
        """What the seat to act may know, at every table. Views are numpy arrays, on any device."""
        with self._lock:
            records, legal = map(self._place.fetch, self._ready().positions)
            return views_of(self.game, records, None, legal.copy(), self.threads)

    def play_out(self, agents: Any = "random", seed: int | None = 0) -> Any:
        """[tables, seats] float32: the margins of the current hands, finished by one agent or a list by seat.

        The batch does not move. The hands are played on the processor.
        """
        lineup = Lineup(self.game, Specs.agents_for(agents, self.game, self.game.num_seats))
        key, state = seed_word(seed), engine_of(self.game).state
        margins = np.empty((self.tables, self.game.num_seats), np.float32)
        with self._lock:
            records = self._place.fetch(self._ready().positions.records)
            for start in range(0, self.tables, _PLAYED_AT_ONCE):
                tables = copied(records[start : start + _PLAYED_AT_ONCE])
                seated_loops.reseed_agents[state](tables, key, start)
                lineup.finish_hands(tables, self.threads)
                seated_loops.write_margins[state](tables, margins[start:])
        return self._place.show(self._place.load(margins))

    def table(self, row: int) -> Table:
        """A `Table` at one row's position: this hand's deal and history, the scores, and the same later deals."""
        rows = np.array([one_row(row, self.tables)])
        with self._lock:
            record, legal = map(self._place.fetch, self._ready().taken(rows))
        if record["phase"][0] != OVER:
            return table_of(self.game, record)
        ended = np.empty_like(record)
        seated_loops.close_hand[engine_of(self.game).state](
            record, bool(legal[0]), np.zeros(self.game.num_seats), ended
        )
        return table_of(self.game, record, [ended])

    def copy(self) -> "Batch":
        """A snapshot that continues identically. It has the same seated agents."""
        twin = type(self).__new__(type(self))
        twin._restore(self._place, self._state(self._place.copy))
        return twin

    def __copy__(self) -> "Batch":
        return self.copy()

    def __len__(self) -> int:
        return self.tables

    def __getitem__(self, rows: Rows) -> "Batch":
        """A new batch of copies, with this one's settings."""
        chosen = row_numbers(self._place.readable(rows), self.tables)
        whole_number("the number of rows", len(chosen), 0, MOST_TABLES)
        with self._lock:
            copies = Stepper(self._place, self._ready().taken(chosen), self._stepper.setup)
        return Batch.__new__(Batch)._hold(copies, self.threads, self.skip_forced)

    def __setitem__(self, rows: Rows, other: "Batch") -> None:
        """Put copies of another batch's tables in these rows. They go on under this batch's settings."""
        place, chosen = self._place, row_numbers(self._place.readable(rows), self.tables)
        if not isinstance(other, Batch):
            raise InputError(f"only a Batch can be assigned, such as Batch.of([table]), not {show(other)}")
        if other.game != self.game:
            raise InputError(f"cannot put tables of {other.game!r} in a batch of {self.game!r}")
        if len(other) != len(chosen):
            raise InputError(f"cannot put {len(other):,} tables in {len(chosen):,} rows")
        last = len(chosen) - 1 - np.unique(chosen[::-1], return_index=True)[1]  # a GPU would mix a repeated row's bytes
        with other._lock:
            copies = other._ready().taken(last)
        if (other._place.on_processor, other.device) != (place.on_processor, self.device):
            copies = Positions(*(place.load(other._place.fetch(array)) for array in copies))
        copies.legal[copies.legal != 0] = MOVING
        with self._lock:
            self._ready().take_up(copies)
            self._stepper.assign(place.load(chosen[last]), copies)

    def __getstate__(self) -> dict[str, Any]:
        return self._state(lambda stored: copied(self._place.fetch(stored)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        place, upgraded = place_for(state["game"], state.get("device")), engine_of(state["game"]).upgraded
        if "_just_done" not in state:  # 0.1.0
            done = np.isin(np.arange(state["tables"]), state["_finished_now"]) if state["_kept_final"] else None
            state = state | {"_just_done": done, "_obstacle": None if state["_started"] else _NOT_DEALT}
            state = {name: value for name, value in state.items() if name not in _GONE} | {"_setup": (), "_fault": None}
        for name in _ARRAYS:
            if (array := state[name]) is not None:
                state[name] = place.load(upgraded(array) if array.dtype.names else np.array(array))
        self._restore(place, state)

    def __repr__(self) -> str:
        return f"<Batch of {self.tables:,} tables of {self.game!r}{f' on {self.device}' if self.device else ''}>"

    def _ready(self) -> Stepper:
        if self._obstacle:
            raise InputError(self._obstacle)
        return self._stepper

    def _state(self, convert: Callable[[Stored], Any]) -> dict[str, Any]:
        with self._lock:
            stepper = self._stepper
            arrays = zip(_ARRAYS, (*stepper.positions, stepper.finished, stepper.fault, self._just_done), strict=True)
            state = {name: value for name, value in vars(self).items() if name not in ("_stepper", "_place", "_lock")}
            state |= {"threads": self.threads, "skip_forced": self.skip_forced, "_setup": tuple(stepper.setup)}
            return state | {name: None if array is None else convert(array) for name, array in arrays}

    def _restore(self, place: Place, state: dict[str, Any]) -> None:
        stepper = Stepper(place, Positions(state.pop("_tables"), state.pop("_legal")), Setup(*state.pop("_setup")))
        stepper.finished, stepper.fault = state.pop("_finished"), state.pop("_fault")
        self._hold(stepper, state.pop("threads"), state.pop("skip_forced"))
        vars(self).update(state)


def records_of(batch: Batch) -> Array:
    """The batch's own records, for the rest of the package to read."""
    return batch._place.fetch(batch._stepper.positions.records)


def bytes_for_a_table(game: Game) -> int:
    return sum(array.nbytes for array in Batch(game, 1)._stepper.positions)


def _of_worlds(game: Game, records: Array, legal: Array, threads: int) -> Batch:
    return Batch.__new__(Batch)._hold(
        Stepper(Place(game), Positions(records, legal), Setup(restart=False)), threads, False
    )


view.Makers.batch = _of_worlds
