"""The order of a run: check, take stock, train, aggregate, track."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from voxtune.audit.findings import Audit
from voxtune.data.places import Place, typed
from voxtune.data.pruning import user_cache
from voxtune.errors import InputError
from voxtune.files import replacing
from voxtune.folder.durable import glimpsed, opened
from voxtune.folder.failures import environment_errors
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

    out: str | os.PathLike[str] | None = None  # a folder, or an s3:// address
    workers: int | None = None
    address: str | None = None
    tracking_uri: str | None = None
    refresh: bool = False

    def place(self, study: Study) -> Place:
        return typed(self.out or Path("runs", study.name))


def check_study(study: Study, progress: Progress = QUIET) -> dict[str, Audit]:
    """The audit of each dataset. No method is loaded."""
    with environment_errors(Path.cwd()), user_cache() as cache:
        return audited_corpora(study, cache, progress)[1]


def dry_run(study: Study, options: Options, progress: Progress = QUIET) -> Standing:
    """What a run would do. The output folder is not changed."""
    place = options.place(study)
    with environment_errors(place), user_cache() as cache, TemporaryDirectory(prefix="voxtune-") as scratch:
        (folder := glimpsed(place, Path(scratch))).check_writable()
        folder.refuse_nights()
        plan = make_plan(study, cache, progress)
        if not folder.ledger.exists():
            return take_stock(plan, None)
        with closing(Ledger(folder.ledger)) as ledger:
            return take_stock(plan, ledger)


def run_study(study: Study, options: Options, progress: Progress) -> Results:
    if options.workers is not None and options.workers < 1:
        raise InputError(f"workers is {options.workers}; give 1 or more")
    with Tracker(resolve_uri(options.tracking_uri)) as tracker:
        tracker.try_store(study.name)
        if options.address is not None:
            _try_cluster(options.address)
        return _run(study, options, tracker, progress)


def _run(study: Study, options: Options, tracker: Tracker, progress: Progress) -> Results:
    place = options.place(study)
    with environment_errors(place), user_cache() as cache, opened(place, progress) as output:
        (folder := output.folder).check_writable()
        folder.refuse_nights()
        plan = make_plan(study, cache, progress)
        orders = tracking_orders(plan, tracker.uri)
        with folder.claimed(), closing(Ledger(folder.ledger)) as ledger:
            standing = prepare_folder(plan, folder, ledger, options.refresh, str(place))
            with replacing(folder.orders) as path:
                path.write_text(orders.model_copy(update={"uri": None}).model_dump_json())
            output.start_saving()
            for line in describe(standing):
                progress.say(line)
            with tracker.following(folder, orders, str(place)):
                if standing.pending:
                    from voxtune.pipeline.training import train  # Ray: only once the input is known to be good

                    train(
                        standing, output, ledger, cache, options.address, options.workers, progress, tracker.wait_ready
                    )
                from voxtune.pipeline.finishing import finish_folder
                from voxtune.pipeline.publishing import publish_report

                finish_folder(plan, folder, ledger, cache)
                publish_report(folder, {})
                tracker.finish(progress)
    return Results(folder.root)


def upload_run(place: Place, tracking_uri: str | None, progress: Progress) -> None:
    """Bring a store up to a finished folder. Neither the data nor the study's code is needed."""
    if (uri := resolve_uri(tracking_uri)) is None:
        raise InputError("say which MLflow gets the run: --tracking-uri http://HOST, or MLFLOW_TRACKING_URI")
    with Tracker(uri) as tracker:
        tracker.try_store()
        _upload(place, tracker, progress)


def _upload(place: Place, tracker: Tracker, progress: Progress) -> None:
    with environment_errors(place), opened(place, progress, may_be_new=False) as output:
        (folder := output.folder).marker()
        folder.refuse_nights()
        with folder.claimed():
            if folder.planned.exists() or not (folder.orders.exists() and folder.curves.exists()):
                raise InputError(f"the run in {place} has not finished, or is an earlier release's; `voxtune run` it")
            orders = Orders.model_validate_json(folder.orders.read_text()).model_copy(update={"uri": tracker.uri})
            output.start_saving()
            with tracker.following(folder, orders, str(place)):
                tracker.finish(progress)


def _try_cluster(address: str) -> None:
    """A mistyped address or token must cost neither a long read nor the results that a refresh discards."""
    from voxtune.search import cluster

    with cluster.connected(address):
        pass
