"""MaskablePPO, by a recipe that does not collapse into passing.

From nothing, passing is right while the card play is bad, and the policy stops bidding before it learns to play. So it
reads the features, and first imitates the heuristic. PPO then plays against the heuristic.
"""

import io
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import FloatSchedule

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.games import spread_of
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.networks.sb3 import MODEL_FILE, recipes_network
from trickgym.envs.adapters.sb3 import SeatVecEnv
from trickgym.envs.batches.batch import Batch
from trickgym.envs.support.errors import InputError
from trickgym.envs.support.files import write_whole
from trickgym.train import folder
from trickgym.train.folder import Point
from trickgym.train.named import Named
from trickgym.train.ranks import Ranks, pick_device
from trickgym.train.run import CURVE_DEALS, CURVE_SEED, Callback, Outcome
from trickgym.train.settings import Settings
from trickgym.train.threads import torch_threads

USED = {"game", "rules", "seed", "minutes", "steps", "threads", "device", "against", "width", "depth", "teacher"}
_ENVS = 256
_STEPS = 32
_BATCH = 1024
_POINTS = 10
_DEFAULTS = {"teacher": 0.25, "width": 128}
_RATE = 1e-3  # it falls to zero
_IMITATION_RATE = 2e-3
_IMITATION_TABLES = 512
_STRAYING = 0.1


def _imitator(model: MaskablePPO, settings: Settings) -> Callable[[], int]:
    """Returns a function that makes one update towards the heuristic's moves, and gives their number."""
    game = settings.played().replace(episode="hand")
    batch = Batch(game, _IMITATION_TABLES, settings.seed, skip_forced=True, features=True)
    teacher = Heuristic(game)
    optimizer = torch.optim.Adam(model.policy.parameters(), _IMITATION_RATE)
    chance = np.random.default_rng(settings.seed)
    step = batch.reset()

    def update() -> int:
        nonlocal step
        actions = teacher.act(batch.views())
        distribution = model.policy.get_distribution(model.policy.obs_to_tensor(step.obs)[0], step.mask)
        optimizer.zero_grad()
        (-distribution.log_prob(torch.as_tensor(actions, device=model.device)).mean()).backward()
        optimizer.step()
        any_legal = (chance.random(step.mask.shape) + step.mask).argmax(axis=1)
        step = batch.step(np.where(chance.random(len(actions)) < _STRAYING, any_legal, actions))
        return len(actions)

    return update


def _save(model: MaskablePPO, out: Path) -> None:
    """Weights that are not finite never replace the last that were."""
    if all(weight.isfinite().all() for weight in model.policy.parameters()):
        model.save(file := io.BytesIO())
        write_whole(out / MODEL_FILE, file.getvalue())


def train(
    values: Mapping[str, Any],
    out: Path | None = None,
    resume: bool = False,
    callback: Callback | None = None,
    *,
    named: Collection[str] = (),
) -> Outcome:
    """As `run.train`, with the settings in `USED`. `teacher` is the share of the budget spent imitating."""
    settings = Settings.of({**_DEFAULTS, **values})
    if resume or Ranks.as_launched().count > 1 or values.keys() - USED:
        raise InputError(f"--algo sb3 runs in one process, cannot resume, and takes only: {', '.join(sorted(USED))}")
    rival = Named(named).agent("against", settings.against or "heuristic", settings.played())
    device = pick_device(settings.device)
    with folder.claimed(out, settings.game) as claimed, torch_threads(1):
        return _train(settings, claimed, rival, device, callback)


def _train(settings: Settings, out: Path, rival: Agent, device: torch.device, callback: Callback | None) -> Outcome:
    game = settings.played().replace(episode="hand")
    env = SeatVecEnv(specs.agents_for, _ENVS, None, game=game, opponents=rival, skip_forced=True, features=True)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=_RATE,
        n_steps=_STEPS,
        batch_size=_BATCH,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.01,
        vf_coef=0.5 / spread_of(game) ** 2,
        policy_kwargs=recipes_network([settings.width] * settings.depth),
        seed=settings.seed % 2**32,
        device=device,
    )
    model.set_logger(configure(str(out), ["tensorboard"]))
    imitate = _imitator(model, settings)
    curve: list[Point] = []
    began = time.perf_counter()
    steps = 0
    progress = 0.0
    try:
        while progress < 1:
            stage = "imitation" if progress < settings.teacher else "ppo"
            if stage == "imitation":
                steps += imitate()
            else:
                model.learning_rate = _RATE * (1 - settings.self_play_progress(progress))
                model.lr_schedule = FloatSchedule(model.learning_rate)
                model.learn(_ENVS * _STEPS, reset_num_timesteps=False)
                steps += _ENVS * _STEPS
            seconds = time.perf_counter() - began
            progress = settings.progress(steps, seconds)
            figures = {"steps": steps, "seconds": seconds, "progress": min(progress, 1), "stage": stage}
            if min(progress, 1) * _POINTS >= len(curve) + 1:
                result = evaluate(game, model, rival, CURVE_DEALS // 4, settings.seed_beyond(CURVE_SEED))
                curve.append(Point.of(seconds, steps, stage, result))
                figures |= curve[-1].figures()
                _save(model, out)
            if callback:
                callback(figures)
    except BaseException as error:
        _save(model, out)
        error.add_note(f"The model is saved in {out}.")
        raise
    finally:
        model.logger.close()
    folder.save_curve(out, f"{game.name}, MaskablePPO against {rival.name}", curve)
    return Outcome(settings, out, steps, seconds, specs.agent(model, game), rival)
