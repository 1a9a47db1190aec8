"""Recordings that are faulty, or listed more than once."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from voxtune.audit.findings import Finding
from voxtune.data import bandwidth
from voxtune.data.audio.description import NO_SOUND_DB
from voxtune.data.corpus import Corpus

_SILENT_DB = -60
_CLIPPED_SHARE = 0.002
_SHORT_SECONDS = 0.25


def faulty_files(corpus: Corpus, accepted_rate_hz: int | None) -> Iterator[Finding]:
    rows = corpus.recordings
    is_constant, usual_hz = rows["level_db"] == NO_SOUND_DB, bandwidth.usual_rate_hz(rows["rate_hz"].tolist())
    faults = [
        ("silent", is_constant, "without any sound. Replace them, remove their rows, or give --skip-bad", True),
        ("silent", ~is_constant & (rows["level_db"] < _SILENT_DB), f"all but silent, below {_SILENT_DB} dBFS", False),
        (
            "clipped",
            rows["clipped_share"] > _CLIPPED_SHARE,
            f"clipped in over {_CLIPPED_SHARE:.1%} of their samples, which sounds like roughness",
            False,
        ),
        ("short", rows["seconds"] < _SHORT_SECONDS, f"shorter than {_SHORT_SECONDS} s", False),
    ]
    for kind, is_faulty, fault, stops in faults:
        if is_faulty.any():
            summary = f"{is_faulty.sum()} of {len(rows)} recordings are {fault}."
            yield Finding(kind, summary, examples=_named(rows[is_faulty]), stops_run=stops)
    if len(strays := rows[rows["rate_hz"] < (accepted_rate_hz or bandwidth.COSTLY_LOSS * usual_hz)]):
        lowest_hz = rows["rate_hz"].min()
        summary = (
            f"{len(strays)} of {len(rows)} recordings would cut the whole corpus from {accepted_rate_hz or usual_hz} "
            f"Hz to {lowest_hz} Hz. Replace or remove them, or accept the loss with `sample_rate: {lowest_hz}` in "
            "the dataset."
        )
        examples = [f"{name} ({rate} Hz)" for name, rate in zip(_named(strays), strays["rate_hz"], strict=True)]
        yield Finding("low_rate", summary, "sample_rate", examples, stops_run=True)


def skipped_rows(corpus: Corpus) -> Iterator[Finding]:
    if corpus.skipped:
        counts = Counter(repr(own.label) if own.label else "not scored" for own in corpus.skipped)
        by_class = ", ".join(f"{count} {label}" for label, count in sorted(counts.items()))
        summary = f"Bad rows that are left out, as `skip_bad` asks: {len(corpus.skipped)} ({by_class})."
        yield Finding("skipped", summary, examples=[f"row {own.row}: {own.reason}" for own in corpus.skipped])


def duplicates(corpus: Corpus) -> Iterator[Finding]:
    rows = corpus.recordings if corpus.table else corpus.recordings.query("level_db > @NO_SOUND_DB")
    rows = rows[rows.duplicated("content_hash", keep=False)]
    rows = rows.assign(name=_named(rows, corpus.table is None), label=rows["label"].mask(rows["label"] == ""))
    sets = rows.groupby("content_hash", sort=False)
    counts, names = sets[["speaker", "label"]].nunique(), sets["name"].agg(" = ".join)
    is_relabelled = counts["label"] > 1
    cases = {
        "have different labels, so that one is wrong": is_relabelled,
        "are under different speakers, who are kept on one side of every split": ~is_relabelled
        & (counts["speaker"] > 1),
        "are of one speaker, and count twice in training and in scores per recording": counts.max(axis=1) == 1,
    }
    for consequence, holds in cases.items():
        if holds.any():
            summary = f"Sets of identical {'rows' if corpus.table else 'audio'} that {consequence}: {holds.sum()}."
            yield Finding("duplicate", summary, examples=names[holds].tolist())


def _named(rows: pd.DataFrame, with_files: bool = True) -> list[str]:
    return [f"row {row}{f': {item}' * with_files}" for row, item in zip(rows["row"], rows["item"], strict=True)]
