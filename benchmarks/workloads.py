"""The work that `speed` times. Choosing the actions is never part of it."""

import functools
import itertools
import random
import time
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from trickgym.agents.base import Agent
from trickgym.agents.evaluation.arena import simulate
from trickgym.agents.games import profile_of
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.networks.policy import Policy
from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.benchmarks.timing import Trial, timed
from trickgym.envs.adapters.pettingzoo import TurnEnv
from trickgym.envs.batches.batch import Batch
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import needing, require
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.table import Table

TORCH_BATCH = 1024
NETWORK_WIDTH = 256


def random_actions(mask: Array, chance: np.random.Generator) -> Array:
    return np.asarray((chance.random(mask.shape, np.float32) + 2 * mask).argmax(axis=-1))


def hands(game: Game, agent: str | Agent, count: int, threads: int = 1) -> Trial:
    return timed(count, lambda: simulate(game, agent, count, threads=threads))


def mid_play(game: Game, tables: int, threads: int = 1, **settings: Any) -> Batch:
    """A batch after some random play, so that its tables are in every phase."""
    batch = Batch(game, tables, threads=threads, **settings)
    chance = np.random.default_rng(0)
    step = batch.reset()
    for _ in range(min(100, 400_000 // tables)):
        step = batch.step(random_actions(step.mask, chance))
    return batch


def batch_steps(game: Game, tables: int, steps: int, threads: int = 1, reuse: bool = False) -> Trial:
    return stepping(mid_play(game, tables, threads), steps, reuse)


def stepping(start: Batch, steps: int, reuse: bool = False) -> Trial:
    """Decisions through `Batch.step`. A table that has stopped makes none.

    As in a user's loop, actions are worked out from the mask between steps, which takes its share of the cache.
    """
    chance = np.random.default_rng(0)

    def trial() -> tuple[float, float]:
        batch = start.copy()
        step = batch.current()
        out = step if reuse else None
        timings = []
        for _ in range(steps + 2):
            actions = random_actions(step.mask, chance)
            decisions = int(step.mask.any(axis=1).sum())
            began = time.perf_counter()
            step = batch.step(actions, out=out)
            timings.append((decisions, time.perf_counter() - began))
        decisions, took = np.sum(timings[2:], axis=0)  # its buffers are made in the first two
        return decisions, took

    return trial


def steps_among(game: Game, opponent: AgentSpec, steps: int) -> Trial:
    """The caller has one seat of 4,096 tables."""
    return stepping(mid_play(game, 4096, seats=[None, *[opponent] * (game.num_seats - 1)]), steps)


def plain_writes(game: Game, tables: int, steps: int, threads: int = 1) -> Trial:
    """The limit for `batch_steps`: only filling the observations. A step's arrays take turns in two blocks too."""
    blocks = np.empty((2, tables, game.observation_size), np.int8)

    def fill(block: Array, start: int, stop: int) -> None:
        block[start:stop].fill(1)

    def work() -> None:
        for step in range(steps):
            Runner().run(functools.partial(fill, blocks[step % 2]), tables, threads, TABLES_FOR_A_THREAD)

    return timed(tables * steps, work)


def _scripts(game: Game, agent: Agent | None, count: int) -> list[tuple[list[int], int]]:
    """Each seed's actions, and how many of them were real choices."""
    chance = random.Random(0)
    scripts = []
    for seed in range(count):
        table = Table(game, seed)
        actions = []
        choices = 0
        while not table.done:
            legal = table.legal_actions()
            actions.append(engine_of(game).number(agent.act(table.view(table.seat)) if agent else chance.choice(legal)))
            choices += len(legal) > 1
            table.play(actions[-1])
        scripts.append((actions, choices))
    return scripts


def pettingzoo_steps(game: Game, count: int = 40) -> Trial:
    return turns(TurnEnv(game), [actions for actions, _ in _scripts(game, None, count)])


def turns(env: Any, scripts: list[list[int]]) -> Trial:
    """A PettingZoo environment's `last` and `step`, through each seed's actions."""

    def trial() -> tuple[float, float]:
        took = 0.0
        for seed, actions in enumerate(scripts):
            env.reset(seed)
            began = time.perf_counter()
            for action in actions:
                env.last()
                env.step(action)
            took += time.perf_counter() - began
        return sum(map(len, scripts)), took

    return trial


def vector_steps(game: Game, envs: int, mode: str, steps: int) -> Trial:
    """A Gymnasium vector environment against heuristic opponents: `vector_entry_point` is ours, or `sync`."""
    env = gymnasium.make_vec("trickgym/Game-v0", envs, mode, game=game)
    chance = np.random.default_rng(0)
    info = env.reset(seed=0)[1]

    def trial() -> tuple[float, float]:
        nonlocal info
        took = 0.0
        for _ in range(steps):
            actions = random_actions(info["action_mask"], chance)
            began = time.perf_counter()
            info = env.step(actions)[-1]
            took += time.perf_counter() - began
        return envs * steps, took

    return trial


def maskable_ppo_seconds(game: Game, envs: int = 64, steps: int = 128) -> tuple[float, float]:
    """The seconds that MaskablePPO, as it comes, takes over one rollout and its update; and the environment's part."""
    require("torch", "train").set_num_threads(1)
    with needing("train"):
        from trickgym.envs.adapters.sb3 import SeatVecEnv
    env = SeatVecEnv(agents_for, envs, 0, game=game)
    inside = []

    def clocked(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        began = time.perf_counter()
        result = method(*args, **kwargs)
        inside.append(time.perf_counter() - began)
        return result

    env.reset()
    env.step(env.action_masks().argmax(axis=1))  # compiles
    for name in ("step", "env_method"):
        setattr(env, name, functools.partial(clocked, getattr(env, name)))
    model = require("sb3_contrib", "train").MaskablePPO("MlpPolicy", env, n_steps=steps, device="cpu")
    return timed(1, lambda: model.learn(envs * steps))()[1], sum(inside)


def random_network(game: Game) -> Policy:
    """Half of its units fire. Fewer do in a trained network, which therefore runs faster in the kernels."""
    chance = np.random.default_rng(0)
    sizes = (profile_of(game).sizes(game)[0], NETWORK_WIDTH, NETWORK_WIDTH, OUTPUTS)
    layers = [
        (chance.standard_normal((outputs, inputs), np.float32) / 16, np.zeros(outputs, np.float32))
        for inputs, outputs in itertools.pairwise(sizes)
    ]
    return Policy(game, "a random network", layers)


def network_decisions(game: Game, network: Policy, count: int = 500) -> Trial:
    """Only real choices count, since forced moves never reach the network. The play itself is included."""
    choices = np.mean([choices for _, choices in _scripts(game, network, 300)])
    return timed(count * float(choices), lambda: simulate(game, network, count))


def torch_decisions(network: Policy, batches: int = 4) -> Trial:
    """The same network's forward pass alone, with no game around it."""
    torch = require("torch", "train")
    torch.set_num_threads(1)
    layers = [(torch.from_numpy(weight), torch.from_numpy(bias)) for weight, bias in network.layers]
    features = (torch.rand(TORCH_BATCH, layers[0][0].shape[1]) < 0.2).float()

    def work() -> None:
        with torch.inference_mode():
            for _ in range(batches):
                x = features
                for weight, bias in layers[:-1]:
                    x = torch.nn.functional.linear(x, weight, bias).relu_()
                torch.nn.functional.linear(x, *layers[-1])

    return timed(TORCH_BATCH * batches, work)


def rounds(values: Mapping[str, Any]) -> Trial:
    """Whole rounds of `trickgym train`, with these settings: playing the hands, and the updates."""
    with needing("train"):
        from trickgym.train.learner import Learner
        from trickgym.train.ranks import Ranks, pick_device
        from trickgym.train.settings import Settings
    settings = Settings.of({"steps": 10**12, **values})
    learner = Learner(settings, Ranks(), pick_device(settings.device))
    return timed(settings.round_size, learner.round)  # a round ends by fetching its figures


def training_samples(game: Game, teacher: bool) -> Trial:
    """With the default network and optimiser, which a run without a teacher would otherwise change."""
    stages = {"teacher": float(teacher), "critic": 0}
    usual = {"width": NETWORK_WIDTH, "critic_width": 128, "optimizer": "soap", "entropy": 0.02}
    return rounds({"game": game.name, "rules": game.options, "round_size": 8192} | stages | usual)
