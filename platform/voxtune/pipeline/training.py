"""Extracting the features that pending cells need, and running their searches."""

import shutil
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.folder.durable import Output
from voxtune.folder.ledger import Ledger
from voxtune.method.base import Resources
from voxtune.pipeline.features import feature_tables
from voxtune.pipeline.models import save_model
from voxtune.progress import Progress
from voxtune.search import cluster
from voxtune.search.capacity import Capacity
from voxtune.search.extracting import RayWorkers
from voxtune.search.lanes import Lanes
from voxtune.search.schedule import Schedule, Services, fits_left
from voxtune.search.tuner import run_lanes
from voxtune.search.worker import InStore
from voxtune.sources import Shipment
from voxtune.study.cells import Cell
from voxtune.study.code import foreign_files
from voxtune.study.fingerprint import libraries_of
from voxtune.study.resume import Standing


def train(
    standing: Standing,
    output: Output,
    ledger: Ledger,
    cache: Cache,
    address: str | None,
    workers: int | None,
    progress: Progress,
    before_work: Callable[[], None],
) -> None:
    """Finish every pending cell. `before_work` is called once Ray is up."""
    cells, folder = standing.pending, output.folder
    threads = max(cell.configured.resources.cpus for cell in cells)
    cpus = workers * threads if workers else max(threads, cluster.usable_cpus())
    methods = {cell.configured: cell for cell in cells}
    code = Shipment(
        {name: text for configured in methods for name, text in foreign_files(configured).items()},
        tuple(sorted({library for cell in methods.values() for library in libraries_of(cell).items()})),
    )
    with cluster.connected(address, cpus) as is_private:
        before_work()
        capacity = Capacity(workers, is_private, progress)
        by_shape: dict[Resources, list[Cell]] = defaultdict(list)
        # A GPU first, since the node that an autoscaler starts for it may serve the others too.
        for cell in sorted(cells, key=lambda cell: not cell.configured.resources.gpus):
            by_shape[capacity.shape_of(cell.configured.resources)].append(cell)
        extraction = Extraction(cache, RayWorkers(capacity, code), progress)
        tables = {key: InStore.put(table) for key, table in feature_tables(cells, extraction)}
        done = ledger.trial_counts()
        with progress.step("Training", sum(fits_left(c, done.get(c.id, 0)) for c in cells), "fits") as step:
            stores = Cache(folder.stages), Cache(folder.checkpoints)
            services = Services(ledger, *stores, InStore.put, tables, partial(save_model, folder, cache), step.advance)
            schedules = {shape: Schedule(own, services) for shape, own in by_shape.items()}
            run_lanes(Lanes(schedules, capacity), code, output.check)
    shutil.rmtree(folder.checkpoints, ignore_errors=True)  # any that are left belong to cells that have gone
