"""What the controls show: scores on shuffled labels, and what the segment split adds to a score."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from voxtune.results.intervals import Estimate, Interval, holm
from voxtune.results.points import Evaluated

PERMUTATION, INFLATION = "permutation", "inflation"
_COLUMNS = ["dataset", "control", "method", "budget", "uar", *Interval._fields, "p", "n", "p_above_chance"]


def compute_controls(datasets: Mapping[str, Evaluated]) -> pd.DataFrame:
    """`uar` is the dataset's own. `value` is the mean UAR of `n` permutations, or the segment split's gain."""
    rows: list[tuple[object, ...]] = []
    finished = [own.finished() for own in datasets.values()]
    for dataset in (own for own in finished if not own.facts.shuffle):
        alike = [own for own in finished if own.facts.source == dataset.facts.source]
        rows += _permutations(
            dataset, [own for own in alike if own.facts.shuffle and own.facts.split == dataset.facts.split]
        )
        for other in alike:
            if not other.facts.shuffle and (dataset.facts.split, other.facts.split) == ("speaker", "segment"):
                rows += _inflation(dataset, other)
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(["uar", *Interval._fields, "p"], float))


def _permutations(dataset: Evaluated, shuffled: list[Evaluated]) -> Iterator[tuple[object, ...]]:
    rows, ps, chance = [], [], 1 / len(dataset.facts.classes)
    for key, point in dataset.points.items():
        nulls = [found.uar for own in shuffled if (found := own.points.get(key)) and found.uar]
        if point.uar and nulls:
            values, errors = np.array([(null.value, null.error) for null in nulls]).T
            mean = Estimate(values.mean(), np.zeros(0), errors / len(nulls), point.uar.n)  # the draws are independent
            p = (1 + (values >= point.uar.value - 1e-12).sum()) / (1 + len(nulls))
            rows.append((dataset.name, PERMUTATION, *key, point.uar.value, *mean.bounded(), p, len(nulls)))
            ps.append(mean.p(chance) if mean.value > chance else 1)
    return ((*row, p) for row, p in zip(rows, holm(ps), strict=True))


def _inflation(by_speaker: Evaluated, by_segment: Evaluated) -> Iterator[tuple[object, ...]]:
    for key, point in by_speaker.points.items():
        if point.uar and (other := by_segment.points.get(key)) and other.uar:
            gap = other.uar.minus(point.uar, same_cells=False)
            yield by_speaker.name, INFLATION, *key, point.uar.value, *gap.interval, gap.p(), 1, np.nan
