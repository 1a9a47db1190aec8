"""Whatever predicts the label and is not the voice."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from voxtune.arrays import Floats
from voxtune.audit.findings import Finding
from voxtune.audit.separation import CHANCE, Separation, of_categories, of_numbers
from voxtune.data.corpus import Corpus
from voxtune.data.numbers import read_numbers
from voxtune.data.people import ages_of, sex_of

_LEAST_AUC = 0.6
_MOST_CODES = 8  # a column with no more different numbers than this holds categories
_OF_PEOPLE = "A model can score by hearing that and no disorder, so judge by the matched AUC"
_OF_SET_UP = "so the classes were recorded differently in other ways too, which a model can hear"
_ADVICE = {
    "age": f"{_OF_PEOPLE}, or set `protocol: {{matched: true}}`.",
    "sex": f"{_OF_PEOPLE}, or set `protocol: {{matched: true}}`.",
    "task": "Methods can hear the task, so score one task at a time with `labelled`.",
    "sample_rate": f"All audio is cut to one bandwidth, but a rate goes with a recorder, {_OF_SET_UP}.",
    "format": f"A format goes with a recorder, {_OF_SET_UP}.",
    "loudness": "The disorder may be the cause, and so may the microphone's gain or distance.",
    "duration": "The disorder may be the cause, and so may the instructions or the way that files were cut.",
}
_OF_OTHERS = (
    "No method is given this column. It is harmless if it follows from the diagnosis, "
    "and a confound if it describes the site, the device or the date."
)


def confounds(corpus: Corpus) -> tuple[dict[str, float], list[Finding]]:
    """The AUC of every candidate that varies, and a finding for each that is both high and beyond chance."""
    found = {name: _separation(corpus, values) for name, values in _candidates(corpus) if len(pd.unique(values)) > 1}
    aucs = {name: round(float(own.auc[0]), 4) for name, own in found.items() if not np.isnan(own.auc[0])}
    return aucs, [
        Finding("confound", f"{predicts(corpus, name, found[name], 0)} {_ADVICE.get(name, _OF_OTHERS)}", name, auc=auc)
        for name, auc in aucs.items()
        if auc >= _LEAST_AUC and found[name].p[0] * len(aucs) < CHANCE
    ]


def predicts(corpus: Corpus, name: str, found: Separation, column: int) -> str:
    what = "the label" if len(corpus.classes) == 2 else f"the class {corpus.classes[found.label[column]]!r}"
    return f"{name!r} alone predicts {what} of unseen speakers with an AUC of {found.auc[column]:.2f}."


def _candidates(corpus: Corpus) -> Iterator[tuple[str, pd.Series[str] | Floats]]:
    rows = corpus.scored
    given: dict[str, pd.Series[str] | Floats] = {}
    if "age" in rows:  # ages that cannot be read, such as bands, are categories
        given["age"] = ages if not np.isnan(ages := ages_of(rows["age"])).all() else rows["age"]
    if "sex" in rows:
        given["sex"] = rows["sex"].map(lambda cell: sex_of(cell) or cell)
    if "task" in rows:
        given["task"] = rows["task"].str.casefold()
    if corpus.table is None:
        given["sample_rate"] = rows["rate_hz"].astype(str)
        given["format"] = rows["clip"].map(lambda clip: clip.file.place.suffix.casefold())
        given |= {"duration": rows["seconds"].to_numpy(), "loudness": rows["level_db"].to_numpy()}
    yield from given.items()
    cells = corpus.others.loc[rows["row"]]
    numbers = read_numbers(cells)
    for name, values, is_text in zip(cells, numbers.values.T, numbers.is_text.T, strict=True):
        is_numeric = is_text.sum() < (~np.isnan(values)).sum()
        yield f"{name}{' (column)' * (name in given)}", values if is_numeric else cells[name].str.casefold()


def _separation(corpus: Corpus, values: pd.Series[str] | Floats) -> Separation:
    codes, different = pd.factorize(values, use_na_sentinel=False)
    groups = corpus.groups[: corpus.n_scored]
    if isinstance(values, np.ndarray) and len(different) > _MOST_CODES:
        return of_numbers(values[:, None], corpus.labels, groups)
    return of_categories(codes, corpus.labels, groups)
