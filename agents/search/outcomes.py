"""Weighted means of the actions' outcomes over shared deals, and how sure their differences are."""

from typing import Annotated

import numpy as np

from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.record import Array, Record


class Outcomes(Record):
    weights: Annotated[Array, np.float64, 2]  # their sum, and the sum of their squares
    sums: Annotated[Array, np.float64, MOST_CHOICES]  # of weight * outcome
    heavy_sums: Annotated[Array, np.float64, MOST_CHOICES]  # of weight**2 * outcome
    products: Annotated[Array, np.float64, MOST_CHOICES, MOST_CHOICES]  # of weight**2 * two outcomes


OUTCOMES = Outcomes.dtype


@kernel
def reset(outcomes: Outcomes, choices: int) -> None:
    outcomes.weights[:] = outcomes.sums[:] = outcomes.heavy_sums[:] = 0
    outcomes.products[:choices] = 0


@kernel
def add(outcomes: Outcomes, weight: float, utilities: Array, choices: int) -> None:
    outcomes.weights[0] += weight
    outcomes.weights[1] += weight * weight
    for a in range(choices):
        outcomes.sums[a] += weight * utilities[a]
        outcomes.heavy_sums[a] += weight * weight * utilities[a]
        for b in range(choices):
            outcomes.products[a, b] += weight * weight * utilities[a] * utilities[b]


@kernel
def mean(outcomes: Outcomes, a: int) -> float:
    value: float = outcomes.sums[a] / outcomes.weights[0]
    return value


@kernel
def covariance(outcomes: Outcomes, a: int, b: int) -> float:
    """Of two actions' means."""
    first = mean(outcomes, a)
    second = mean(outcomes, b)
    cross = first * outcomes.heavy_sums[b] + second * outcomes.heavy_sums[a] - first * second * outcomes.weights[1]
    value: float = (outcomes.products[a, b] - cross) / outcomes.weights[0] ** 2
    return value


@kernel
def gap_variance(outcomes: Outcomes, a: int, b: int) -> float:
    """Of the difference between two actions' means."""
    return max(covariance(outcomes, a, a) + covariance(outcomes, b, b) - 2 * covariance(outcomes, a, b), 0.0)


@kernel
def share_of_one(outcomes: Outcomes) -> float:
    """How much of a mean rests on one deal: one over their effective number."""
    share: float = outcomes.weights[1] / outcomes.weights[0] ** 2
    return share
