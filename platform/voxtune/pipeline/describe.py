"""A plan in words."""

from collections import Counter

from voxtune.folder.layout import Folder
from voxtune.pipeline.resolved import note_of
from voxtune.study.cells import PlannedDataset
from voxtune.study.resume import Standing


def describe(standing: Standing) -> list[str]:
    plan = standing.plan
    lines = [line for dataset in plan.datasets for line in _dataset_lines(dataset)]
    lines += map(str, plan.skipped)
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


def stale_message(standing: Standing, folder: Folder) -> str:
    advice = "Run with --refresh to recompute those cells, or choose another --out to keep them."
    return "\n".join(
        [f"{folder.root} holds results that are now stale:", *(f"  {c}" for c in standing.changes), advice]
    )


def _dataset_lines(dataset: PlannedDataset) -> list[str]:
    corpus, name = dataset.corpus, dataset.name
    classes = ", ".join(f"{count} {label!r}" for label, count in sorted(Counter(corpus.scored["label"]).items()))
    lines = [
        f"{name}: {corpus.n_scored} scored recordings of {corpus.scored['speaker'].nunique()} speakers ({classes}), "
        f"and {len(corpus.recordings) - corpus.n_scored} more for the pool"
    ]
    if dataset.positive is not None and dataset.study.datasets[name].positive is None:
        lines.append(f"{name}: the positive class is {dataset.positive!r}; set `positive` to change it")
    if corpus.recordings["rate_hz"].nunique() > 1:
        lines.append(f"{name}: sample rates are mixed, so all audio is limited to {corpus.band_rate_hz // 2} Hz")
    if linked := len(set(corpus.speakers)) - len(set(corpus.groups)):
        lines.append(f"{name}: {linked} speaker ids share audio with another, and stay on its side of every split")
    if note := note_of(dataset):
        lines.append(f"{name}: {note}")
    return lines
