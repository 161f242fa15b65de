"""Threads that never spin while they wait, so that a run keeps its pace beside other work."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from trickgym.envs.jit.threads import Runner

T = TypeVar("T")
R = TypeVar("R")
_ENOUGH_TO_SHARE = 1 << 17  # numbers in a tensor


@contextlib.contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's averages for unused weights decay into denormal numbers, on which processors are very slow."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def side_by_side(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """All the threads treat denormals alike, so no result depends on which thread was free."""
    results: dict[int, R] = {}

    def some(start: int, stop: int) -> None:
        with flushing_denormals():
            results.update({at: work(items[at]) for at in range(start, stop)})

    Runner().run(some, len(items), threads)
    return [results[at] for at in range(len(items))]


@contextlib.contextmanager
def _idle_team(size: int) -> Iterator[None]:
    """That many OpenMP threads, asleep. They end with the thread that began them."""
    begun, over = threading.Event(), threading.Event()

    def lead() -> None:
        try:
            torch.get_num_threads()  # a thread's first call takes the process's number, which would undo ours
            torch.set_num_threads(size)
            torch.ones(_ENOUGH_TO_SHARE)
        finally:
            begun.set()
        over.wait()

    leader = threading.Thread(target=lead, name="trickgym-idle", daemon=True)
    leader.start()
    try:
        begun.wait()
        yield
    finally:
        over.set()
        leader.join()


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Give torch that many threads. Its own number is put back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def torch_threads(count: int, most: int = 1) -> Iterator[None]:
    """The same, and its threads sleep when they have no work. It may be given up to `most` meanwhile.

    OpenMP's threads spin while they wait for each other, which starves the one that they wait for if a core is busy.
    `OMP_WAIT_POLICY` is read only as torch is imported. But GNU OpenMP, which torch has on Linux, all but stops
    spinning while it has more threads than there are cores (see `GOMP_SPINCOUNT` in its manual). So it is given them.
    """
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        if max(count, most) > 1:
            stack.enter_context(_idle_team((os.cpu_count() or 1) + 1))
        torch.set_num_threads(count)
        yield
