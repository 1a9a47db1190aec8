"""Working on many files side by side, with few results waiting at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

_LONG_VALUES = 2**19  # samples, or bytes


def mapped[T, U](function: Callable[[T], U], items: Iterable[T], n_threads: int) -> Iterator[U]:
    if n_threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(n_threads) as threads:
        yield from threads.map(function, items, buffersize=4 * n_threads)


def threads_for(mean_size: float) -> int:
    """On short recordings, threads mostly wait for each other's Python, and take twice as long as one."""
    return min(16, os.process_cpu_count() or 1) if mean_size > _LONG_VALUES else 1
