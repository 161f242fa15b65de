"""Spreading a loop over threads. Kernels release the GIL; numba's own `prange` does not survive `fork`."""

import functools
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from trickgym.envs.core.errors import whole_number

MOST_THREADS = 256
_SLICES_FOR_A_THREAD = 8


def check_threads(threads: object) -> int:
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a pool inherited across `fork` has no threads behind it."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="trickgym")


def in_slices(work: Callable[[int, int], object], total: int, threads: int, smallest: int = 1) -> None:
    """Call `work(start, stop)` over `range(total)`, in slices of at least `smallest`.

    Threads take slices as they come free, so a slow slice or a busy core does not hold up the rest.
    """
    parts = min(threads * _SLICES_FOR_A_THREAD, total // smallest)
    if threads == 1 or parts < 2:
        work(0, total)
        return
    waiting = deque(range(parts))

    def drain() -> None:
        while True:
            try:
                part = waiting.popleft()
            except IndexError:
                return
            work(total * part // parts, total * (part + 1) // parts)

    others = [_pool(os.getpid()).submit(drain) for _ in range(min(threads, parts) - 1)]
    try:
        drain()
    finally:
        waiting.clear()
        wait(others)
    for other in others:
        other.result()
