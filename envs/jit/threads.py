"""Spreading a loop over threads. Kernels release the GIL; numba's own `prange` does not survive `fork`."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import whole_number

T = TypeVar("T")
MOST_THREADS = 256
_FINEST = 64  # the last slices are this fraction of a thread's share
_LARGEST = 1 << 17  # rows in one call, at a microsecond or two each
_WAKE_SECONDS = 0.1


def check_threads(threads: object) -> int:
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a pool inherited across `fork` has no threads behind it."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="trickgym")


def in_the_background(work: Callable[[], T]) -> Future[T]:
    return _pool(os.getpid()).submit(work)


def _slices(total: int, threads: int, smallest: int, largest: int) -> Iterator[tuple[int, int]]:
    """They shrink, so that there are few of them and yet the threads finish together."""
    start = 0
    least = max(smallest, total // (threads * _FINEST))
    while start < total:
        size = total if threads == 1 else max((total - start) // (2 * threads), least)
        stop = min(start + min(size, largest), total)
        yield start, stop
        start = stop


class Runner:
    """Runs compiled work in slices, so that threads can share it and Ctrl-C can stop it.

    Python handles a signal only between compiled calls. Work of a bounded cost for each row asks for short
    slices, with `at_most`. Work with no such bound watches the word at `stop_address`, and is run off the
    calling thread, which stays free to raise that word. One caller may use a runner at a time.
    """

    def __init__(self) -> None:
        self._largest = _LARGEST
        self._stop: Array | None = None

    def at_most(self, rows: int) -> None:
        self._largest = min(self._largest, rows)

    def stop_address(self) -> int:
        """Work that sees this word raised may give any result, since `run` then raises an exception."""
        if self._stop is None:
            self._stop = np.zeros(1, np.int64)
        return address_of(self._stop)

    @property
    def can_be_cut_short(self) -> bool:
        return self._stop is not None

    def run(self, work: Callable[[int, int], object], total: int, threads: int = 1, smallest: int = 1) -> None:
        """Call `work(start, stop)` over `range(total)`. Fewer rows than `smallest` do not pay for waking a thread."""
        smallest = min(smallest, self._largest) if self._stop is None else 1
        threads = max(min(threads, total // smallest), 1)
        if threads > 1 or self._stop is not None:
            self._share(work, _slices(total, threads, smallest, self._largest), threads)
        elif total <= self._largest:
            work(0, total)
        else:
            for span in _slices(total, 1, smallest, self._largest):
                work(*span)

    def _share(self, work: Callable[[int, int], object], slices: Iterator[tuple[int, int]], threads: int) -> None:
        """Threads take slices as they come free, so a busy core does not hold up the rest."""
        stop = np.zeros(1, np.int64) if self._stop is None else self._stop
        taking = threading.Lock()
        stop[0] = 0

        def drain() -> None:
            while not stop[0]:
                with taking:
                    span = next(slices, None)
                if span is None:
                    return
                work(*span)

        work(0, 0)  # any compiling happens here, where it can be interrupted
        takes_part = self._stop is None
        others = []
        try:
            for _ in range(threads - takes_part):
                others.append(_pool(os.getpid()).submit(drain))
            if takes_part:
                drain()
                others = [other for other in others if not other.cancel()]  # one that has not begun has nothing to do
            _wait_for(others)
        except BaseException:
            stop[0] = 1
            _wait_for(others)
            raise
        for other in others:
            other.result()


def _wait_for(futures: list[Future[None]]) -> None:
    while futures and wait(futures, _WAKE_SECONDS).not_done:  # on Windows, Ctrl-C does not end a wait
        pass
