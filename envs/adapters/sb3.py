"""A native Stable-Baselines3 `VecEnv`, with action masks and episode statistics."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from trickgym.envs.adapters.common import METADATA, bits_space
from trickgym.envs.adapters.one_seat import HoldsTables, OneSeatTables, Resolver
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import whole_number
from trickgym.envs.support.fixed import fixed


class SeatVecEnv(
    HoldsTables, VecEnv, keeps={"returns": "_returns", "lengths": "_lengths", "began": "_began", "actions": "_actions"}
):
    num_envs: int = fixed()

    def __init__(self, resolve: Resolver, n_envs: int, seed: int | None, **arguments: Any) -> None:
        self._hold(tables := OneSeatTables(resolve, n_envs, **arguments))
        observation_space = bits_space(tables.size, tables.dtype)
        super().__init__(tables.count, observation_space, spaces.Discrete(len(self.game.actions)))
        self.metadata = self.metadata | {"render_fps": METADATA["render_fps"]}
        self._returns = np.zeros(tables.count)
        self._lengths = np.zeros(tables.count, np.int64)
        self._began = time.time()
        self._actions: Array = np.empty(0, np.int64)
        if seed is not None:
            self.seed(whole_number("seed", seed, 0))

    def action_masks(self) -> Array:
        return self._tables.masks()

    def reset(self) -> Array:
        obs = self._tables.reset(self._seeds).obs
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return self._tables.typed(obs)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        report = self._tables.step(self._actions)
        self._returns += report.reward
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if self._tables.lenient:
            infos = [{"illegal_action": replaced} for replaced in report.replaced.tolist()]
        done = report.terminated | report.truncated
        ended = np.flatnonzero(done)
        if len(ended):
            seconds = round(time.time() - self._began, 6)
            for row, obs in zip(ended.tolist(), self._tables.typed(report.obs[ended]), strict=True):
                infos[row] |= {
                    "terminal_observation": obs,
                    "TimeLimit.truncated": report.truncated.item(row) and not report.terminated.item(row),
                    "episode": {"r": self._returns.item(row), "l": self._lengths.item(row), "t": seconds},
                    "seat": report.seat.item(row),
                    "score": report.score.item(row),
                }
            self._returns[ended] = self._lengths[ended] = 0
            self._tables.restart_ended(report, ended)
        return self._tables.typed(report.obs), report.reward.astype(np.float32), done, infos

    def close(self) -> None:
        pass

    def get_images(self) -> Sequence[Any]:
        return [self._tables.render(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        return "\n\n".join(self.get_images()) if self.render_mode == "ansi" else super().render(mode)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the tables have no attribute {attr_name!r} to set; see set_opponents")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[rows])
        if method_name == "render":
            return [self._tables.render(row) for row in rows]
        if method_name == "set_opponents" and indices is None:
            self.set_opponents(*args, **kwargs)
            return [None] * len(rows)
        raise AttributeError(f"env_method takes action_masks, render, or set_opponents for all; not {method_name!r}")

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """It keeps episode statistics as a `Monitor` does."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
