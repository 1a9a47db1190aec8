import numpy as np
import pandas as pd
import pytest

import voxtune
from support.in_process import run_in_process
from support.tables import aged, saved, table_study, voices


def reported(table, folder, methods=("logistic",), **protocol):
    study = table_study(saved(table, folder / "table.csv"), methods, protocol=protocol, final_models=False)
    return voxtune.report(run_in_process(study, folder / "out").folder)


@pytest.mark.parametrize("hears_the_disorder", [False, True])
def test_the_age_that_is_left_between_matched_speakers_is_no_evidence(tmp_path, hears_the_disorder):
    rng, is_ill = np.random.default_rng(1), np.arange(400) % 2
    age = rng.normal(65 + 6 * is_ill, 4).round()
    table = pd.DataFrame({"speaker": range(400), "label": is_ill, "age": age})
    table["F0"] = age + rng.normal(0, 0.01, 400) + 4 * is_ill * hears_the_disorder
    results = reported(table, tmp_path, budgets=["all"])
    assert results.curves.query("metric == 'auc_matched'")["low"].min() > 0.5
    assert ("not shown to hear more than age" in results.summary) != hears_the_disorder


def test_another_method_on_age_and_sex_does_not_replace_the_baseline(tmp_path):
    results = reported(aged(voices(40)), tmp_path, ["logistic", {"method": "knn", "input": "demographics"}])
    assert set(results.comparisons.query("family == 'baseline'")["other"]) == {"age and sex (no audio)"}


def test_a_score_with_few_labels_names_its_method(tmp_path):
    summary = reported(voices(40), tmp_path).summary
    assert "logistic scores 0." in summary


@pytest.mark.parametrize(
    ("first_label", "counts"), [("healthy", "12 healthy and 12 ill)"), ("ill", "12 healthy and 13 ill, counting a")]
)
def test_the_protocol_says_why_its_classes_add_up_to_more_than_its_speakers(tmp_path, first_label, counts):
    table = voices(24)
    table.loc[0, "label"] = first_label
    assert f"of 24 speakers ({counts}" in reported(table, tmp_path, budgets=["all"]).files.report.read_text()
