"""Tables at which a learner has one seat and agents have the rest. The single-agent adapters all stand on this."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import batch, solo_loops
from trickgym.envs.adapters.common import ON_ILLEGAL, SHOW_ALL, check_render_mode, idle_action, render
from trickgym.envs.core import options
from trickgym.envs.core.buffers import Recycler
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.errors import IllegalAction, InputError, whole_number
from trickgym.envs.core.players import OUTSIDE
from trickgym.envs.core.state import NOBODY, Array
from trickgym.envs.core.threads import check_threads, in_slices
from trickgym.envs.game import Game, as_game
from trickgym.envs.lineup import Lineup, Seated
from trickgym.envs.solo_loops import ENDED, RESTARTING, WAITING, Learner, Setup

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


class Solo:
    def __init__(
        self,
        resolve: Resolver,
        count: int,
        game: Game | str,
        opponents: Any = "heuristic",
        seat: int | None = None,
        skip_forced: bool = False,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        show_all: bool = False,
        threads: int = 1,
        **rules: Any,
    ) -> None:
        self.game = game = as_game(game, rules)
        self.count = whole_number("the number of environments", count, 1, batch.MOST_TABLES)
        self.render_mode, self._show_all = check_render_mode(render_mode), SHOW_ALL.check(show_all)
        self.lenient = ON_ILLEGAL.check(on_illegal) == "random"
        self._resolve, self._threads = resolve, check_threads(threads)
        self._setup = np.zeros(1, Setup.dtype)
        self._setup["seat"] = NOBODY if seat is None else whole_number("seat", seat, 0, game.num_seats - 1)
        self._setup["skip_forced"] = options.flag("skip_forced", False).check(skip_forced)
        self._setup["idle_action"] = idle_action(game)
        self._setup["lenient"], self._setup["actions"] = self.lenient, len(game.actions)
        self.tables = game._tables(count, 0)
        self._learners = np.zeros(count, Learner.dtype)
        self._observations = Recycler((count, game.observation_size), np.int8)
        self.started = False
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Any) -> None:
        """One agent, or a list: one for each other seat from the learner's left, or one for every seat."""
        seats = self.game.num_seats
        learner, other = np.ogrid[:seats, :seats]
        if isinstance(opponents, list | tuple) and len(opponents) == seats:
            agents, which = self._resolve(opponents, self.game, seats), other + 0 * learner
        else:
            agents, which = self._resolve(opponents, self.game, seats - 1), (other - learner - 1) % seats
        self._lineup = Lineup(self.game, agents)
        self._which = np.where(learner == other, NOBODY, which)  # [learner's seat, seat]: an index into `agents`
        self._players = self._seat_players()

    def _seat_players(self) -> Array:
        return np.where(self._which[..., None] == NOBODY, OUTSIDE, self._lineup.players[self._which])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._players = self._seat_players()  # the copied agents have other addresses

    def reset(self, seeds: Sequence[int | None], rows: Array | None = None) -> Report:
        """Start new episodes: from its seed where a table has one, and otherwise with its next deal."""
        if len(seeds) != self.count:
            raise InputError(f"give one seed for each of the {self.count} environments, not {len(seeds)}")
        chosen = np.arange(self.count) if rows is None or not self.started else np.flatnonzero(rows)
        words = {row: seed_word(seeds[row]) for row in chosen.tolist() if seeds[row] is not None or not self.started}
        for row, word in words.items():
            self.tables[row : row + 1] = self.game._tables(1, word)
        self._learners["stage"][chosen] = RESTARTING
        self.started = True
        return self._run(batch.NO_ACTIONS, self._new_report(), show_all=True)

    def step(self, actions: ArrayLike, restart_ended: bool = False) -> Report:
        """With `restart_ended`, a table whose episode is over ignores its action and begins the next."""
        if not self.started:
            raise InputError("call reset() first")
        numbers = batch.action_array(actions, self.count)
        row = solo_loops.first_refused[self.game._spec.state](self._learners, numbers, self._setup, restart_ended)
        if row >= 0:
            raise IllegalAction(f"environment {row}: " * (self.count > 1) + self._refusal(row, numbers[row]))
        return self._run(numbers, self._new_report(), show_all=False)

    def restart_ended(self, report: Report, ended: Array) -> None:
        """Begin the next episode at these rows, and show it in `report`. Its rewards and flags stand."""
        self._learners["stage"][ended] = RESTARTING
        self._run(batch.NO_ACTIONS, report, show_all=False)

    def masks(self) -> Array:
        """[tables, actions] bool, as last reported."""
        if not self.started:
            raise InputError("call reset() first")
        bits = np.ascontiguousarray(self._learners["legal"])[:, None].view(np.uint8)
        return np.unpackbits(bits, axis=1, count=len(self.game.actions), bitorder="little").view(np.bool_)

    def render(self, row: int) -> str | Array | None:
        if not self.started:
            raise InputError("call reset() first")
        seat = int(self._learners["seat"][row])
        return render(self.game, self.tables[row : row + 1], self.render_mode, seat, self._show_all)

    def _refusal(self, row: int, action: int) -> str:
        stage = self._learners["stage"][row]
        if stage == WAITING:
            return batch.refusal(self.game, self.tables, row, action)
        if stage == solo_loops.UNPAID:
            return f"the episode ended before your turn; take action {idle_action(self.game)} to be paid"
        return "the episode is over; call reset()" if stage == ENDED else "an opponent failed; call reset()"

    def _new_report(self) -> Report:
        n = self.count
        mask, reward = np.empty((n, len(self.game.actions)), np.int8), np.zeros(n)
        flags, numbers = np.zeros((3, n), np.bool_), np.empty((2, n), np.int64)
        return Report(self._observations.new(), mask, reward, flags[0], flags[1], numbers[0], numbers[1], flags[2])

    def _run(self, actions: Array, report: Report, show_all: bool) -> Report:
        kernel, tables, learners = solo_loops.advance[self.game._spec.state], self.tables, self._learners

        def work(start: int, stop: int) -> None:
            kernel(tables, learners, self._setup, self._players, actions, show_all, *report, start, stop)

        while True:
            in_slices(work, self.count, self._threads, batch.TABLES_FOR_A_THREAD)
            if self._lineup.compiled:
                return report
            if not self._lineup.move_outsiders(tables, self._which[learners["seat"], tables["seat"]]):
                return report
            actions = batch.NO_ACTIONS
