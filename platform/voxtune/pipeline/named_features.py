"""Which named features matter: each alone, and to each method's answers on unseen speakers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.arrays import Floats, Ints
from voxtune.audit.separation import of_numbers
from voxtune.features.extraction import Extraction
from voxtune.features.views import views_in
from voxtune.folder.ledger import Ledger
from voxtune.method.handing import per_recording
from voxtune.results.points import budget_order
from voxtune.study.cells import Cell, PlannedDataset
from voxtune.study.plan import Plan

_COLUMNS = ["dataset", "input", "feature", "auc", "class", "is_higher", "method", "correlation"]


def named_features(plan: Plan, ledger: Ledger, extraction: Extraction) -> pd.DataFrame:
    """A row for each feature that some method of a dataset takes, and each of its methods."""
    by_dataset = defaultdict(list)
    for cell in plan.cells:
        if not cell.id.is_final and not cell.draw.dataset.shuffle:
            by_dataset[cell.draw.dataset].append(cell)
    tables = [
        table for dataset, cells in by_dataset.items() for table in _of_dataset(dataset, cells, ledger, extraction)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def _of_dataset(
    dataset: PlannedDataset, cells: list[Cell], ledger: Ledger, extraction: Extraction
) -> Iterator[pd.DataFrame]:
    corpus = dataset.corpus
    views = {view: None for own in dict.fromkeys(c.configured for c in cells) for view in views_in(own.features)}
    named = [view for view in views if view.column_names]
    answers = dict(_mean_answers(dataset, cells, ledger)) if named else {}
    rows = np.arange(corpus.n_scored) if corpus.tested is None else np.flatnonzero(corpus.tested)
    labels = corpus.labels[rows]
    for view in named:
        values = extraction.table(corpus, corpus.n_scored, view, dataset.study.protocol.grid).rows[rows]
        found, ranks = of_numbers(values, labels, corpus.groups[rows]), pd.DataFrame(values).rank()
        columns, class_means = np.arange(values.shape[1]), ranks.groupby(labels).mean().to_numpy()
        about = pd.DataFrame({"dataset": dataset.name, "input": type(view).__name__, "feature": view.column_names})
        about["auc"], about["class"] = found.auc, np.array(corpus.classes)[found.label]
        about["is_higher"] = class_means[found.label, columns] > ranks.mean()
        for method, probabilities in answers.items():
            tested = ~np.isnan(probabilities[rows, 0])
            own, theirs = (_within_classes(x[tested], labels[tested]) for x in (values, probabilities[rows]))
            yield about.assign(method=method, correlation=(theirs.T @ own)[found.label, columns])


def _mean_answers(dataset: PlannedDataset, cells: list[Cell], ledger: Ledger) -> Iterator[tuple[str, Floats]]:
    """Each method's (n_scored, classes) at its largest budget, over the repeats; NaN for a row that none tested."""
    stored, shape = ledger.cells(), (dataset.corpus.n_scored, len(dataset.corpus.classes))
    for method in dict.fromkeys(cell.id.method for cell in cells):
        own = [cell.id for cell in cells if cell.id.method == method]
        largest = max((cell_id.budget for cell_id in own), key=budget_order)
        uids, sums = [stored[cell_id].uid for cell_id in own if cell_id.budget == largest], np.zeros(shape)
        if not any(ledger.outcome(uid).error for uid in uids):
            for saved in map(ledger.predictions, uids):
                first, means = per_recording(saved.recording, saved.probabilities)
                sums[saved.recording[first]] += means
            yield method, sums / np.where(sums.any(axis=1), sums.sum(axis=1), np.nan)[:, None]


def _within_classes(values: Floats, labels: Ints) -> Floats:
    """Ranks less their class's mean, in columns of unit length. Else all that follows the label would correlate."""
    ranks = pd.DataFrame(values).rank()
    centred = (ranks - ranks.groupby(labels).transform("mean")).fillna(0).to_numpy()
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12))
