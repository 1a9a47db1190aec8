"""Extracting the features that pending cells need, and running their searches."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from voxtune.data.cache import Cache
from voxtune.features.extraction import build_table
from voxtune.features.representation import Representation
from voxtune.features.table import FeatureTable
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.models import write_model
from voxtune.method.base import Resources
from voxtune.method.space import Params
from voxtune.pipeline.resolved import model_card
from voxtune.progress import Progress
from voxtune.search import cluster
from voxtune.search.schedule import Schedule, Services, fits_left
from voxtune.search.slots import count_slots, run_each, shape_of
from voxtune.search.tuner import run_schedule
from voxtune.search.worker import InStore
from voxtune.study.cells import Cell, PlannedDataset
from voxtune.study.resume import Standing


def train(
    standing: Standing,
    folder: Folder,
    ledger: Ledger,
    cache: Cache,
    address: str | None,
    workers: int | None,
    progress: Progress,
    before_work: Callable[[], None],
) -> None:
    """Finish every pending cell. `before_work` is called once Ray is up."""
    cells = standing.pending
    threads = max(cell.configured.resources.cpus for cell in cells)
    # Left to itself, Ray counts the cores that this process may use.
    cpus = workers * threads if workers else threads if threads > (os.cpu_count() or 1) else None

    def save_model(cell: Cell, params: Params, files: Mapping[str, bytes]) -> None:
        write_model(folder.model(*cell.id[:2]), model_card(cell, params), files)

    with cluster.connected(address, cpus):
        by_shape: dict[Resources, list[Cell]] = defaultdict(list)
        shapes = {wanted: shape_of(wanted) for wanted in {c.configured.resources for c in cells}}
        for cell in cells:
            by_shape[shapes[cell.configured.resources]].append(cell)
        slots = {shape: count_slots(shape, workers) for shape in by_shape}
        before_work()
        tables = _share_features(cells, cache, count_slots(Resources(), workers), progress)
        done = ledger.trial_counts()
        with progress.step("Training", sum(fits_left(c, done.get(c.id, 0)) for c in cells), "fits") as step:
            stores = Cache(folder.stages), Cache(folder.checkpoints)
            services = Services(ledger, *stores, InStore.put, tables, save_model, step.advance)
            # Tune reuses an actor only for an identical request, so each shape has its own Tuner.
            for shape, own in by_shape.items():
                run_schedule(Schedule(own, services), shape, slots[shape])
    shutil.rmtree(folder.checkpoints, ignore_errors=True)  # any that are left belong to cells that have gone


def _share_features(
    cells: list[Cell], cache: Cache, slots: int, progress: Progress
) -> dict[tuple[str, Representation], InStore[FeatureTable]]:
    """A table for each dataset and representation, covering the pool only if some method looks at it."""
    needs_pool: dict[tuple[PlannedDataset, Representation], bool] = defaultdict(bool)
    for dataset, configured in dict.fromkeys((cell.draw.dataset, cell.configured) for cell in cells):
        for representation in configured.all_features:
            needs_pool[dataset, representation] |= configured.needs_pool
    tables = {}
    for (dataset, representation), with_pool in needs_pool.items():
        corpus, grid, run = dataset.corpus, dataset.study.protocol.grid, partial(run_each, slots=slots)
        n_recordings = len(corpus.recordings) if with_pool else corpus.n_scored
        table = build_table(corpus, n_recordings, representation, grid, cache, run, progress)
        tables[dataset.name, representation] = InStore.put(table)
    return tables
