"""The commands as Python functions. Each imports what it needs when it is called, so that a short one starts fast.

A study is a YAML file, a bundled study's name, a manifest, a table, or a mapping like the file's.
"""

from __future__ import annotations  # a notebook's help reads them, and most of their names are not imported

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxtune.files import Location
from voxtune.folder.failures import environment_errors
from voxtune.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from voxtune.data.pruning import Usage
    from voxtune.folder.final import FinalModel
    from voxtune.results.saved import Results
    from voxtune.study.loading import Source

DEMO_FOLDER = Path("runs", "synthetic-demo")


def run(
    study: Source,
    out: Location | None = None,
    *,
    manifest: Location | None = None,
    methods: Sequence[str] = (),
    skip_bad: bool = False,
    register: bool = False,
    workers: int | None = None,
    address: str | None = None,
    tracking_uri: str | None = None,
    refresh: bool = False,
    progress: bool = True,
) -> Results:
    """Run or resume a study. Failed cells do not raise: they are in the results' `failures`."""
    from voxtune.pipeline.steps import Options, run_study
    from voxtune.study.loading import load_study

    options = Options(out, workers, address, tracking_uri, refresh)
    shown = Progress(progress)
    loaded = load_study(study, manifest, methods, skip_bad)
    if register:
        loaded = loaded.model_copy(update={"tracking": loaded.tracking.model_copy(update={"register_models": True})})
    results = run_study(loaded, options, shown)
    for failure in results.failures:
        shown.say(f"Failed: {failure}")
    return results


def plan(
    study: Source,
    out: Location | None = None,
    *,
    manifest: Location | None = None,
    methods: Sequence[str] = (),
    skip_bad: bool = False,
) -> pd.DataFrame:
    """A row for each cell that `run` would compute or keep. `attrs["skipped"]` says what is left out."""
    from voxtune.pipeline.steps import Options, dry_run
    from voxtune.study.loading import load_study

    standing = dry_run(load_study(study, manifest, methods, skip_bad), Options(out))
    table = standing.table()
    table.attrs["skipped"] = [str(skipped) for skipped in standing.plan.skipped]
    return table


def upload(folder: Location, *, tracking_uri: str | None = None, progress: bool = True) -> None:
    """Send a finished run, on disk or on S3, to an MLflow server: whatever that lacks of it."""
    from voxtune.data.places import typed
    from voxtune.pipeline.steps import upload_run

    upload_run(typed(folder), tracking_uri, Progress(progress))


def demo(
    out: Location = DEMO_FOLDER, *, workers: int | None = None, refresh: bool = False, progress: bool = True
) -> Results:
    """Synthesise a corpus and run a small study on it, tracked in the embedded store."""
    from voxtune.pipeline.demo import write_demo

    return run(
        write_demo(Path(out).expanduser()), out, workers=workers, tracking_uri="", refresh=refresh, progress=progress
    )


def import_corpus(
    kind: str, source: Location, out: Location, *, skip_bad: bool = False, progress: bool = True, **layout: Any
) -> pd.DataFrame:
    """Write a corpus as OUT/manifest.csv or OUT/table.csv, with a starter study. Gives those rows.

    `kind` is svd, pc-gita, voiced, folder, sakar, lsvt or oxford. A folder takes the command's options as keywords.
    """
    from voxtune.data.places import absolute, typed
    from voxtune.pipeline import importing

    with environment_errors(folder := Path(out).expanduser()):
        return importing.import_corpus(kind, absolute(typed(source)), folder, layout, skip_bad, Progress(progress))


def cache(*, limit: int | str | None = None, clear: bool = False) -> Usage:
    """The cache's folder and size. `limit`, such as "20GB" or "none", holds from now on; `clear` empties it."""
    from voxtune.data.cache import Cache
    from voxtune.data.pruning import limit_of, prune, set_limit

    with environment_errors(Path()):
        own = Cache.of_user()
        if limit is not None:
            set_limit(own, limit)
        return prune(own, 0 if clear else limit_of(own))


def load_model(model: Location, *, tracking_uri: str | None = None) -> FinalModel:
    """Open a final model's folder or MLflow URI, to `predict` with it many times."""
    from voxtune.pipeline import predicting

    return predicting.open_model(os.fspath(model), tracking_uri)


def predict(
    model: FinalModel | Location,
    inputs: Location | Sequence[Location] | pd.DataFrame,
    *,
    by: str | None = None,
    prevalence: float | Mapping[str, float] | None = None,
    any_rate: bool = False,
    tracking_uri: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Classify audio files, folders, manifests or tables. `by` is `speaker` or `session`, for a row for each."""
    import pandas as pd

    from voxtune.data.places import typed
    from voxtune.folder.final import FinalModel
    from voxtune.pipeline import predicting

    opened = model if isinstance(model, FinalModel) else load_model(model, tracking_uri=tracking_uri)
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = given if isinstance(given, pd.DataFrame) else list(map(typed, given))
    return predicting.predict(opened, paths, by, prevalence, any_rate, Progress(progress))


def load(folder: Location) -> Results:
    """Open the results of an earlier run."""
    from voxtune.results.saved import Results

    return Results(folder)


def report(
    folder: Location,
    *,
    targets: Sequence[float] | None = None,
    specificity: float | None = None,
    baseline: str | None = None,
) -> Results:
    """Rebuild the tables, figures and report.html, also of a running study. The keywords override its `report`."""
    from voxtune.pipeline.publishing import publish_report

    given, files = {"targets": targets, "specificity": specificity, "baseline": baseline}, load(folder).files
    with environment_errors(files):
        publish_report(files, {name: value for name, value in given.items() if value is not None})
    return load(folder)


def check(study: Source, *, manifest: Location | None = None, skip_bad: bool = False) -> pd.DataFrame:
    """Audit the data without training: a row for each finding. `attrs["datasets"]` describes each dataset."""
    import pandas as pd

    from voxtune.audit.findings import RECORD, as_records, overviews
    from voxtune.pipeline.steps import check_study
    from voxtune.study.loading import load_study

    audits = check_study(load_study(study, manifest, skip_bad=skip_bad))
    findings = pd.DataFrame(as_records(audits), columns=list(RECORD))
    findings.attrs["datasets"] = overviews(audits)
    return findings


def compare(
    baseline: Location | Results, new: Location | Results, *, tolerance: float = 0.02, tracking_uri: str | None = None
) -> pd.DataFrame:
    """The paired change in UAR between two folders or MLflow runs, with a `verdict` for each method and budget."""
    from voxtune.pipeline.comparing import compare_runs
    from voxtune.results.saved import Results

    old, now = (os.fspath(own.folder if isinstance(own, Results) else own) for own in (baseline, new))
    return compare_runs(old, now, tolerance, tracking_uri)


def methods() -> pd.DataFrame:
    """A row for each installed method. `space` spells each parameter as a study file would."""
    import pandas as pd

    from voxtune.method.discovery import installed_methods
    from voxtune.study.configured import written

    return pd.DataFrame(
        {
            "method": name,
            "description": (method.__doc__ or "").strip().partition("\n")[0],
            "source": method.source,
            "features": repr(method.features),
            "any_vector": method.any_vector,
            "per_session": method.per_session,
            "space": {key: written(dimension) for key, dimension in method.space.items()},
            "presets": {key: dict(params) for key, params in method.presets.items()},
            "twin": method.twin,
            "cpus": method.resources.cpus,
            "gpus": method.resources.gpus,
            "default": method.in_default_study,
        }
        for name, method in installed_methods().items()
    )


def templates() -> pd.DataFrame:
    """A row for each bundled study, which `run` takes by its `name`, and for each set of deployment files."""
    import pandas as pd

    from voxtune.pipeline.templates import all_templates

    return pd.DataFrame({"name": name, "description": own.description} for name, own in all_templates().items())


def copy_template(name: str, out: Location = ".") -> list[Path]:
    """Write a template, or a group such as `thesis`, below `out` at its paths in the repository. Gives those files."""
    from voxtune.pipeline.templates import write_template

    with environment_errors(folder := Path(out).expanduser()):
        return write_template(name, folder)
