"""Many tables, stepped by one compiled call."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.roster import Seated
from trickgym.envs.batches.rows import Rows, as_array, one_row, row_numbers
from trickgym.envs.batches.step import Step
from trickgym.envs.batches.stepper import Positions, Setup, Stepper
from trickgym.envs.batches.views import Views, views_of
from trickgym.envs.core import seated_loops
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.seated_loops import MOVING
from trickgym.envs.core.state import OVER
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import check_threads
from trickgym.envs.support.errors import InputError, RulesError, flag, listed, needing, show, whole_number
from trickgym.envs.support.fixed import fixed, only_when_made
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables.engine import MOST_TABLES
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.table import Table, record_of, table_of

_NOT_DEALT = "call reset() first"
_AGENTS_MOVING = "a seated agent cannot use the batch that it is playing in"
_PLAYED_AT_ONCE = 1 << 14  # by `play_out`


def device_for(game: Game, name: Any) -> Device:
    """By torch's name for it, or None for numpy."""
    if name is None:
        return Device(game)
    with needing("train" if str(name) == "cpu" else "cuda"):
        from trickgym.envs.batches.tensors import torch_device
    return torch_device(game, name)


def _agents(specs: Any, game: Game, seats: int) -> Sequence[Seated]:
    from trickgym.agents.specs import agents_for  # one of the two upward imports in docs/code.md

    return agents_for(specs, game, seats)


def _seated(game: Game, seats: Sequence[Any] | None) -> list[Seated | None] | None:
    """An agent or None for each seat; None if the caller has them all."""
    if seats is None:
        return None
    if len(listed("seats", seats)) != game.num_seats:
        raise InputError(f"seats must have an agent or None for each of {game.num_seats} seats, not {len(seats)}")
    specs = [spec for spec in seats if spec is not None]
    if not specs:
        return None
    if len(specs) == game.num_seats:
        raise InputError(
            "seats must leave you at least one seat, as None; to watch agents play, use simulate or dataset"
        )
    agents = iter(_agents(specs, game, len(specs)))
    return [None if spec is None else next(agents) for spec in seats]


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


@only_when_made("seed", "seats", "restart", "packed", "features")
class Batch(Stored, kind="batch", version=1, derives=("_stepper", "_device", "_lock", "_obstacle", "_just_done")):
    """`tables` independent tables. The results do not depend on `threads` or on the `device`.

    With `skip_forced`, a move with only one legal action is made at once and never shown. `seats` has an agent
    for each seat that is to be played inside `step`, and None for each of yours. Without `restart`, a table stops
    when its hand ends. With a `device`, torch tensors go in and out. With `packed`, observations are bits, for
    `unpack`. With `features`, those replace the observation, and masks, actions and hidden cards have their numbering.
    Calls from several threads take turns.
    """

    game: Game = fixed()
    tables: int = fixed()
    device: Any = fixed()
    _obstacle: str | None  # why the tables cannot be used now

    def __init__(
        self,
        game: GameSpec,
        tables: int = 4096,
        seed: int | None = 0,
        threads: int = 1,
        skip_forced: bool = False,
        *,
        seats: Sequence[Any] | None = None,
        restart: bool = True,
        device: Any = None,
        packed: bool = False,
        features: bool = False,
    ) -> None:
        game = as_game(game)
        count = whole_number("tables", tables, 1, MOST_TABLES)
        key = seed_word(seed)
        device = device_for(game, device)
        undealt = Positions(device.empty((count,), engine_of(game).blank.dtype), device.full((count,), 0))
        setup = Setup(
            _seated(game, seats), flag("restart", restart), flag("packed", packed), flag("features", features)
        )
        self._hold(Stepper(device, undealt, setup), threads, skip_forced)
        self._obstacle = _NOT_DEALT
        self._stepper.seed(undealt.records, key)

    def _hold(self, stepper: Stepper, threads: int, skip_forced: bool) -> "Batch":
        self.game = stepper.device.game
        self.tables = len(stepper.positions.legal)
        self.device = stepper.device.name
        self._stepper = stepper
        self._device = stepper.device
        self._lock = threading.RLock()
        self._obstacle = None
        self._just_done: DeviceArray = None  # the last step's flags, if it kept its final observations
        self.threads = threads
        self.skip_forced = skip_forced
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
        features: bool = False,
    ) -> "Batch":
        """Copies of tables of one game, each going on as it would have."""
        game, records = _records(tables)
        device = device_for(game, device)
        loaded = Positions(device.load(records), device.load(np.where(records["phase"] == OVER, 0, MOVING)))
        setup = Setup(
            _seated(game, seats), flag("restart", restart), flag("packed", packed), flag("features", features)
        )
        batch = cls.__new__(cls)._hold(Stepper(device, loaded, setup), threads, skip_forced)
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
        self._stepper.skip_forced = flag("skip_forced", skip_forced)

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
        numbers = self._device.actions(actions, self.tables)
        keep_final = flag("keep_final", keep_final)
        outputs = self._stepper.outputs
        with self._lock:
            stepper = self._ready()
            step = outputs.new() if out is None else outputs.writable(out)
            stepper.check_actions(numbers, flag("wait", wait))
            if out is not None:
                self._device.note_writes(out)
            try:
                self._obstacle = _AGENTS_MOVING
                stepper.step(numbers, step, keep_final)
            except RulesError:
                self._obstacle = _NOT_DEALT  # some tables have moved, and one is halfway through a move
                raise
            finally:
                self._obstacle = None if self._obstacle == _AGENTS_MOVING else self._obstacle
            self._just_done = self._device.copy(step.done) if keep_final else None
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
        device = self._device
        seats = self.game.num_seats
        with self._lock:
            if self._just_done is None:
                raise InputError("final observations need the last step to be made with keep_final=True")
            rows = np.flatnonzero(device.fetch(self._just_done))
            finished = device.take(self._ready().finished, device.load(rows.repeat(seats)))
            obs = self._stepper.observe(finished, device.load(np.tile(np.arange(seats), len(rows))))
        return device.show(obs.reshape(len(rows), seats, obs.shape[1]))

    def observe(self, seat: ArrayLike) -> Any:
        """[tables, observation_size] int8, for any seat, to act or not: one seat, or one for each table."""
        device = self._device
        seats = as_array("seat", device.readable(seat)).copy()
        if seats.shape not in ((), (self.tables,)) or seats.dtype.kind not in "iu":
            raise InputError(f"seat must be a whole number, or {self.tables:,} of them, not {show(seat)}")
        if seats.size:
            check_seat(self.game, int(seats.min()))
            check_seat(self.game, int(seats.max()))
        loaded = device.load(seats.astype(np.int64)) if seats.ndim else device.full((self.tables,), int(seats))
        with self._lock:
            return device.show(self._ready().observe(self._stepper.positions.records, loaded))

    def hidden(self) -> Any:
        """[tables, hidden_size] int8: what each seat to act cannot see, as `Table.hidden` gives it."""
        with self._lock:
            return self._device.show(self._ready().hidden())

    def members(self) -> Any:
        """[tables, seats] int64: which member of its population is in a seat for this episode; -1 for other seats."""
        with self._lock:
            return self._device.show(self._ready().members())

    def views(self) -> Views:
        """What the seat to act may know, at every table. Views are numpy arrays, on any device."""
        with self._lock:
            records, legal = map(self._device.fetch, self._ready().positions)
            return views_of(self.game, records, None, legal.copy(), self.threads, self._stepper.setup.features)

    def play_out(self, agents: Any = "random", seed: int | None = 0) -> Any:
        """[tables, seats] float32: the margins of the current hands, finished by one agent or a list by seat.

        The batch does not move. The hands are played on the processor.
        """
        lineup = Lineup(self.game, _agents(agents, self.game, self.game.num_seats))
        key = seed_word(seed)
        state = engine_of(self.game).state
        margins = np.empty((self.tables, self.game.num_seats), np.float32)
        with self._lock:
            records = self._device.fetch(self._ready().positions.records)
            for start in range(0, self.tables, _PLAYED_AT_ONCE):
                tables = copied(records[start : start + _PLAYED_AT_ONCE])
                seated_loops.reseed_agents[state](tables, key, start)
                lineup.finish_hands(tables, self.threads)
                seated_loops.write_margins[state](tables, margins[start:])
        return self._device.show(self._device.load(margins))

    def table(self, row: int) -> Table:
        """A `Table` at one row's position: this hand's deal and history, the scores, and the same later deals."""
        rows = np.array([one_row(row, self.tables)])
        with self._lock:
            record, legal = map(self._device.fetch, self._ready().taken(rows))
        if record["phase"][0] != OVER:
            return table_of(self.game, record)
        ended = np.empty_like(record)
        is_unpaid = bool(legal[0])
        seated_loops.close_hand[engine_of(self.game).state](record, is_unpaid, np.zeros(self.game.num_seats), ended)
        return table_of(self.game, record, [ended])

    def copy(self) -> "Batch":
        """A snapshot that continues identically. It has the same seated agents."""
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        twin._take_over(self._device, self._snapshot(self._device.copy))
        return twin

    def __copy__(self) -> "Batch":
        return self.copy()

    def __len__(self) -> int:
        return self.tables

    def __getitem__(self, rows: Rows) -> "Batch":
        """A new batch of copies, with this one's settings."""
        chosen = row_numbers(self._device.readable(rows), self.tables)
        whole_number("the number of rows", len(chosen), 0, MOST_TABLES)
        with self._lock:
            copies = Stepper(self._device, self._ready().taken(chosen), self._stepper.setup)
        return Batch.__new__(Batch)._hold(copies, self.threads, self.skip_forced)

    def __setitem__(self, rows: Rows, other: "Batch") -> None:
        """Put copies of another batch's tables in these rows. They go on under this batch's settings."""
        device = self._device
        chosen = row_numbers(device.readable(rows), self.tables)
        if not isinstance(other, Batch):
            raise InputError(f"only a Batch can be assigned, such as Batch.of([table]), not {show(other)}")
        if other.game != self.game:
            raise InputError(f"cannot put tables of {other.game!r} in a batch of {self.game!r}")
        if len(other) != len(chosen):
            raise InputError(f"cannot put {len(other):,} tables in {len(chosen):,} rows")
        last = len(chosen) - 1 - np.unique(chosen[::-1], return_index=True)[1]  # a GPU would mix a repeated row's bytes
        with other._lock:
            copies = other._ready().taken(last)
        if (other._device.on_processor, other.device) != (device.on_processor, self.device):
            copies = Positions(*(device.load(other._device.fetch(array)) for array in copies))
        copies.legal[copies.legal != 0] = MOVING
        with self._lock:
            self._ready().take_up(copies)
            self._stepper.assign(device.load(chosen[last]), copies)

    def __repr__(self) -> str:
        where = f" on {self.device}" if self.device else ""
        return f"<Batch of {self.tables:,} tables of {self.game!r}{where}>"

    def _ready(self) -> Stepper:
        if self._obstacle:
            raise InputError(self._obstacle)
        return self._stepper

    def _snapshot(self, copy: Callable[[DeviceArray], Any]) -> State:
        with self._lock:
            stepper = self._stepper
            arrays = {
                "records": stepper.positions.records,
                "legal": stepper.positions.legal,
                "finished": stepper.finished,
                "fault": stepper.fault,
                "just_done": self._just_done,
            }
            settings = {"threads": self.threads, "skip_forced": self.skip_forced, "dealt": self._obstacle != _NOT_DEALT}
            copies = {name: None if array is None else copy(array) for name, array in arrays.items()}
            return copies | settings | stepper.setup._asdict()

    def _take_over(self, device: Device, snapshot: State) -> None:
        setup = Setup(snapshot["seats"], snapshot["restart"], snapshot["packed"], snapshot["features"])
        stepper = Stepper(device, Positions(snapshot["records"], snapshot["legal"]), setup)
        stepper.finished = snapshot["finished"]
        stepper.fault = snapshot["fault"]
        self._hold(stepper, snapshot["threads"], snapshot["skip_forced"])
        self._just_done = snapshot["just_done"]
        self._obstacle = None if snapshot["dealt"] else _NOT_DEALT

    def _kept(self) -> State:
        return self._snapshot(lambda array: copied(self._device.fetch(array)))

    def _restore(self, kept: State) -> None:
        device = device_for(self.game, self.device)
        loaded = {
            name: device.load(engine_of(self.game).upgraded(array) if array.dtype.names else np.array(array))
            for name, array in kept.items()
            if isinstance(array, np.ndarray)
        }
        self._take_over(device, kept | loaded)


# The rest of the package reaches into a batch through these alone.


def records_of(batch: Batch) -> Array:
    """The batch's own records, to read."""
    return batch._device.fetch(batch._stepper.positions.records)


def bytes_for_a_table(game: Game) -> int:
    return sum(array.nbytes for array in Batch(game, 1)._stepper.positions)


def batch_of_worlds(game: Game, records: Array, legal: Array, threads: int, features: bool) -> Batch:
    """It takes the arrays over, and its tables stop when their hands end."""
    stepper = Stepper(Device(game), Positions(records, legal), Setup(restart=False, features=features))
    return Batch.__new__(Batch)._hold(stepper, threads, False)
