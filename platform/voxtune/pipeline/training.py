"""Extracting the features that pending cells need, and running their searches."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.method.base import Resources
from voxtune.pipeline.features import feature_tables
from voxtune.pipeline.models import save_model
from voxtune.progress import Progress
from voxtune.search import cluster
from voxtune.search.schedule import Schedule, Services, fits_left
from voxtune.search.slots import RayWorkers, count_slots, shape_of
from voxtune.search.tuner import run_schedule
from voxtune.search.worker import InStore
from voxtune.sources import Shipment
from voxtune.study.cells import Cell
from voxtune.study.code import foreign_files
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

    methods = {cell.configured for cell in cells}
    code = Shipment({name: text for configured in methods for name, text in foreign_files(configured).items()})

    with cluster.connected(address, cpus):
        by_shape: dict[Resources, list[Cell]] = defaultdict(list)
        shapes = {wanted: shape_of(wanted) for wanted in {c.configured.resources for c in cells}}
        for cell in cells:
            by_shape[shapes[cell.configured.resources]].append(cell)
        slots = {shape: count_slots(shape, workers) for shape in by_shape}
        before_work()
        extraction = Extraction(cache, RayWorkers(workers, code), progress)
        tables = {key: InStore.put(table) for key, table in feature_tables(cells, extraction)}
        done = ledger.trial_counts()
        with progress.step("Training", sum(fits_left(c, done.get(c.id, 0)) for c in cells), "fits") as step:
            stores = Cache(folder.stages), Cache(folder.checkpoints)
            services = Services(ledger, *stores, InStore.put, tables, partial(save_model, folder, cache), step.advance)
            # Tune reuses an actor only for an identical request, so each shape has its own Tuner.
            for shape, own in by_shape.items():
                run_schedule(Schedule(own, services), shape, slots[shape], code)
    shutil.rmtree(folder.checkpoints, ignore_errors=True)  # any that are left belong to cells that have gone
