"""Gymnasium environments, single and vector. The learner has one seat, and agents have the others."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from trickgym.envs.adapters.common import METADATA, bits_space
from trickgym.envs.adapters.one_seat import HoldsTables, OneSeatTables, Report, Resolver
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.support.fixed import fixed
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table

Info = dict[str, Any]


class SeatEnv(HoldsTables, gymnasium.Env[Array, Any]):
    metadata = METADATA

    def __init__(self, resolve: Resolver, **arguments: Any) -> None:
        self._hold(OneSeatTables(resolve, 1, **arguments))
        self.observation_space = bits_space(self._tables.size, self._tables.dtype)
        self.action_space = spaces.Discrete(len(self.game.actions))

    @property
    def table(self) -> Table:
        """A copy of the table from this hand on, hidden cards included."""
        return self._tables.table(0)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        report = self._tables.reset([seed])
        super().reset(seed=None if seed is None else int(seed))
        return self._tables.typed(report.obs[0]), self._shown(report)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        report = self._tables.step(np.array([engine_of(self.game).number(action)]), named=isinstance(action, str))
        return (
            self._tables.typed(report.obs[0]),
            report.reward.item(),
            report.terminated.item(),
            report.truncated.item(),
            self._shown(report),
        )

    def action_masks(self) -> Array:
        mask: Array = self._tables.masks()[0]
        return mask

    def render(self) -> Any:
        return self._tables.render(0)

    def _shown(self, report: Report) -> Info:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": report.mask[0], "seat": report.seat.item(), "score": report.score.item()}
        return info | {"illegal_action": report.replaced.item()} if self._tables.lenient else info


class SeatVectorEnv(HoldsTables, gymnasium.vector.VectorEnv[Array, Array, Array]):
    """Step for step the same as a `SyncVectorEnv` of `SeatEnv`s, in one compiled call."""

    num_envs: int = fixed()
    autoreset_mode: AutoresetMode = fixed()

    def __init__(
        self,
        resolve: Resolver,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and not (
            isinstance(autoreset_mode, str) and autoreset_mode in modes
        ):
            raise InputError(f"autoreset_mode must be one of {', '.join(modes)}, not {show(autoreset_mode)}")
        self._hold(OneSeatTables(resolve, num_envs, **arguments))
        self.num_envs = self._tables.count
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = bits_space(self._tables.size, self._tables.dtype)
        self.single_action_space = spaces.Discrete(len(self.game.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """An integer seeds environment `i` with `seed + i`. `options["reset_mask"]` resets only some."""
        seeds: Sequence[int | None] = [None] * self.num_envs
        if isinstance(seed, Sequence | np.ndarray):
            seeds = listed("seed", seed)
        elif seed is not None:
            seeds = [whole_number("seed", seed, 0) + row for row in range(self.num_envs)]
        rows = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if rows.shape != (self.num_envs,) or rows.dtype != np.bool_:
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        report = self._tables.reset(seeds, rows)
        super().reset(seed=seed if isinstance(seed, int) else None)
        return self._tables.typed(report.obs), self._infos(report, rows)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        report = self._tables.step(actions, restart_ended=self.autoreset_mode is AutoresetMode.NEXT_STEP)
        infos: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := report.terminated | report.truncated).any():
            final_obs = np.full(self.num_envs, None, object)
            for row, obs in zip(np.flatnonzero(ended), self._tables.typed(report.obs[ended]), strict=True):
                final_obs[row] = obs
            final_info = self._infos(report, ended)
            infos = {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}
            self._tables.restart_ended(report, ended)
            report.replaced[ended] = False
        obs = self._tables.typed(report.obs)
        return obs, report.reward, report.terminated, report.truncated, infos | self._infos(report)

    def action_masks(self) -> Array:
        return self._tables.masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(self._tables.render(row) for row in range(self.num_envs))

    def _infos(self, report: Report, rows: Array | None = None) -> Info:
        values = {"action_mask": report.mask, "seat": report.seat, "score": report.score}
        if self._tables.lenient:
            values["illegal_action"] = report.replaced
        infos = {}
        for key, value in values.items():
            infos[key] = value if rows is None else (value.T * rows).T.copy()
            infos["_" + key] = np.ones(self.num_envs, np.bool_) if rows is None else rows.copy()
        return infos
