"""One round of learning at a time: gather decisions, then update on each of them once.

All that is random in a round comes from the seed, the round's number and the rank, so a run that is
resumed carries on exactly as it would have.
"""

import dataclasses
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from trickgym.agents import specs
from trickgym.agents.base import Agent, Compiled
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.networks.checkpoint import Checkpoint
from trickgym.agents.networks.policy import Policy, layers_of, tensors_of, trained
from trickgym.envs.errors import InputError
from trickgym.envs.jit.record import Array, packed
from trickgym.envs.jit.threads import Runner
from trickgym.train import experience, tables
from trickgym.train.model import ActorCritic
from trickgym.train.optimizer import Adam, Soap
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import STAGES, Stage, Teacher, stage_due
from trickgym.train.tables import Guest

_POOL_SIZE = 8  # past networks, taken at even steps through the run


@dataclass
class Counters:
    rounds: int = 0
    steps: int = 0  # decisions learned from, over all ranks
    seconds: float = 0.0
    stage: int = 0  # an index into STAGES


class Learner:
    def __init__(self, settings: Settings, ranks: Ranks, device: torch.device) -> None:
        self.settings, self.ranks, self.game = settings, ranks, settings.played()
        self.counters = Counters()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            self.model = ActorCritic(settings)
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
        if self.against and not isinstance(self.against, Compiled):
            raise InputError(f"training needs a compiled opponent, and {settings.against} runs in Python")

    @property
    def progress(self) -> float:
        return self.settings.progress(self.counters.steps, self.counters.seconds)

    def policy(self) -> Policy:
        return Policy(self.game, "the network", self.model.export())

    def start_from(self, spec: str) -> None:
        """Take a trained network's weights in place of random ones."""
        start = trained(specs.agent(spec, self.game), "start")
        width, depth = len(start.layers[0][1]), len(start.layers) - 1
        if (width, depth) != (self.settings.width, self.settings.depth):
            raise InputError(f"to start from {start.name}, set width = {width} and depth = {depth}")
        self.model.adopt(start.layers)

    def warm_up(self) -> None:
        """Compile the kernels, which the clock should not count."""
        self.gather(Teacher(self.settings), 0, np.random.default_rng(0))

    def round(self) -> dict[str, float]:
        """Returns the mean of each of the stage's figures."""
        s, counters, progress = self.settings, self.counters, self.progress
        counters.stage = max(counters.stage, stage_due(s, progress))
        stage = STAGES[counters.stage](s)
        random = np.random.default_rng([s.seed, counters.rounds, self.ranks.rank])
        self.ranks.share(list(self.model.policy.parameters()))

        samples = self.gather(stage, s.round_size, random)
        lesson, rates = stage.lesson(self.model, samples, progress), stage.rates(progress)
        batches = random.permutation(len(samples)).reshape(-1, s.batch_size)
        means: dict[str, float] = {}
        for rows in batches:
            figures = lesson(rows)
            torch.stack([figure for name, figure in figures.items() if name.startswith("loss/")]).sum().backward()
            self.ranks.average_gradients(list(self.model.parameters()))
            for optimizer, rate in zip((self.policy_optimizer, self.critic_optimizer), rates, strict=True):
                if rate is not None:
                    optimizer.step(rate)
            for name, figure in figures.items():
                means[name] = means.get(name, 0.0) + figure.item() / len(batches)

        counters.rounds += 1
        counters.steps += len(samples) * self.ranks.count
        return means

    def gather(self, stage: Stage, size: int, random: np.random.Generator) -> Array:
        runner, policy = Runner(), self.policy()
        network, coach = policy.as_player(runner), self._heuristic.as_player(runner)
        guests = self._guests(stage, policy, runner)
        plan = {"network": network.settings, "coach": coach.chooser, "coach_settings": coach.settings}
        return experience.gather(
            self.game,
            size,
            packed(experience.Plan, plan | stage.plan()),
            tables.starts(self.game, self._blanks, self.settings.vary, random),
            tables.lineups(self.game, guests, random),
            (network if stage.self_play else coach).addresses,
            int(random.integers(2**63)),
            runner,
            self.settings.threads,
        )

    def _guests(self, stage: Stage, policy: Policy, runner: Runner) -> list[Guest]:
        s, heuristic = self.settings, self._heuristic.as_player(runner)
        if self.against:
            return [Guest(self.against.as_player(runner), 1.0, surrounds=True)]
        if not stage.self_play:
            return []
        if s.pool_tables and len(self._pool) <= s.self_play_progress(self.progress) * _POOL_SIZE:
            self._pool.append(policy)
        pool = [Guest(past.as_player(runner), s.pool_tables / len(self._pool)) for past in self._pool]
        return [*pool, Guest(heuristic, s.heuristic_tables), Guest(heuristic, s.lone_tables, surrounds=True)]

    def snapshot(self, notes: dict[str, Any]) -> Checkpoint:
        """Everything needed to carry on. It holds the policy too, so it is also an agent."""
        tensors = {name: tensor.cpu().numpy().copy() for name, tensor in self._state.state_dict().items()}
        for number, past in enumerate(self._pool):
            tensors |= tensors_of(past.layers, f"pool.{number}")
        about = {"settings": dataclasses.asdict(self.settings), "counters": dataclasses.asdict(self.counters)}
        return Checkpoint(self.game, tensors | tensors_of(self.model.export()), about | notes)

    def restore(self, saved: Checkpoint) -> None:
        self._state.load_state_dict({name: torch.tensor(saved.tensors[name]) for name in self._state.state_dict()})
        self.counters = Counters(**saved.notes["counters"])
        while len(self._pool) < _POOL_SIZE and (layers := layers_of(saved.tensors, f"pool.{len(self._pool)}")):
            self._pool.append(Policy(self.game, "a past network", layers))
