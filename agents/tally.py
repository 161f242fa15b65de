"""Weighted means of the actions' outcomes over shared deals, and how sure their differences are."""

from typing import Annotated

import numpy as np

from trickgym.agents.knowledge import MOST_CHOICES
from trickgym.envs.core.compile import kernel
from trickgym.envs.core.state import Array, Record


class Tally(Record):
    weights: Annotated[Array, np.float64, 2]  # their sum, and the sum of their squares
    sums: Annotated[Array, np.float64, MOST_CHOICES]  # of weight * outcome
    heavy_sums: Annotated[Array, np.float64, MOST_CHOICES]  # of weight**2 * outcome
    products: Annotated[Array, np.float64, MOST_CHOICES, MOST_CHOICES]  # of weight**2 * two outcomes


TALLY = Tally.dtype


@kernel
def reset(tally: Tally) -> None:
    tally.weights[:] = tally.sums[:] = tally.heavy_sums[:] = 0
    tally.products[:] = 0


@kernel
def add(tally: Tally, weight: float, outcomes: Array, choices: int) -> None:
    tally.weights[0] += weight
    tally.weights[1] += weight * weight
    for a in range(choices):
        tally.sums[a] += weight * outcomes[a]
        tally.heavy_sums[a] += weight * weight * outcomes[a]
        for b in range(choices):
            tally.products[a, b] += weight * weight * outcomes[a] * outcomes[b]


@kernel
def mean(tally: Tally, a: int) -> float:
    value: float = tally.sums[a] / tally.weights[0]
    return value


@kernel
def covariance(tally: Tally, a: int, b: int) -> float:
    """Of two actions' means."""
    first, second = mean(tally, a), mean(tally, b)
    cross = first * tally.heavy_sums[b] + second * tally.heavy_sums[a] - first * second * tally.weights[1]
    value: float = (tally.products[a, b] - cross) / tally.weights[0] ** 2
    return value


@kernel
def gap_variance(tally: Tally, a: int, b: int) -> float:
    """Of the difference between two actions' means."""
    return max(covariance(tally, a, a) + covariance(tally, b, b) - 2 * covariance(tally, a, b), 0.0)


@kernel
def share_of_one(tally: Tally) -> float:
    """How much of a mean rests on one deal: one over their effective number."""
    share: float = tally.weights[1] / tally.weights[0] ** 2
    return share
