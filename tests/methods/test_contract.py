"""What every installed method must do. A new one is tested as soon as its entry point exists."""

import pickletools
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from support.nets import context_for, without_labels
from support.studies import SMALL_SPECTROGRAM
from voxtune.features.views import settings_of, with_settings
from voxtune.method import Choice, Encoder, Spectrogram
from voxtune.method.discovery import load_method, method_names
from voxtune.method.handing import predict
from voxtune.method.space import defaults, searched

# For the methods that have these parameters. tests/nets has the longer fits.
SHORT_FIT = {"epochs": 2, "min_steps": 60, "pretraining_epochs": 1, "pretraining_min_steps": 0, "batch_size": 16}
SHORT_FIT |= {"iterations": 100, "units": 32, "rounds": 30, "trees": 30}
FEW_STEPS = {"min_steps": 8, "iterations": 10, "tuning_iterations": 10}  # where it need not learn anything


class Case:
    """A method, 24 speakers to train on and 12 to test."""

    def __init__(self, method, samples, table):
        self.method, self.table = method, table
        self.params = {name: SHORT_FIT.get(name, value) for name, value in defaults(method.space).items()}
        if method.per_session:
            samples = replace(samples, session=samples.speaker)
        self.train, self.test = samples[samples.speaker < 24], samples[samples.speaker >= 24]

    def fit(self, labelled=None, seed=0, **params):
        labelled, params = labelled or self.train, self.params | params
        pool, stage, prepared = without_labels(labelled), self.method.stage_for(params), {}
        context = context_for(labelled, seed, features=self.table.representation, widths=self.table.widths)
        if stage is not None:
            seen = labelled if stage.over == "labelled" else pool
            of_stage = replace(context, edited=self.table.edited and self.table.edited.among(seen.recording))
            prepared = self.method().prepare(seen, {name: params[name] for name in stage.params}, of_stage)
            for array in prepared.values():
                array.flags.writeable = False  # as in Ray's object store
        context = replace(context, prepared=prepared)
        return self.method().fit(labelled, pool if self.method.uses_pool else pool[:0], params, context)

    def fit_briefly(self, labelled=None, seed=0, **params):
        return self.fit(labelled, seed, **{name: FEW_STEPS[name] for name in FEW_STEPS.keys() & self.params} | params)

    def predict(self, classifier, samples=None, n_classes=2):
        return predict(classifier, (samples or self.test).inputs(), n_classes)


@pytest.fixture(scope="module", params=method_names())
def case(request, samples_of, encoders):
    method = load_method(request.param)
    small = {**SMALL_SPECTROGRAM} if isinstance(method.features, Spectrogram) else {}
    small |= {"model": encoders["whisper.model"]} if isinstance(method.features, Encoder) else {}
    small |= encoders if encoders.keys() <= settings_of(method.features).keys() else {}
    return Case(method, *samples_of(with_settings(method.features, small)))


@pytest.fixture(scope="module")
def fitted(case):
    return case.fit_briefly()


def test_it_declares_itself(case, fitted):
    assert case.method.__doc__
    assert isinstance(fitted, case.method.classifier)
    assert all(preset.keys() <= case.method.space.keys() for preset in case.method.presets.values())
    assert case.method.twin in [None, *method_names()]


def test_it_learns_a_class_that_its_features_show(case):
    """The class is whichever side of its main direction a recording lies on."""

    def relabelled(samples):
        return replace(samples, labels=(position[samples.recording] > np.median(position)).astype(int))

    recordings = [*case.train.by_recording(), *case.test.by_recording()]
    means = np.array([part.values().reshape(-1, part.values().shape[-1]).mean(axis=0) for part in recordings], float)
    means = (means - means.mean(axis=0)) / (means.std(axis=0) + 1e-9)
    position = np.linalg.svd(means, full_matrices=False)[0][:, 0]
    probabilities = case.predict(case.fit(relabelled(case.train)))
    assert roc_auc_score(relabelled(case.test).labels, probabilities[:, 1]) > 0.85


def test_the_same_seed_gives_the_same_numbers_whatever_ran_before(case, fitted):
    case.fit_briefly(seed=1)
    np.testing.assert_array_equal(case.predict(case.fit_briefly()), case.predict(fitted))


def test_a_prediction_depends_on_its_own_recording_alone(case, fitted):
    """Or on its own session, if the method says so."""
    alone = [case.predict(fitted, case.test[case.test.session == own]) for own in np.unique(case.test.session)]
    np.testing.assert_array_equal(np.concatenate(alone), case.predict(fitted))


def test_probabilities_assume_equal_priors(case):
    """With nothing to learn, a class with a sixth of the speakers still gets about half."""
    shares = []
    for turn in range(6):
        uninformative = replace(case.train, labels=(case.train.speaker % 6 == turn).astype(int))
        shares.append(case.predict(case.fit(uninformative))[:, 1].mean())
    assert np.mean(shares) == pytest.approx(0.5, abs=0.12)


def test_it_fits_one_speaker_a_class(case):
    assert case.predict(case.fit_briefly(case.train[case.train.speaker < 2])).shape == (len(case.test), 2)


def test_it_fits_three_classes(case):
    classifier = case.fit_briefly(replace(case.train, labels=case.train.speaker % 3))
    assert (case.predict(classifier, n_classes=3).max(axis=0) > 0).all()


def test_it_fits_at_the_ends_of_its_space(case):
    few = case.train[case.train.speaker < 6]
    for end in (0, -1):
        ends = {
            n: d.values if isinstance(d, Choice) else (d.low, d.high) for n, d in searched(case.method.space).items()
        }
        assert len(case.predict(case.fit(few, **{name: values[end] for name, values in ends.items()})))


def is_pickle(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(".pkl") for name in archive.namelist())
    try:
        return len(list(pickletools.genops(path.read_bytes()))) > 2
    except ValueError:
        return False


def test_it_saves_and_loads_without_pickle(case, fitted, tmp_path):
    fitted.save(tmp_path)
    assert not [path.name for path in tmp_path.rglob("*") if path.is_file() and is_pickle(path)]
    np.testing.assert_array_equal(case.predict(case.method.classifier.load(tmp_path)), case.predict(fitted))


def test_a_model_that_claims_to_keep_no_training_rows_keeps_none(case, fitted, tmp_path):
    fitted.save(tmp_path)
    saved = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert case.method.keeps_training_rows or not any(row.tobytes() in saved for row in case.train.values())


def test_training_code_imports_on_a_host_without_the_platforms_libraries():
    absent = ["ray", "optuna", "mlflow", "librosa", "soundfile", "soxr", "pydantic", "pandas", "typer", "yaml"]
    modules = [load_method(name).__module__ for name in method_names()]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import {', '.join(modules)}"
    code += "; assert not {'torch', 'sklearn', 'scipy.stats'} & {*sys.modules}, 'only a fit may import these'"
    subprocess.run([sys.executable, "-c", code], check=True)
