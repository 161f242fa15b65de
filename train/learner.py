"""One round of learning at a time: gather decisions, then update on each of them once.

All that is random in a round comes from the seed, the round's number and the rank, so a run that is
resumed carries on exactly as it would have.
"""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents import specs
from trickgym.agents.networks.checkpoint import Checkpoint
from trickgym.agents.networks.policy import Policy, layers_of, reads_further, tensors_of, trained
from trickgym.envs.errors import InputError
from trickgym.envs.game import Game
from trickgym.envs.place import place_for
from trickgym.train.collectors import hands, lockstep
from trickgym.train.collectors.company import Company
from trickgym.train.experience import Experience
from trickgym.train.model import ActorCritic, CallersModule, Model
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import STAGES, Stage, stage_due

Network: TypeAlias = Callable[[Game], Any]  # builds a caller's module
_ONLY_OURS = ("teacher", "critic", "self_teacher", "pool_tables", "start", "further_features")
_WORDS_FOR_OURS = {"optimizer": "soap", "collector": "hands", "precision": "bfloat16"}


@dataclass
class Counters:
    rounds: int = 0
    steps: int = 0  # decisions learned from, over all ranks
    seconds: float = 0.0
    stage: int = 0  # an index into STAGES


@contextlib.contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Torch's own generators, which a caller's module may draw on too. They are put back afterwards."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] * on_gpu):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


def _check_fits_a_module(settings: Settings) -> None:
    wrong = [name for name in _ONLY_OURS if getattr(settings, name)]
    wrong += [f"{name}={word}" for name, word in _WORDS_FOR_OURS.items() if getattr(settings, name) == word]
    if wrong:
        raise InputError(f"your own network cannot be trained with {', '.join(wrong)}; only ours can")


def _first_network(settings: Settings) -> Policy:
    """The one that `Settings.start` names."""
    spec, game = settings.start, settings.played()
    made_for = Policy.game_of(Path(spec)) if spec not in specs.NAMES and os.path.exists(spec) else game  # noqa: PTH110
    start = trained(specs.agent(spec, made_for if made_for.name == game.name else game), "start")
    width, depth = len(start.layers[0][1]), len(start.layers) - 1
    if (width, depth) != (settings.width, settings.depth):
        raise InputError(f"to start from {start.name}, set width = {width} and depth = {depth}")
    return start


class Learner:
    """One that is `resuming` leaves `Settings.start` alone, since that file may be gone."""

    def __init__(
        self,
        settings: Settings,
        ranks: Ranks,
        device: torch.device,
        network: Network | None = None,
        resuming: bool = False,
    ) -> None:
        if network:
            _check_fits_a_module(settings)
        start = _first_network(settings) if settings.start and not resuming else None
        if start and reads_further(start.game, start.layers):
            settings = dataclasses.replace(settings, further_features=True)
        self.settings, self.ranks, self.game = settings, ranks, settings.played()
        self.counters, self.company = Counters(), Company(settings)
        with _seeded(settings.seed, device):
            self.model: Model = CallersModule(settings, network(self.game)) if network else ActorCritic(settings)
        if start:
            cast(ActorCritic, self.model).adopt(start.layers)
        self.optimizers = self.model.optimizers(settings.optimizer)
        parts = {f"{name}_optimizer": optimizer for name, optimizer in self.optimizers.items()}
        self._state = nn.ModuleDict({"model": self.model, **parts}).to(device)
        self._place = place_for(self.game, device if device.type == "cuda" and self.company.fits_a_gpu else "cpu")

    @property
    def progress(self) -> float:
        return self.settings.progress(self.counters.steps, self.counters.seconds)

    def warm_up(self) -> None:
        """Compile the kernels, which the clock should not count."""
        s, random = self.settings, np.random.default_rng(0)
        if s.teacher or s.self_teacher or s.collector == "hands":
            hands.gather(self.company, cast(Policy, self.model.agent()), {}, False, 0, random)
        if s.collector == "lockstep":
            lockstep.LockstepTables(self.company, self._place, self.model.reads_observations, 0, random).begin()

    def round(self) -> dict[str, float]:
        """Returns the mean of each of the stage's figures."""
        s, counters, progress, model = self.settings, self.counters, self.progress, self.model
        counters.stage = max(counters.stage, stage_due(s, progress))
        stage = STAGES[counters.stage](s)
        random = np.random.default_rng([s.seed, counters.rounds, self.ranks.rank])
        self.ranks.share(list(model.parameters()))

        rates, sums = stage.rates(progress), dict[str, Tensor]()
        with _seeded(int(random.spawn(1)[0].integers(2**63)), model.device):
            experience = self.gather(stage, random)
            batches = torch.from_numpy(random.permutation(s.round_size)).to(model.device).split(s.batch_size)
            for rows in batches:
                figures = stage.figures(model, experience.take(rows), progress)
                torch.stack([figure for name, figure in figures.items() if name.startswith("loss/")]).sum().backward()
                self.ranks.average_gradients(list(model.parameters()))
                for name, optimizer in self.optimizers.items():
                    if name in rates:
                        optimizer.step(rates[name])
                sums = {name: sums.get(name, 0) + figure.detach() for name, figure in figures.items()}

        means = dict(zip(sums, (torch.stack(list(sums.values())) / len(batches)).tolist(), strict=True))
        if not all(map(math.isfinite, means.values())):
            raise InputError("the loss is no longer a number: lower learning_rate, or look for NaN in your network")
        counters.rounds += 1
        counters.steps += s.round_size * self.ranks.count
        return means

    def gather(self, stage: Stage, random: np.random.Generator) -> Experience:
        s = self.settings
        if stage.self_play:
            self.company.remember(self.model.agent, self.progress)
        if stage.needs_gains and s.collector == "lockstep":
            return lockstep.gather(self.company, self._place, self.model, s, random)
        model = cast(ActorCritic, self.model)
        samples = hands.gather(self.company, model.agent(), stage.plan(), stage.self_play, s.round_size, random)
        return hands.as_experience(samples, model, s, stage.needs_gains)

    def snapshot(self, notes: dict[str, Any]) -> Checkpoint:
        """Everything needed to carry on. With our own network it holds the policy too, so it is also an agent."""
        tensors = {name: tensor.cpu().numpy().copy() for name, tensor in self._state.state_dict().items()}
        for number, past in enumerate(self.company.pool):
            tensors |= tensors_of(past.layers, f"pool.{number}")
        tensors |= tensors_of(self.model.export()) if isinstance(self.model, ActorCritic) else {}
        about = {"settings": dataclasses.asdict(self.settings), "counters": dataclasses.asdict(self.counters)}
        return Checkpoint(self.game, tensors, about | notes)

    def restore(self, saved: Checkpoint) -> None:
        wanted = {name: tensor.shape for name, tensor in self._state.state_dict().items()}
        held = {name: array.shape for name, array in saved.tensors.items() if not name.startswith(("policy.", "pool."))}
        if wanted != held:
            how = "without network=" if layers_of(saved.tensors) else "from Python, with the same network="
            raise InputError(f"this run trained another network: resume it {how}")
        self._state.load_state_dict({name: torch.tensor(saved.tensors[name]) for name in wanted})
        self.counters, pool = Counters(**saved.notes["counters"]), self.company.pool
        while len(pool) != pool.maxlen and (layers := layers_of(saved.tensors, f"pool.{len(pool)}")):
            pool.append(Policy(self.game, "a past network", layers))
