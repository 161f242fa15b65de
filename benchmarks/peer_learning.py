"""What MaskablePPO makes of OpenSpiel's game in some seconds, against our heuristic.

The dealing, the moves and the opponents are left out of its time, which can only flatter it.
"""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from trickgym.agents.evaluation.intervals import half_width
from trickgym.agents.games import spread_of
from trickgym.agents.heuristic import Heuristic
from trickgym.benchmarks.openspiel import Mirror, peer_of
from trickgym.benchmarks.peer import observer
from trickgym.benchmarks.timing import Figure
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.table import Table, play_paying

_ENVS = 256
_STEPS = 16
_FIRST_SEED_TO_SCORE = 1 << 40


class _Side(gymnasium.Env[Array, Any]):
    """One side of OpenSpiel's game. Its forced moves are made for it."""

    def __init__(self, game: Game, seeds: Iterator[int]) -> None:
        peer = peer_of(game)
        self._game = game
        self._seeds = seeds
        self._heuristic = Heuristic(game)
        self._observer = observer(peer)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self._observer.tensor.shape)
        self.action_space = gymnasium.spaces.Discrete(peer.num_distinct_actions())
        self.seconds = 0.0

    def deal(self, number: int) -> None:
        """Each deal is played from every side in turn."""
        seed, self._side = divmod(number, engine_of(self._game).sides)
        self.table = Table(self._game, seed)
        self._mirror = Mirror(self.table)
        self._paid = np.zeros(self._game.num_seats)
        self._play_on()

    @property
    def margin(self) -> float:
        return float(self._paid[self._side])

    def observe(self) -> Array:
        state = self._mirror.state
        if not state.is_terminal():
            self._observer.set_from(state, state.current_player())
        return np.array(self._observer.tensor)

    def action_masks(self) -> Array:
        return np.array(self._mirror.state.legal_actions_mask(), bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        began = time.perf_counter()
        self.deal(next(self._seeds))
        while self.table.done:
            self.deal(next(self._seeds))
        self.seconds += time.perf_counter() - began
        return self.observe(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        began = time.perf_counter()
        self._play(self._mirror.name(action))
        self._play_on()
        self.seconds += time.perf_counter() - began
        return self.observe(), self.margin, self.table.done, False, {}

    def _play(self, action: str) -> None:
        play_paying(self.table, engine_of(self._game).number(action), self._paid)
        self._mirror.play(action)

    def _play_on(self) -> None:
        table = self.table
        while not table.done:
            legal = table.legal_actions()
            if len(legal) > 1 and table.seat % engine_of(self._game).sides == self._side:
                return
            self._play(self._heuristic.act(table.view(table.seat)) if len(legal) > 1 else legal[0])


def _margins(model: MaskablePPO, game: Game, deals: int) -> Array:
    sides = engine_of(game).sides
    envs = [_Side(game, iter(())) for _ in range(deals * sides)]
    for number, env in enumerate(envs):
        env.deal(_FIRST_SEED_TO_SCORE * sides + number)
    while waiting := [env for env in envs if not env.table.done]:
        masks = np.stack([env.action_masks() for env in waiting])
        actions, _ = model.predict(np.stack([env.observe() for env in waiting]), action_masks=masks, deterministic=True)
        for env, action in zip(waiting, actions, strict=True):
            env.step(action)
    margins: Array = np.reshape([env.margin for env in envs], (deals, sides)).mean(axis=1)
    return margins


def margin_after(game: Game, seconds: float, deals: int = 500) -> Figure:
    """Its settings are those of our own recipe, with rollouts half as long, since its time is short."""
    torch.set_num_threads(1)
    seeds = itertools.count()
    sides = [_Side(game, seeds) for _ in range(_ENVS)]
    model = MaskablePPO(
        "MlpPolicy",
        DummyVecEnv([lambda side=side: side for side in sides]),  # type: ignore[misc]
        learning_rate=1e-3,
        n_steps=_STEPS,
        batch_size=1024,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.01,
        vf_coef=0.5 / spread_of(game) ** 2,
        policy_kwargs={"net_arch": [128, 128]},
        seed=0,
        device="cpu",
    )
    began = time.perf_counter()
    while time.perf_counter() - began - sum(side.seconds for side in sides) < seconds:
        model.learn(_ENVS * _STEPS, reset_num_timesteps=False)
    margins = _margins(model, game, deals)
    return Figure(float(margins.mean()), half_width(margins))
