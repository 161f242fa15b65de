"""Spreading a loop over threads. Kernels release the GIL; numba's own `prange` does not survive `fork`."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from trickgym.envs.core.errors import whole_number

MOST_THREADS = 256


def check_threads(threads: object) -> int:
    return whole_number("threads", threads, 1, MOST_THREADS)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a pool inherited across `fork` has no threads behind it."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="trickgym")


def in_slices(work: Callable[[int, int], object], total: int, threads: int, smallest: int = 1) -> None:
    """Call `work(start, stop)` over `range(total)`, in slices of at least `smallest`."""
    parts = max(1, min(threads, total // smallest))
    if parts == 1:
        work(0, total)
        return
    edges = [total * part // parts for part in range(parts + 1)]
    others = [_pool(os.getpid()).submit(work, edges[part], edges[part + 1]) for part in range(1, parts)]
    try:
        work(0, edges[1])
    finally:
        wait(others)
    for other in others:
        other.result()
