"""Outer folds: who is tested, who is in the pool, and who is labelled at each budget."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxtune.arrays import Ints, Mask
from voxtune.data.corpus import Corpus
from voxtune.errors import InputError, refuse, some
from voxtune.protocol.budgets import labelling_order
from voxtune.protocol.folds import deal, hold_out
from voxtune.protocol.seeds import derive_seed
from voxtune.protocol.settings import ALL, Protocol
from voxtune.protocol.units import WHOLE, Units, expand

FINAL = -1  # the repeat and fold of the final model, which is never tested


@dataclass(frozen=True)
class Fold:
    """Indices into a dataset's units."""

    repeat: int
    number: int
    test: Ints
    pool: Ints  # every unit outside the test groups
    candidates: Ints  # the scored units of the pool
    place: Ints  # of each candidate in the labelling order

    @property
    def capacity(self) -> int:
        return int(self.place.max()) + 1

    def labelled(self, budget: str) -> Ints:
        return self.candidates if budget == ALL else self.candidates[self.place < int(budget)]


@dataclass(frozen=True)
class Splits:
    """All the folds of one dataset. Every method gets these same ones."""

    units: Units  # the scored ones first
    labels: Ints  # of the scored units
    folds: tuple[Fold, ...]
    final: Fold


def make_splits(corpus: Corpus, protocol: Protocol) -> Splits:
    """Cut and check the folds. Their seeds follow the repeat and fold alone."""
    units, n_scored = _units(corpus, protocol)
    labels = corpus.labels[units.recording[:n_scored]]
    owners = {"speakers": units.speaker, "recordings": units.recording, "segments": np.arange(len(units))}

    def fold(repeat: int, number: int, held: Mask) -> Fold:
        candidates = np.flatnonzero(~held[:n_scored])
        if missing := sorted(set(range(len(corpus.classes))) - set(np.unique(labels[candidates]))):
            rows = some([str(row) for row in corpus.scored["row"][corpus.labels == missing[0]]])
            raise InputError(
                f"{corpus.path}: fold {number} would train without class {corpus.classes[missing[0]]!r} "
                f"(row {rows}). Each class needs speakers in two folds; mend the label, add some, or leave it out."
            )
        seed = derive_seed(protocol.seed, "budgets", repeat, number)
        at_prevalence = protocol.budget_balance == "prevalence"
        place = labelling_order(owners[protocol.budget_unit][candidates], labels[candidates], at_prevalence, seed)
        return Fold(repeat, number, np.flatnonzero(held[:n_scored]), np.flatnonzero(~held), candidates, place)

    folds = [
        fold(repeat, number, np.isin(units.group, groups))
        for repeat in range(protocol.repeats)
        for number, groups in enumerate(_test_groups(corpus, units.group[:n_scored], labels, protocol, repeat))
    ]
    never_trained_on = np.zeros(len(units), bool) if corpus.tested is None else corpus.tested[units.recording]
    return Splits(units, labels, tuple(folds), fold(FINAL, FINAL, never_trained_on))


def _units(corpus: Corpus, protocol: Protocol) -> tuple[Units, int]:
    """The units, and how many of them are scored. Recordings that are never scored stay whole."""
    scored, extra = np.split(np.arange(len(corpus.recordings)), [corpus.n_scored])
    recording, segment = scored, np.full(len(scored), WHOLE)
    if protocol.needs_segments:
        recording, segment = expand(protocol.grid.counts(corpus.scored["seconds"].to_numpy()))  # type: ignore[assignment]
    n_scored = len(recording)
    if protocol.split == "segment":
        extra = extra[~np.isin(corpus.contents[extra], corpus.contents[scored])]
    recording = np.concatenate([recording, extra])
    segment = np.concatenate([segment, np.full(len(extra), WHOLE)])
    if protocol.split == "segment":
        group = pd.factorize(corpus.contents[recording] * (segment.max() + 2) + segment + 1)[0]
    else:
        group = corpus.groups[recording]
    speaker, session, task = (of_all[recording] for of_all in (corpus.speakers, corpus.sessions, corpus.tasks))
    return Units(recording, segment, speaker, group, session, task), n_scored


def _test_groups(corpus: Corpus, groups: Ints, labels: Ints, protocol: Protocol, repeat: int) -> list[Ints]:
    seed = derive_seed(protocol.seed, "folds", repeat)
    if corpus.tested is not None:
        return [corpus.groups[corpus.tested]]
    if protocol.folds == "given":
        return _given_groups(corpus)
    if protocol.folds == "loso":
        return list(np.unique(groups)[:, None])
    if isinstance(protocol.folds, int):
        if (n_groups := len(np.unique(groups))) < protocol.folds:
            raise InputError(
                f"{corpus.path}: {protocol.folds} folds need as many labelled {protocol.split}s with data "
                f"of their own, and there are {n_groups}; lower `protocol.folds`"
            )
        fold = deal(groups, labels, protocol.folds, seed)
        return [groups[fold == number] for number in range(protocol.folds)]
    assert protocol.holdout is not None
    held = hold_out(groups, labels, protocol.holdout, seed)
    if len(np.unique(labels[held])) < len(corpus.classes):
        raise InputError(f"{corpus.path}: a hold-out needs two speakers or more in each class")
    return [groups[held]]


def _given_groups(corpus: Corpus) -> list[Ints]:
    rows = corpus.recordings.assign(group=corpus.groups)
    if "fold" not in rows:
        raise InputError(f"{corpus.path} has no 'fold' column, which `folds: given` needs")
    problems = [
        f"{corpus.path} row {row}: the fold is empty; with `folds: given` every scored row needs one"
        for row in corpus.scored["row"][corpus.scored["fold"] == ""]
    ]
    rows, shared = rows[rows["fold"] != ""], "rows" if corpus.table else "audio"
    for _, part in rows[rows.groupby("group")["fold"].transform("nunique") > 1].groupby("group"):
        speakers = sorted(set(part["speaker"]))
        who = f"speakers {some(speakers)} share {shared} and are" if speakers[1:] else f"speaker {speakers[0]} is"
        places = some([f"{fold} (row {row})" for fold, row in part.groupby("fold")["row"].min().items()])
        problems.append(f"{corpus.path}: {who} in folds {places}; give them one fold")
    refuse(problems)
    names = sorted(set(corpus.scored["fold"]), key=lambda name: (len(name) if name.isdecimal() else 99, name))
    return [rows["group"][rows["fold"] == name].to_numpy() for name in names]
