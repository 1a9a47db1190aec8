"""The order of a run: check, take stock, train, aggregate, track."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voxtune.audit.findings import Audit
from voxtune.data.pruning import user_cache
from voxtune.errors import InputError, VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.pipeline.describe import describe
from voxtune.pipeline.orders import tracking_orders
from voxtune.pipeline.preparation import prepare_folder
from voxtune.progress import QUIET, Progress
from voxtune.results.saved import Results
from voxtune.study.corpora import audited_corpora
from voxtune.study.plan import make_plan
from voxtune.study.resume import Standing, take_stock
from voxtune.study.schema import Study
from voxtune.tracking.handle import Tracker
from voxtune.tracking.orders import Orders, resolve_uri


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


def check_study(study: Study, progress: Progress = QUIET) -> dict[str, Audit]:
    """The audit of each dataset. No method is loaded."""
    with environment_errors(Options().folder(study)), user_cache() as cache:
        return audited_corpora(study, cache, progress)[1]


def dry_run(study: Study, options: Options, progress: Progress = QUIET) -> Standing:
    """What a run would do. The output folder is not changed."""
    folder = options.folder(study)
    with environment_errors(folder), user_cache() as cache:
        folder.check_writable()
        plan = make_plan(study, cache, progress)
        if not folder.ledger.exists():
            return take_stock(plan, None)
        with closing(Ledger(folder.ledger)) as ledger:
            return take_stock(plan, ledger)


def run_study(study: Study, options: Options, progress: Progress) -> Results:
    if options.workers is not None and options.workers < 1:
        raise InputError(f"workers is {options.workers}; give 1 or more")
    folder, uri = options.folder(study), resolve_uri(options.tracking_uri)
    with environment_errors(folder), user_cache() as cache:
        folder.check_writable()
        plan = make_plan(study, cache, progress)
        orders = tracking_orders(plan, uri)
        with folder.claimed(), closing(Ledger(folder.ledger)) as ledger:
            standing = prepare_folder(
                plan, folder, ledger, options.refresh, partial(_try_services, folder, orders, options.address)
            )
            for line in describe(standing):
                progress.say(line)
            with Tracker(folder, orders) as tracker:
                if standing.pending:
                    from voxtune.pipeline.training import train  # Ray: only once the input is known to be good

                    train(
                        standing, folder, ledger, cache, options.address, options.workers, progress, tracker.wait_ready
                    )
                from voxtune.pipeline.publishing import publish_report, publish_run

                publish_run(plan, folder, ledger, cache)
                publish_report(folder, {})
                tracker.finish(progress)
    return Results(folder.root)


def _try_services(folder: Folder, orders: Orders, address: str | None) -> None:
    """A mistyped address must not cost the results that a refresh is about to discard."""
    if address is not None:
        from voxtune.search import cluster

        with cluster.connected(address):
            pass
    if orders.uri is not None:
        with Tracker(folder, orders.model_copy(update={"only_connect": True})) as tracker:
            tracker.wait_ready()


@contextmanager
def environment_errors(folder: Folder) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise VoxtuneError(f"{folder.ledger}: {error}. Mend that and run the command again.") from error
    except OSError as error:
        raise VoxtuneError(f"{error}. Mend that and run the command again.") from error
