"""Comparing two runs, each a folder or a run in MLflow."""

import re
from pathlib import Path

import pandas as pd

from voxtune.errors import InputError
from voxtune.folder.failures import environment_errors
from voxtune.folder.layout import Folder
from voxtune.results.regression import compare_sides
from voxtune.results.saved import Results
from voxtune.results.side import Side

_RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})/?")


def check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise InputError(f"the tolerance is {tolerance}; give a UAR from 0 to below 1, such as 0.02")


def compare_runs(baseline: str, new: str, tolerance: float, tracking_uri: str | None) -> pd.DataFrame:
    check_tolerance(tolerance)
    opened = [_opened(name, tracking_uri) for name in (baseline, new)]
    by_name = any(isinstance(own, Results) and not own.files.table("recordings").exists() for own in opened)
    if by_name and not all(isinstance(own, Results) for own in opened):
        raise InputError("the folder has no record of its recordings, so it can be compared only with another folder")
    old, now = (Side.of(own, by_name) if isinstance(own, Results) else own for own in opened)
    return compare_sides(old, now, tolerance)


def _opened(name: str, tracking_uri: str | None) -> Results | Side:
    folder = Folder(Path(name).expanduser())
    if (run := _RUN.fullmatch(name)) and not folder.root.is_dir():
        from voxtune.tracking.fetching import fetched_side

        return fetched_side(run[1], tracking_uri)
    with environment_errors(folder):
        results = Results(folder.root)
        if folder.planned.exists():
            raise InputError(f"the run in {name} has not finished; wait for it, or run it again to resume")
        return results
