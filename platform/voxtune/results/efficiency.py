"""What a method makes of its labels: the area under its curve, and how many it needs for a score."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from voxtune.arrays import Floats
from voxtune.results.intervals import Estimate, Interval
from voxtune.results.points import Evaluated

AREA = "area"  # in place of a budget
_COLUMNS = [
    "dataset",
    "method",
    "area",
    "area_low",
    "area_high",
    "target",
    "is_baselines_best",
    "labels",
    "labels_for_low",
]


def area(estimates: Sequence[Estimate], labelled: Sequence[float]) -> Estimate | None:
    """The mean height of the curve over the logarithm of the labelled counts; None for a single point."""
    widths = np.diff(np.log(labelled))
    if not widths.sum() > 0:
        return None
    return Estimate.combined(estimates, (np.append(widths, 0) + np.append(0, widths)) / (2 * widths.sum()))


def areas(dataset: Evaluated) -> dict[str, Estimate]:
    """Of the methods that have every budget, since areas over other ranges cannot be compared."""
    by_budget, counts = list(map(dataset.uars, dataset.labelled)), list(dataset.labelled.values())
    whole = [method for method in dataset.methods if all(method in own for own in by_budget)]
    return {method: found for method in whole if (found := area([own[method] for own in by_budget], counts))}


def labels_needed(labelled: Floats, scores: Floats, target: float) -> float:
    """From where on the curve stays at the target, between its points on a logarithmic scale; NaN if it ends below."""
    if not len(scores) or scores[-1] < target:
        return np.nan
    if not len(below := np.flatnonzero(scores < target)):
        return float(labelled[0])
    around = slice(below[-1], below[-1] + 2)
    return float(np.exp(np.interp(target, scores[around], np.log(labelled[around]))))


def compute_efficiency(datasets: Iterable[Evaluated], targets: Sequence[float]) -> pd.DataFrame:
    rows = []
    for dataset in datasets:
        own_areas, curves = areas(dataset), {method: _curve(dataset, method) for method in dataset.methods}
        goals = [(target, False) for target in dict.fromkeys(targets)]
        if dataset.baseline in curves and curves[dataset.baseline].size:
            goals.append((curves[dataset.baseline][1].max(), True))
        for method, (labelled, values, lows) in curves.items():
            under = own_areas[method].bounded() if method in own_areas else Interval()
            rows += [
                (
                    dataset.name,
                    method,
                    *under,
                    target,
                    is_best,
                    *(labels_needed(labelled, own, target) for own in (values, lows)),
                )
                for target, is_best in goals
            ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _curve(dataset: Evaluated, method: str) -> Floats:
    """(3, points): the labelled counts, the UARs and their lower bounds."""
    found = [(count, dataset.uars(budget).get(method)) for budget, count in dataset.labelled.items()]
    return np.reshape([(count, *uar.bounded()[:2]) for count, uar in found if uar], (-1, 3)).T
