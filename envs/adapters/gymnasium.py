"""Gymnasium environments, single and vector. The learner has one seat, and agents have the others."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from trickgym.envs.adapters.common import RENDER_MODES, bits_space
from trickgym.envs.adapters.solo import Report, Resolver, Solo
from trickgym.envs.core.errors import InputError, show, whole_number
from trickgym.envs.core.state import Array
from trickgym.envs.table import Table

Info = dict[str, Any]
METADATA = {"render_modes": RENDER_MODES, "render_fps": 1}


class SeatEnv(gymnasium.Env[Array, Any]):
    metadata = METADATA

    def __init__(self, resolve: Resolver, **arguments: Any) -> None:
        self._solo = Solo(resolve, 1, **arguments)
        self.game, self.render_mode = self._solo.game, self._solo.render_mode
        self.observation_space = bits_space(self.game.observation_size)
        self.action_space = spaces.Discrete(len(self.game.actions))

    @property
    def table(self) -> Table:
        """A copy of the table from this hand on, hidden cards included."""
        return Table._of(self.game, self._solo.tables.copy())

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        report = self._solo.reset([seed])
        super().reset(seed=None if seed is None else int(seed))
        return report.obs[0], self._shown(report)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        report = self._solo.step(np.array([self.game._number(action)]))
        return (
            report.obs[0],
            report.reward.item(),
            report.terminated.item(),
            report.truncated.item(),
            self._shown(report),
        )

    def action_masks(self) -> Array:
        mask: Array = self._solo.masks()[0]
        return mask

    def set_opponents(self, opponents: Any) -> None:
        """Seat other agents, from the next move on."""
        self._solo.set_opponents(opponents)

    def render(self) -> Any:
        return self._solo.render(0)

    def _shown(self, report: Report) -> Info:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": report.mask[0], "seat": report.seat.item(), "score": report.score.item()}
        return info | {"illegal_action": report.replaced.item()} if self._solo.lenient else info


class SeatVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """Step for step the same as a `SyncVectorEnv` of `SeatEnv`s, in one compiled call."""

    def __init__(
        self,
        resolve: Resolver,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise InputError(f"autoreset_mode must be one of {', '.join(modes)}, not {show(autoreset_mode)}")
        self._solo = Solo(resolve, num_envs, **arguments)
        self.game, self.render_mode, self.num_envs = self._solo.game, self._solo.render_mode, self._solo.count
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = bits_space(self.game.observation_size)
        self.single_action_space = spaces.Discrete(len(self.game.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everywhere = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """An integer seeds environment `i` with `seed + i`. `options["reset_mask"]` resets only some."""
        seeds: Sequence[int | None] = [None] * self.num_envs
        if isinstance(seed, Sequence | np.ndarray):
            seeds = seed
        elif seed is not None:
            seeds = [whole_number("seed", seed, 0) + row for row in range(self.num_envs)]
        rows = np.asarray((options or {}).get("reset_mask", self._everywhere))
        if rows.shape != (self.num_envs,) or rows.dtype != np.bool_:
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        report = self._solo.reset(seeds, rows)
        super().reset(seed=seed if isinstance(seed, int) else None)
        return report.obs, self._infos(report, rows)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        report = self._solo.step(actions, restart_ended=self.autoreset_mode is AutoresetMode.NEXT_STEP)
        infos: Info = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and (ended := report.terminated | report.truncated).any():
            final_obs = np.full(self.num_envs, None, object)
            for row, obs in zip(np.flatnonzero(ended), report.obs[ended], strict=True):
                final_obs[row] = obs
            final_info = self._infos(report, ended)
            infos = {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}
            self._solo.restart_ended(report, ended)
            report.replaced[ended] = False
        return report.obs, report.reward, report.terminated, report.truncated, infos | self._infos(report)

    def action_masks(self) -> Array:
        return self._solo.masks()

    def set_opponents(self, opponents: Any) -> None:
        """Seat other agents, from the next move on."""
        self._solo.set_opponents(opponents)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._solo.render(row) for row in range(self.num_envs))

    def _infos(self, report: Report, rows: Array | None = None) -> Info:
        values = {"action_mask": report.mask, "seat": report.seat, "score": report.score}
        if self._solo.lenient:
            values["illegal_action"] = report.replaced
        infos = {}
        for key, value in values.items():
            infos[key] = value if rows is None else (value.T * rows).T.copy()
            infos["_" + key] = (self._everywhere if rows is None else rows).copy()
        return infos
