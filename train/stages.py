"""The stages of a run. Each says how its hands are played, how fast it learns, and what it minimises."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor

from trickgym.agents.games import profile_of, spread_of
from trickgym.agents.networks.perceptron import SHARPNESS
from trickgym.envs.tables.game import engine_of
from trickgym.train.collectors.opponents import Trials
from trickgym.train.experience import Experience
from trickgym.train.model import ILLEGAL, Output
from trickgym.train.settings import Settings

Figures = dict[str, Tensor]  # for the log; those named "loss/..." are summed and minimised
Rates = dict[str, float]  # for the "policy" and the "critic"; a module that has none is not run
_GUIDED = 0.8  # of the moves that lead to the teacher's positions, the heuristic's share; the rest are random
_NUDGE = 0.4  # spreads of the margin, at first. One rollout is mostly luck, and the heuristic's choice has none.
_WARMTH = 4.0
_CALL_VALUES = 5.0  # the weight of their regression, beside PPO's loss
_CRITIC_RATE = 1e-3
_OWN_VALUES = 0.1  # the weight of a policy's own values, which play no part in its learning


def _entropies(log_policy: Tensor) -> Tensor:
    return -(log_policy.softmax(1) * log_policy).sum(1)


def _tried(batch: Experience, output: Output) -> Tensor:
    """The actions that were played out, less any that the module rules out."""
    tried: Tensor = ~batch.rollouts.isnan() & (output.logits > ILLEGAL / 2)
    return tried


def _centred(values: Tensor, tried: Tensor) -> Tensor:
    """Those of the actions that were tried, less their mean, which removes the deal's luck. The others become 0."""
    values = torch.where(tried, values, 0)
    return (values - values.sum(1, keepdim=True) / tried.sum(1, keepdim=True).clamp(min=1)) * tried


def _mean(losses: Tensor, tried: Tensor) -> Tensor:
    return (losses.sum(1) / tried.sum(1).clamp(min=1)).mean()


def _on_policy(batch: Experience) -> Tensor:
    """The weights of the rows whose returns are the policy's own."""
    weights: Tensor = batch.weights * ~batch.explored
    return weights


def critic_figures(batch: Experience, values: Tensor) -> Figures:
    return {
        "loss/critic": ((values - batch.returns).square() * _on_policy(batch)).mean(),
        "critic/explained_variance": 1 - batch.advantages.var() / batch.returns.var().clamp_min(1e-9),
    }


def own_value_figures(batch: Experience, output: Output) -> Figures:
    """A policy that gives values learns them too: the return or, with rollouts, the outcome of its favourite."""
    if output.values is None:
        return {}
    if batch.rollouts is None:
        errors = (output.values - batch.returns) * _on_policy(batch).sqrt()
    else:
        favourite = output.logits.masked_fill(batch.rollouts.isnan(), -torch.inf).argmax(1, keepdim=True)
        errors = output.values - batch.rollouts.gather(1, favourite)[:, 0]
    return {"loss/values": _OWN_VALUES * errors.square().mean()}


class Stage(ABC):
    """`progress` is the share of the budget spent."""

    name: ClassVar[str]

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def trials(self, progress: float) -> Trials | None:
        """How actions are played out; None if the stage learns from advantages instead."""
        return None

    @abstractmethod
    def rates(self, progress: float) -> Rates: ...

    def policy_figures(self, batch: Experience, output: Output, progress: float) -> Figures:
        return {}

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
    """Regress the logits on the heuristic's rollouts, or on those of habit where it is a stand-in."""

    name = "teacher"

    def trials(self, progress: float) -> Trials:
        game = self.settings.played()
        if profile_of(game).stands_in:
            return Trials(self_play=False, warmth=_WARMTH)
        nudge = _NUDGE * max(1 - progress / self.settings.teacher, 0)
        return Trials(self_play=False, guided=_GUIDED, nudge=nudge * spread_of(game))

    def rates(self, progress: float) -> Rates:
        return {"policy": self.settings.teacher_rate * max(0.05, 1 - progress / self.settings.teacher)}

    def policy_figures(self, batch: Experience, output: Output, progress: float) -> Figures:
        tried = _tried(batch, output)
        return {"loss/teacher": _mean(_centred(output.logits / SHARPNESS - batch.rollouts, tried).square(), tried)}


class Critic(Stage):
    """Teach the critic alone to predict outcomes."""

    name = "critic"

    def rates(self, progress: float) -> Rates:
        return {"critic": _CRITIC_RATE * max(self._left(progress), 0.2)}


class Ppo(Critic):
    """Self-play: the critic goes on learning, and the policy follows its advantages.

    A call's gradient would be in proportion to its probability, so one that fell out of favour would never come back.
    Where calls are explored, their logits are regressed on their advantages instead, and so hold their values.
    """

    name = "ppo"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        game = settings.played()
        self._first_valued = engine_of(game).definition.first_call if settings.exploring else len(game.actions)

    def rates(self, progress: float) -> Rates:
        return super().rates(progress) | {"policy": self._policy_rate(progress)}

    def policy_figures(self, batch: Experience, output: Output, progress: float) -> Figures:
        clip = self.settings.clip
        log_policy = output.logits.log_softmax(1)
        taken = batch.action[:, None]
        ratio = ((log_policy.gather(1, taken) - batch.old_logits.gather(1, taken))[:, 0] * ~batch.explored).exp()
        surrogate = torch.minimum(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages)
        is_valued = batch.mask[:, self._first_valued :].any(1)
        entropy = (_entropies(log_policy) * ~is_valued).mean()
        moved = torch.where(is_valued, 1, ratio.detach())
        figures = {
            "loss/ppo": -(surrogate * batch.weights * ~is_valued).mean() - self._entropy_weight(progress) * entropy,
            "policy/entropy": entropy,
            "policy/kl": (moved - 1 - moved.clamp_min(1e-20).log()).mean(),
            "policy/clipped": ((moved - 1).abs() > clip).float().mean(),
        }
        if self.settings.exploring:
            values = output.logits.masked_fill(output.logits <= ILLEGAL / 2, 0) / SHARPNESS
            gains = values.gather(1, taken)[:, 0] - (values * batch.old_logits.exp()).sum(1)
            figures["loss/calls"] = (
                _CALL_VALUES * ((gains - batch.advantages).square() * batch.weights * is_valued).mean()
            )
        return figures


class SelfTeacher(Stage):
    """Regress the logits, times the entropy's weight, on the network's own rollouts.

    It settles where a policy gradient with that entropy bonus would. But that would weigh each rollout by its action's
    probability, and waste most. Here unlikely actions are tried less often, and every rollout counts alike.
    """

    name = "self teacher"

    def trials(self, progress: float) -> Trials:
        return Trials(self_play=True, curious=self.settings.curious, hurried=self.settings.hurried)

    def rates(self, progress: float) -> Rates:
        return {"policy": self._policy_rate(progress)}

    def policy_figures(self, batch: Experience, output: Output, progress: float) -> Figures:
        tried = _tried(batch, output)
        logits = _centred(output.logits, tried)
        outcomes = _centred(batch.rollouts, tried)
        losses = logits * (self._entropy_weight(progress) / 2 * logits - outcomes)  # it holds for a weight of 0 too
        entropy = _entropies(output.logits.detach().log_softmax(1)).mean()
        return {"loss/self_teacher": _mean(losses, tried), "policy/entropy": entropy}


STAGES: tuple[type[Stage], ...] = (Teacher, Critic, Ppo, SelfTeacher)  # in order; a checkpoint holds an index into this


def stage_due(settings: Settings, progress: float) -> int:
    kind: type[Stage] = Critic if progress < settings.teacher + settings.critic else Ppo
    if progress < settings.teacher or settings.teacher == 1:
        kind = Teacher
    elif settings.self_teacher and progress >= 1 - settings.self_teacher:
        kind = SelfTeacher
    return STAGES.index(kind)
