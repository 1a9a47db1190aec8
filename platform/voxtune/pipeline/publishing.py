"""Bringing the output folder's tables and report up to its ledger, at a run's end or while it goes on."""

import shutil
from collections.abc import Mapping
from contextlib import closing

import pandas as pd
from pydantic import ValidationError

from voxtune.errors import InputError, suggest
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.pipeline.pictures import write_pictures
from voxtune.pipeline.tables import write_tables
from voxtune.protocol.settings import Reporting
from voxtune.reporting.report import write_report
from voxtune.results.saved import Results


def publish_report(folder: Folder, changes: Mapping[str, object]) -> None:
    """`changes` replace those of the study's `report` settings."""
    folder.marker()
    with folder.publishing():
        if Folder(folder.planned).table("cells").exists():
            with closing(Ledger(folder.ledger)) as ledger:
                publish_tables(folder, ledger)
        results = Results(folder.root)
        write_report(results, _settings(results, changes))


def publish_tables(folder: Folder, ledger: Ledger) -> None:
    cells = Folder(folder.planned).table("cells")
    folder.table("features").unlink(missing_ok=True)  # only a finished run has them
    for saved in set(folder.planned.rglob("*.*")) - {cells}:
        with replacing(folder.root / saved.relative_to(folder.planned)) as path:
            shutil.copyfile(saved, path)
    write_tables(Results(folder.root), pd.read_parquet(cells), ledger)
    write_pictures(Results(folder.root), ledger)


def _settings(results: Results, changes: Mapping[str, object]) -> Reporting:
    try:
        settings = Reporting.model_validate({**results.study.get("report", {}), **changes})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"`{first['loc'][0]}` is {first['input']!r}; give a share between 0 and 1") from error
    if settings.baseline not in [None, *(names := [entry["name"] for entry in results.study["methods"]])]:
        raise InputError(
            f"the baseline {settings.baseline!r} is no method of the study; {suggest(str(settings.baseline), names)}"
        )
    return settings
