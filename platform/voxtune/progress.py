"""Progress on standard error: a bar with the time remaining on a terminal, plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 15


@dataclass(frozen=True)
class Step:
    advance: Callable[[int], None]


class Progress:
    def __init__(self, shown: bool = True) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    @contextmanager
    def step(self, title: str, total: int, unit: str) -> Iterator[Step]:
        """Follow `total` units of work. No work shows nothing."""
        if total == 0:
            yield Step(lambda _: None)
        elif self._console.is_terminal or self._console.is_jupyter:
            with bars.Progress(
                bars.TextColumn(title, markup=False),
                bars.BarColumn(),
                bars.MofNCompleteColumn(),
                bars.TextColumn(unit),
                bars.TimeRemainingColumn(elapsed_when_finished=True),
                console=self._console,
                refresh_per_second=2,
                speed_estimate_period=3600,
            ) as bar:
                task = bar.add_task(title, total=total)
                yield Step(lambda count: bar.advance(task, count))
        else:
            yield self._lines(title, total, unit)

    def _lines(self, title: str, total: int, unit: str) -> Step:
        self.say(f"{title}: {total} {unit}")
        started = said = time.monotonic()
        done = 0

        def advance(count: int) -> None:
            nonlocal done, said
            now = time.monotonic()
            said = said if done else now  # the first unit waits for workers to start, and foretells nothing
            done += count
            if count and done == total:
                self.say(f"{title}: done in {timedelta(seconds=round(now - started))}")
            elif count and now - said >= _SECONDS_BETWEEN_LINES:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                self.say(f"{title}: {done}/{total} {unit}, about {left} left")
                said = now

        return Step(advance)


QUIET = Progress(shown=False)
