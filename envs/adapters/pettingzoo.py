"""PettingZoo environments. They make the usual wrappers' checks themselves, at a tenth of the cost."""

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy import empty
from numpy.typing import DTypeLike
from pettingzoo import AECEnv, ParallelEnv

from trickgym.envs.adapters.common import (
    METADATA,
    ON_ILLEGAL,
    SHOW_ALL,
    bits_space,
    check_dtype,
    check_render_mode,
    render,
)
from trickgym.envs.core.loops import HAND_OVER, ILLEGAL, any_legal, move, observe_seat
from trickgym.envs.core.state import FINISHED, RUNNING, TRUNCATED
from trickgym.envs.jit.record import Array
from trickgym.envs.records.reading import FileName
from trickgym.envs.records.writing import write_records
from trickgym.envs.support.errors import IllegalAction, InputError, flag, show, whole_number
from trickgym.envs.support.fixed import fixed, only_when_made
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables import text
from trickgym.envs.tables.engine import INTEGERS
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.table import Table, next_episode, past_of, record_of

Observation = dict[str, Array]
_NOT_DEALT = "call reset() first"
_INT8 = np.dtype(np.int8)


@only_when_made("dtype", "record", "features")
class _Seats(
    Stored,
    kind="pettingzoo env",
    version=1,
    keeps={
        "table": "_table",
        "moves": "_moves",
        "dtype": "_dtype",
        "record_file": "_record_file",
        "features": "_features",
    },
    derives=["_engine", "_state", "_held", "_ended", "_paid", "_seat_of", "_no_rewards", "_actions", "_size", "_type"],
):
    """One table, with an agent named for each seat."""

    game: Game = fixed()

    def __init__(
        self,
        game: GameSpec,
        render_mode: str | None = None,
        show_all: bool = False,
        on_illegal: str = "raise",
        max_cycles: int | None = None,
        record: FileName | None = None,
        dtype: DTypeLike = "float32",
        features: bool = False,
        **options: Any,
    ) -> None:
        self.game = game = as_game(game, options)
        self.render_mode = check_render_mode(render_mode)
        self.show_all = SHOW_ALL.check(show_all)
        self.on_illegal = ON_ILLEGAL.check(on_illegal)
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        self.metadata = METADATA | {"name": f"{game.name}_v0", "is_parallelizable": False}
        self._features = flag("features", features)
        size = engine_of(game).size(self._features)
        dtype = check_dtype(dtype)
        self._dtype = None if dtype == np.int8 else dtype  # what observations must be converted to
        self.possible_agents = [f"player_{seat}" for seat in range(game.num_seats)]
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: spaces.Dict(observation=bits_space(size, dtype), action_mask=bits_space(len(game.actions)))
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(len(game.actions)) for agent in self.possible_agents}
        self.state_space = bits_space(size + game.hidden_size, dtype)
        self._table: Table | None = None
        self._derive()
        self._moves = 0
        self._record_file = record
        if record is not None:
            write_records(record, [], append=True)  # a file that cannot be written fails now, not after a game

    def _derive(self) -> None:
        """What a step would otherwise work out. A pickle does without it."""
        self._engine = engine_of(self.game)
        self._paid = np.zeros(self.game.num_seats)
        self._seat_of = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._state = self._engine.state
        self._actions = len(self.game.actions)
        self._ended = np.empty_like(self._engine.blank)  # for the next hand that ends
        self._held: Any = None if self._table is None else record_of(self._table)
        self._size = self.game.observation_size
        self._type = self._dtype or _INT8

    def _restore(self, kept: State) -> None:
        super()._restore(kept)
        self._derive()

    @property
    def table(self) -> Table:
        """The table being played, hidden cards included."""
        if self._table is None:
            raise InputError(_NOT_DEALT)
        return self._table

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def state(self) -> Array:
        """For centralised critics: seat 0's observation, then all that it cannot see."""
        record = record_of(self.table)
        seat = np.zeros(1, np.int64)
        seen = self._engine.observe(record, seat, features=self._features)[0]
        return np.concatenate([seen[0], self._engine.hidden(record, seat, self._features)[0]], dtype=self._dtype)

    def render(self) -> str | Array | None:
        """The view of the seat to act, unless `show_all` was asked for."""
        return render(self.table, self.render_mode, self.table.seat, self.show_all)

    def close(self) -> None:
        pass

    def __copy__(self) -> Self:
        """It has a table of its own."""
        return copy.deepcopy(self)

    def _begin(self, seed: int | None) -> None:
        if seed is None and self._table is not None:
            self._table = next_episode(self._table)  # whoever kept the last episode's table keeps it whole
        else:
            self._table = Table(self.game, seed)
        self._held = record_of(self._table)
        self.agents = list(self.possible_agents)
        self._moves = 0
        self._paid.fill(0)
        if self.render_mode == "human":
            self.render()

    def _action(self, given: Any) -> int:
        """A name means the same with features as without."""
        action = self._engine.number(given)
        if self._features and not isinstance(given, str):
            return int(self._engine.to_actions(self._held, np.array([action]))[0])
        return action

    def _follow_up(self, action: int, seat: int) -> int:
        """`seat` is what `move` returned for the action. Returns the next seat or HAND_OVER."""
        if seat == ILLEGAL:
            if self.on_illegal == "raise":
                raise IllegalAction(text.why_illegal(self.game, self._held, int(action)))
            seat = move[self._state](self._held, any_legal[self._state](self._held), self._paid, self._ended)
        if seat == HAND_OVER:
            past_of(self.table).append(self._ended)
            self._ended = empty(1, self._held.dtype)
        self._moves += 1
        if self.render_mode == "human":
            self.render()
        return seat

    def _no_episode(self) -> InputError:
        return InputError(_NOT_DEALT) if self._table is None else IllegalAction("the episode is over; call reset()")

    def _take_rewards(self) -> dict[str, float]:
        rewards = dict(zip(self.possible_agents, self._paid.tolist(), strict=True))
        self._paid.fill(0)
        return rewards

    def _check_end(self, hand_over: bool, cycle: int) -> tuple[bool, bool]:
        """Whether the episode has terminated or is truncated, and if so record it. A cycle is `cycle` moves."""
        terminated = False
        truncated = self.max_cycles is not None and self._moves >= self.max_cycles * cycle
        if hand_over and (status := self._held["status"].item()) != RUNNING:
            terminated = status == FINISHED
            truncated = status == TRUNCATED
        if self._record_file is not None and (terminated or truncated):
            write_records(self._record_file, self.table, append=True)
        return terminated, truncated

    def _info(self, replaced: bool = False) -> dict[str, int]:
        return {"illegal_action": int(replaced)} if self.on_illegal == "random" else {}


class TurnEnv(_Seats, AECEnv):  # type: ignore[misc]
    """The AEC form. A seat that sits out stays in `agents`, is never selected, and is still paid."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: self._info() for agent in self.agents}
        self.agent_selection = self.possible_agents[self.table.seat]
        self._skip_agent_selection = None

    def observe(self, agent: str) -> Observation:
        record = record_of(self.table)
        if not isinstance(agent, str) or agent not in self._seat_of:
            raise InputError(f"there is no agent {show(agent)}; they are {', '.join(self.possible_agents)}")
        if self._features:
            (obs,), (mask,) = self._engine.observe(record, np.array([self._seat_of[agent]]), features=True)
            return {"observation": obs.astype(self._type, copy=False), "action_mask": mask}
        obs, mask = empty(self._size, self._type), empty(self._actions, _INT8)
        observe_seat[self._state](record, self._seat_of[agent], obs, mask)
        return {"observation": obs, "action_mask": mask}

    def last(self, observe: bool = True) -> Any:
        """The usual observation is made here, since a call of `observe` would add a third to it."""
        if self._held is None:
            raise InputError(_NOT_DEALT)
        agent = self.agent_selection
        seen: Observation | None
        if observe and not self._features:
            obs = empty(self._size, self._type)
            mask = empty(self._actions, _INT8)
            observe_seat[self._state](self._held, self._seat_of[agent], obs, mask)
            seen = {"observation": obs, "action_mask": mask}
        else:
            seen = self.observe(agent) if observe else None
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        """The usual move makes no call but the compiled one."""
        if not self.agents:
            raise self._no_episode()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if type(action) not in INTEGERS or not 0 <= action < self._actions or self._features:
            action = self._action(action)
        seat = move[self._state](self._held, action, self._paid, self._ended)
        if seat >= 0 and self.on_illegal == "raise" and self.render_mode != "human" and self.max_cycles is None:
            self._moves += 1
            self.infos[agent] = {}
            self._cumulative_rewards[agent] = 0.0
            self.rewards = self._no_rewards.copy()
            self.agent_selection = self.possible_agents[seat]
            return
        replaced = seat == ILLEGAL
        seat = self._follow_up(action, seat)
        self.infos[agent] = self._info(replaced)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = self._take_rewards()
        self._accumulate_rewards()
        terminated, truncated = self._check_end(seat == HAND_OVER, len(self.agents))
        if terminated or truncated:
            self.terminations = dict.fromkeys(self.agents, terminated)
            self.truncations = dict.fromkeys(self.agents, truncated)
        self.agent_selection = self.possible_agents[self._held["seat"].item()]


class SimultaneousEnv(_Seats, ParallelEnv):  # type: ignore[misc]
    """The parallel form. One seat acts in each step, and the other seats' actions are ignored.

    An idle seat's mask holds one action, so that it is never empty, and `info["to_act"]` tells who is acting.
    """

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, int]]]:
        self._begin(seed)
        return self._show(over=False, replaced=None)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise self._no_episode()
        actor = self.possible_agents[self.table.seat]
        if not isinstance(actions, Mapping) or actor not in actions:
            raise IllegalAction(f"{actor} is to act, and was given no action")
        action = self._action(actions[actor])
        seat = move[self._state](self._held, action, self._paid, self._ended)
        replaced = actor if seat == ILLEGAL else None
        seat = self._follow_up(action, seat)
        paid = self._take_rewards()
        terminated, truncated = self._check_end(seat == HAND_OVER, 1)
        agents = self.agents
        observations, infos = self._show(terminated or truncated, replaced)
        if terminated or truncated:
            self.agents = []
        return observations, paid, dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated), infos

    def _show(self, over: bool, replaced: str | None) -> tuple[dict[str, Observation], dict[str, dict[str, int]]]:
        seats = np.arange(self.game.num_seats)
        obs, masks = engine_of(self.game).observe(
            record_of(self.table).repeat(len(seats)), seats, features=self._features
        )
        obs = obs.astype(self._dtype or np.int8, copy=False)
        acting = (seats == self.table.seat) & (not over)
        masks[~acting] = np.arange(len(self.game.actions)) == engine_of(self.game).idle_action
        return (
            {agent: {"observation": obs[seat], "action_mask": masks[seat]} for seat, agent in enumerate(self.agents)},
            {
                agent: {"to_act": int(acting[seat])} | self._info(agent == replaced)
                for seat, agent in enumerate(self.agents)
            },
        )
