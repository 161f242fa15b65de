"""The stages of a run. Each says how its hands are played, how fast it learns, and what it minimises."""

from abc import ABC, abstractmethod
from typing import ClassVar, cast

import torch
from torch import Tensor

from trickgym.train.experience import Experience
from trickgym.train.model import ILLEGAL, SHARPNESS, ActorCritic, Model
from trickgym.train.settings import Settings

Figures = dict[str, Tensor]  # for the log; those named "loss/..." are summed and minimised
Rates = dict[str, float]  # for the "policy" and the "critic"; a network that has none is left alone
_GUIDED = 0.6  # of the moves that lead to the teacher's positions, the heuristic's share
_LEAST_LIKELY = 0.02  # of the actions that the self-teacher plays out
_CRITIC_RATE, _CURIOSITY = 1e-3, 0.1


def _entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(1).mean()


def _regression(scores: Tensor, outcomes: Tensor) -> Tensor:
    """Of the scores of the actions that were tried on their outcomes, both centred to remove the deal's luck."""
    tried = ~outcomes.isnan()
    errors, choices = torch.where(tried, scores - outcomes.nan_to_num(), 0), tried.sum(1, keepdim=True)
    centred = (errors - errors.sum(1, keepdim=True) / choices) * tried
    return (centred.square() / choices).sum(1).mean()


class Stage(ABC):
    """`progress` is the share of the budget spent."""

    name: ClassVar[str]
    self_play: ClassVar[bool] = True  # if not, the heuristic finishes the rollouts, and no guest is seated
    needs_gains: ClassVar[bool] = False  # if not, it needs rollouts, which only our own network has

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
        first, last, left = self.settings.entropy, self.settings.last_entropy, self._left(progress)
        return float(first**left * last ** (1 - left)) if last else first * (0.25 + 0.75 * left)


class Teacher(Stage):
    """Regress scores on the heuristic's rollouts."""

    name, self_play = "teacher", False

    def plan(self) -> dict[str, float]:
        return {"guided": _GUIDED, "roll_out": True}

    def rates(self, progress: float) -> Rates:
        return {"policy": self.settings.teacher_rate * max(0.05, 1 - progress / self.settings.teacher)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        return {"loss/teacher": _regression(cast(ActorCritic, model).scores(batch), batch.rollouts / model.spread)}


class Critic(Stage):
    """Teach the critic alone to predict outcomes."""

    name, needs_gains = "critic", True

    def rates(self, progress: float) -> Rates:
        return {"critic": _CRITIC_RATE * max(self._left(progress), 0.2)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        return self._critic_figures(batch, cast(ActorCritic, model).values(batch))

    def _critic_figures(self, batch: Experience, values: Tensor) -> Figures:
        returns = batch.values + batch.gains
        return {
            "loss/critic": ((values - returns).square() * batch.known).mean(),
            "critic/explained_variance": 1 - batch.gains.var() / returns.var().clamp_min(1e-9),
        }


class Ppo(Critic):
    """Self-play: the critic goes on learning, and the policy follows its advantages."""

    name = "ppo"

    def rates(self, progress: float) -> Rates:
        return super().rates(progress) | {"policy": self._policy_rate(progress)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        (log_policy, values), clip = model.judge(batch), self.settings.clip
        ratio = log_policy.gather(1, batch.chosen[:, None])[:, 0].exp() / batch.chance
        surrogate = torch.minimum(ratio * batch.gains, ratio.clamp(1 - clip, 1 + clip) * batch.gains)
        entropy, moved = _entropy(log_policy), ratio.detach()
        return self._critic_figures(batch, values) | {
            "loss/ppo": -surrogate.mean() - self._entropy_weight(progress) * entropy,
            "policy/entropy": entropy,
            "policy/kl": (moved - 1 - moved.clamp_min(1e-20).log()).mean(),
            "policy/clipped": ((moved - 1).abs() > clip).float().mean(),
        }


class SelfTeacher(Stage):
    """The policy gradient summed over every action that the network played out, rather than sampled from one."""

    name = "self teacher"

    def plan(self) -> dict[str, float]:
        trying = {"roll_out": True, "least_likely": _LEAST_LIKELY, "self_taught": True}
        return super().plan() | trying | {"skip_ties": self.settings.skip_ties, "curious": self.settings.curious}

    def rates(self, progress: float) -> Rates:
        return {"policy": self._policy_rate(progress)}

    def figures(self, model: Model, batch: Experience, progress: float) -> Figures:
        log_policy, outcomes = cast(ActorCritic, model).log_policy(batch), batch.rollouts / model.spread
        among_tried = torch.where(outcomes.isnan(), ILLEGAL, log_policy).softmax(1)
        expected, entropy = (among_tried * outcomes.nan_to_num()).sum(1).mean(), _entropy(log_policy)
        figures = {"loss/self_teacher": -expected - self._entropy_weight(progress) * entropy, "policy/entropy": entropy}
        if (
            self.settings.curious
        ):  # the policy gradient vanishes for an action that has been given up, and this does not
            figures["loss/values"] = _CURIOSITY * _regression(log_policy / SHARPNESS, outcomes)
        return figures


STAGES: tuple[type[Stage], ...] = (Teacher, Critic, Ppo, SelfTeacher)  # in order; a checkpoint holds an index into this


def stage_due(settings: Settings, progress: float) -> int:
    kind: type[Stage] = Critic if progress < settings.teacher + settings.critic else Ppo
    if progress < settings.teacher or settings.teacher == 1:
        kind = Teacher
    elif settings.self_teacher and progress >= 1 - settings.self_teacher:
        kind = SelfTeacher
    return STAGES.index(kind)
