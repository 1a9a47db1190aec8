"""An age- and sex-matched cohort, and the permutation control: two changes to which rows have which label."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from voxtune.data.corpus import Corpus
from voxtune.data.people import MATCHED_YEARS, ages_of, sex_of
from voxtune.errors import InputError

_LEAST_SETS = 5


def matched(corpus: Corpus, links_sets: bool) -> Corpus:
    """Only matched sessions stay scored, and the others join the pool.

    With `links_sets`, no split parts a set. A partner of the other class in training would pull a method
    that hears age below chance.
    """
    sets = _matched_sets(corpus)
    if len(sets) < _LEAST_SETS:
        raise InputError(
            f"{corpus.path}: `matched` needs {_LEAST_SETS} speakers of each class with a partner of the same sex "
            f"within {MATCHED_YEARS} years in every other, and there are {len(sets)}; check `age` and `sex`"
        )
    rows, chosen = corpus.recordings, np.concatenate(sets)
    is_kept = np.isin(corpus.sessions, corpus.sessions[chosen]) & (rows["label"] != "").to_numpy()
    order = np.argsort(~is_kept, kind="stable")
    links = [(rows["speaker"].iat[row], f"{corpus.path} {rows['row'].iat[own[0]]}") for own in sets for row in own]
    return replace(
        corpus,
        recordings=rows.assign(label=rows["label"].where(is_kept, "")).iloc[order].reset_index(drop=True),
        n_scored=int(is_kept.sum()),
        left_out=[*corpus.left_out, *(links if links_sets else ())],
        table=corpus.table and replace(corpus.table, values=corpus.table.values[order]),
    )


def _matched_sets(corpus: Corpus) -> list[list[int]]:
    """Sets of rows, one from each class. The closest ages pair first, or one class would be the older in most sets."""
    people = _one_session_each(corpus)
    anchors, *others = sorted((people[people["label"] == name] for name in corpus.classes), key=len)
    sets = {row: [row] for row in anchors.index}
    for size, other in enumerate(others, 1):
        waiting = defaultdict(list)
        for row, sex, year in other[["sex", "year"]].itertuples():
            waiting[sex, year].append(row)
        for gap in sorted(range(-MATCHED_YEARS, MATCHED_YEARS + 1), key=abs):
            for row, sex, year in anchors[["sex", "year"]].itertuples():
                if len(sets[row]) == size and waiting[sex, year + gap]:
                    sets[row].append(waiting[sex, year + gap].pop())
    return [own for own in sets.values() if len(own) == len(corpus.classes)]


def _one_session_each(corpus: Corpus) -> pd.DataFrame:
    """For each group of speakers, a row of a random session that has one label and what is known of the others."""
    rows = corpus.scored.reindex(columns=["label", "age", "sex"], fill_value="")
    about = pd.DataFrame(
        {"year": np.floor(ages_of(rows["age"])), "sex": rows["sex"].map(lambda cell: sex_of(cell) or None)}
    )
    people = rows[["label"]].join(about.dropna(axis=1, how="all")).assign(group=corpus.groups[: corpus.n_scored])
    if about.isna().all(axis=None):
        raise InputError(f"{corpus.path} gives neither age nor sex, which `matched` needs")
    has_one_label = rows["label"].groupby(corpus.sessions[: corpus.n_scored]).transform("nunique") == 1
    people = people[has_one_label].dropna().sample(frac=1, random_state=0).drop_duplicates("group")
    return people.reindex(columns=["label", "sex", "year"], fill_value=0)


def shuffled(corpus: Corpus, seed: int, has_given_folds: bool) -> Corpus:
    """The labels dealt anew among the speakers. A speaker's rows of one label stay together.

    Folds that are not cut by voxtune, and the two sides of a cross-corpus test, keep their classes' sizes.
    """
    rng, n = np.random.default_rng(seed), corpus.n_scored
    _, first, owner = np.unique(corpus.groups[:n] * len(corpus.classes) + corpus.labels, True, True)
    parts = corpus.scored["fold"].to_numpy() if has_given_folds else np.zeros(n)
    labels, parts = corpus.labels[first], (parts if corpus.tested is None else corpus.tested)[first]
    for part in np.unique(parts):
        labels[parts == part] = rng.permutation(labels[parts == part])
    new = [*np.array(corpus.classes)[labels[owner]].tolist(), *corpus.recordings["label"].iloc[n:]]
    return replace(corpus, recordings=corpus.recordings.assign(label=new))
