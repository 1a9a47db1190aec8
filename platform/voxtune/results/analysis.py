"""Everything that is computed from a folder's saved predictions."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from voxtune.files import replacing
from voxtune.protocol.settings import Reporting
from voxtune.results.comparisons import compute_comparisons
from voxtune.results.controls import compute_controls
from voxtune.results.curves import compute_curves, compute_subgroups, shown_name
from voxtune.results.efficiency import compute_efficiency
from voxtune.results.points import Evaluated, Point, evaluate
from voxtune.results.saved import NO_AUDIO, Results


@dataclass(frozen=True)
class Analysis:
    results: Results
    settings: Reporting
    datasets: list[Evaluated]  # those with their true labels
    curves: pd.DataFrame
    tables: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, results: Results, settings: Reporting) -> Self:
        evaluated = evaluate(results, settings)
        true = [dataset for dataset in evaluated.values() if not dataset.facts.shuffle]
        tables = {
            "subgroups": compute_subgroups(true),
            "comparisons": compute_comparisons(true, {a: b for a, b in results.twins.items() if b is not None}),
            "efficiency": compute_efficiency(true, settings.targets),
            "controls": compute_controls(evaluated),
        }
        return cls(results, settings, true, compute_curves(evaluated.values(), results.per_session), tables)

    def save(self) -> None:
        with replacing(self.results.files.curves) as path:
            self.curves.to_csv(path, index=False)
        for name, table in self.tables.items():
            self.results.files.write_table(name, table, self.results.notes)

    def table(self, name: str, dataset: Evaluated, **wanted: object) -> pd.DataFrame:
        """A dataset's rows of one of the tables, with the `wanted` value in each of those columns."""
        table = self.tables[name]
        return table[(table[["dataset", *wanted]] == [dataset.name, *wanted.values()]).all(axis=1)]

    def against(self, dataset: Evaluated, method: str) -> pd.DataFrame:
        """Each other method less this one, from the tests of all pairs."""
        turned = self.table("comparisons", dataset, family="pair", method=method)
        turned = turned.assign(
            method=turned["other"], other=method, value=-turned["value"], low=-turned["high"], high=-turned["low"]
        )
        return pd.concat([self.table("comparisons", dataset, family="pair", other=method), turned])

    def shown_at(self, dataset: Evaluated, point: Point) -> str:
        """With its budget, unless that is the largest."""
        return self.shown(point.method) + f" at {point.budget}" * (point.budget != list(dataset.labelled)[-1])

    def shown(self, method: str) -> str:
        is_deaf = method != NO_AUDIO and any(method == dataset.facts.no_audio for dataset in self.datasets)
        return shown_name(method, method in self.results.per_session) + " (no audio)" * is_deaf
