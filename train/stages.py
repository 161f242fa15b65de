"""The stages of a run. Each says how its hands are played, how fast it learns, and what it learns from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from trickgym.envs.jit.record import Array
from trickgym.train.experience import advantages
from trickgym.train.model import ILLEGAL, ActorCritic
from trickgym.train.settings import Settings

Figures = dict[str, Tensor]  # for the log; those named "loss/..." are summed and minimised
Lesson = Callable[[Array], Figures]  # from the rows of a batch
_GUIDED = 0.6  # of the moves that lead to the teacher's positions, the heuristic's share
_LEAST_LIKELY = 0.02  # of the actions that the self-teacher plays out
_CRITIC_RATE = 1e-3


class Rates(NamedTuple):
    """Learning rates; None for a network that the stage leaves alone."""

    policy: float | None
    critic: float | None


def _entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(1).mean()


class Stage(ABC):
    """`progress` is the share of the budget spent."""

    name: ClassVar[str]
    self_play: ClassVar[bool] = True  # if not, the heuristic finishes the rollouts, and no guest is seated

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def plan(self) -> dict[str, float]:
        """Fields of `experience.Plan`."""
        return {"coached": self.settings.coached}

    @abstractmethod
    def rates(self, progress: float) -> Rates: ...

    @abstractmethod
    def lesson(self, model: ActorCritic, samples: Array, progress: float) -> Lesson: ...

    def _left(self, progress: float) -> float:
        return 1 - self.settings.self_play_progress(progress)

    def _policy_rate(self, progress: float) -> float:
        return self.settings.learning_rate * min(1, 2 * self._left(progress))

    def _entropy_weight(self, progress: float) -> float:
        return self.settings.entropy * (0.25 + 0.75 * self._left(progress))


class Teacher(Stage):
    """Regress scores on the heuristic's rollouts, both centred over the legal actions to remove the deal's luck."""

    name, self_play = "teacher", False

    def plan(self) -> dict[str, float]:
        return {"guided": _GUIDED, "roll_out": True}

    def rates(self, progress: float) -> Rates:
        return Rates(self.settings.teacher_rate * max(0.05, 1 - progress / self.settings.teacher), None)

    def lesson(self, model: ActorCritic, samples: Array, progress: float) -> Lesson:
        def figures(rows: Array) -> Figures:
            batch = samples.take(rows)
            scores, legal = model.scores(batch)
            outcomes = model.tensor(batch["rollouts"][:, : model.choices]).nan_to_num() / model.spread
            errors, choices = torch.where(legal, scores - outcomes, 0), legal.sum(1, keepdim=True)
            centred = (errors - errors.sum(1, keepdim=True) / choices) * legal
            return {"loss/teacher": (centred.square() / choices).sum(1).mean()}

        return figures


class Critic(Stage):
    """Teach the critic alone to predict outcomes."""

    name = "critic"

    def rates(self, progress: float) -> Rates:
        return Rates(None, _CRITIC_RATE * max(self._left(progress), 0.2))

    def lesson(self, model: ActorCritic, samples: Array, progress: float) -> Lesson:
        with torch.no_grad():
            parts = np.split(samples, len(samples) // self.settings.batch_size)
            values = torch.cat([model.values(part) for part in parts]).cpu().numpy()
        gains = advantages(samples["following"], samples["outcome"] / model.spread, values, self.settings.gae_lambda)
        explained = torch.tensor(1 - gains.var() / max((values + gains).var(), 1e-9))

        def figures(rows: Array) -> Figures:
            batch = samples.take(rows)
            loss = (model.values(batch) - model.tensor(values[rows] + gains[rows])).square().mean()
            more = self._policy_figures(model, batch, model.tensor(gains[rows]), progress)
            return {"loss/critic": loss, "critic/explained_variance": explained} | more

        return figures

    def _policy_figures(self, model: ActorCritic, batch: Array, gains: Tensor, progress: float) -> Figures:
        return {}


class Ppo(Critic):
    """Self-play: the critic goes on learning, and the policy follows its advantages."""

    name = "ppo"

    def rates(self, progress: float) -> Rates:
        return super().rates(progress)._replace(policy=self._policy_rate(progress))

    def _policy_figures(self, model: ActorCritic, batch: Array, gains: Tensor, progress: float) -> Figures:
        log_policy, chosen, clip = (
            model.log_policy(batch),
            batch["chosen"].astype(np.int64)[:, None],
            self.settings.clip,
        )
        before = model.tensor(np.take_along_axis(batch["probabilities"], chosen, 1))
        ratio = (log_policy.gather(1, model.tensor(chosen)).exp() / before).squeeze(1)
        surrogate = torch.minimum(ratio * gains, ratio.clamp(1 - clip, 1 + clip) * gains)
        entropy, moved = _entropy(log_policy), ratio.detach()
        return {
            "loss/ppo": -surrogate.mean() - self._entropy_weight(progress) * entropy,
            "policy/entropy": entropy,
            "policy/kl": (moved - 1 - moved.log()).mean(),
            "policy/clipped": ((moved - 1).abs() > clip).float().mean(),
        }


class SelfTeacher(Stage):
    """The policy gradient summed over every action that the network played out, rather than sampled from one."""

    name = "self teacher"

    def plan(self) -> dict[str, float]:
        trying = {"roll_out": True, "least_likely": _LEAST_LIKELY, "self_taught": True}
        return super().plan() | trying | {"skip_ties": self.settings.skip_ties}

    def rates(self, progress: float) -> Rates:
        return Rates(self._policy_rate(progress), None)

    def lesson(self, model: ActorCritic, samples: Array, progress: float) -> Lesson:
        def figures(rows: Array) -> Figures:
            batch = samples.take(rows)
            log_policy = model.log_policy(batch)
            outcomes = model.tensor(batch["rollouts"][:, : model.choices]) / model.spread
            among_tried = torch.where(outcomes.isnan(), ILLEGAL, log_policy).softmax(1)
            expected, entropy = (among_tried * outcomes.nan_to_num()).sum(1).mean(), _entropy(log_policy)
            return {
                "loss/self_teacher": -expected - self._entropy_weight(progress) * entropy,
                "policy/entropy": entropy,
            }

        return figures


STAGES: tuple[type[Stage], ...] = (Teacher, Critic, Ppo, SelfTeacher)  # in order; a checkpoint holds an index into this


def stage_due(settings: Settings, progress: float) -> int:
    kind: type[Stage] = Critic if progress < settings.teacher + settings.critic else Ppo
    if progress < settings.teacher or settings.teacher == 1:
        kind = Teacher
    elif settings.self_teacher and progress >= 1 - settings.self_teacher:
        kind = SelfTeacher
    return STAGES.index(kind)
