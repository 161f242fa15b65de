"""One round of learning at a time: gather decisions, then update on each of them once.

All that is random in a round comes from the seed, the round's number and the rank, so a run that is
resumed carries on exactly as it would have.
"""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents import specs
from trickgym.agents.networks.checkpoint import Checkpoint
from trickgym.agents.networks.policy import Policy, layers_of, reads_further, tensors_of, trained
from trickgym.agents.trust import running_no_code
from trickgym.envs.batches.batch import device_for
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game
from trickgym.train.collectors import hands, lockstep
from trickgym.train.collectors.opponents import Opponents
from trickgym.train.experience import Experience
from trickgym.train.model import ActorCritic, Model
from trickgym.train.own_module import COMPILED, CallersModule
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import STAGES, Stage, stage_due

Network: TypeAlias = Callable[[Game], Any]  # builds a caller's module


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
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


def as_named(setting: str, named: Collection[str]) -> AbstractContextManager[None]:
    """A spec that only a run's folder or a settings file holds may not run code."""
    advice = f"if you trust it, give {setting} yourself, as a keyword or with --set"
    return contextlib.nullcontext() if setting in named else running_no_code(advice)


def _first_network(settings: Settings) -> Policy:
    """The one that `Settings.start` names."""
    spec = settings.start
    game = settings.played()
    made_for = Policy.game_of(Path(spec)) if spec not in specs.NAMES and os.path.exists(spec) else game  # noqa: PTH110
    start = trained(specs.agent(spec, made_for if made_for.name == game.name else game), "start")
    width = len(start.layers[0][1])
    depth = len(start.layers) - 1
    if (width, depth) != (settings.width, settings.depth):
        raise InputError(f"to start from {start.name}, set width = {width} and depth = {depth}")
    return start


def _as_array(tensor: Tensor) -> Array:
    """A copy. numpy has no bfloat16, and float32 holds one exactly."""
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy().copy()


def _uncompiled(name: str) -> str:
    """So that a run resumes with or without `torch.compile`."""
    return name.replace(COMPILED, "")


class Snapshot(NamedTuple):
    """A run between two rounds."""

    state: Checkpoint  # everything needed to carry on; with our own network it is also an agent
    module: dict[str, Tensor] | None  # the weights of a caller's module, as its own class loads them


class Learner:
    """One that is `resuming` leaves `Settings.start` alone, since that file may be gone.

    `named` lists the settings that the caller gave, as opposed to a file.
    """

    def __init__(
        self,
        settings: Settings,
        ranks: Ranks,
        device: torch.device,
        network: Network | None = None,
        resuming: bool = False,
        named: Collection[str] = (),
    ) -> None:
        with as_named("start", named):
            start = _first_network(settings) if settings.start and not resuming else None
        with as_named("against", named):
            against = specs.agent(settings.against, settings.played()) if settings.against else None
        if start and reads_further(start.game, start.layers):
            settings = settings.model_copy(update={"further_features": True})
        self.settings = settings
        self.ranks = ranks
        self.game = settings.played()
        self.counters = Counters()
        self.opponents = Opponents(settings, against)
        with _seeded(settings.seed, device):
            self.model: Model = CallersModule(settings, network) if network else ActorCritic(settings)
        if start:
            cast(ActorCritic, self.model).adopt(start.layers)
        self.optimizers = self.model.optimizers(settings.optimizer)
        parts = {f"{name}_optimizer": optimizer for name, optimizer in self.optimizers.items()}
        self._state = nn.ModuleDict({"model": self.model, **parts}).to(device)
        self._tables_device = device_for(
            self.game, device if device.type == "cuda" and self.opponents.fits_a_gpu else "cpu"
        )

    @property
    def progress(self) -> float:
        return self.settings.progress(self.counters.steps, self.counters.seconds)

    def warm_up(self) -> None:
        """Compile the kernels, which the clock should not count."""
        settings = self.settings
        random = np.random.default_rng(0)
        if settings.teacher or settings.self_teacher or settings.collector == "hands":
            hands.gather(self.opponents, cast(Policy, self.model.agent()), {}, False, 0, random)
        if settings.collector == "lockstep":
            lockstep.LockstepTables(
                self.opponents, self._tables_device, self.model.reads_observations, 0, random
            ).begin()

    def round(self) -> dict[str, float]:
        """Returns the mean of each of the stage's figures."""
        settings = self.settings
        counters = self.counters
        progress = self.progress
        model = self.model
        counters.stage = max(counters.stage, stage_due(settings, progress))
        stage = STAGES[counters.stage](settings)
        random = np.random.default_rng([settings.seed, counters.rounds, self.ranks.rank])
        self.ranks.share([*model.parameters(), *model.buffers()])

        rates = stage.rates(progress)
        sums = dict[str, Tensor]()
        with _seeded(int(random.spawn(1)[0].integers(2**63)), model.device):
            experience = self.gather(stage, random)
            batches = (
                torch.from_numpy(random.permutation(settings.round_size)).to(model.device).split(settings.batch_size)
            )
            for rows in batches:
                figures = stage.figures(model, experience.take(rows), progress)
                torch.stack([figure for name, figure in figures.items() if name.startswith("loss/")]).sum().backward()
                self.ranks.average_gradients(list(model.parameters()))
                for name, optimizer in self.optimizers.items():
                    if name in rates:
                        optimizer.step(rates[name])
                sums = {name: sums.get(name, 0) + figure.detach() for name, figure in figures.items()}
            model.after_round(experience.take(batches[0]))

        means = dict(zip(sums, (torch.stack(list(sums.values())) / len(batches)).tolist(), strict=True))
        self._check_finite(means)
        counters.rounds += 1
        counters.steps += settings.round_size * self.ranks.count
        return means

    def _check_finite(self, figures: dict[str, float]) -> None:
        """A loss can be finite while its gradient is not. That leaves its mark on the weights or the optimisers."""
        learned: list[Tensor] = [weight for weight in self.model.parameters() if weight.requires_grad]
        learned += [buffer for optimizer in self.optimizers.values() for buffer in optimizer.buffers()]
        is_sound = torch.stack([tensor.isfinite().all() for tensor in learned]).all().item()
        if self.ranks.largest(not (is_sound and all(map(math.isfinite, figures.values()))))[0]:
            raise InputError(
                "the loss or its gradient is no longer a number: lower learning_rate, or look for NaN in your network"
            )

    def gather(self, stage: Stage, random: np.random.Generator) -> Experience:
        settings = self.settings
        if stage.self_play:
            self.opponents.remember(self.model.agent, self.progress)
        if stage.needs_advantages and settings.collector == "lockstep":
            return lockstep.gather(self.opponents, self._tables_device, self.model, settings, random)
        model = cast(ActorCritic, self.model)
        samples = hands.gather(
            self.opponents, model.agent(), stage.plan(), stage.self_play, settings.round_size, random
        )
        return hands.as_experience(samples, model, settings, stage.needs_advantages)

    def snapshot(self, notes: dict[str, Any]) -> Snapshot:
        tensors = {name: _as_array(tensor) for name, tensor in self._state.state_dict().items()}
        for number, past in enumerate(self.opponents.pool):
            tensors |= tensors_of(past.layers, f"pool.{number}")
        tensors |= tensors_of(self.model.export()) if isinstance(self.model, ActorCritic) else {}
        about = {"settings": self.settings.model_dump(), "counters": dataclasses.asdict(self.counters)}
        module = self.model.own_weights() if isinstance(self.model, CallersModule) else None
        return Snapshot(Checkpoint(self.game, tensors, about | notes), module)

    def restore(self, saved: Checkpoint) -> None:
        wanted = self._state.state_dict()
        held = {_uncompiled(n): array for n, array in saved.tensors.items() if not n.startswith(("policy.", "pool."))}
        if {_uncompiled(n): tensor.shape for n, tensor in wanted.items()} != {n: a.shape for n, a in held.items()}:
            how = "without network=" if layers_of(saved.tensors) else "from Python, with the same network="
            raise InputError(f"this run trained another network: resume it {how}")
        self._state.load_state_dict({name: torch.tensor(held[_uncompiled(name)]) for name in wanted})
        self.counters = Counters(**saved.notes["counters"])
        pool = self.opponents.pool
        while len(pool) != pool.maxlen and (layers := layers_of(saved.tensors, f"pool.{len(pool)}")):
            pool.append(Policy(self.game, "a past network", layers))
