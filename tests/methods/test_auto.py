from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from support.audio import decode
from support.in_process import plan_of, run_in_process
from support.nets import without_labels
from support.studies import copy_corpus, small_study
from voxtune.features.clinical import JITTERS, Praat
from voxtune.method import Context, Edited, Labelled
from voxtune.method.space import defaults
from voxtune_trainables.auto.disorders import Disorders
from voxtune_trainables.auto.kinds import Kinds
from voxtune_trainables.auto.method import Auto
from voxtune_trainables.auto.session import AutoSession

WIDTH = 60
SIGNS = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, 3)))[0].T  # where patients lie, by task


def recordings(tasks, speakers=400, seed=1):
    """Each speaker does each task. Tasks 0 and 1 sound alike, and 2 is far from them."""
    speaker, task = np.repeat(np.arange(speakers), len(tasks)), np.tile(tasks, speakers)
    values = np.random.default_rng(seed).normal(size=(len(task), WIDTH)) + np.array([0, 0.1, 5])[task, None]
    values += 1.6 * (speaker % 2)[:, None] * SIGNS[task // 2]
    index = np.arange(len(task))
    return Labelled(
        values.astype(np.float32).__getitem__, index, index, index, index, speaker, task, speaker % 2, speaker
    )


def fitted(pool, labelled, move=None, method=Auto):
    edited = None if move is None else Edited(np.arange(9), pool[:9].values()[:, None] + np.array([0 * move, move]))
    prepared = method().prepare(without_labels(pool), {}, Context(0, edited=edited))
    return method().fit(labelled, pool[:0], defaults(method.space), Context(0, prepared=prepared))


def auc(classifier, samples):
    return roc_auc_score(samples.labels, classifier.predict(samples.inputs())[:, 1])


def mean_auc(move, flipped=False):
    pool, test = (replace(s, labels=s.labels ^ flipped) for s in (recordings([0]), recordings([0], seed=2)))
    return np.mean([auc(fitted(pool, pool[pool.speaker // 20 == turn], move), test) for turn in range(10)])


@pytest.mark.parametrize("flipped", [False, True])
def test_a_right_guess_at_the_disorder_saves_labels_whichever_class_it_is(flipped):
    assert mean_auc(SIGNS[0], flipped) > mean_auc(None, flipped) + 0.08


def test_a_wrong_guess_costs_little():
    assert mean_auc(SIGNS[2]) > mean_auc(None) - 0.02


def test_tasks_that_sound_alike_are_one_kind_and_a_new_recording_finds_its_own():
    pool, new = recordings([0, 1, 2]), recordings([0, 1, 2], seed=2)
    np.testing.assert_array_equal(Kinds.of(pool.values(), pool.task, ()).tell(new.values()), new.task // 2)


def test_a_task_does_as_well_among_others_as_alone_and_a_session_better():
    mixed, test = recordings([0, 2]), recordings([0, 2], seed=2)
    few = mixed[mixed.speaker < 100]
    alone = auc(fitted(mixed[mixed.task == 2], few[few.task == 2]), test[test.task == 2])
    assert auc(fitted(mixed, few), test[test.task == 2]) == pytest.approx(alone, abs=0.001)
    assert auc(fitted(mixed, few, method=AutoSession), replace(test, session=test.speaker)) > alone + 0.05


def test_a_task_that_no_labelled_speaker_did_is_still_classified():
    pool = recordings([0, 2])
    probabilities = fitted(pool, pool[pool.task == 0]).predict(pool[pool.task == 2].inputs())
    assert probabilities[:, 1].mean() == pytest.approx(0.5, abs=0.1)


def test_praat_finds_the_synthetic_signs(manifest):
    voice = decode(manifest.parent / "audio/synthetic-000-0.wav")
    plain, *noisy, jittery, shimmery, _, _ = (Praat().extract(copy)[0] for copy in Disorders().copies(voice))
    assert all(own[-1] < plain[-1] - 1 for own in noisy)
    assert jittery[0] > plain[0] + 0.2
    assert shimmery[len(JITTERS)] > plain[len(JITTERS)] + 0.2


def test_rows_of_other_tasks_are_not_heard_and_unlabelled_ones_of_its_task_are(manifest, tmp_path):
    def predictions(name, edit):
        copy = copy_corpus(manifest, tmp_path / name, lambda table: edit(table.assign(task=["a", "i"] * 24)))
        study = small_study(copy, [{"method": "auto", "input": "acoustic"}], final_models=False)
        study["datasets"]["voices"]["labelled"] = {"task": "a"}
        assert plan_of(study).cells[0].configured.reach(plan_of(study).datasets[0].corpus) <= 24
        return run_in_process(study, tmp_path / name / "out").predictions

    def partly(table):
        return table.assign(label=table["label"].mask(table.index >= 36, ""))

    everything = predictions("all", partly)
    pd.testing.assert_frame_equal(predictions("a", lambda table: partly(table).query("task == 'a'")), everything)
    assert not predictions("labelled", lambda table: table[:36]).equals(everything)
