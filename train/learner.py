"""One round of learning at a time: gather decisions, then update on each of them once.

All that is random in a round comes from the seed, the round's number and the rank, so a run that is
resumed carries on exactly as it would have.
"""

import dataclasses
import enum
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.checkpoint import Checkpoint
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.kit import packed
from trickgym.agents.policy import Policy, layers_of, tensors_of
from trickgym.envs.core.errors import InputError
from trickgym.envs.core.players import OUTSIDE
from trickgym.envs.core.state import Array
from trickgym.train import experience, tables
from trickgym.train.model import Model, ppo_loss, self_teacher_loss, teacher_loss
from trickgym.train.optimizer import Adam, Soap
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.tables import Guest

_GUIDED = 0.6  # of the moves that lead to the teacher's positions, the heuristic's share
_LEAST_LIKELY = 0.02  # of the actions that the self-teacher plays out
_CRITIC_RATE = 1e-3
_WARM_UP_SIZE = 16
_POOL_SIZE = 8  # past networks, taken at even steps through the run


class Stage(enum.IntEnum):
    TEACHER = 0
    CRITIC = 1
    PPO = 2
    SELF_TEACHER = 3


@dataclass
class Counters:
    rounds: int = 0
    steps: int = 0  # decisions learned from, over all ranks
    seconds: float = 0.0
    stage: int = Stage.TEACHER


class Learner:
    def __init__(self, settings: Settings, ranks: Ranks, device: torch.device) -> None:
        self.settings, self.ranks, self.game = settings, ranks, settings.played()
        self.counters = Counters()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            self.model = Model(settings)
        self.policy_optimizer = (Soap if settings.optimizer == "soap" else Adam)(self.model.policy)
        self.critic_optimizer = Adam(self.model.critic)
        self._state = nn.ModuleDict(
            {
                "model": self.model,
                "policy_optimizer": self.policy_optimizer,
                "critic_optimizer": self.critic_optimizer,
            }
        ).to(device)
        self._heuristic = Heuristic(self.game)
        self._blanks = tables.variants(self.game, np.random.default_rng(settings.seed))
        self._pool: deque[Policy] = deque(maxlen=_POOL_SIZE)
        self.against: Agent | None = specs.agent(settings.against, self.game) if settings.against else None
        if self.against and self.against._player().chooser == OUTSIDE:
            raise InputError(f"training needs a compiled opponent, and {settings.against} runs in Python")

    @property
    def progress(self) -> float:
        return self.settings.progress(self.counters.steps, self.counters.seconds)

    def policy(self) -> Policy:
        return Policy(self.game, "the network", self.model.export())

    def start_from(self, spec: str) -> None:
        """Take a trained network's weights in place of random ones."""
        trained = specs.agent(spec, self.game)
        if not isinstance(trained, Policy):
            raise InputError(f"start must be policy or a checkpoint, not {trained.name}")
        width, depth = len(trained._layers[0][1]), len(trained._layers) - 1
        if (width, depth) != (self.settings.width, self.settings.depth):
            raise InputError(f"to start from {trained.name}, set width = {width} and depth = {depth}")
        self.model.adopt(trained._layers)

    def warm_up(self) -> None:
        """Compile the kernels, which the clock should not count."""
        self._gather(Stage.TEACHER, _WARM_UP_SIZE, np.random.default_rng(0))

    def round(self) -> dict[str, float]:
        """Returns the mean of each loss."""
        s, counters = self.settings, self.counters
        stage = Stage(max(counters.stage, self._stage_due()))
        random = np.random.default_rng([s.seed, counters.rounds, self.ranks.rank])
        self.ranks.share(list(self.model.policy.parameters()))
        samples = self._gather(stage, s.round_size, random)
        losses = self._update(stage, samples, random)
        counters.stage = int(stage)
        counters.rounds += 1
        counters.steps += len(samples) * self.ranks.count
        return losses

    def _stage_due(self) -> Stage:
        s = self.settings
        if self.progress < s.teacher or s.teacher == 1:
            return Stage.TEACHER
        if s.self_teacher and self.progress >= 1 - s.self_teacher:
            return Stage.SELF_TEACHER
        return Stage.CRITIC if self.progress < s.teacher + s.critic else Stage.PPO

    def _gather(self, stage: Stage, size: int, random: np.random.Generator) -> Array:
        s, policy, teaching = self.settings, self.policy(), stage == Stage.TEACHER
        guests: list[Guest] = []
        if self.against:
            guests = [Guest(self.against, 1.0, surrounds=True)]
        elif not teaching:
            if s.pool_tables and len(self._pool) <= self._self_play_progress() * _POOL_SIZE:
                self._pool.append(policy)
            guests = [Guest(past, s.pool_tables / len(self._pool)) for past in self._pool]
            guests += [
                Guest(self._heuristic, s.heuristic_tables),
                Guest(self._heuristic, s.lone_tables, surrounds=True),
            ]
        coach = self._heuristic._player()
        plan = {
            "network": policy._player().settings,
            "coach": coach.chooser,
            "coach_settings": coach.settings,
            "coached": 0 if teaching else s.coached,
            "guided": _GUIDED if teaching else 0,
            "roll_out": stage in (Stage.TEACHER, Stage.SELF_TEACHER),
            "least_likely": 0 if teaching else _LEAST_LIKELY,
            "self_taught": not teaching,
            "skip_ties": s.skip_ties and not teaching,
        }
        return experience.gather(
            self.game,
            size,
            packed(experience.Plan, plan),
            tables.starts(self.game, self._blanks, s.vary, random),
            tables.lineups(self.game, guests, random),
            coach if teaching else policy._player(),
            int(random.integers(2**63)),
            s.threads,
        )

    def _self_play_progress(self) -> float:
        return max(0.0, (self.progress - self.settings.teacher) / max(1 - self.settings.teacher, 1e-9))

    def _update(self, stage: Stage, samples: Array, random: np.random.Generator) -> dict[str, float]:
        s, model, left = self.settings, self.model, 1 - self._self_play_progress()
        rate, entropy = s.learning_rate * min(1, 2 * left), s.entropy * (0.25 + 0.75 * left)
        if stage == Stage.TEACHER:
            rate = s.teacher_rate * max(0.05, 1 - self.progress / s.teacher)
        if stage in (Stage.CRITIC, Stage.PPO):
            with torch.no_grad():
                parts = np.split(samples, len(samples) // s.batch_size)
                values = torch.cat([model.values(part) for part in parts]).cpu().numpy()
            gains = experience.advantages(samples["following"], samples["outcome"] / model.spread, values, s.gae_lambda)
        batches = random.permutation(len(samples)).reshape(-1, s.batch_size)
        totals: dict[str, float] = {}
        for rows in batches:
            batch = samples.take(rows)
            losses: dict[str, Tensor] = {}
            if stage == Stage.TEACHER:
                losses["teacher"] = teacher_loss(model, batch)
            elif stage == Stage.SELF_TEACHER:
                losses["self_teacher"] = self_teacher_loss(model, batch, entropy)
            else:
                losses["critic"] = (model.values(batch) - model.tensor(values[rows] + gains[rows])).square().mean()
                if stage == Stage.PPO:
                    losses["ppo"] = ppo_loss(model, batch, gains[rows], s.clip, entropy)
            torch.stack(list(losses.values())).sum().backward()
            self.ranks.average_gradients(list(model.parameters()))
            if stage != Stage.CRITIC:
                self.policy_optimizer.step(rate)
            if "critic" in losses:
                self.critic_optimizer.step(_CRITIC_RATE * max(left, 0.2))
            for name, loss in losses.items():
                totals[name] = totals.get(name, 0.0) + loss.item() / len(batches)
        return totals

    def snapshot(self, notes: dict[str, Any]) -> Checkpoint:
        """Everything needed to carry on. It holds the policy too, so it is also an agent."""
        tensors = {name: tensor.cpu().numpy() for name, tensor in self._state.state_dict().items()}
        for number, past in enumerate(self._pool):
            tensors |= tensors_of(past._layers, f"pool.{number}")
        about = {"settings": dataclasses.asdict(self.settings), "counters": dataclasses.asdict(self.counters)}
        return Checkpoint(self.game, tensors | tensors_of(self.model.export()), about | notes)

    def restore(self, saved: Checkpoint) -> None:
        self._state.load_state_dict({name: torch.tensor(saved.tensors[name]) for name in self._state.state_dict()})
        self.counters = Counters(**saved.notes["counters"])
        while len(self._pool) < _POOL_SIZE and (layers := layers_of(saved.tensors, f"pool.{len(self._pool)}")):
            self._pool.append(Policy(self.game, "a past network", layers))
