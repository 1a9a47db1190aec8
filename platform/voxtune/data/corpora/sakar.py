"""Sakar et al. 2013: 26 features of 26 utterances by each of 20 people with Parkinson's disease and 20 without.

`train_data.txt` has no header. Its columns are the subject, the features, the UPDRS and the class.
"""

import pandas as pd

from voxtune.data.corpora.imported import Imported, decoded, features_of, numbered, published_file
from voxtune.data.places import Place
from voxtune.data.sheets import read_text, split_rows
from voxtune.errors import InputError

_FEATURES = [
    *(f"jitter_{kind}" for kind in ("local", "local_absolute", "rap", "ppq5", "ddp")),
    *(f"shimmer_{kind}" for kind in ("local", "local_db", "apq3", "apq5", "apq11", "dda")),
    *("autocorrelation", "noise_to_harmonics", "harmonics_to_noise"),
    *(f"pitch_{kind}" for kind in ("median", "mean", "deviation", "minimum", "maximum")),
    *("pulses", "periods", "period_mean", "period_deviation", "unvoiced_share", "voice_breaks", "voice_break_degree"),
]
_COLUMNS = ["subject", *_FEATURES, "updrs", "class"]
_TASKS = ["a", "o", "u", *["number"] * 10, *["sentence"] * 4, *["word"] * 9]  # in each subject's order
_TEST_FILE = "test_data.txt has only patients, other tasks, and subject numbers that start again at 1"


def read(source: Place) -> Imported:
    path = published_file(source, "train_data.txt")
    text = read_text(path)
    split = split_rows(path, text.splitlines(), max(";\t,", key=text.count))
    rows = {number: row if any(row[len(_COLUMNS) :]) else row[: len(_COLUMNS)] for number, row in split if any(row)}
    if not rows:
        raise InputError(f"{path} is empty")
    for number, row in rows.items():
        if len(row) != len(_COLUMNS):
            raise InputError(
                f"{path} row {number} has {len(row)} columns, where train_data.txt as published has {len(_COLUMNS)}"
                + (f". Give that file: {_TEST_FILE}." if len(row) == len(_COLUMNS) - 1 else "")
            )
    cells = pd.DataFrame(list(rows.values()), list(rows), _COLUMNS, dtype="str")
    speaker = numbered(path, cells["subject"])
    about = {"speaker": speaker, "label": decoded(path, cells["class"], "class", {"0": "healthy", "1": "parkinson"})}
    notes = ["Left out: the UPDRS column, which gives the label away.", f"Left out: {_TEST_FILE}."]
    if (speaker.value_counts() == len(_TASKS)).all():
        about["task"] = speaker.groupby(speaker).cumcount().map(dict(enumerate(_TASKS)))
    else:
        notes.append(f"There is no task column, since not every subject has the {len(_TASKS)} published rows.")
    features = features_of(path, cells[_FEATURES], {name: name for name in _FEATURES})
    credit = "Erdogdu Sakar et al. 2013, doi:10.24432/C5NC8M"
    return Imported(pd.DataFrame(about).join(features), "parkinson", credit, notes)
