"""Fits that go by epochs, inside a study."""

import json

import pytest

from support.in_process import run_in_process
from support.studies import TINY_NETS, assert_same_numbers, copy_corpus, small_study, tiny_net
from voxtune_trainables.vae import Vae

TWO_FOLDS = {"folds": 2, "budgets": ["all"]}


@pytest.fixture(scope="module")
def aged(manifest, tmp_path_factory):
    def edit(table):
        return table.assign(age=table["label"].map({"dysphonic": 70, "healthy": 30}))

    return copy_corpus(manifest, tmp_path_factory.mktemp("aged") / "corpus", edit)


def stepwise(manifest, **sections):
    return small_study(manifest, ["stepwise"], 16, TWO_FOLDS, final_models=False, **sections)


def test_a_hopeless_trial_is_pruned_after_a_third_of_its_first_folds_epochs(aged, tmp_path, probes):
    results = run_in_process(stepwise(aged), tmp_path)
    trials = results.trials.set_index(["fold", "trial"])
    epochs = results.epochs.query("metric == 'loss'").groupby(["fold", "trial"]).size()
    is_pruned = trials["state"] == "pruned"
    assert is_pruned.any()
    assert all(json.loads(params)["x"] > 0.5 for params in trials["params"][is_pruned])
    assert (set(epochs[is_pruned]), set(epochs[~is_pruned])) == ({3}, {3 * 6})

    unpruned = run_in_process(stepwise(aged, search={"trials": 16, "prune": False}), tmp_path / "unpruned")
    assert set(unpruned.trials["state"]) == {"complete"}


def test_the_test_fold_is_never_scored_by_epoch(aged, tmp_path, probes):
    epochs = run_in_process(stepwise(aged), tmp_path).epochs
    assert set(epochs["metric"][epochs["trial"].isna()]) == {"loss"}
    assert set(epochs["metric"][epochs["trial"].notna()]) == {"loss", "validation_uar"}


def resumed(study, out, stop_after):
    for attempt in range(200):
        if results := run_in_process(study, out, stop_after=stop_after):
            assert attempt > 3
            return results
    raise AssertionError("it makes no progress")


def test_a_run_that_ends_inside_a_fit_repeats_none_of_its_epochs(aged, tmp_path, probes):
    whole = run_in_process(stepwise(aged), tmp_path / "whole")
    epochs_run = list(probes.SEEN)
    probes.SEEN.clear()
    results = resumed(stepwise(aged, checkpoint_seconds=0), tmp_path / "parts", stop_after=47)
    assert epochs_run == probes.SEEN
    assert_same_numbers(results, whole)
    assert not [path for path in results.files.checkpoints.rglob("*") if path.is_file()]


@pytest.mark.slow
def test_interrupted_nets_and_their_pretraining_end_with_the_same_numbers(manifest, tmp_path):
    study = small_study(manifest, TINY_NETS, 2, TWO_FOLDS, final_models=False)
    whole = run_in_process(study, tmp_path / "whole")
    assert not whole.failures
    assert_same_numbers(resumed(study | {"checkpoint_seconds": 0}, tmp_path / "parts", stop_after=13), whole)


def test_a_trial_that_diverges_fails_alone_with_its_reason(manifest, tmp_path):
    method = tiny_net("cnn", lr={"choice": [1e30, 1e-3]})
    results = run_in_process(small_study(manifest, [method], 6, TWO_FOLDS, final_models=False), tmp_path)
    is_wild = results.trials["params"].map(lambda params: json.loads(params)["lr"] > 1)
    assert set(results.trials["state"][is_wild]) == {"failed"}
    assert results.trials["error"][is_wild].str.startswith("FloatingPointError: class_loss diverged in epoch 0").all()
    assert "failed" not in set(results.trials["state"][~is_wild])
    assert not results.failures


@pytest.fixture
def pretrainings(monkeypatch):
    """The speakers and beta of each."""
    seen, prepare = [], Vae.prepare

    def noting(self, samples, params, context):
        seen.append((frozenset(samples.speaker), params["beta"]))
        return prepare(self, samples, params, context)

    monkeypatch.setattr(Vae, "prepare", noting)
    return seen


def test_a_vae_is_pretrained_once_per_fold_and_beta_even_for_a_budget_added_later(manifest, tmp_path, pretrainings):
    for budgets in ([4, 8], [4, 8, "all"]):
        protocol, method = {"folds": 2, "budgets": budgets}, tiny_net("vae", beta={"choice": [1, 4]}, epochs=1)
        results = run_in_process(small_study(manifest, [method], 4, protocol, final_models=False), tmp_path)
    assert len(results.trials) == 2 * 3 * 4
    assert len(pretrainings) == len(set(pretrainings)) == 2 * 2
    first, second = {speakers for speakers, _ in pretrainings}
    assert (len(first), len(second), first & second) == (12, 12, set())


def test_without_the_pool_a_vae_is_pretrained_on_the_budgets_speakers(manifest, tmp_path, pretrainings):
    protocol, method = {"folds": 2, "budgets": [4, 8]}, tiny_net("vae", unlabelled=False)
    run_in_process(small_study(manifest, [method], 1, protocol, final_models=False), tmp_path)
    assert sorted(len(speakers) for speakers, _ in pretrainings) == [4, 4, 8, 8]


def test_what_was_pretrained_on_a_withdrawn_recording_leaves_the_folder(manifest, tmp_path):
    stored = []
    for name, edit in {"whole": lambda table: table, "less": lambda table: table[1:]}.items():
        corpus = copy_corpus(manifest, tmp_path / name, edit)
        study = small_study(corpus, [tiny_net("vae")], 1, TWO_FOLDS, final_models=False)
        stages = run_in_process(study, tmp_path / "out", refresh=True).files.stages
        stored.append({path for path in stages.rglob("*") if path.is_file()})
    assert (list(map(len, stored)), stored[0] & stored[1]) == ([2, 2], set())
