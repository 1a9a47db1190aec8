"""Two corpora as one, in which the first is trained on and the second is tested."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voxtune.data.corpus import Corpus, TableFeatures
from voxtune.data.places import is_same
from voxtune.data.sheets import column_name
from voxtune.errors import InputError, some


def crossed(name: str, training: Corpus, test: Corpus, distinct_speakers: bool) -> Corpus:
    """The training corpus's items and speakers get `name/` in front. Of the test corpus, only scored rows remain."""
    where = f"{test.path} is tested on what {name} has trained, but"
    if (training.table is None) != (test.table is None):
        raise InputError(f"{where} one is a table and the other audio")
    test_rows = test.scored.assign(label=_in_classes_of(training, test, where))
    _check_ids(training, test, distinct_speakers, where)
    own = training.recordings.copy()
    own[["item", "speaker"]] = f"{name}/" + own[["item", "speaker"]]
    n_training = training.n_scored
    rows = pd.concat([own.iloc[:n_training], test_rows, own.iloc[n_training:]], ignore_index=True).fillna("")
    unscored = test.recordings.iloc[test.n_scored :][["speaker", "content_hash"]].to_numpy().tolist()
    corpus = replace(
        training,
        path=test.path,
        recordings=rows,
        n_scored=n_training + test.n_scored,
        n_alike=training.n_alike + test.n_scored,
        lowest_rate_hz=min(training.lowest_rate_hz, test.lowest_rate_hz),
        left_out=[*((f"{name}/{who}", content) for who, content in training.left_out), *test.left_out, *unscored],
        stretches=[*(own._replace(speaker=f"{name}/{own.speaker}") for own in training.stretches), *test.stretches],
        skipped=test.skipped,
        table=_joined_table(training, test, where),
        tested=np.isin(np.arange(len(rows)), n_training + np.arange(test.n_scored)),
    )
    _check_content(corpus, where)
    return corpus


def _in_classes_of(training: Corpus, test: Corpus, where: str) -> pd.Series[str]:
    spellings = {label.casefold(): label for label in training.classes}
    if {label.casefold() for label in test.classes} != spellings.keys():
        raise InputError(
            f"{where} its classes are {some(test.classes, 12)}, and not {some(training.classes, 12)}. "
            'Make them the same with `label_map: {LABEL: CLASS}`; the class "" leaves a label out.'
        )
    return test.scored["label"].map(lambda label: spellings[label.casefold()])


def _check_ids(training: Corpus, test: Corpus, distinct_speakers: bool, where: str) -> None:
    known = set(training.recordings["speaker"].str.casefold())
    shared = some(sorted({who for who in test.scored["speaker"] if who.casefold() in known}))
    if shared and is_same(training.path, test.path):
        raise InputError(
            f"{where} speaker {shared} is on both sides. Narrow the training dataset's `labelled` and "
            "`unlabelled`; by default its pool takes all the file's other rows."
        )
    if shared and not distinct_speakers:
        raise InputError(
            f"{where} both have a speaker {shared}. Remove them from one side, or if equal ids "
            "are other people in the two files, say so with `distinct_speakers: true`."
        )


def _check_content(corpus: Corpus, where: str) -> None:
    assert corpus.tested is not None
    speakers = corpus.recordings["speaker"]
    if (on_both := np.isin(corpus.groups, corpus.groups[corpus.tested]) & ~corpus.tested).any():
        theirs = speakers[corpus.tested & np.isin(corpus.groups, corpus.groups[on_both])]
        raise InputError(
            f"{where} its speaker {some(sorted(set(theirs)))} shares {'rows' if corpus.table else 'audio'} with "
            f"{some(sorted(set(speakers[on_both])))}. Remove them from one side."
        )


def _joined_table(training: Corpus, test: Corpus, where: str) -> TableFeatures | None:
    if training.table is None or test.table is None:
        return None
    places = {column_name(header): place for place, header in enumerate(test.table.names)}
    if missing := [repr(header) for header in training.table.names if column_name(header) not in places]:
        raise InputError(f"{where} it lacks the feature {some(missing)}; `ignore` it there, or `keep` it here")
    values = test.table.values[: test.n_scored, [places[column_name(header)] for header in training.table.names]]
    before, after = np.split(training.table.values, [training.n_scored])
    return replace(training.table, values=np.concatenate([before, values, after]))
