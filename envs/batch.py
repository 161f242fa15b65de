"""Many tables, stepped by one compiled call."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import text
from trickgym.envs.core import loops
from trickgym.envs.core.buffers import Recycler
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.errors import IllegalAction, InputError, whole_number
from trickgym.envs.core.state import Array
from trickgym.envs.core.threads import check_threads, in_slices
from trickgym.envs.game import Game, as_game

MOST_TABLES = 1 << 24
TABLES_FOR_A_THREAD = 2048  # fewer than this do not pay for waking one
NO_ACTIONS = np.empty(0, np.int64)


class Step(NamedTuple):
    """What the tables show after a step. A table that finished has already begun its next episode."""

    obs: Array  # [tables, observation_size] int8, of the seat to act
    mask: Array  # [tables, actions] bool
    seat: Array  # [tables] int64, the seat to act
    rewards: Array  # [tables, seats] float32
    hand_over: Array  # [tables] bool
    done: Array  # [tables] bool: the episode ended, by its rules or by truncation
    truncated: Array  # [tables] bool


def action_array(actions: ArrayLike, tables: int) -> Array:
    """One action number for each table, as kernels take them."""
    try:
        array = np.asarray(actions)
    except ValueError as error:
        raise InputError(f"actions must have shape ({tables},), one for each table: {error}") from None
    if array.shape != (tables,):
        raise InputError(f"actions must have shape ({tables},), one for each table, not {array.shape}")
    if array.dtype.kind not in "iu":
        raise InputError(f"actions must be integers, not {array.dtype}")
    return array if array.dtype == np.int64 and array.flags.carray else array.astype(np.int64)


def refusal(game: Game, tables: Array, index: int, action: int) -> str:
    """Why one of many tables cannot take an action."""
    try:
        return text.why_illegal(game, tables[index : index + 1], game._number(action))
    except IllegalAction as error:
        return str(error)


def check_actions(game: Game, tables: Array, legal: Array, actions: Array, where: str = "table") -> None:
    """Refuse the whole batch if any action is not among its table's `legal` ones."""
    index = loops.first_illegal[game._spec.state](legal, actions)
    if index >= 0:
        raise IllegalAction(f"{where} {index}: {refusal(game, tables, index, actions[index])}")


class Batch:
    """`tables` independent tables. The results do not depend on `threads`.

    With `skip_forced`, a move with only one legal action is made at once and never shown.
    """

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
        self._tables = self.game._tables(self.tables, seed_word(seed))
        self._legal = np.zeros(self.tables, np.int64)
        self._started = False
        self._finished = self._none = self._tables[:0].copy()
        self._kept_final = False
        n, game = self.tables, self.game
        self._outputs = (
            Recycler((n, game.observation_size), np.int8),
            Recycler((n, len(game.actions)), np.bool_),
            Recycler((n,), np.int64),
            Recycler((n, game.num_seats), np.float32),
            *[Recycler((n,), np.bool_)] * 3,
        )

    def reset(self, seed: int | None = None) -> Step:
        """Begin a new episode at every table, with its next deal or, given a seed, from that seed."""
        if seed is not None:
            self._tables = self.game._tables(self.tables, seed_word(seed))
        loops.deal_tables[self.game._spec.state](self._tables, True)
        self._started = True
        return self._run(NO_ACTIONS, None, False)

    def step(self, actions: ArrayLike, *, out: Step | None = None, keep_final: bool = False) -> Step:
        """Make one move at each table. If any is illegal, none is made.

        The arrays returned are new, unless `out` is an earlier `Step`, which is then overwritten.
        `keep_final` makes `final_observations` available until the next step.
        """
        self._check_started()
        numbers = action_array(actions, self.tables)
        if out is not None:
            self._check_out(out)
        check_actions(self.game, self._tables, self._legal, numbers)
        return self._run(numbers, out, keep_final)

    def final_observations(self) -> Array:
        """[done tables, seats, observation_size]: what each seat saw last, at the tables that just finished."""
        if not self._kept_final:
            raise InputError("final observations need the last step to be made with keep_final=True")
        finished = self._finished[self._finished_now]
        seats = range(self.game.num_seats)
        return np.stack([self.game._observe(finished, np.full(len(finished), s))[0] for s in seats], axis=1)

    def hidden(self) -> Array:
        """[tables, hidden_size] int8: what each seat to act cannot see, as `Table.hidden` gives it."""
        self._check_started()
        return self.game._hidden(self._tables, self._tables["seat"].astype(np.int64))

    def copy(self) -> "Batch":
        """A snapshot that continues identically."""
        return copy.deepcopy(self)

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

    def _run(self, actions: Array, out: Step | None, keep_final: bool) -> Step:
        step = out or Step(*[output.new() for output in self._outputs])
        if keep_final and not len(self._finished):
            self._finished = np.empty_like(self._tables)
        finished = self._finished if keep_final else self._none
        kernel = loops.step_tables[self.game._spec.state]
        in_slices(
            lambda start, stop: kernel(
                self._tables, self._legal, actions, self.skip_forced, *step, finished, start, stop
            ),
            self.tables,
            self.threads,
            TABLES_FOR_A_THREAD,
        )
        self._kept_final = keep_final
        if keep_final:
            self._finished_now = np.flatnonzero(step.done)
        return step
