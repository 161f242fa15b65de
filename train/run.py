"""A training run, from its settings to its result."""

import _thread
import contextlib
import signal
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from trickgym.agents.base import Agent
from trickgym.agents.evaluation.duplicate import NeverBids, Result, evaluate
from trickgym.agents.games import profile_of
from trickgym.agents.networks.checkpoint import Checkpoint
from trickgym.envs.support.files import InUse
from trickgym.train import folder
from trickgym.train.folder import Point
from trickgym.train.learner import Learner
from trickgym.train.model import Own
from trickgym.train.named import Named, naming_objects
from trickgym.train.ranks import Ranks, pick_device
from trickgym.train.settings import Settings, in_plain_types
from trickgym.train.snapshots import restore, snapshot
from trickgym.train.stages import STAGES
from trickgym.train.threads import flushing_denormals, torch_threads

_POINTS = 25
CURVE_DEALS = 2_000
FINAL_DEALS = 10_000
# Far from the seeds that people choose. A run adds its own, so that a band across runs includes the luck of the deals.
CURVE_SEED = 1 << 41
FINAL_SEED = 1 << 42
# At a point of the curve. The steps are the whole run's.
_FEWEST_DEALS = 100
_STEPS_FOR_A_DEAL = 2_000
_MEASURING = 0.03  # of a run's time, beyond which points are left out, unless it names its judges or their deals
_PATIENCE = 0.4  # seconds that Ctrl-C waits for a round


Callback: TypeAlias = Callable[[dict[str, Any]], object]  # is told each round's figures, and returns False to stop


class Outcome(NamedTuple):
    settings: Settings
    out: Path
    steps: int
    seconds: float
    agent: Agent
    opponent: Agent
    partner: Agent | None = None

    def result(self) -> Result:
        """On fresh deals, against the heuristic or the agent of `Settings.against`."""
        settings = self.settings
        return evaluate(
            settings.played(),
            self.agent,
            self.opponent,
            FINAL_DEALS // 10 if profile_of(settings.played()).stands_in else FINAL_DEALS,
            settings.seed_beyond(FINAL_SEED),
            partner=self.partner,
            threads=settings.threads,
        )


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that a short round can finish and all ranks stop together. It ends a long one."""
    interrupted = threading.Event()
    impatience = threading.Timer(_PATIENCE, _thread.interrupt_main)

    def handle(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()
        impatience.start()

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handle))
            stack.callback(impatience.cancel)
        yield interrupted


def _measure(learner: Learner, judges: Sequence[Agent]) -> list[Point]:
    """A very short run gets fewer deals, since it would spend longer measuring than learning."""
    settings = learner.settings
    counters = learner.counters
    affordable = round(counters.steps / learner.progress) // _STEPS_FOR_A_DEAL
    most = _FEWEST_DEALS if profile_of(learner.game).stands_in else CURVE_DEALS
    deals = settings.judge_deals or min(most, max(_FEWEST_DEALS, affordable))
    agent = learner.model.agent()
    seed = settings.seed_beyond(CURVE_SEED)
    points = []
    for judge, name in zip(judges, ["", *settings.judge[1:]], strict=True):
        with warnings.catch_warnings(action="ignore", category=NeverBids):  # the curve and its figures say so
            partner = learner.opponents.partner
            result = evaluate(learner.game, agent, judge, deals, seed, partner=partner, threads=settings.threads)
        points.append(Point.of(counters.seconds, counters.steps, STAGES[counters.stage].name, result, name))
    return points


def _learn(learner: Learner, out: Path, judges: Sequence[Agent], curve: list[Point], callback: Callback | None) -> None:
    settings = learner.settings
    counters = learner.counters
    leads = learner.ranks.rank == 0
    whole = snapshot(learner, {"curve": list(curve)})  # the run as the last round left it

    def save() -> None:
        if leads:
            folder.save(out, settings, whole)

    save()
    try:
        learner.warm_up()
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(SummaryWriter(out, purge_step=counters.steps + 1)) if leads else None
            interrupted = stack.enter_context(_deferred_interrupt())
            clock = time.perf_counter() - counters.seconds
            saved_at = counters.seconds
            measuring = 0.0
            enough = False
            while learner.progress < 1 and not enough:
                before = learner.progress
                steps = counters.steps
                figures = learner.round()
                (counters.seconds,) = learner.ranks.largest(time.perf_counter() - clock)
                if log:
                    has_time = settings.judge or settings.judge_deals or measuring <= _MEASURING * counters.seconds
                    is_due = int(learner.progress * _POINTS) > int(before * _POINTS)
                    if (is_due and has_time) or learner.progress >= 1:
                        began = time.perf_counter()
                        for point in _measure(learner, judges):
                            curve.append(point)
                            figures |= point.figures()
                        measuring += time.perf_counter() - began
                    whole = snapshot(learner, {"curve": list(curve)})
                    if settings.keep_every and counters.steps // settings.keep_every > steps // settings.keep_every:
                        folder.save_player(out, whole, f"-{counters.steps}")
                    for name, value in figures.items():
                        log.add_scalar(name, value, counters.steps)
                    where = {"steps": counters.steps, "seconds": counters.seconds, "progress": min(learner.progress, 1)}
                    answer = callback and callback(where | {"stage": STAGES[counters.stage].name} | figures)
                    enough = isinstance(answer, bool | np.bool_ | torch.Tensor) and not answer
                stop, enough = map(bool, learner.ranks.largest(interrupted.is_set(), enough))
                if stop:
                    raise KeyboardInterrupt
                if enough or learner.progress >= 1:
                    save()
                elif counters.seconds - saved_at >= settings.save_seconds:
                    with contextlib.suppress(InUse):  # the next checkpoint will do
                        save()
                    saved_at = counters.seconds
    except BaseException as error:
        save()
        if leads:
            restore(learner, whole.state)  # the caller may hold the module, which a failed round has half changed
            error.add_note(f"The run is saved in {out}, as it was after {learner.counters.steps:,} steps.")
        raise


def train(
    values: Mapping[str, Any],
    out: Path | None = None,
    resume: bool = False,
    callback: Callback | None = None,
    own: Own = Own(),  # noqa: B008
    named: Collection[str] | None = None,
) -> Outcome | None:
    """Train with these `Settings`, given by name. Under `torchrun`, only the first rank has an outcome.

    `named` lists those that the caller gave, where a file gave the others.
    """
    values, objects = naming_objects(in_plain_types(values))
    given = Named(values.keys() if named is None else named, objects)
    resume = resume and out is not None

    def reopened() -> tuple[Settings, Checkpoint]:
        return ranks.from_the_first(lambda: folder.reopen(out or Path(), values))

    with contextlib.ExitStack() as stack:
        with Ranks.as_launched().joined() as ranks, flushing_denormals():
            if resume:
                settings, saved = reopened()
            else:
                settings, saved = Settings.of(values, own.network is not None, own == Own()), None
                settings.check_reward()
            settings.check_used(
                () if saved else given.settings, own.network is not None, own.critic_network is not None
            )
            device = pick_device(settings.device)
            stack.enter_context(torch_threads(own.threads_for_torch(settings), settings.threads))
            learner = Learner(settings, ranks, device, own, resume, given)
            judges = [given.agent("judge", spec, learner.game) for spec in settings.judge]
            judges = judges or [learner.opponents.against or learner.opponents.heuristic]
            if saved:
                restore(learner, saved)
            if own.loss:  # so that a bad one leaves the folder alone
                learner.warm_up()
            curve = []
            out = ranks.from_the_first(lambda: stack.enter_context(folder.claimed(out, settings.game, resume)))
            if saved:  # read again, now that no other run can be writing
                saved = reopened()[1]
                restore(learner, saved)
                curve = [Point(*point) for point in saved.notes["curve"]]
            _learn(learner, out, judges, curve, callback)
        if ranks.rank:
            return None
        folder.save_curve(out, f"{settings.game}, against {judges[0].name}", curve)
    counters = learner.counters
    others = learner.opponents.against or learner.opponents.heuristic, learner.opponents.partner
    return Outcome(learner.settings, out, counters.steps, counters.seconds, learner.model.frozen(), *others)
