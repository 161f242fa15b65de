"""Trying calls that the policy would not make, so that their play, and the defence to them, go on being learned.

A hand has at most one such call. What came before it is not learned from, since the outcome says nothing of how the
policy would have gone on: if it were, explored raises would make holding look better than it is.
"""

import torch
from torch import Tensor

from trickgym.agents.networks.perceptron import SHARPNESS

_DECISIVE = 4.0
_LOGITS = SHARPNESS * _DECISIVE  # for each spread
_SUITED = 0.2  # in spreads: the temperature at which a call's tries go to the hands that suit it
_PROMISING = 0.7  # and that at which they go to the calls that do least badly on such hands
_WELL_SUITED = 1.5  # standard deviations above the mean, over hands, of a call's value
_RARE = 0.03  # the share of calls below which being rarer earns no more tries
_FITTING_STEPS = 8
_TINY = 1e-6


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(0) / weights.sum(0).clamp_min(_TINY)


class Explorer:
    """For one round's tables. The logits of calls hold their values. Nothing here waits for a GPU."""

    def __init__(self, cards: int, chance: float, tables: int, device: torch.device) -> None:
        self._cards = cards
        self._chance = chance  # of exploring at a call
        self._may_explore = torch.ones(tables, dtype=torch.bool, device=device)
        self._seen: list[tuple[Tensor, Tensor]] = []
        self._bias = torch.zeros(1, device=device)

    def _warm(self, behind: Tensor, legal: Tensor) -> Tensor:
        return (behind / _SUITED + self._bias).masked_fill(~legal, torch.finfo(behind.dtype).min)

    def _balance(self) -> None:
        """Give each call a bias that brings it its share of the tries. Rare calls that have promise get most."""
        behind, legal = (torch.cat(column) for column in zip(*self._seen, strict=True))
        at_a_call = legal.any(1, keepdim=True).float()
        mean = _mean(behind, legal)
        at_best = (mean + _WELL_SUITED * _mean((behind - mean).square(), legal).sqrt()).clamp(max=0)
        made = _mean((behind * _LOGITS).masked_fill(~legal, -1e9).softmax(1), at_a_call)
        deserved = (at_best / _PROMISING).exp() / (made + _RARE) * legal
        wanted = _mean(deserved / deserved.sum(1, keepdim=True).clamp_min(1e-30), at_a_call)
        self._bias = (wanted + _TINY).log() - at_best / _SUITED
        for _ in range(_FITTING_STEPS):
            self._bias += (wanted + _TINY).log() - (
                _mean(self._warm(behind, legal).softmax(1), at_a_call) + _TINY
            ).log()

    def decisive(self, log_policy: Tensor, mask: Tensor) -> Tensor:
        """The policy as it plays here. Calls are tried out apart from it, so it can keep close to its favourite."""
        is_call = mask[:, self._cards :].any(1, keepdim=True) & (self._chance > 0)
        return torch.where(is_call, (log_policy * _DECISIVE).log_softmax(1), log_policy)

    def logits(self, log_policy: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """To draw from; whether each row explores; and this step's factor in the weights of a hand's earlier ones.

        A hand that could have explored and did not stands for those that did, or long auctions would count for less.
        """
        if not self._chance:
            return log_policy, ~self._may_explore, torch.ones_like(log_policy[:, 0])
        legal = mask[:, self._cards :]
        calls = log_policy[:, self._cards :]
        behind = torch.where(legal, calls - calls.max(1, keepdim=True).values, 0).clamp(min=-1e3) / _LOGITS
        self._seen.append((behind, legal))
        if len(self._seen).bit_count() == 1:
            self._balance()
        could = legal.any(1) & self._may_explore
        explores = could & (torch.rand_like(behind[:, 0]) < self._chance)
        self._may_explore &= ~explores
        warm = torch.cat([torch.full_like(log_policy[:, : self._cards], -torch.inf), self._warm(behind, legal)], 1)
        factor = torch.where(could, ~explores / (1 - self._chance), 1)
        return torch.where(explores[:, None], warm, log_policy), explores, factor

    def hands_ended(self, done: Tensor) -> None:
        self._may_explore |= done.to(self._may_explore.device)


def weights_of(factors: Tensor, done: Tensor) -> Tensor:
    """[steps, tables]: for each decision, the product of the factors of the later ones in its hand."""
    weights = torch.ones_like(factors)
    for step in reversed(range(len(factors) - 1)):
        weights[step] = torch.where(done[step], 1, weights[step + 1] * factors[step + 1])
    return weights
