"""A case runs in a process of its own, so that it starts cold and its failure costs no other case."""

import multiprocessing
import os
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from timings.measuring import Cost


@dataclass(frozen=True)
class Timing:
    state: str
    cost: Cost
    baseline: str
    baseline_cost: Cost


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    size: str
    timings: Callable[[], Iterator[Timing]]  # it runs in an empty folder

    def __str__(self) -> str:
        return f"{self.group} {self.name} {self.size}"

    def run(self, most_seconds: float) -> Iterator[Timing]:
        """Raises RuntimeError, after the timings that it did get."""
        # Forked from a process that has imported the libraries, and computed nothing.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["timings.catalogue"])
        inbox, outbox = context.Pipe(duplex=False)
        with tempfile.TemporaryDirectory(prefix="timings-", ignore_cleanup_errors=True) as folder, inbox:
            with outbox:
                (process := context.Process(target=self._send, args=(Path(folder), outbox))).start()
            try:
                while inbox.poll(most_seconds):
                    if (message := inbox.recv()) is None:
                        return
                    if isinstance(message, str):
                        raise RuntimeError(message)
                    yield message
                raise RuntimeError(f"it gave no timing in {most_seconds} s")
            except EOFError as error:
                raise RuntimeError("its process died") from error
            finally:
                with suppress(psutil.NoSuchProcess):
                    end(psutil.Process(process.pid))
                process.join()

    def _send(self, folder: Path, outbox: Connection) -> None:
        os.chdir(folder)
        os.environ["VOXTUNE_CACHE"] = str(folder / "cache")
        try:
            for timing in self.timings():
                outbox.send(timing)
            outbox.send(None)
        except BaseException:
            outbox.send(traceback.format_exc())
        signal.pause()  # what it has left running stays below it, and ends with it


def end(root: psutil.Process) -> None:
    """A process, and all below it."""
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
