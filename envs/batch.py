"""Many tables, stepped by one compiled call."""

import copy
import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs.actions import NO_ACTIONS, action_array, check_actions
from trickgym.envs.core import loops
from trickgym.envs.core.chance import seed_word
from trickgym.envs.errors import InputError, whole_number
from trickgym.envs.fixed import fixed
from trickgym.envs.game import Game, as_game, engine_of
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner, check_threads

MOST_TABLES = 1 << 24
TABLES_FOR_A_THREAD = 2048  # fewer than this do not pay for waking one
_REBUILT = ("_engine", "_runner", "_lock", "_none", "_outputs")  # what a copy or a pickle makes anew


class Step(NamedTuple):
    """What the tables show after a step. A table that finished has already begun its next episode."""

    obs: Array  # [tables, observation_size] int8, of the seat to act
    mask: Array  # [tables, actions] bool
    seat: Array  # [tables] int64, the seat to act
    rewards: Array  # [tables, seats] float32
    hand_over: Array  # [tables] bool
    done: Array  # [tables] bool: the episode ended, by its rules or by truncation
    truncated: Array  # [tables] bool


class Batch:
    """`tables` independent tables. The results do not depend on `threads`.

    With `skip_forced`, a move with only one legal action is made at once and never shown.
    Calls from several threads take turns.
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
    ) -> None:
        self.game = as_game(game)
        self.tables = whole_number("tables", tables, 1, MOST_TABLES)
        self.threads = check_threads(threads)
        self.skip_forced = bool(skip_forced)
        self._hold(engine_of(self.game).new_tables(self.tables, seed_word(seed)))

    def _hold(self, tables: Array) -> None:
        n, game = len(tables), self.game
        self._engine, self._runner, self._lock = engine_of(game), Runner(), threading.RLock()
        self._tables, self._legal = tables, np.zeros(n, np.int64)
        self._started = self._kept_final = False
        self._finished = self._none = tables[:0].copy()
        self._finished_now = NO_ACTIONS
        self._outputs = (
            Recycler((n, game.observation_size), np.int8),
            Recycler((n, len(game.actions)), np.bool_),
            Recycler((n,), np.int64),
            Recycler((n, game.num_seats), np.float32),
            *[Recycler((n,), np.bool_)] * 3,
        )

    def reset(self, seed: int | None = None) -> Step:
        """Begin a new episode at every table, with its next deal or, given a seed, from that seed."""
        threads, key = check_threads(self.threads), None if seed is None else seed_word(seed)
        with self._lock:
            self._started = False  # until every table is dealt, and its legal actions are known
            if key is not None:
                self._tables = self._engine.new_tables(self.tables, key)
            deal = loops.open_episodes[self._engine.state]
            self._runner.run(lambda start, stop: deal(self._tables[start:stop]), self.tables)
            step = self._run(NO_ACTIONS, None, False, threads)
            self._started = True
            return step

    def step(self, actions: ArrayLike, *, out: Step | None = None, keep_final: bool = False) -> Step:
        """Make one move at each table. If any is illegal, none is made.

        The arrays returned are new, unless `out` is an earlier `Step`, which is then overwritten.
        `keep_final` makes `final_observations` available until the next step.
        """
        numbers = action_array(actions, self.tables)
        if out is not None:
            self._check_out(out)
        with self._lock:
            self._check_started()
            check_actions(self.game, self._tables, self._legal, numbers)
            return self._run(numbers, out, bool(keep_final), check_threads(self.threads))

    def final_observations(self) -> Array:
        """[done tables, seats, observation_size]: what each seat saw last, at the tables that just finished."""
        with self._lock:
            if not self._kept_final:
                raise InputError("final observations need the last step to be made with keep_final=True")
            finished = self._finished[self._finished_now]
        seats = range(self.game.num_seats)
        return np.stack([self._engine.observe(finished, np.full(len(finished), s))[0] for s in seats], axis=1)

    def hidden(self) -> Array:
        """[tables, hidden_size] int8: what each seat to act cannot see, as `Table.hidden` gives it."""
        with self._lock:
            self._check_started()
            return self._engine.hidden(self._tables, self._tables["seat"].astype(np.int64))

    def copy(self) -> "Batch":
        """A snapshot that continues identically."""
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = {name: value for name, value in vars(self).items() if name not in _REBUILT}
            return state | {name: state[name].copy() for name in ("_tables", "_legal", "_finished")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.game = state["game"]
        upgraded = engine_of(self.game).upgraded
        self._hold(upgraded(state["_tables"]))
        vars(self).update({name: value for name, value in state.items() if name not in (*_REBUILT, "_tables")})
        self._legal, self._finished = np.array(self._legal), upgraded(self._finished)

    def _check_started(self) -> None:
        if not self._started:
            raise InputError("call reset() first")

    def _check_out(self, out: Step) -> None:
        if not isinstance(out, Step):
            raise InputError("out must be a Step, such as one that this batch returned")
        for name, array, wanted in zip(Step._fields, out, self._outputs, strict=True):
            shape, dtype = wanted.shape, wanted.dtype
            if not (
                isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray
            ):
                raise InputError(f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}")

    def _run(self, actions: Array, out: Step | None, keep_final: bool, threads: int) -> Step:
        step, self._kept_final = out or Step(*[output.new() for output in self._outputs]), False
        if keep_final and not len(self._finished):
            self._finished = np.empty_like(self._tables)
        finished, skip_forced = self._finished if keep_final else self._none, bool(self.skip_forced)
        kernel = loops.step_tables[self._engine.state]
        self._runner.run(
            lambda start, stop: kernel(self._tables, self._legal, actions, skip_forced, *step, finished, start, stop),
            self.tables,
            threads,
            TABLES_FOR_A_THREAD,
        )
        if keep_final:
            self._finished_now, self._kept_final = np.flatnonzero(step.done), True
        return step


def records_of(batch: Batch) -> Array:
    """The batch's own records, for the rest of the package to read."""
    return batch._tables


def bytes_for_a_table(game: Game) -> int:
    batch = Batch(game, 1)
    return batch._tables.nbytes + batch._legal.nbytes
