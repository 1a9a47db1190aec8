"""The order of a run: check, take stock, train, aggregate, track."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from voxtune.data.cache import Cache
from voxtune.errors import InputError, VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.models import DATA
from voxtune.hashing import digest
from voxtune.pipeline.describe import describe, stale_message
from voxtune.pipeline.resolved import note_of, write_study
from voxtune.pipeline.tables import write_tables
from voxtune.progress import Progress
from voxtune.results.saved import Results
from voxtune.study.fingerprint import FOLDS, row_digests
from voxtune.study.plan import Plan, make_plan
from voxtune.study.resume import Standing, take_stock
from voxtune.study.schema import Study
from voxtune.tracking.handle import Tracker
from voxtune.tracking.orders import DatasetOrder, MethodOrder, Orders, resolve_uri


@dataclass(frozen=True)
class Options:
    """How a study is run. None of these changes a number."""

    out: Path | None = None
    workers: int | None = None
    address: str | None = None
    tracking_uri: str | None = None
    refresh: bool = False

    def folder(self, study: Study) -> Folder:
        return Folder((self.out or Path("runs", study.name)).expanduser())


def dry_run(study: Study, options: Options) -> Standing:
    """What a run would do. The output folder is not changed."""
    folder = options.folder(study)
    with _environment_errors(folder):
        folder.check_writable()
        plan = make_plan(study, Cache.of_user())
        if not folder.ledger.exists():
            return take_stock(plan, None)
        with closing(Ledger(folder.ledger)) as ledger:
            return take_stock(plan, ledger)


def run_study(study: Study, options: Options, progress: Progress) -> Results:
    if options.workers is not None and options.workers < 1:
        raise InputError(f"workers is {options.workers}; give 1 or more")
    folder, uri = options.folder(study), resolve_uri(options.tracking_uri)
    with _environment_errors(folder):
        folder.check_writable()
        cache = Cache.of_user()
        plan = make_plan(study, cache)
        with folder.claimed(), closing(Ledger(folder.ledger)) as ledger:
            standing = prepare_folder(plan, folder, ledger, options.refresh)
            for line in describe(standing):
                progress.say(line)
            with Tracker(folder, _orders(plan, uri)) as tracker:
                if standing.pending:
                    from voxtune.pipeline.training import train  # Ray: only once the input is known to be good

                    train(
                        standing, folder, ledger, cache, options.address, options.workers, progress, tracker.wait_ready
                    )
                from voxtune.results.report import write_report

                write_study(plan, folder)
                write_tables(plan, ledger, folder)
                write_report(Results(folder.root))
                tracker.finish(progress)
    return Results(folder.root)


def prepare_folder(plan: Plan, folder: Folder, ledger: Ledger, refresh: bool) -> Standing:
    """Leave nothing in the folder that the plan contradicts, or refuse."""
    standing = take_stock(plan, ledger)
    if standing.stale and not refresh:
        raise InputError(stale_message(standing, folder))
    if standing.stale:
        for path in folder.derived:
            path.unlink(missing_ok=True)
        for cell_id in standing.stale:
            if cell_id.is_final:
                shutil.rmtree(folder.model(*cell_id[:2]), ignore_errors=True)
        ledger.drop(standing.stale)
    lost = {i for i in standing.done if i.is_final and not (folder.model(*i[:2]) / DATA).exists()}
    for cell_id in standing.failed | lost:
        ledger.reopen(cell_id)
    for dataset in plan.datasets:
        ledger.set_rows(dataset.name, row_digests(dataset))
    # Earlier tables stay readable, with the study that made them, until the new ones replace both.
    if not folder.table("cells").exists():
        write_study(plan, folder)
    return take_stock(plan, ledger)


def _orders(plan: Plan, uri: str | None) -> Orders:
    study = plan.study
    settings = study.protocol.model_dump(include={"split", "budget_unit", "budget_balance", "seed"})
    settings |= study.search.model_dump()
    methods = []
    for cell in {cell.id[:2]: cell for cell in plan.cells}.values():
        entry = cell.configured.entry()
        params = {"dataset": cell.id.dataset, "method": entry.method, **settings}
        params |= {f"space.{name}": value for name, value in entry.params.items()}
        params |= {f"features.{name}": value for name, value in entry.features.items()}
        params["positive"] = cell.draw.dataset.positive
        recipe = digest(cell.fingerprint | {FOLDS: ""}, params, note_of(cell.draw.dataset))
        methods.append(MethodOrder(dataset=cell.id.dataset, method=cell.id.method, params=params, recipe=recipe))
    return Orders(
        uri=uri,
        experiment=study.name,
        budget_unit=study.protocol.budget_unit,
        trial_runs=study.tracking.trial_runs,
        upload_training_data=study.tracking.upload_training_data,
        datasets={
            d.name: DatasetOrder(classes=d.corpus.classes, positive=d.positive, note=note_of(d)) for d in plan.datasets
        },
        methods=methods,
    )


@contextmanager
def _environment_errors(folder: Folder) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise VoxtuneError(f"{folder.ledger}: {error}. Mend that and run again to resume.") from error
    except OSError as error:
        raise VoxtuneError(f"{error}. Mend that and run again to resume.") from error
