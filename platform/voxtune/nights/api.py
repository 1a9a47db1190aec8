"""Running a night and pinning one, from Python or the command."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.files import Location
from voxtune.folder.failures import environment_errors
from voxtune.nights.naming import commit_of, fresh_name
from voxtune.nights.night import INTERRUPTED, Night, Problem
from voxtune.nights.root import Root
from voxtune.nights.suite import check_name, load_suite
from voxtune.pipeline.comparing import check_tolerance
from voxtune.pipeline.steps import Options
from voxtune.progress import Progress
from voxtune.tracking.fetching import mlflow_settings
from voxtune.tracking.handle import try_store
from voxtune.tracking.orders import resolve_uri


def nightly(
    studies: Location | Sequence[Location],
    *,
    name: str = "nightly",
    root: Location | None = None,
    tolerance: float = 0.02,
    keep_trials: int = 14,
    keep_folders: int | None = None,
    models: bool = False,
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
    progress: bool = True,
) -> Night:
    """Run a suite of study files afresh, and compare it with its baseline.

    Once the night has begun, a failure does not raise: it is in the night's `problems` and `status`.
    """
    place, uri = _root(name, root), resolve_uri(tracking_uri)
    check_tolerance(tolerance)
    for option, count in (("keep_trials", keep_trials), ("keep_folders", keep_folders), ("workers", workers)):
        if count is not None and count < 1:
            raise InputError(f"{option} is {count}; give 1 or more")
    if address is not None:
        from voxtune.search.cluster import host_and_port

        host_and_port(address)
    with environment_errors(place.path):
        suite = load_suite(name, [studies] if isinstance(studies, str | os.PathLike) else studies, models)
    with environment_errors(place.path), place.claimed(), mlflow_settings():
        from voxtune.nights.publishing import write_night
        from voxtune.nights.steps import Retention, Tonight
        from voxtune.tracking.nights import Nights
        from voxtune.tracking.suite import SuiteStore

        started, commit, tonight = time.time(), commit_of(suite.folder), None
        night = Night(name, fresh_name(started, commit, place.names()), commit, Path(), started, tolerance)

        def record() -> None:
            if tonight is None:
                night.baseline, night.folder = place.baseline(), place.add(night.name, started)
            night.seconds = night.seconds or time.time() - started
            write_night(night, tonight.trends if tonight else {})
            place.show(night.name)

        try:
            try_store(uri)
            nights = Nights(SuiteStore(name, uri, place.files))
            earlier = nights.all()
            night.name = fresh_name(started, commit, place.names() | {own.name for own in earlier})
            number = 1 + max((own.number for own in earlier), default=0)
            # Only nights that have locked this root can reach its own store.
            with nights.begun(night.name, number, commit, place.holder() if uri else "root") as run_id:
                night.folder = place.add(night.name, started)
                tonight = Tonight(night, run_id, number, nights, place, Progress(progress))
                options = Options(workers=workers, address=address, tracking_uri=nights.store.uri)
                tonight.run(suite, options, Retention(keep_trials, keep_folders))
        except InputError:  # another machine has the turn, and its night is the one that counts
            raise
        except VoxtuneError as error:
            night.problems.append(Problem.of("The night could not start", error))
        except KeyboardInterrupt:
            night.problems.append(Problem(INTERRUPTED, "The night was interrupted."))
            record()
            raise
        record()
    return night


def pin_night(
    night: str, *, name: str = "nightly", root: Location | None = None, tracking_uri: str | None = None
) -> str:
    """Make a night, or the `latest`, the suite's baseline, whatever its verdict was. Gives its name."""
    place, uri = _root(name, root), resolve_uri(tracking_uri)
    if uri is None and not place.files.mlflow_db.exists():
        raise InputError(f"{place.path} holds no nights; give the --root or the --tracking-uri that they ran with")
    try_store(uri)
    with environment_errors(place.path), mlflow_settings():
        from voxtune.tracking.nights import Nights
        from voxtune.tracking.suite import SuiteStore

        nights = Nights(SuiteStore(name, uri, place.files, may_be_new=False))
        ended = {own.name: own for own in nights.all() if not own.is_deleted and not own.is_running}
        found = next(reversed(ended.values()), None) if night == "latest" else ended.get(night)
        if found is None:
            raise InputError(f"the suite {name!r} has no ended night {night!r}; {suggest(night, ended)}")
        if not found.is_complete:
            raise InputError(f"the night {found.name} has failed cells or did not finish; pin one with every score")
        for study in found.studies:
            nights.side(found, study)  # so that a lost one is found now, and not tonight
        nights.pin(found.name)
    return found.name


def _root(name: str, given: Location | None) -> Root:
    check_name(name)
    if "://" in os.fspath(given or ""):
        raise InputError("the root must be a folder on this machine; a tracking server keeps what must outlive it")
    return Root(Path(given or Path("runs", name)).expanduser().absolute(), name)
