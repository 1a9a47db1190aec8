"""Who can be compared with whom: the matched AUC's pairs, and the subgroups."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from voxtune.arrays import Floats, Mask
from voxtune.data.people import MATCHED_YEARS
from voxtune.results.intervals import Estimate, Estimator, Interval
from voxtune.results.metrics import reach
from voxtune.results.scored import Scored

LEAST_MATCHED = 10  # speakers on each side
LEAST_IN_SUBGROUP = 5  # of each class that a metric needs
SUBGROUP_METRICS = ("uar", "auc", "sensitivity", "specificity")
_AGE_BANDS = {0: "under 18", 18: "18 to 29", 30: "30 to 44", 45: "45 to 59", 60: "60 to 74", 75: "75 and over"}
_BETWEEN_SEXES = 1000  # years


class People:
    """Of one dataset's `recordings`."""

    def __init__(self, recordings: pd.DataFrame) -> None:
        age, sex = recordings["age"], recordings["sex"].mask(recordings["sex"] == "")
        parts = {"age": age.to_numpy(), "sex": np.where(sex.isna(), np.nan, pd.factorize(sex)[0] * _BETWEEN_SEXES)}
        is_tested = recordings["tested"].to_numpy()
        self.known = [name for name, part in parts.items() if not np.isnan(part[is_tested]).all()]
        self._place = sum((parts[name] for name in self.known), np.zeros(len(recordings)))
        columns = {
            "sex": sex,
            "age": pd.cut(age, [*_AGE_BANDS, np.inf], right=False, labels=list(_AGE_BANDS.values())),
            "task": recordings["task"].mask(recordings["task"] == ""),
        }
        coded = {by: pd.factorize(column.where(is_tested), sort=True) for by, column in columns.items()}
        self._groups = {by: (codes, names) for by, (codes, names) in coded.items() if len(names) > 1}

    def matched_auc(self, scored: Scored, focus: Sequence[int]) -> tuple[Estimate | None, int]:
        """None if too few speakers have a partner; and how many have one."""
        scored = scored[~np.isnan(self._place[scored.recording])]
        place, is_paired, fewest = self._place[scored.recording], np.zeros(len(scored), bool), len(scored)
        for label in focus:
            has_partner = _has_partner(place + 10 * _BETWEEN_SEXES * scored.repeat, in_class := scored.labels == label)
            fewest = min(fewest, *(scored.n_speakers(has_partner & side) for side in (in_class, ~in_class)))
            is_paired |= has_partner
        if fewest < LEAST_MATCHED:
            return None, scored.n_speakers(is_paired)
        estimate = Estimator(scored[is_paired], focus).matched_auc(place[is_paired], MATCHED_YEARS)
        return estimate, scored.n_speakers(is_paired)

    def subgroups(self, scored: Scored, focus: Sequence[int]) -> Iterator[dict[str, object]]:
        for by, (codes, names) in self._groups.items():
            own = codes[scored.recording]
            for code in np.flatnonzero(np.bincount(own[own >= 0])).tolist():
                estimator = Estimator(scored[own == code], focus)
                about = {"by": by, "group": names[code], "n_speakers": estimator.n_speakers}
                for metric, interval in _scores(estimator, list(focus)).items():
                    yield about | {"metric": metric} | interval._asdict()


def _has_partner(place: Floats, in_class: Mask) -> Mask:
    has = np.zeros(len(place), bool)
    for side in (in_class, ~in_class):
        has[side] = np.less(*reach(place[side], np.unique(place[~side]), MATCHED_YEARS))
    return has


def _scores(estimator: Estimator, focus: list[int]) -> dict[str, Interval]:
    needs = {"sensitivity": estimator.speakers_in[focus], "specificity": estimator.speakers_outside}
    shown = [name for name in SUBGROUP_METRICS if needs.get(name, estimator.speakers_in).min() >= LEAST_IN_SUBGROUP]
    estimates = estimator.estimates(shown) if shown else {}
    return {name: estimates[name].bounded() if name in shown else Interval() for name in SUBGROUP_METRICS}
