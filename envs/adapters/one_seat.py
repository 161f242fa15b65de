"""Tables at which a learner has one seat and agents have the rest. The single-agent adapters all stand on this."""

import copy
import threading
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from trickgym.envs.adapters import one_seat_loops
from trickgym.envs.adapters.common import ON_ILLEGAL, SHOW_ALL, check_dtype, check_render_mode, render
from trickgym.envs.adapters.one_seat_loops import ENDED, RESTARTING, WAITING, LearnerState, Setup
from trickgym.envs.batches.actions import action_array, refusal
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.roster import Seated
from trickgym.envs.core import feature_loops, view_loops
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE
from trickgym.envs.core.state import NOBODY
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.record import Array, copied, packed, upgraded
from trickgym.envs.jit.threads import check_threads
from trickgym.envs.support.errors import IllegalAction, InputError, flag, whole_number
from trickgym.envs.support.fixed import fixed, only_when_made
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables.engine import EMPTY, MOST_TABLES, TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.table import Table, table_of

Resolver = Callable[[Any, Game, int], Sequence[Seated]]  # from specs to that many agents


class Report(NamedTuple):
    """One row for each table. Every array is new."""

    obs: Array
    mask: Array  # int8; once an episode is over it holds only `idle_action`
    reward: Array
    terminated: Array
    truncated: Array
    seat: Array
    score: Array  # the learner's total
    replaced: Array  # an illegal action was


class _Seating(NamedTuple):
    """The opponents. It is replaced whole, and a step holds the one that it began with, so no address dangles."""

    lineup: Lineup
    which: Array  # [learner's seat, seat]: an index into the lineup's agents, or NOBODY
    players: Array  # [learner's seat, seat, 2]
    waiting: Array  # [tables]: room for the kernel to say which agent Python must move


class OneSeatTables(
    Stored,
    kind="one-seat tables",
    version=1,
    keeps={
        "records": "_tables",
        "chairs": "_learners",
        "setup": "_setup",
        "started": "_started",
        "show_all": "_show_all",
        "threads": "_threads",
        "resolve": "_resolve",
        "features": "_features",
    },
    derives=["_seating", "_observations", "_lock"],
):
    """Calls from several threads take turns. A call in which an opponent fails moves no table."""

    def __init__(
        self,
        resolve: Resolver,
        count: int,
        game: GameSpec,
        opponents: Any = "heuristic",
        seat: int | None = None,
        skip_forced: bool = False,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        show_all: bool = False,
        threads: int = 1,
        dtype: DTypeLike = "float32",
        max_episode_steps: int | None = None,
        features: bool = False,
        **rules: Any,
    ) -> None:
        self.game = game = as_game(game, rules)
        self.count = whole_number("the number of environments", count, 1, MOST_TABLES)
        self.render_mode = check_render_mode(render_mode)
        self._show_all = SHOW_ALL.check(show_all)
        self.lenient = ON_ILLEGAL.check(on_illegal) == "random"
        self.dtype = check_dtype(dtype)
        self._features = flag("features", features)
        self._resolve = resolve
        self._threads = check_threads(threads)
        unlimited = max_episode_steps is None or (isinstance(max_episode_steps, Integral) and max_episode_steps == -1)
        setup = {
            "seat": NOBODY if seat is None else check_seat(game, seat),
            "skip_forced": flag("skip_forced", skip_forced),
            "idle_action": engine_of(game).idle_action,
            "lenient": self.lenient,
            "actions": len(game.actions),
            "most_steps": 0 if unlimited else whole_number("max_episode_steps", max_episode_steps, 1, 2**62),
        }
        self._setup = packed(Setup, setup)
        self._tables = engine_of(game).new_tables(self.count, 0)
        self._learners = np.zeros(self.count, LearnerState.dtype)
        self._observations = Recycler((self.count, self.size), np.int8)
        self._started = False
        self._lock = threading.RLock()
        self.set_opponents(opponents)

    @property
    def size(self) -> int:
        """Of what the learner is shown."""
        return engine_of(self.game).size(self._features)

    @property
    def opponents(self) -> Sequence[object]:
        return self._seating.lineup.agents

    def set_opponents(self, opponents: Any) -> None:
        """One agent, or a list: one for each other seat from the learner's left, or one for every seat."""
        seats = self.game.num_seats
        learner, other = np.ogrid[:seats, :seats]
        if isinstance(opponents, list | tuple) and len(opponents) == seats:
            agents = self._resolve(opponents, self.game, seats)
            which = other + 0 * learner
        else:
            agents = self._resolve(opponents, self.game, seats - 1)
            which = (other - learner - 1) % seats
        self._seat(agents, np.where(learner == other, NOBODY, which))

    def _seat(self, agents: Sequence[Seated], which: Array) -> None:
        lineup = Lineup(self.game, agents)
        learner = OUTSIDE, CHOICES_ONLY if self._setup["skip_forced"][0] else 0
        players = np.where(which[..., None] == NOBODY, learner, lineup.players[which])
        self._seating = _Seating(lineup, which, players, np.empty(self.count, np.int64))

    def _kept(self) -> State:
        with self._lock:
            arrays = {"records": copied(self._tables), "chairs": copied(self._learners)}
            return super()._kept() | arrays | {"opponents": self.opponents, "which": self._seating.which}

    def _restore(self, kept: State) -> None:
        super()._restore(kept)
        self._tables = engine_of(self.game).upgraded(self._tables)
        self._learners = upgraded(self._learners, packed(LearnerState, {}))
        self._setup = upgraded(self._setup, packed(Setup, {}))
        self._seat(kept["opponents"], kept["which"])
        self._observations = Recycler((self.count, self.size), np.int8)
        self._lock = threading.RLock()

    def reset(self, seeds: Sequence[int | None], rows: Array | None = None) -> Report:
        """Start new episodes: from its seed where a table has one, and otherwise with its next deal."""
        if len(seeds) != self.count:
            raise InputError(f"give one seed for each of the {self.count} environments, not {len(seeds)}")
        with self._lock:
            chosen = np.arange(self.count) if rows is None or not self._started else np.flatnonzero(rows)
            seeded = (row for row in chosen.tolist() if seeds[row] is not None or not self._started)
            words = {row: seed_word(seeds[row]) for row in seeded}

            def restart() -> None:
                self._learners["stage"][chosen] = RESTARTING
                for row, word in words.items():
                    self._tables[row : row + 1] = engine_of(self.game).new_tables(1, word)

            report = self._run(EMPTY, self._new_report(), True, restart)
            self._started = True
            return report

    def step(self, actions: ArrayLike, restart_ended: bool = False, named: bool = False) -> Report:
        """With `restart_ended`, a table whose episode is over ignores its action and begins the next.

        Actions that were `named` are not in the features' numbering.
        """
        self._check_started()
        numbers = action_array(actions, self.count)
        first_refused = one_seat_loops.first_refused
        with self._lock:
            if self._features and not named:
                engine_of(self.game).to_actions(self._tables, numbers)
            row = first_refused[engine_of(self.game).state](
                self._tables, self._learners, numbers, self._setup, restart_ended
            )
            if row >= 0:
                why = self._refusal(row, numbers[row])
                raise IllegalAction(f"environment {row}: {why}" if self.count > 1 else why)
            return self._run(numbers, self._new_report(), False)

    def restart_ended(self, report: Report, ended: Array) -> None:
        """Begin the next episode at these rows, and show it in `report`. Its rewards and flags stand."""

        def restart() -> None:
            self._learners["stage"][ended] = RESTARTING

        with self._lock:
            self._run(EMPTY, report, False, restart)

    def typed(self, obs: Array) -> Array:
        """Observations of a `Report`, as the caller asked for them."""
        return obs.astype(self.dtype, copy=False)

    def masks(self) -> Array:
        """[tables, actions] bool, as last reported."""
        self._check_started()
        with self._lock:
            mask = np.empty((self.count, len(self.game.actions)), np.bool_)
            if self._features:
                self._show_features(np.empty((0, 0), np.int8), mask)
            else:
                legal = self._learners["legal"].copy()
                engine_of(self.game).run(view_loops.write_masks, self.count, 1, self._tables, legal, mask)
        return mask

    def table(self, row: int) -> Table:
        """A copy of one table from this hand on."""
        self._check_started()
        with self._lock:
            return table_of(self.game, self._tables[[whole_number("an index", row, -self.count, self.count - 1)]])

    def render(self, row: int) -> str | Array | None:
        with self._lock:
            table = self.table(row)
            seat = int(self._learners["seat"][row])
        return render(table, self.render_mode, seat, self._show_all)

    def _check_started(self) -> None:
        if not self._started:
            raise InputError("call reset() first")

    def _refusal(self, row: int, action: int) -> str:
        stage = self._learners["stage"][row]
        if stage == WAITING:
            return refusal(self.game, self._tables, row, action)
        if stage == one_seat_loops.UNPAID:
            return f"the episode ended before your turn; take action {engine_of(self.game).idle_action} to be paid"
        return "the episode is over; call reset()" if stage == ENDED else "the last call was cut short; call reset()"

    def _new_report(self) -> Report:
        n = self.count
        mask = np.empty((n, len(self.game.actions)), np.int8)
        reward = np.zeros(n)
        flags = np.zeros((3, n), np.bool_)
        numbers = np.empty((2, n), np.int64)
        return Report(self._observations.new(), mask, reward, flags[0], flags[1], numbers[0], numbers[1], flags[2])

    def _show_features(self, obs: Array, mask: Array) -> None:
        seats = self._learners["seat"].astype(np.int64)
        arguments = self._tables, seats, self._learners["legal"].copy(), obs, mask.view(np.bool_)
        engine_of(self.game).run(feature_loops.show_features, self.count, self._threads, *arguments)

    def _run(self, actions: Array, report: Report, show_all: bool, prepare: Callable[[], None] | None = None) -> Report:
        kernel = one_seat_loops.advance[engine_of(self.game).state]
        tables = self._tables
        learners = self._learners
        lineup, _, players, waiting = self._seating
        outputs = report._replace(obs=report.obs[:0]) if self._features else report

        def work(start: int, stop: int) -> None:
            kernel(tables, learners, self._setup, players, actions, show_all, waiting, *outputs, start, stop)

        with lineup.all_or_nothing(tables, learners):
            if prepare:
                prepare()
            while True:
                lineup.runner.run(work, self.count, self._threads, TABLES_FOR_A_THREAD)
                if lineup.compiled or not lineup.move_outsiders(tables, waiting):
                    break
                actions = EMPTY
        if self._features:
            self._show_features(report.obs, report.mask)
        return report


@only_when_made(
    "opponents",
    "seat",
    "skip_forced",
    "on_illegal",
    "show_all",
    "threads",
    "dtype",
    "max_episode_steps",
    "n_envs",
    "features",
)
class HoldsTables(Stored, kind="one-seat env", version=1, keeps={"tables": "_tables"}):
    """What the one-seat adapters share."""

    game: Game = fixed()

    def _hold(self, tables: OneSeatTables) -> None:
        self._tables = tables
        self.game = tables.game

    @property
    def render_mode(self) -> str | None:
        return self._tables.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._tables.render_mode = check_render_mode(mode)

    def set_opponents(self, opponents: Any) -> None:
        """Seat other agents, from the next step on."""
        self._tables.set_opponents(opponents)

    def __copy__(self) -> Self:
        """It has tables of its own, and the same opponents."""
        return copy.deepcopy(self, {id(agent): agent for agent in self._tables.opponents})
