"""What a fresh interpreter is asked to do while it is timed. This imports no library."""

import importlib
import os
import sys
from pathlib import Path

from timings.inputs import Input
from timings.operations import OPERATIONS

_LOG = Path("interpreter.log")


def silence() -> None:
    with _LOG.open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())


def call(number: int, given: Input, out: str) -> None:
    """Some functions return a failure, where their command exits with it."""
    result = OPERATIONS[number].call(given, out)
    if failure := getattr(result, "failures", None) or (type(status := getattr(result, "status", 0)) is int and status):
        raise RuntimeError(f"it ended with {failure}:\n{_LOG.read_text()[-4000:]}")


def import_libraries(number: int, given: Input) -> None:
    for name in OPERATIONS[number].bare.libraries.split():
        importlib.import_module(name)


def work(number: int, given: Input) -> None:
    OPERATIONS[number].bare.work(given)


def work_when_cold(number: int, given: Input) -> None:
    OPERATIONS[number].bare.when_cold(given)
