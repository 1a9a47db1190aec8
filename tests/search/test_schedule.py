import json
from collections import Counter

import pandas as pd
import pytest

from support.in_process import plan_of, run_in_process
from support.studies import SMALL_SPECTROGRAM, assert_same_numbers, copy_corpus, small_study

METHODS = ["demographics", {"method": "svm", "features": SMALL_SPECTROGRAM}]


@pytest.fixture(scope="module")
def serial(manifest, tmp_path_factory):
    return run_in_process(small_study(manifest, METHODS, trials=8), tmp_path_factory.mktemp("serial"))


@pytest.mark.parametrize("slots", [3, 40])
def test_neither_slots_nor_the_order_of_completion_change_a_number(manifest, tmp_path, serial, slots):
    assert "pruned" in set(serial.trials["state"])
    assert_same_numbers(run_in_process(small_study(manifest, METHODS, trials=8), tmp_path, slots, slots), serial)


def test_interruptions_change_no_number(manifest, tmp_path, serial):
    for attempt in range(100):
        if results := run_in_process(small_study(manifest, METHODS, trials=8), tmp_path, 4, attempt, stop_after=23):
            break
    assert attempt > 3
    assert_same_numbers(results, serial)


def test_other_methods_and_budgets_change_no_number(manifest, tmp_path, serial):
    alone = run_in_process(small_study(manifest, METHODS[1:], trials=8, protocol={"budgets": [4, 8]}), tmp_path)
    same = [r.predictions.query("method == 'svm' and budget == '8'").reset_index(drop=True) for r in (alone, serial)]
    pd.testing.assert_frame_equal(*same, check_exact=True)


def test_a_method_is_handed_only_what_the_rules_allow(manifest, tmp_path, probes):
    def edit(table):
        return table.assign(label=table["label"].mask(table.index % 2 == 1, ""))

    study = small_study(copy_corpus(manifest, tmp_path / "copy", edit), ["spy"], trials=2, final_models=False)
    splits = run_in_process(study, tmp_path / "out").splits
    speaker = plan_of(study).datasets[0].corpus.recordings["speaker"].to_numpy()
    roles = splits.groupby(["fold", "budget", "role"])["speaker"].agg(set)
    fold_without = {frozenset(roles[fold, "all", "test"]): fold for fold in range(3)}
    fits, kinds = [seen for seen in probes.SEEN if "labelled" in seen], Counter()
    assert len(probes.SEEN) - len(fits) == 3, "a stage over the pool is computed once per fold"
    for fit in fits:
        labelled, pool, asked = (set(speaker[fit[part].recording]) for part in ("labelled", "pool", "asked"))
        fold = fold_without[frozenset(speaker) - set(speaker[fit["staged"]])]
        test = roles[fold, "all", "test"]
        budget = roles[fold, "8" if len(labelled) <= 8 else "all", "labelled"]
        assert not hasattr(fit["pool"], "labels")
        assert not {"labels", "speaker"} & set(dir(fit["asked"]))
        assert not labelled & asked
        assert pool == set(speaker) - test - asked
        assert len(fit["pool"]) == 2 * len(pool)
        assert (labelled == budget) if asked == test else (labelled | asked == budget)
        kinds["refit" if asked == test else "inner"] += 1
    assert kinds == {"refit": 6, "inner": 6 * 2 * 3}


def test_a_failed_trial_is_recorded_and_the_search_goes_on(manifest, tmp_path, probes):
    results = run_in_process(small_study(manifest, ["picky"], trials=6), tmp_path)
    is_too_large = results.trials["params"].map(lambda params: json.loads(params)["x"] > 0.3)
    assert is_too_large.any()
    assert ((results.trials["state"] == "failed") == is_too_large).all()
    assert len(results.trials) == 6 * 6
    assert not results.failures


def test_numbers_that_are_not_probabilities_fail_the_cell(manifest, tmp_path, probes):
    failures = run_in_process(small_study(manifest, ["overconfident"], final_models=False), tmp_path).failures
    assert len(failures) == 6
    assert "not probabilities" in str(failures[0])
