"""All the cases, and whatever voxtune has that lacks one."""

import inspect
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

import typer

import voxtune
from timings import extractors, interfaces, methods
from timings.cases import Case
from timings.corpora import SIZES
from timings.counterparts import COUNTERPARTS
from timings.inputs import Input
from timings.operations import OPERATIONS
from voxtune.cli.app import app
from voxtune.method.discovery import INPUTS, method_names


def all_cases(root: Path, scratch: Path) -> list[Case]:
    """Their inputs are written into `root` as they are needed. They share baselines through `scratch`."""

    def cases(group, name, timings, sizes=SIZES):
        return [Case(group, name, size, partial(timings, name, Input(root, size))) for size in sizes]

    command, function = (partial(timings, scratch) for timings in (interfaces.command, interfaces.function))
    commands = (cases("command", own.command, command, own.sizes) for own in OPERATIONS if own.command)
    functions = (cases("api", own.function, function, own.sizes) for own in OPERATIONS if own.function)
    inputs = (cases("extractor", name, extractors.timings) for name in extractors.EXTRACTORS)
    fits = (cases("method", name, methods.timings) for name in sorted({*COUNTERPARTS, *methods.IN_TORCH}))
    return [case for group in (commands, functions, inputs, fits) for own in group for case in own]


def lacking(cases: list[Case]) -> list[str]:
    found = {
        "command": typer.main.get_command(app).commands,
        "api": [name for name in voxtune.__all__ if inspect.isfunction(getattr(voxtune, name))],
        "extractor": [*entry_points(group=INPUTS).names, extractors.SPECTROGRAM],
        "method": method_names(),
    }
    timed = {(case.group, case.name) for case in cases}
    return [f"{group} {name}" for group, names in found.items() for name in names if (group, name) not in timed]
