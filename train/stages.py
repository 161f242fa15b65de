"""The stages of a run. Each says how its hands are played, how fast it learns, and what it minimises."""

from abc import ABC, abstractmethod
from typing import ClassVar, cast

import torch
from torch import Tensor

from trickgym.train.experience import Experience
from trickgym.train.model import ActorCritic, Model
from trickgym.train.settings import Settings

Figures = dict[str, Tensor]  # for the log; those named "loss/..." are summed and minimised
Rates = dict[str, float]  # for the "policy" and the "critic"; a network that has none is left alone
_GUIDED = 0.6  # of the moves that lead to the teacher's positions, the heuristic's share
_CRITIC_RATE = 1e-3


def _entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(1).mean()


def _centred(values: Tensor, tried: Tensor) -> Tensor:
    """Those of the actions that were tried, less their mean, which removes the deal's luck. The others become 0."""
    values = torch.where(tried, values, 0)
    return (values - values.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried


def _mean(losses: Tensor, tried: Tensor) -> Tensor:
    return (losses.sum(1) / tried.sum(1)).mean()


class Stage(ABC):
    """`progress` is the share of the budget spent."""

    name: ClassVar[str]
    self_play: ClassVar[bool] = True  # if not, the heuristic finishes the rollouts, and no opponent is seated
    needs_advantages: ClassVar[bool] = False  # if not, it needs rollouts, which only our own network has

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def plan(self) -> dict[str, float]:
        """Fields of `collectors.hands.Plan`."""
        return {"coached": self.settings.coached}

    @abstractmethod
    def rates(self, progress: float) -> Rates: ...

    @abstractmethod
    def figures(self, model: Model, batch: Experience, progress: float) -> Figures: ...

    def _left(self, progress: float) -> float:
        return 1 - self.settings.self_play_progress(progress)

    def _policy_rate(self, progress: float) -> float:
        return self.settings.learning_rate * min(1, 2 * self._left(progress))

    def _entropy_weight(self, progress: float) -> float:
        first = self.settings.entropy
        last = self.settings.last_entropy
        left = self._left(progress)
        return float(first**left * last ** (1 - left)) if last else first * (0.25 + 0.75 * left)


class Teacher(Stage):
    """Regress scores on the heuristic's rollouts."""

    name = "teacher"
    self_play = False

    def plan(self) -> dict[str, float]:
        return {"guided": _GUIDED, "roll_out": True}

    def rates(self, progress: float) -> Rates:
        return {"policy": self.settings.teacher_rate * max(0.05, 1 - progress / self.settings.teacher)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        errors = cast(ActorCritic, model).scores(batch) - batch.rollouts / model.spread
        tried = ~batch.rollouts.isnan()
        return {"loss/teacher": _mean(_centred(errors, tried).square(), tried)}


class Critic(Stage):
    """Teach the critic alone to predict outcomes."""

    name = "critic"
    needs_advantages = True

    def rates(self, progress: float) -> Rates:
        return {"critic": _CRITIC_RATE * max(self._left(progress), 0.2)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        return self._critic_figures(batch, cast(ActorCritic, model).values(batch))

    def _critic_figures(self, batch: Experience, values: Tensor) -> Figures:
        returns = batch.values + batch.advantages
        return {
            "loss/critic": ((values - returns).square() * batch.known).mean(),
            "critic/explained_variance": 1 - batch.advantages.var() / returns.var().clamp_min(1e-9),
        }


class Ppo(Critic):
    """Self-play: the critic goes on learning, and the policy follows its advantages."""

    name = "ppo"

    def rates(self, progress: float) -> Rates:
        return super().rates(progress) | {"policy": self._policy_rate(progress)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        (log_policy, values) = model.forward(batch)
        clip = self.settings.clip
        ratio = log_policy.gather(1, batch.chosen[:, None])[:, 0].exp() / batch.chance
        surrogate = torch.minimum(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages)
        entropy = _entropy(log_policy)
        moved = ratio.detach()
        return self._critic_figures(batch, values) | {
            "loss/ppo": -surrogate.mean() - self._entropy_weight(progress) * entropy,
            "policy/entropy": entropy,
            "policy/kl": (moved - 1 - moved.clamp_min(1e-20).log()).mean(),
            "policy/clipped": ((moved - 1).abs() > clip).float().mean(),
        }


class SelfTeacher(Stage):
    """Regress the logits, times the entropy's weight, on the network's own rollouts.

    It settles where a policy gradient with that entropy bonus would. But that would weigh each rollout by its action's
    probability, and waste most. Here unlikely actions are tried less often, and every rollout counts alike.
    """

    name = "self teacher"

    def plan(self) -> dict[str, float]:
        trying = dict.fromkeys(("roll_out", "near_favourite", "reuses_rollouts", "coarse", "smooth"), True)
        chosen = {name: getattr(self.settings, name) for name in ("skip_ties", "curious", "hurried")}
        return super().plan() | trying | chosen

    def rates(self, progress: float) -> Rates:
        return {"policy": self._policy_rate(progress)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        log_policy = cast(ActorCritic, model).log_policy(batch)
        tried = ~batch.rollouts.isnan()
        logits = _centred(log_policy, tried)
        outcomes = _centred(batch.rollouts / model.spread, tried)
        losses = logits * (self._entropy_weight(progress) / 2 * logits - outcomes)  # it holds for a weight of 0 too
        return {"loss/self_teacher": _mean(losses, tried), "policy/entropy": _entropy(log_policy.detach())}


STAGES: tuple[type[Stage], ...] = (Teacher, Critic, Ppo, SelfTeacher)  # in order; a checkpoint holds an index into this


def stage_due(settings: Settings, progress: float) -> int:
    kind: type[Stage] = Critic if progress < settings.teacher + settings.critic else Ppo
    if progress < settings.teacher or settings.teacher == 1:
        kind = Teacher
    elif settings.self_teacher and progress >= 1 - settings.self_teacher:
        kind = SelfTeacher
    return STAGES.index(kind)
