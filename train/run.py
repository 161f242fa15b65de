"""A training run, from its settings to its result."""

import contextlib
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.utils.tensorboard import SummaryWriter

from trickgym.agents.evaluation import NeverBids, Result, evaluate
from trickgym.train import folder
from trickgym.train.folder import Point
from trickgym.train.learner import Learner, Stage
from trickgym.train.ranks import Ranks, pick_device
from trickgym.train.settings import Settings

_POINTS, CURVE_DEALS, FINAL_DEALS = 25, 2_000, 10_000
CURVE_SEED, FINAL_SEED = 1 << 41, 1 << 42  # training draws its own seeds at random from 2**63


class Outcome(NamedTuple):
    settings: Settings
    out: Path
    steps: int
    seconds: float
    result: Result  # against the heuristic, or against the agent of `Settings.against`


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that the round can finish and be saved."""
    interrupted = threading.Event()
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
            stack.callback(signal.signal, signal.SIGINT, before)
        yield interrupted


@contextlib.contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Adam's averages for unused weights decay into denormal numbers, on which processors are very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _score(learner: Learner, deals: int, seed: int) -> Result:
    opponent = learner.against or "heuristic"
    return evaluate(learner.game, learner.policy(), opponent, deals, seed, threads=learner.settings.threads)


def _measure(learner: Learner) -> Point:
    with warnings.catch_warnings(action="ignore", category=NeverBids):  # the curve shows the rate itself
        result = _score(learner, CURVE_DEALS, CURVE_SEED)
    counters = learner.counters
    return Point.of(counters.seconds, counters.steps, Stage(counters.stage).name.lower().replace("_", " "), result)


def _learn(learner: Learner, out: Path, curve: list[Point], report: Callable[[float, Point | None], None]) -> None:
    settings, counters, leads = learner.settings, learner.counters, learner.ranks.rank == 0

    def save() -> None:
        if leads:
            folder.save(out, settings, learner.snapshot({"curve": curve}))

    save()
    learner.warm_up()
    with contextlib.ExitStack() as stack:
        interrupted = stack.enter_context(_deferred_interrupt())
        log = stack.enter_context(SummaryWriter(out, purge_step=counters.steps + 1)) if leads else None
        clock, saved_at = time.perf_counter() - counters.seconds, counters.seconds
        while learner.progress < 1:
            before = learner.progress
            figures = {f"loss/{name}": loss for name, loss in learner.round().items()}
            counters.seconds, stop = learner.ranks.largest(time.perf_counter() - clock, interrupted.is_set())
            if log:
                if int(learner.progress * _POINTS) > int(before * _POINTS):
                    curve.append(_measure(learner))
                    figures |= {"score/margin": curve[-1].margin, "score/bid_rate": curve[-1].bid_rate}
                for name, value in figures.items():
                    log.add_scalar(name, value, counters.steps)
                report(min(learner.progress, 1), curve[-1] if curve else None)
            if stop or learner.progress >= 1 or counters.seconds - saved_at >= settings.save_seconds:
                save()
                saved_at = counters.seconds
            if stop:
                raise KeyboardInterrupt


def train(
    values: Mapping[str, Any],
    out: Path | None = None,
    resume: bool = False,
    report: Callable[[float, Point | None], None] = lambda progress, point: None,
) -> Outcome | None:
    """Train with these `Settings`, given by name. Under `torchrun`, only the first rank has an outcome."""
    settings, saved = folder.reopen(out, values) if resume and out else (Settings.of(values), None)
    out = out or folder.unused_folder(settings.game)
    if not saved:
        folder.check_unused(out)
    ranks, device = Ranks.as_launched(), pick_device(settings.device)
    torch.set_num_threads(settings.threads)
    with ranks.joined(device), _flushing_denormals():
        learner = Learner(settings, ranks, device)
        curve = [Point(*point) for point in saved.notes["curve"]] if saved else []
        if saved:
            learner.restore(saved)
        elif settings.start:
            learner.start_from(settings.start)
        _learn(learner, out, curve, report)
    if ranks.rank:
        return None
    folder.save_curve(out, f"{settings.game}, against {settings.against or 'heuristic'}", curve)
    return Outcome(
        settings,
        out,
        learner.counters.steps,
        learner.counters.seconds,
        _score(learner, FINAL_DEALS, FINAL_SEED),
    )
