from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from voxtune import InputError
from voxtune.data.corpus import Corpus
from voxtune.protocol.folds import inner_folds
from voxtune.protocol.settings import Protocol
from voxtune.protocol.splits import make_splits


def corpus_of(speakers, labels, **columns):
    """Rows without a label come last."""
    rows = pd.DataFrame({"speaker": list(map(str, speakers)), "label": list(labels)})
    rows = rows.assign(**{"row": rows.index + 2, "content_hash": rows.index, "seconds": 0.5, **columns})
    return Corpus(
        Path("manifest.csv"), rows, sum(map(bool, labels)), len(rows), tuple(sorted(set(labels) - {""})), 16_000
    )


@st.composite
def corpora(draw):
    """Uneven classes, speakers with several labels, unlabelled rows and duplicated audio."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_speakers, n_classes = draw(st.integers(15, 40)), draw(st.integers(2, 3))
    speakers = np.concatenate([np.arange(n_speakers), rng.integers(n_speakers + 3, size=30)])
    labels = np.where(rng.random(len(speakers)) < 0.1, 0, speakers % 5 % n_classes)
    audio = np.arange(len(speakers))
    audio[rng.integers(len(audio), size=2)] = rng.integers(len(audio), size=2)
    return corpus_of(speakers, [*map(str, labels[:-10]), *[""] * 10], content_hash=audio)


def splits_of(corpus, **protocol):
    return make_splits(corpus, Protocol(**{"repeats": 2, **protocol}))


def valid_splits(corpus, **protocol):
    try:
        return splits_of(corpus, **protocol)
    except InputError:
        assume(False)


SCHEMES = st.sampled_from([{"folds": 2}, {"folds": 5}, {"folds": "loso"}, {"holdout": 0.25}])
UNITS = st.sampled_from(["speakers", "recordings", "segments"])


@given(corpora(), SCHEMES, UNITS)
def test_no_speaker_or_sound_of_the_test_fold_is_in_training(corpus, scheme, unit):
    splits = valid_splits(corpus, **scheme, budget_unit=unit)
    for fold in splits.folds:
        test, pool = (corpus.recordings.iloc[splits.units.recording[side]] for side in (fold.test, fold.pool))
        assert len(test)
        assert not set(test["speaker"]) & set(pool["speaker"])
        assert not set(test["content_hash"]) & set(pool["content_hash"])
        assert set(fold.labelled("all")) == {unit for unit in fold.pool if unit < len(splits.labels)}
        assert len(set(splits.labels[fold.labelled("all")])) == len(corpus.classes)


@given(corpora(), st.sampled_from([3, "loso"]))
def test_each_repeat_tests_every_scored_recording_once(corpus, folds):
    splits = valid_splits(corpus, folds=folds)
    for repeat in range(2):
        tested = np.concatenate([fold.test for fold in splits.folds if fold.repeat == repeat])
        assert sorted(tested) == list(range(corpus.n_scored))


@given(corpora(), UNITS, st.sampled_from(["balanced", "prevalence"]))
def test_budgets_are_nested_and_exact(corpus, unit, balance):
    splits = valid_splits(corpus, budget_unit=unit, budget_balance=balance)
    owner = {"speakers": splits.units.speaker, "recordings": splits.units.recording}.get(unit)
    for fold in splits.folds:
        drawn = {budget: fold.labelled(str(budget)) for budget in (3, 4, 7, fold.capacity)}
        assert all(set(smaller) <= set(larger) for smaller, larger in pairwise(drawn.values()))
        for budget, units in drawn.items():
            assert len(set(units if owner is None else owner[units])) == budget


@pytest.mark.parametrize(
    ("balance", "budget", "ill"), [("balanced", 20, 10), ("balanced", 60, 16), ("prevalence", 20, 4)]
)
def test_a_budget_is_as_balanced_as_the_fold_allows_or_at_prevalence(balance, budget, ill):
    splits = splits_of(corpus_of(range(100), ["ill"] * 20 + ["well"] * 80), budget_balance=balance)
    assert {(splits.labels[fold.labelled(str(budget))] == 0).sum() for fold in splits.folds} == {ill}


def test_speakers_with_both_labels_are_balanced_and_searched_though_some_have_one():
    splits = splits_of(corpus_of([*range(24), *range(16)], ["before"] * 24 + ["after"] * 16))
    for fold in splits.folds:
        labelled = fold.labelled("8")
        assert np.bincount(splits.labels[labelled]).tolist() in ([8, 8], [7, 8])
        assert len(inner_folds(splits.units.group[labelled], splits.labels[labelled], 3, seed=0)) == 3


def test_repeats_and_seeds_give_other_folds_and_more_repeats_keep_the_first():
    corpus = corpus_of(range(40), "ab" * 20)

    def tested(**protocol):
        return [fold.test.tolist() for fold in splits_of(corpus, **protocol).folds]

    assert tested()[:5] != tested()[5:]
    assert tested(seed=1) != tested()
    assert tested(repeats=3)[:10] == tested()


@given(corpora(), st.integers(2, 5))
def test_inner_folds_part_no_group_and_train_on_every_class(corpus, wanted):
    groups, labels = corpus.groups[: corpus.n_scored], corpus.labels
    masks = inner_folds(groups, labels, wanted, seed=0)
    assume(masks)
    assert (np.sum(masks, axis=0) == 1).all()
    for held in masks:
        assert not set(groups[held]) & set(groups[~held])
        assert set(labels[~held]) == set(labels)


def test_the_segment_split_shares_speakers_but_no_segment_or_copy():
    corpus = corpus_of([0, 1, 2, 3, 4, 5], ["a", "b", "a", "b", "", ""], content_hash=[0, 1, 0, 3, 3, 5])
    splits = splits_of(corpus, split="segment")
    for fold in splits.folds:
        test, pool = splits.units[fold.test], splits.units[fold.pool]
        assert set(test.speaker) & set(pool.speaker)
        assert not set.intersection(
            *({*zip(corpus.contents[u.recording], u.segment, strict=True)} for u in (test, pool))
        )
        assert 4 not in pool.recording
        assert 5 in pool.recording


def test_given_folds_are_followed_in_numeric_order():
    splits = splits_of(corpus_of(range(6), "aaabbb", fold=["10", "2", "1"] * 2), folds="given", repeats=1)
    assert [fold.test.tolist() for fold in splits.folds] == [[2, 5], [1, 4], [0, 3]]


@pytest.mark.parametrize(
    ("corpus", "protocol", "message"),
    [
        (corpus_of([0, 1, 0, 2], "abab", fold=list("0011")), {"folds": "given"}, "speaker 0 is in folds 0 .row 2., 1"),
        (corpus_of(range(4), "abab", fold=list("0011"), content_hash=[0, 1, 0, 2]), {"folds": "given"}, "share audio"),
        (corpus_of(range(4), "abab", fold=["0", "0", "1", ""]), {"folds": "given"}, "row 5: the fold is empty"),
        (corpus_of(range(4), "abab"), {"folds": "given"}, "no 'fold' column"),
        (corpus_of(range(4), "abab"), {"folds": 5}, "lower `protocol.folds`"),
        (corpus_of(range(6), "abbbbb"), {"folds": 3}, "would train without class 'a'"),
    ],
)
def test_folds_that_would_leak_or_lack_a_class_are_refused(corpus, protocol, message):
    with pytest.raises(InputError, match=message):
        splits_of(corpus, **protocol)
