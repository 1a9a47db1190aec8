"""From a study to its cells, with a reason for everything that is left out."""

from dataclasses import dataclass

import numpy as np

from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.crossing import crossed
from voxtune.data.manifest import load_manifest
from voxtune.data.table import load_table
from voxtune.errors import InputError
from voxtune.features.columns import TABLE
from voxtune.features.representation import FromColumns, Segmented
from voxtune.protocol.budgets import fitting_budgets
from voxtune.protocol.settings import ALL, AUTO
from voxtune.protocol.splits import make_splits
from voxtune.study.cells import Cell, Draw, PlannedDataset
from voxtune.study.configured import Configured
from voxtune.study.fingerprint import folds_fingerprint, method_fingerprint
from voxtune.study.overrides import configure_methods
from voxtune.study.schema import Dataset, Study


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
    datasets: list[PlannedDataset]
    methods: list[Configured]
    cells: list[Cell]  # the final models' among them
    skipped: list[Skipped]


def make_plan(study: Study, cache: Cache) -> Plan:
    """Read and check all the data, and list the cells. Nothing is trained or written, except to the cache."""
    methods = configure_methods(study)
    corpora = {name: _load(given, cache) for name, given in study.datasets.items()}
    plan = Plan(study, [_planned(name, study, corpora) for name in corpora], methods, [], [])
    for dataset in plan.datasets:
        draws = _draws(dataset, plan.skipped)
        for configured in methods:
            plan.cells.extend(_cells(dataset, configured.on(dataset.corpus), draws, plan.skipped))
    if all(cell.id.is_final for cell in plan.cells):
        raise InputError("\n".join(["nothing is left to run; change the budgets or methods.", *map(str, plan.skipped)]))
    return plan


def _load(given: Dataset, cache: Cache) -> Corpus:
    rows = given.model_dump(include={"columns", "labelled", "unlabelled", "sheet"})
    rows["label_map"] = given.label_map or {}
    if given.train_on is not None:
        rows["unlabelled"] = None  # a test corpus gives nothing to the pool
    if given.table is None:
        return load_manifest(given.path, sample_rate_hz=given.sample_rate, cache=cache, **rows)
    return load_table(given.path, ignore=given.ignore or (), keep=given.keep or (), **rows)


def _planned(name: str, study: Study, corpora: dict[str, Corpus]) -> PlannedDataset:
    given, corpus = study.datasets[name], corpora[name]
    positive = given.positive
    if given.train_on is not None:
        corpus = crossed(given.train_on, corpora[given.train_on], corpus, bool(given.distinct_speakers))
        positive = positive or study.datasets[given.train_on].positive
    return PlannedDataset(name, study, corpus, make_splits(corpus, study.protocol), corpus.positive_class(positive))


def _draws(dataset: PlannedDataset, skipped: list[Skipped]) -> dict[str, list[Draw]]:
    """The draws of each budget that every fold can afford, and the final model's."""
    protocol, splits = dataset.study.protocol, dataset.splits
    capacity = min(fold.capacity for fold in splits.folds)
    n_classes = len(dataset.corpus.classes)
    draws = {}
    for budget in map(
        str, [*fitting_budgets(capacity, n_classes), ALL] if protocol.budgets == AUTO else protocol.budgets
    ):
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
        if corpus.tested is None:
            return configured.features.unavailable(corpus.scored)
        training, test = (corpus.scored[corpus.tested[: corpus.n_scored] == side] for side in (False, True))
        reason = configured.features.mismatch(configured.features.coding(training), test)
        return configured.features.unavailable(training) or (reason and f"of the tested rows, {reason}")
    return None


def _sessions_misfit(corpus: Corpus) -> str | None:
    sessions = corpus.scored["label"].groupby(corpus.sessions[: corpus.n_scored])
    if sessions.nunique().max() > 1:
        return "it gives a session one prediction, and some sessions have two labels"
    return "it pools a session's recordings, and every session has one" if sessions.size().max() == 1 else None
