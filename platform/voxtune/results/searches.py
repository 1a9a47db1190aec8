"""What the searches cost, and which parameters mattered in them."""

import json

import numpy as np
import pandas as pd

from voxtune.files import without_folders
from voxtune.folder.records import CellId

_CELL = list(CellId._fields)
_RANGES = 4
_LEAST_TRIALS = 20


def importance(trials: pd.DataFrame) -> pd.DataFrame:
    """For each method's searched parameters: the share of the inner scores' variance, and where they peak.

    That is a main effect (omega squared) within cells. Trial 0 is left out, since its defaults come all at once.
    """
    trials = trials[(trials["trial"] > 0) & trials["score"].notna()]
    gains = trials["score"] - trials.groupby(_CELL)["score"].transform("mean")
    rows = []
    for method, own in trials.groupby("method", sort=False):
        params, gain = pd.DataFrame(map(json.loads, own["params"]), own.index), gains[own.index]
        freedom, total = len(own) - own.groupby(_CELL).ngroups, float(gain @ gain)
        for name in params if freedom >= _LEAST_TRIALS and total > 0 else ():
            means = gain.groupby(_ranges(params[name])).agg(["mean", "size"])
            if 1 < len(means) <= freedom:
                explained = float(means["size"] @ means["mean"] ** 2)
                by_chance = (len(means) - 1) * (total - explained) / (freedom - len(means) + 1)
                share, best = max(explained - by_chance, 0) / total, means["mean"].idxmax()
                rows.append((method, name, share, best, np.ptp(means["mean"]), len(own)))
    return pd.DataFrame(rows, columns=["method", "parameter", "share", "best", "gain", "trials"])


def _ranges(values: pd.Series[float]) -> pd.Series[str]:
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= _RANGES:
        return values.map(lambda value: str(without_folders(value)))
    part = pd.qcut(values, _RANGES, labels=False, duplicates="drop")
    return part.map(values.groupby(part).agg(lambda own: f"{own.min():.3g} to {own.max():.3g}"))


def costs(cells: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """By method: its cells, its trials and those that failed, and the workers' seconds for each kind of work."""
    # The one trial of a cell without a search is its refit.
    searched = trials[trials.groupby(_CELL)["trial"].transform("max") > 0]
    of_cells, of_trials = (
        cells.reindex(columns=["method", "stage_seconds", "seconds"]).groupby("method", sort=False),
        searched.groupby("method"),
    )
    columns = {
        "cells": of_cells.size(),
        "trials": of_trials.size(),
        "failed": (searched["state"] == "failed").groupby(searched["method"]).sum(),
        "stages": of_cells["stage_seconds"].sum(),
        "search": of_trials["seconds"].sum(),
        "refits": of_cells["seconds"].sum(),
    }
    return pd.DataFrame(columns, of_cells.size().index).fillna(0).astype(dict.fromkeys(["trials", "failed"], int))
