"""A table of features as a corpus. Each row stands for a recording."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from voxtune.arrays import Floats
from voxtune.data.corpus import Corpus, TableFeatures
from voxtune.data.feature_columns import choose_features
from voxtune.data.metadata import KNOWN, Problem, doubts_in, nameless, read_described
from voxtune.data.places import Place
from voxtune.data.selection import Wanted, roles_of, select, skipped_rows
from voxtune.data.sheets import column_name
from voxtune.errors import InputError
from voxtune.hashing import digest

_VALUES_OF_A_COPY = 4
_SUMMARY = r"((grand |sub)?totals?|sum|mean|average|avg|median|sd|std|stdev|min|max)[.:]?"


def load_table(path: Place, wanted: Wanted, ignore: Sequence[str] = (), keep: Sequence[str] = ()) -> Corpus:
    """Read a table, choose its feature columns and select its rows."""
    read = read_described(path, ("speaker", "label"), wanted.columns, wanted.sheet)
    metadata = {*KNOWN, *map(column_name, wanted.columns.values())}
    filtered = set(map(column_name, [*wanted.labelled, *(wanted.unlabelled or {})]))
    table, features = read.cells, choose_features(path, read, metadata, filtered, ignore, keep)
    faults = features.numbers.problems(features.cells, read.headers, ", or list the column under `ignore`")
    faults += read.shifted
    roles = roles_of(path, table, wanted)
    skipped = skipped_rows(
        path, roles, faults + nameless(table), doubts_in(table) + _summary_rows(table), wanted.skip_bad
    )
    if features.cells.empty:
        raise InputError(
            f"{path} has no column of numbers to use as features, and a manifest of recordings needs a 'path' "
            "column. Add either, or name the files' column in a study: `manifest: FILE, columns: {path: HEADER}`."
        )
    values, names = features.numbers.values, [read.headers[name] for name in features.cells.columns]
    order = np.lexsort([pd.factorize(table["label"], sort=True)[0], *values.T[::-1]])
    is_blank = np.isnan(values).all(axis=1) & (table["label"] == "").to_numpy()  # it would only skew the pool
    is_used = ~is_blank & ~table.index.isin([own.row for own in skipped])
    chosen = select(path, table.iloc[order[is_used[order]]], roles, order="speaker")
    rows = pd.Index(chosen.rows["row"])
    places, rest, hashes = (
        table.index.get_indexer(rows),
        table.index[table["speaker"] != ""].difference(rows),
        _hashes(values, table["speaker"]),
    )
    recordings = chosen.rows.drop(columns=["path", "start", "end"], errors="ignore")
    recordings = recordings.assign(item=places.astype(str), content_hash=hashes.to_numpy()[places], seconds=0.0)
    left_out = list(zip(table["speaker"][rest], hashes[rest], strict=True))
    own = TableFeatures(names, values[places], features.left_out)
    return Corpus(
        path,
        recordings,
        chosen.n_scored,
        chosen.n_alike,
        chosen.classes,
        0,
        left_out,
        own,
        others=features.descriptive,
        skipped=skipped,
    )


def _summary_rows(table: pd.DataFrame) -> list[Problem]:
    """In the pool, a row of totals would bring every test speaker's values into training."""
    speakers = table["speaker"][table["speaker"].str.fullmatch(_SUMMARY, case=False) & (table["label"] == "")]
    rows = zip(speakers.index, speakers, strict=True)
    return [(row, f"is {name!r} a summary of other rows? Remove it, or rename the speaker") for row, name in rows]


def _hashes(values: Floats, speakers: pd.Series[str]) -> pd.Series[str]:
    """Equal for rows that are copies. Rows of a few small whole numbers are equal by chance, and link no speakers."""
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    telling = np.sort(np.where(varies & ((values != values.round()) | (np.abs(values) > 10)), values, np.nan), axis=1)
    n_different = 1 + (np.diff(telling, axis=1) > 0).sum(axis=1)
    hashes = pd.Series(list(map(digest, values)), speakers.index)
    return hashes.where(n_different >= _VALUES_OF_A_COPY, hashes + speakers)
