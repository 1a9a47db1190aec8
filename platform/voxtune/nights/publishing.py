"""What a night publishes: its report, its verdict and its tables. None names a file or a speaker."""

import json
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.nights.night import POINT, Night
from voxtune.nights.root import ERRORS, PUBLISHED, STUDIES
from voxtune.reporting.blocks import Chapter, Picture, Score, Section, Table, Text
from voxtune.reporting.report import page_of
from voxtune.reporting.spreadsheet import as_csv
from voxtune.results.intervals import Interval
from voxtune.results.regression import REGRESSION
from voxtune.results.saved import Results


def write_night(night: Night, trends: Mapping[str, Picture]) -> Path:
    """Gives the folder of what may be published. Errors' texts lie beside it."""
    published = night.folder / PUBLISHED
    files = {
        published / "report.html": _page(night, trends),
        published / "scores.csv": as_csv(night.scores),
        published / "comparison.csv": as_csv(night.comparison),
        published / "verdict.json": json.dumps(_verdict(night), indent=2),
    }
    if details := [f"{own.words}\n{own.details}\n" for own in night.problems if own.details]:
        files[night.folder / ERRORS] = "\n".join(details)
    for target, text in files.items():
        with replacing(target) as path:
            path.write_text(text, encoding="utf-8", errors="replace")
    for study in night.study_scores:
        with replacing(published / STUDIES / f"{study}.html") as path:
            shutil.copyfile(Folder(night.folder / STUDIES / study).nameless_report, path)
    return published


def _verdict(night: Night) -> dict[str, object]:
    dropped = night.comparison.query(f"verdict == '{REGRESSION}'")
    return {
        "suite": night.suite,
        "night": night.name,
        "commit": night.commit,
        "started": datetime.fromtimestamp(night.started, UTC).isoformat(timespec="seconds"),
        "seconds": round(night.seconds, 1),
        "baseline": night.baseline or None,
        "tolerance": night.tolerance,
        "verdict": night.verdict,
        "status": night.status,
        "regressions": dropped[["study", "dataset", "method"]].drop_duplicates().to_dict("records"),
        "problems": [own.words for own in night.problems],
        "notes": night.notes,
    }


def _page(night: Night, trends: Mapping[str, Picture]) -> str:
    return page_of(
        name=f"{night.suite}, {night.name}",
        openings=[Chapter(night.verdict.capitalize(), "", [Section("", [Text(night.lines[::-1], is_list=True)])])],
        details=[Chapter(study, "", list(_sections(night, study, trends.get(study)))) for study in night.study_scores],
        nameless=True,
    )


def _sections(night: Night, study: str, trend: Picture | None) -> Iterator[Section]:
    notes = Results(night.folder / STUDIES / study).notes
    scores = night.study_scores[study]
    note = "; ".join(f"{name}: {notes[name]}" for name in scores["dataset"].unique() if notes[name])
    if (table := night.comparisons.get(study)) is not None:
        cells = table[[*POINT, "baseline", "new"]].assign(
            change=_scores(table, "difference", is_difference=True), verdict=table["verdict"]
        )
        remark = f"A regression is a significant drop of more than {night.tolerance:g}."
        yield Section("Change", [Table("", f"UAR against {night.baseline}", cells, remark, note)])
    cells = scores[POINT].assign(UAR=_scores(scores, "uar"), seconds=scores["seconds"].map("{:.1f}".format))
    remark = (
        f"Seconds are the workers'. The study took {night.study_seconds[study]:.0f} s by the clock, and its own report "
        f"is {STUDIES}/{study}.html, beside this one."
    )
    yield Section("Scores", [Table("", "UAR per recording", cells, remark, note)])
    if trend is not None:
        yield Section("Trend", [trend])


def _scores(table: pd.DataFrame, column: str, is_difference: bool = False) -> pd.Series:
    rows = table[[column, "low", "high"]].to_numpy()
    cells = ["failed" if pd.isna(row[0]) else Score(Interval(*row), is_difference) for row in rows]
    return pd.Series(cells, table.index, dtype=object)
