"""Timing rivals fairly on a machine whose speed drifts."""

import math
import time
from collections.abc import Callable, Mapping

Trial = Callable[[], tuple[float, float]]  # does some work; returns how much, and the seconds that it took
_LEAST_ROUNDS = 3


def timed(amount: float, work: Callable[[], object]) -> Trial:
    def trial() -> tuple[float, float]:
        began = time.perf_counter()
        work()
        return amount, time.perf_counter() - began

    return trial


def best_rates(trials: Mapping[str, Trial], seconds: float) -> dict[str, float]:
    """Run the trials in turn, for about `seconds` each, and keep each one's best rate.

    Other work on the machine only ever slows a trial, and taking turns gives every trial the same chances.
    """
    best = dict.fromkeys(trials, -math.inf)
    for trial in trials.values():
        trial()  # compiles, and fills the caches
    rounds = 0
    deadline = time.perf_counter() + seconds * len(trials)
    while rounds < _LEAST_ROUNDS or time.perf_counter() < deadline:
        rounds += 1
        for name, trial in trials.items():
            amount, took = trial()
            best[name] = max(best[name], amount / took)
    return best
