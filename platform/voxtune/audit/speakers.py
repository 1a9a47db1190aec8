"""Speakers whose rows contradict each other."""

from collections.abc import Iterator

import pandas as pd

from voxtune.audit.findings import Finding
from voxtune.data.corpus import Corpus
from voxtune.data.people import WANTED, ages_of, number_of, sex_of
from voxtune.errors import some

_OTHER_AGE_YEARS = 1  # an age with decimals may move on between a session's days


def in_several_classes(corpus: Corpus) -> Iterator[Finding]:
    labels = corpus.scored.groupby("speaker")["label"].nunique()
    if len(mixed := labels.index[labels > 1]):
        summary = (
            f"{len(mixed)} of {len(labels)} speakers are in several classes. That is right for a patient after therapy "
            "or a label per recording; otherwise a label is wrong, or two people share an id."
        )
        yield Finding("speaker_in_several_classes", summary, "label", [f"speaker {name}" for name in mixed])


def unreadable(corpus: Corpus) -> Iterator[Finding]:
    rows = corpus.recordings
    for column in (name for name in WANTED if name in rows):
        bad = rows[rows[column].isin([cell for cell in rows[column].unique() if number_of(column, cell) is None])]
        if len(bad):
            summary = f"The {column} of {len(bad)} rows cannot be read, and counts as unknown; give {WANTED[column]}."
            examples = [f"row {row}: {cell!r}" for row, cell in zip(bad["row"], bad[column], strict=True)]
            yield Finding("unreadable", summary, column, examples)


def two_people(corpus: Corpus) -> Iterator[Finding]:
    rows = corpus.recordings.reindex(columns=["speaker", "row", "age", "sex"], fill_value="")
    ages = pd.Series(ages_of(rows["age"])).groupby(corpus.sessions)
    sexes = rows["sex"].map(lambda cell: sex_of(cell) or None)
    in_sessions = {
        "age": ages.transform("max") - ages.transform("min") >= _OTHER_AGE_YEARS,
        "sex": sexes.groupby(corpus.sessions).transform("nunique") > 1,
    }
    unless = "" if "session" in corpus.recordings else ", or, if these are visits of one person, add a `session` column"
    for column, differs in in_sessions.items():
        if differs.any():
            summary = (
                f"One session has two {'ages' if column == 'age' else 'sexes'}, which means two people under one id. "
                f"Give each their own id, or mend the {column}{unless * (column == 'age')}."
            )
            yield Finding("two_people", summary, column, _spellings(rows[differs], column), stops_run=True)
    if (differs := (sexes.groupby(corpus.speakers).transform("nunique") > 1) & ~in_sessions["sex"]).any():
        summary = "A speaker's sex differs between sessions, so two people may share an id."
        yield Finding("two_people", summary, "sex", _spellings(rows[differs], "sex"))


def _spellings(rows: pd.DataFrame, column: str) -> list[str]:
    first = rows[rows[column] != ""].drop_duplicates(["speaker", column])
    cells = (first[column] + " in row " + first["row"].astype(str)).groupby(first["speaker"])
    return [f"speaker {speaker} ({some(own.tolist(), 3)})" for speaker, own in cells]


def padded_ids(corpus: Corpus) -> Iterator[Finding]:
    ids = corpus.recordings["speaker"].drop_duplicates()
    alike = ids[ids.str.isdecimal()].groupby(ids.str.lstrip("0")).agg(list)
    if examples := [" and ".join(own) for own in alike if len(own) > 1]:
        summary = (
            f"Speaker ids that differ only in leading zeros are taken as different people: {len(examples)}. "
            "If a spreadsheet dropped the zeros, respell them, or that person is tested after being trained on."
        )
        yield Finding("padded_id", summary, "speaker", examples)
