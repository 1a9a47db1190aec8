"""Paired differences in UAR per recording between a dataset's methods."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import pandas as pd

from voxtune.results.efficiency import AREA, areas
from voxtune.results.intervals import Interval, holm
from voxtune.results.points import Evaluated

_COLUMNS = ["dataset", "family", "budget", "method", "other", *Interval._fields, "p", "p_holm"]


def compute_comparisons(datasets: Iterable[Evaluated], twins: Mapping[str, str]) -> pd.DataFrame:
    """`method` less `other`. Each family of questions is corrected over all its methods, budgets and the area."""
    rows = []
    for dataset in map(Evaluated.finished, datasets):
        by_budget = {budget: dataset.uars(budget) for budget in dataset.labelled} | {AREA: areas(dataset)}
        families: dict[str, list[tuple[str, str | None]]] = {
            "baseline": [(method, dataset.baseline) for method in dataset.methods if method != dataset.baseline],
            "twin": list(twins.items()),
            "pair": list(combinations(dataset.methods, 2)),
        }
        for family, pairs in families.items():
            own = [
                (dataset.name, family, budget, method, other, *gap.interval, gap.p())
                for budget, uars in by_budget.items()
                for method, other in pairs
                if method in uars and other in uars and (gap := uars[method].minus(uars[other]))
            ]
            rows += [(*row, adjusted) for row, adjusted in zip(own, holm([row[-1] for row in own]), strict=True)]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[-5:], float))
