"""A plan in words."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from voxtune.data.corpus import TableFeatures
from voxtune.errors import some
from voxtune.pipeline.resolved import note_of
from voxtune.study.cells import PlannedDataset
from voxtune.study.resume import Standing

_COLUMNS_AT_EACH_END = 20


def describe(standing: Standing) -> list[str]:
    plan = standing.plan
    lines = [line for dataset in plan.datasets if dataset.name == dataset.source for line in _dataset_lines(dataset)]
    lines += [f"{name}: {finding.message}" for name, audit in plan.audits.items() for finding in audit.findings]
    if controls := [dataset.name for dataset in plan.datasets if dataset.name != dataset.source]:
        lines.append(f"Controls: {some(controls)}")
    lines += map(str, plan.skipped)
    by_session = {cell.id.method for cell in plan.cells if cell.configured.method.per_session}
    lines += [f"{name} predicts from a whole session, and the others from one recording" for name in sorted(by_session)]
    unsearched = {
        (cell.id.dataset, cell.id.budget) for cell in plan.cells if plan.study.search.trials > 1 and not cell.draw.inner
    }
    lines += [
        f"{dataset}: budget {budget} is too small for inner folds, so methods keep their defaults there"
        for dataset, budget in sorted(unsearched)
    ]
    if standing.unused:
        lines.append(f"{standing.unused} cells that this study does not ask for are kept, but left out of its results")
    cells = [cell for cell in plan.cells if not cell.id.is_final]
    done = sum(cell.id in standing.done for cell in cells)
    lines.append(
        f"Cells: {len(cells)} ({done} done). Trials: {sum(cell.trials for cell in cells)} "
        f"({sum(standing.trials_done.get(cell.id, 0) for cell in cells)} done). "
        f"Final models: {len(plan.cells) - len(cells)} ({len(standing.done) - done} done)."
    )
    return lines


def stale_message(standing: Standing, out: str) -> str:
    advice = "Run with --refresh to recompute those cells, or choose another --out to keep them."
    return "\n".join([f"{out} holds results that are now stale:", *(f"  {c}" for c in standing.changes), advice])


def class_counts(labels: Iterable[str]) -> str:
    return ", ".join(f"{count} {label!r}" for label, count in sorted(Counter(labels).items()))


def _dataset_lines(dataset: PlannedDataset) -> list[str]:
    corpus, name = dataset.corpus, dataset.name
    classes = class_counts(corpus.scored["label"])
    unit, shared = ("rows", "a row") if corpus.table else ("recordings", "audio")
    lines = [
        f"{name}: {corpus.n_scored} scored {unit} of {corpus.scored['speaker'].nunique()} speakers ({classes}), "
        f"and {len(corpus.recordings) - corpus.n_scored} more for the pool"
    ]
    if corpus.tested is not None:
        tested = corpus.recordings[corpus.tested]
        lines = [
            f"{name}: {len(tested)} tested {unit} of {tested['speaker'].nunique()} speakers "
            f"({class_counts(tested['label'])})"
        ]
    if dataset.positive is not None and dataset.given.positive is None:
        lines.append(f"{name}: the positive class is {dataset.positive!r}; set `positive` to change it")
    if corpus.table is not None:
        lines += [f"{name}: {line}" for line in _column_lines(corpus.table)]
    elif corpus.recordings["rate_hz"].nunique() > 1:
        lines.append(f"{name}: sample rates are mixed, so all audio is limited to {corpus.band_rate_hz // 2} Hz")
    if (linked := len(set(corpus.speakers)) - len(set(corpus.groups))) and not dataset.study.protocol.matched:
        lines.append(f"{name}: {linked} speaker ids share {shared} with another, and stay on its side of every split")
    if note := note_of(dataset):
        lines.append(f"{name}: {note}")
    return lines


def _column_lines(table: TableFeatures) -> list[str]:
    names, end = table.names, _COLUMNS_AT_EACH_END
    # A score or a label that was added to a wide table stands at one of its ends.
    between = f"[{len(names) - 2 * end} more, listed in the output's study.yaml]"
    shown = [*names[:end], between, *names[-end:]] if len(names) > 2 * end + 1 else names
    lines = [f"the features are these {len(names)} columns: {', '.join(shown)}"]
    for reason in dict.fromkeys(table.left_out.values()):
        own = [name for name in table.left_out if table.left_out[name] == reason]
        lines.append(f"left out as {reason}: {some(own, end)}")
    if n_empty := np.isnan(table.values).sum():
        lines.append(f"{n_empty} of the {table.values.size} feature cells are empty, and are filled inside each fold")
    return lines
