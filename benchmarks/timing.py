"""Timing rivals fairly on a machine whose speed drifts."""

import math
import statistics
import time
from collections.abc import Callable, Mapping

Trial = Callable[[], tuple[float, float]]  # does some work; returns how much, and the seconds that it took
_LEAST_ROUNDS = 3


class Figure(float):
    """With its `spread`: a standard deviation over the rounds or, for a margin, half its 95% interval."""

    spread: float

    def __new__(cls, value: float, spread: float) -> "Figure":
        figure = super().__new__(cls, value)
        figure.spread = spread
        return figure


def ratio(a: float, b: float) -> float:
    if isinstance(a, Figure) and isinstance(b, Figure):
        return Figure(a / b, a / b * math.hypot(a.spread / a, b.spread / b))
    return a / b


def timed(amount: float, work: Callable[[], object]) -> Trial:
    def trial() -> tuple[float, float]:
        began = time.perf_counter()
        work()
        return amount, time.perf_counter() - began

    return trial


def mean_rates(trials: Mapping[str, Trial], seconds: float) -> dict[str, float]:
    """Run the trials in turn, for about `seconds` each. Taking turns gives every trial the same share of any drift."""
    rates: dict[str, list[float]] = {name: [] for name in trials}
    for trial in trials.values():
        trial()  # compiles, and fills the caches
    rounds = 0
    deadline = time.perf_counter() + seconds * len(trials)
    while rounds < _LEAST_ROUNDS or time.perf_counter() < deadline:
        rounds += 1
        for name, trial in trials.items():
            amount, took = trial()
            rates[name].append(amount / took)
    return {name: Figure(statistics.fmean(each), statistics.stdev(each)) for name, each in rates.items()}
