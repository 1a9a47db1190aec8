"""From a study to its cells, with a reason for everything that is left out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxtune import limits
from voxtune.audit.findings import Audit
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.errors import InputError, suggest
from voxtune.features.columns import TABLE
from voxtune.features.representation import FromColumns, Segmented
from voxtune.progress import QUIET, Progress
from voxtune.protocol.budgets import fitting_budgets
from voxtune.protocol.settings import ALL, AUTO
from voxtune.protocol.splits import FINAL
from voxtune.study.cells import Cell, Draw, PlannedDataset
from voxtune.study.configured import Configured
from voxtune.study.controls import with_controls
from voxtune.study.corpora import audited_corpora, refuse_faults
from voxtune.study.fingerprint import folds_fingerprint, method_fingerprint
from voxtune.study.overrides import configure_methods
from voxtune.study.schema import Study


@dataclass(frozen=True)
class Skipped:
    dataset: str
    what: str
    reason: str

    def __str__(self) -> str:
        return f"{self.dataset}: {self.what} is skipped, since {self.reason}"


@dataclass(frozen=True)
class Plan:
    study: Study
    datasets: list[PlannedDataset]  # the controls among them
    methods: list[Configured]
    audits: dict[str, Audit]
    cells: list[Cell]  # the final models' among them
    skipped: list[Skipped]


def make_plan(study: Study, cache: Cache, progress: Progress = QUIET) -> Plan:
    """Read and check all the data, and list the cells. Nothing is trained or written, except to the cache."""
    methods = configure_methods(study)
    if (baseline := study.report.baseline) not in [None, *(names := [configured.name for configured in methods])]:
        raise InputError(
            f"`report.baseline` is {baseline!r}, which is no method of the study; {suggest(str(baseline), names)}"
        )
    corpora, audits = audited_corpora(study, cache, progress)
    refuse_faults(study, audits)
    _check_size(study, corpora, len(methods))
    datasets = [dataset for name, corpus in corpora.items() for dataset in with_controls(name, study, corpus)]
    plan, largest = Plan(study, datasets, methods, audits, [], []), ""
    for dataset in datasets:
        skipped = [] if dataset.shuffle else plan.skipped  # it follows the dataset that it is a control of
        draws = _draws(dataset, [largest] * bool(largest) if dataset.shuffle else _budgets(dataset), skipped)
        if not dataset.shuffle:
            largest = next((own[0].budget for own in reversed(draws.values()) if own[0].fold.number != FINAL), "")
        for configured in methods:
            plan.cells.extend(_cells(dataset, configured.on(dataset.corpus), draws, skipped))
    if all(cell.id.is_final for cell in plan.cells):
        raise InputError("\n".join(["nothing is left to run; change the budgets or methods.", *map(str, plan.skipped)]))
    return plan


def _check_size(study: Study, corpora: Mapping[str, Corpus], n_methods: int) -> None:
    """Before any fold is cut. It counts the cells that would be skipped too."""
    protocol, n_cells = study.protocol, 0
    for corpus in corpora.values():
        by_word = {"loso": corpus.scored["speaker"].nunique(), "given": corpus.scored.filter(["fold"]).nunique().sum()}
        n_folds = 1 if corpus.tested is not None else int(by_word.get(str(protocol.folds), protocol.folds or 1))
        budgets = [*fitting_budgets(corpus.n_scored, 2), ALL] if protocol.budgets == AUTO else protocol.budgets
        n_cells += min(n_folds, corpus.n_scored) * protocol.repeats * (len(budgets) + protocol.permutations)
    n_cells *= n_methods * (2 if protocol.split == "both" else 1)
    advice = f"it asks for {n_cells:,}, so lower its folds, repeats, budgets, permutations or methods"
    limits.check("the study", n_cells, limits.PLAN_CELLS, "cells", advice)


def _capacity(dataset: PlannedDataset) -> int:
    return min(fold.capacity for fold in dataset.splits.folds)


def _budgets(dataset: PlannedDataset) -> list[str]:
    given = dataset.study.protocol.budgets
    return list(
        map(str, [*fitting_budgets(_capacity(dataset), len(dataset.corpus.classes)), ALL] if given == AUTO else given)
    )


def _draws(dataset: PlannedDataset, budgets: list[str], skipped: list[Skipped]) -> dict[str, list[Draw]]:
    """The draws of each budget that every fold can afford, and the final model's."""
    protocol, splits = dataset.study.protocol, dataset.splits
    capacity, n_classes = _capacity(dataset), len(dataset.corpus.classes)
    draws = {}
    for budget in budgets:
        own = [Draw(dataset, fold, budget) for fold in splits.folds]
        if budget != ALL and int(budget) > capacity:
            reason = f"the smallest fold has {capacity} {protocol.budget_unit} to label"
            skipped.append(Skipped(dataset.name, f"budget {budget}", reason))
        elif any(len(np.unique(splits.labels[draw.labelled])) < n_classes for draw in own):
            skipped.append(Skipped(dataset.name, f"budget {budget}", f"it cannot hold all {n_classes} classes"))
        else:
            draws[f"budget {budget}"] = own
    if dataset.study.final_models and draws:
        draws["the final model"] = [Draw(dataset, splits.final, ALL)]
    return draws


def _cells(
    dataset: PlannedDataset, configured: Configured, draws: dict[str, list[Draw]], skipped: list[Skipped]
) -> list[Cell]:
    if reason := _misfit(dataset, configured):
        skipped.append(Skipped(dataset.name, configured.name, reason))
        return []
    try:
        shared = method_fingerprint(dataset, configured)
    except InputError as error:  # it reads the columns or the encoders that the method takes
        where = dataset.corpus.path if isinstance(configured.features, FromColumns) else f"method {configured.name}"
        raise InputError(f"{where}: {error}") from error
    unit = "segments" if isinstance(configured.features, Segmented) else "recordings"
    cells = []
    for what, own in draws.items():
        most = configured.method.most_samples
        if most is not None and (largest := _most_labelled(own, configured)) > most:
            reason = f"that is {largest} labelled {unit}, and it takes at most {most}"
            skipped.append(Skipped(dataset.name, f"{what} of {configured.name}", reason))
        else:
            cells += [Cell(draw, configured, shared | folds_fingerprint(draw, configured)) for draw in own]
    return cells


def _most_labelled(draws: list[Draw], configured: Configured) -> int:
    """The largest number of samples that a fit is handed."""
    dataset = draws[0].dataset
    if not configured.own_segment_lengths:
        return max(d.counts["segments" if isinstance(configured.features, Segmented) else "recordings"] for d in draws)
    grids = [f.grid(dataset.study.protocol.grid) for f in configured.all_features if isinstance(f, Segmented)]
    seconds = dataset.corpus.recordings["seconds"].to_numpy()[dataset.splits.units.recording]
    return max(int(grid.counts(seconds[draw.labelled]).sum()) for grid in grids for draw in draws)


def _misfit(dataset: PlannedDataset, configured: Configured) -> str | None:
    corpus = dataset.corpus
    if corpus.table is not None and not isinstance(configured.features, FromColumns):
        return "it takes audio and this dataset is a table (`voxtune methods` shows which take one)"
    if configured.method.per_session and (reason := _sessions_misfit(corpus)):
        return reason
    if dataset.study.protocol.needs_segments and not isinstance(configured.features, Segmented):
        return "it takes whole recordings and this protocol hands out segments"
    if dataset.study.protocol.needs_segments and configured.own_segment_lengths:
        return "it sets `segment_seconds` and this protocol hands out segments of its own"
    if isinstance(configured.features, FromColumns) and configured.input != TABLE:
        return misfit_of_columns(corpus, configured.features)
    return None


def misfit_of_columns(corpus: Corpus, features: FromColumns) -> str | None:
    if corpus.tested is None:
        return features.unavailable(corpus.scored)
    training, test = (corpus.scored[corpus.tested[: corpus.n_scored] == side] for side in (False, True))
    reason = features.mismatch(features.coding(training), test)
    return features.unavailable(training) or (reason and f"of the tested rows, {reason}")


def _sessions_misfit(corpus: Corpus) -> str | None:
    sessions = corpus.scored["label"].groupby(corpus.sessions[: corpus.n_scored])
    if sessions.nunique().max() > 1:
        return "it gives a session one prediction, and some sessions have two labels"
    return "it pools a session's recordings, and every session has one" if sessions.size().max() == 1 else None
