"""Wall time, CPU time and peak memory: of a call in this process, or of the processes below it. Linux only."""

import re
import resource
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.2
_REPEATS, _REPEATED_SECONDS = 5, 0.25


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float = 0.0

    def __add__(self, later: Cost) -> Cost:
        return Cost(self.wall_s + later.wall_s, self.cpu_s + later.cpu_s, max(self.peak_mb, later.peak_mb))


def of_call(call: Callable[[], object]) -> Cost:
    """Its memory is the rise of the resident set."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    held, cpu, started = _high_water_mb(), time.process_time(), time.perf_counter()
    call()
    return Cost(time.perf_counter() - started, time.process_time() - cpu, _high_water_mb() - held)


def of_best_call(call: Callable[[], object]) -> Cost:
    """A short call is repeated."""
    costs = [of_call(call)]
    while len(costs) < _REPEATS and sum(cost.wall_s for cost in costs) < _REPEATED_SECONDS:
        costs.append(of_call(call))
    return min(costs, key=lambda cost: cost.wall_s)


def of_operators(call: Callable[[], object]) -> Cost:
    """The time that a call on one thread spends inside torch's operators."""
    from torch.autograd.profiler import profile

    with profile(use_kineto=True) as profiler:
        cost = of_call(call)
    events = profiler.kineto_results.events()
    inside = reached = 0
    for start, end in sorted((own.start_ns(), own.end_ns()) for own in events if own.name().startswith("aten::")):
        inside, reached = inside + max(0, end - max(start, reached)), max(reached, end)  # operators nest
    return Cost(inside / 1e9, inside / 1e9 / cost.wall_s * cost.cpu_s)


def of_tree(call: Callable[[], object]) -> Cost:
    """Of all the processes below this one, while the call runs."""
    tree, has_ended = _Tree(), threading.Event()

    def watch() -> None:
        pause = _SAMPLE_SECONDS / 8
        while not has_ended.wait(pause := min(1.5 * pause, _SAMPLE_SECONDS)):
            tree.sample()

    (watcher := threading.Thread(target=watch)).start()
    started = time.perf_counter()
    try:
        call()
        wall_s = time.perf_counter() - started
    finally:
        has_ended.set()
        watcher.join()
    tree.sample()
    return Cost(wall_s, tree.cpu_s, tree.peak_mb)


class _Tree:
    def __init__(self) -> None:
        self._cpu_s: dict[psutil.Process, float] = {}
        self.peak_mb = 0.0
        self.sample()
        self._sampled_before_s, self._reaped_before_s = sum(self._cpu_s.values()), _reaped_s()

    @property
    def cpu_s(self) -> float:
        """The kernel's sum lacks the workers that Ray never waits for, and the samples lack each process's end."""
        return max(sum(self._cpu_s.values()) - self._sampled_before_s, _reaped_s() - self._reaped_before_s)

    def sample(self) -> None:
        memories = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self._cpu_s[process] = sum(process.cpu_times()[:2])
                memories.append(process.memory_info())
        shared = max((own.shared for own in memories), default=0)  # libraries and Ray's object store, counted once
        self.peak_mb = max(self.peak_mb, (sum(own.rss - own.shared for own in memories) + shared) / 1e6)


def _reaped_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _high_water_mb() -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
