"""Spreading a loop over threads. Kernels release the GIL; numba's own `prange` does not survive `fork`."""

import functools
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from trickgym.envs.core.errors import whole_number

MOST_THREADS = 256
_FINEST = 64  # the last slices are this fraction of a thread's share


def check_threads(threads: object) -> int:
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a pool inherited across `fork` has no threads behind it."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="trickgym")


def in_slices(work: Callable[[int, int], object], total: int, threads: int, smallest: int = 1) -> None:
    """Call `work(start, stop)` over `range(total)`, in slices of about `smallest` or more.

    Threads take slices as they come free, so a busy core does not hold up the rest. The slices shrink, so that
    there are few of them and yet the threads finish together.
    """
    if threads == 1 or total < 2 * smallest:
        work(0, total)
        return
    waiting: deque[tuple[int, int]] = deque()
    start, least = 0, max(smallest, total // (threads * _FINEST))
    while start < total:
        stop = min(start + max((total - start) // (2 * threads), least), total)
        waiting.append((start, stop))
        start = stop

    def drain() -> None:
        while True:
            try:
                span = waiting.popleft()
            except IndexError:
                return
            work(*span)

    others = [_pool(os.getpid()).submit(drain) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        drain()
    finally:
        waiting.clear()
        wait(others)
    for other in others:
        other.result()
