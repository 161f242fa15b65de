"""One round of learning at a time: gather decisions, then update on each of them once.

All that is random in a round comes from the seed, the round's number and the rank, so a run that is
resumed carries on exactly as it would have.
"""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.base import WithProbabilities
from trickgym.agents.games import match_fitting
from trickgym.agents.networks.inputs import Inputs
from trickgym.agents.networks.module import first_positions
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.views import in_their_numbering, views_of
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import in_the_background
from trickgym.envs.support.errors import InputError, show
from trickgym.train import starting
from trickgym.train.collectors import hands, lockstep
from trickgym.train.collectors.opponents import Opponents, Trials
from trickgym.train.experience import Experience
from trickgym.train.model import Model, Own
from trickgym.train.named import Named
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.sparse import skipping_zeros
from trickgym.train.stages import STAGES, Figures, Rates, Stage, critic_figures, own_value_figures, stage_due
from trickgym.train.threads import side_by_side, using_threads

_PROBES = 64  # decisions
_MOST_AHEAD = 1 << 17  # decisions, since Ctrl-C does not stop those that are gathered ahead
_WIDE = 1 << 17  # weights in a layer
_MATCH_RATE = 0.1
_SMALLEST_SHARD = 512  # rows of a batch, for one thread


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


class Learner:
    """One that is `resuming` leaves `Settings.start` alone, since that file may be gone."""

    def __init__(
        self,
        settings: Settings,
        ranks: Ranks,
        device: torch.device,
        own: Own = Own(),  # noqa: B008
        resuming: bool = False,
        named: Named = Named(),  # noqa: B008
    ) -> None:
        self.ranks = ranks
        self.game = game = settings.played()
        self.counters = Counters()
        self.named = named
        self._loss = own.loss
        self._is_warm = False
        self.imitated: WithProbabilities | None = None
        with _seeded(settings.seed, device):
            if settings.start and not resuming:
                settings, self.model, self.imitated = starting.started(settings, own, named)
            else:
                self.model = Model(settings, own)
        self.settings = settings
        is_shared = own == Own() and device.type == "cpu"  # a caller's code need not be safe on several threads
        most = min(settings.threads, settings.batch_size // _SMALLEST_SHARD) if is_shared else 1
        self._shards = max((count for count in range(1, most + 1) if settings.batch_size % count == 0), default=1)
        against, partner = (
            named.agent(setting, spec, game) if (spec := getattr(settings, setting)) else None
            for setting in ("against", "partner")
        )
        self.opponents = Opponents(settings, against, partner)
        is_alone = not (self.imitated or self.opponents.against) and device.type == "cpu"
        self._may_gather_ahead = is_alone and settings.threads > 1 and settings.round_size <= _MOST_AHEAD
        self.ahead: dict[tuple[int, str], Future[tuple[Experience, np.random.Generator]]] = {}  # by round and stage
        self._tables = device_for(game, device if device.type == "cuda" and self.opponents.fits_a_gpu else "cpu")
        self._tables.waits = False
        self.model.modules.to(device)
        positions = first_positions(game, 7)
        with _seeded(settings.seed, device):  # lazy layers get their weights here
            self.model.check(*(self._experience(positions[rows]) for rows in ([0, 1, 2, 3], [0, 4, 5, 6])))
        self.optimizers = self.model.optimizers()
        parts = {f"{name}_optimizer": optimizer for name, optimizer in self.optimizers.items()}
        self.state = nn.ModuleDict({"model": self.model.modules, **parts}).to(device)
        if settings.learns_the_match:  # the same memory, so that it is saved, restored and shared as weights are
            self.model.modules.register_buffer("match", torch.from_numpy(self.opponents.match))

    @property
    def progress(self) -> float:
        return self.settings.progress(self.counters.steps, self.counters.seconds)

    def round(self) -> dict[str, float]:
        """Returns the mean of each figure."""
        settings = self.settings
        counters = self.counters
        progress = self.progress
        counters.stage = max(counters.stage, stage_due(settings, progress))
        stage = STAGES[counters.stage](settings)
        rates = stage.rates(progress)
        random = self._random_for(counters.rounds)
        trained = nn.ModuleList(getattr(self.model, name) for name in rates)
        weights = [weight for weight in trained.parameters() if weight.requires_grad]
        self.ranks.share([*self.model.modules.parameters(), *self.model.modules.buffers()])
        if stage.name != "teacher" and self.opponents.is_pool_due(progress):
            self.opponents.pool.append(self.model.frozen())

        sums = dict[str, Tensor]()
        with _seeded(int(random.spawn(1)[0].integers(2**63)), self.model.device):
            experience, random = self._gather_round(stage, random)
            shards = experience.batches(random.permutation(settings.round_size), settings.batch_size // self._shards)
            self.model.modules.zero_grad()
            count = len(shards)
            while shards:  # each is let go, with the inputs that it has worked out
                batch = [shards.pop() for _ in range(self._shards)]
                for figures in self._find_gradients(stage, batch, progress, weights):
                    sums = {name: sums.get(name, 0) + figure.detach() for name, figure in figures.items()}
                self.ranks.average_gradients(weights)
                self._step(rates)
            self.model.update_statistics(batch[0])
        if experience.ended is not None:
            rate = _MATCH_RATE * max(1 - settings.self_play_progress(progress), 0.2)
            self.opponents.match[:] = match_fitting.improved(self.game, self.opponents.match, experience.ended, rate)

        means = dict(zip(sums, (torch.stack(list(sums.values())) / count).tolist(), strict=True))
        self._check_finite(means)
        counters.rounds += 1
        counters.steps += settings.round_size * self.ranks.count
        return means

    def _step(self, rates: Rates) -> None:
        """The optimisers' products are worth sharing out only for a wide layer."""
        is_wide = self._shards > 1 and any(weight.numel() > _WIDE for weight in self.model.policy.parameters())
        with using_threads(self._shards) if is_wide else contextlib.nullcontext():
            for name, rate in rates.items():
                self.optimizers[name].step(rate)

    def _random_for(self, number: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, number, self.ranks.rank])

    def _gather_round(self, stage: Stage, random: np.random.Generator) -> tuple[Experience, np.random.Generator]:
        """Hands that the heuristic guides need no network, so the next round's are played while this one is learned."""
        settings, counters = self.settings, self.counters
        size = settings.round_size
        ahead = self.ahead.pop((counters.rounds, stage.name), None)
        gathered = ahead.result() if ahead else (self.gather(stage, size, random), random)
        progress = settings.progress(counters.steps + size * self.ranks.count, counters.seconds)
        trials = stage.trials(progress)
        self.ahead = {}
        if self._may_gather_ahead and trials and trials.guided and progress < min(settings.teacher, 1):
            later = self._random_for(counters.rounds + 1)
            future = in_the_background(lambda: (self._tried_out(self.opponents, trials, size, later), later))
            self.ahead = {(counters.rounds + 1, stage.name): future}
        return gathered

    def _find_gradients(
        self, stage: Stage, shards: Sequence[Experience], progress: float, weights: Sequence[Tensor]
    ) -> list[Figures]:
        """Of one batch. Its shards' are added in order, so that a seed repeats however the threads are timed."""
        if len(shards) == 1:
            figures = self.figures(stage, shards[0], progress)
            _loss_in(figures).backward()
            for weight in weights:
                if weight.grad is not None and weight.grad.is_sparse:  # as an `Embedding`'s may be
                    weight.grad = weight.grad.to_dense()
            return [figures]

        def work(shard: Experience) -> tuple[Figures, tuple[Tensor, ...]]:
            figures = self.figures(stage, shard, progress)
            return figures, torch.autograd.grad(_loss_in(figures) / len(shards), weights)

        all_figures, gradients = zip(*side_by_side(work, shards, len(shards)), strict=True)
        for weight, *parts in zip(weights, *gradients, strict=True):
            weight.grad = functools.reduce(Tensor.add_, parts).contiguous()
        return list(all_figures)

    def gather(
        self, stage: Stage, size: int, random: np.random.Generator, opponents: Opponents | None = None
    ) -> Experience:
        opponents = opponents or self.opponents
        if trials := stage.trials(self.progress):
            return self._tried_out(opponents, trials, size, random)
        return lockstep.gather(opponents, self._tables, self.model, size, random, self._shards)

    def _tried_out(self, opponents: Opponents, trials: Trials, size: int, random: np.random.Generator) -> Experience:
        model = self.model
        with skipping_zeros(model.device):
            if self.imitated and not trials.self_play:
                records, outcomes = hands.imitate(opponents, model.agent(), self.imitated, trials, size, random)
            else:
                agent = None if trials.guided else model.agent()
                records, outcomes = hands.gather(opponents, agent, trials, size, random)
        if model.by_features:
            outcomes = in_their_numbering(views_of(self.game, records, features=True), outcomes)
        return self._experience(records, rollouts=torch.from_numpy(outcomes).float() / model.spread)

    def figures(self, stage: Stage, batch: Experience, progress: float) -> Figures:
        rates = stage.rates(progress)
        figures = critic_figures(batch, self.model.values(batch)) if "critic" in rates else {}
        if "policy" in rates:
            output = self.model.output(batch)
            figures |= stage.policy_figures(batch, output, progress) | own_value_figures(batch, output)
            if self._loss:
                figures["loss/yours"] = _scalar(self._loss(batch, output.whole))
        return figures

    def warm_up(self) -> None:
        """Compile the kernels, which the clock should not count, and try the caller's loss in each stage to come."""
        if self._is_warm:
            return
        self._is_warm = True
        settings = self.settings
        usual = Opponents(settings)  # `against` may be a slow search
        edges = self.progress, settings.teacher, settings.teacher + settings.critic, 1 - settings.self_teacher
        for progress in sorted({edge for edge in edges if self.progress <= edge < 1}):
            stage = STAGES[max(self.counters.stage, stage_due(settings, progress))](settings)
            with _seeded(settings.seed, self.model.device):
                figures = self.figures(stage, self.gather(stage, _PROBES, np.random.default_rng(0), usual), progress)
            if "loss/yours" in figures and not figures["loss/yours"].isfinite():
                raise InputError(f"loss must be finite, and in the {stage.name} stage it is {figures['loss/yours']}")

    def _experience(self, records: Array, **columns: Tensor) -> Experience:
        inputs = Inputs(self._tables, self._tables.load(records), self.settings.threads)
        return self.model.experience(inputs, **columns)

    def _check_finite(self, figures: dict[str, float]) -> None:
        """A loss can be finite while its gradient is not. That leaves its mark on the weights or the optimisers."""
        learned: list[Tensor] = [weight for weight in self.model.modules.parameters() if weight.requires_grad]
        learned += [buffer for optimizer in self.optimizers.values() for buffer in optimizer.buffers()]
        is_sound = torch.stack([tensor.detach().sum(dtype=torch.float32) for tensor in learned]).isfinite().all().item()
        if self.ranks.largest(not (is_sound and all(map(math.isfinite, figures.values()))))[0]:
            raise InputError(
                "the loss or its gradient is no longer a number: lower learning_rate, or look for NaN in your network"
            )


def _loss_in(figures: Figures) -> Tensor:
    return torch.stack([figure for name, figure in figures.items() if name.startswith("loss/")]).sum()


def _scalar(loss: object) -> Tensor:
    if not (isinstance(loss, Tensor) and loss.ndim == 0 and loss.is_floating_point()):
        given = f"{loss.dtype} of shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else show(loss)
        raise InputError(f"loss(batch, output) must give a scalar tensor of floats, not {given}")
    return loss.float()
