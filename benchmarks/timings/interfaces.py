"""Timing an operation as a command or as a function: cold, from an empty cache, and then once more, warm."""

import multiprocessing
import os
import pickle
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from common import VOXTUNE
from timings import asking
from timings.cases import Timing, end
from timings.corpora import written
from timings.inputs import Input
from timings.measuring import Cost, of_tree
from timings.operations import OPERATIONS, Operation, operation
from timings.servers import SERVERS
from voxtune.hashing import digest
from voxtune.results.saved import Results

_STATES = ("cold", "warm")


def command(scratch: Path, name: str, given: Input) -> Iterator[Timing]:
    """Each is a whole process, with all that it starts."""
    own, costs = operation(name, "command"), {}
    with _prepared(own, given):
        for state in _STATES:
            with ExitStack() as running:
                costs[state] = of_tree(partial(_run, own, given, state, running))
            if state == "cold":
                fits = _fits(own)
                _leave(own, given)
        yield from _against_bare(scratch, own, given, costs, fits, imports_again=True)


def function(scratch: Path, name: str, given: Input) -> Iterator[Timing]:
    """Cold is a new interpreter, its imports and the first call. Warm is its second call."""
    own, costs = operation(name, "function"), {}
    with _prepared(own, given):
        with _interpreter(own) as timed:
            for state in _STATES:
                costs[state] = timed(asking.call, given, state)
                if state == "cold":
                    fits = _fits(own)
        yield from _against_bare(scratch, own, given, costs, fits, imports_again=False)


@contextmanager
def _prepared(own: Operation, given: Input) -> Iterator[None]:
    written(given)
    if own.needs and not (given.folder / own.needs).exists():  # its case was left out
        _run(needed := operation(own.needs, "command"), given, "cold", ExitStack())
        _leave(needed, given)
    elif own.needs:
        shutil.copytree(given.folder / own.needs, ".", symlinks=True, dirs_exist_ok=True)
    with SERVERS[own.server]():
        yield


def _leave(own: Operation, given: Input) -> None:
    if own.command in {other.needs for other in OPERATIONS} and not (given.folder / own.command).exists():
        shutil.copytree(".", given.folder / own.command, symlinks=True)


def _run(own: Operation, given: Input, out: str, running: ExitStack) -> None:
    words = [*VOXTUNE, *own.command.split(), *map(str, own.arguments(given, out))]
    if own.command == "ui":
        _serve(words, running)
    elif (done := subprocess.run(words, capture_output=True, text=True)).returncode:
        raise RuntimeError(f"{words} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")


def _serve(words: list[str], running: ExitStack) -> None:
    """Until it answers from its store."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = psutil.Popen([*words, f"--port={port}"], stdout=subprocess.DEVNULL)
    running.callback(server.wait)
    running.callback(end, server)
    url = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/search?max_results=1"
    while server.poll() is None:
        with suppress(ConnectionError, urllib.error.URLError), urllib.request.urlopen(url):
            return
        time.sleep(0.05)
    raise RuntimeError(f"{words} ended before it answered")


@contextmanager
def _interpreter(own: Operation) -> Iterator[Callable[..., Cost]]:
    """Gives what times a function of `asking` there. The first call pays for the interpreter's start."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), asking.silence) as pool:
        yield lambda ask, *given: of_tree(lambda: pool.submit(ask, OPERATIONS.index(own), *given).result())


def _fits(own: Operation) -> Cost:
    """As the run in the working folder has recorded them."""
    if not own.bare.fits:
        return Cost(0, 0)
    results = Results(next(Path().rglob("cells.parquet")).parent)
    searched = [results.trials, results.model_trials] * (results.study["search"]["trials"] > 1)  # one is the refit
    seconds = sum(table.filter(like="seconds").sum().sum() for table in (results.cells, results.models, *searched))
    return Cost(seconds / os.process_cpu_count(), seconds)


def _against_bare(
    scratch: Path, own: Operation, given: Input, costs: dict[str, Cost], fits: Cost, imports_again: bool
) -> Iterator[Timing]:
    if not (kept := scratch / digest(own.bare.words, own.bare.libraries, given.size)).exists():
        with _interpreter(own) as timed:
            steps = (asking.import_libraries, asking.work, asking.work_when_cold)
            kept.write_bytes(pickle.dumps([timed(step, given) for step in steps]))
    imports, work, when_cold = pickle.loads(kept.read_bytes())
    least = {"cold": imports + work + when_cold, "warm": imports + work if imports_again else work}
    for state, cost in costs.items():
        yield Timing(state, cost, own.bare.words, least[state] + fits if state in own.bare.fits else least[state])
