import pytest

from voxtune import InputError, check
from voxtune.method import Choice, Fixed, LogUniform
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods

LEAST = "datasets: {voices: {manifest: data/manifest.csv}}\n"


def load(tmp_path, text):
    (tmp_path / "my study.yaml").write_text(text)
    return load_study(tmp_path / "my study.yaml")


def test_the_least_study_takes_the_documented_defaults(tmp_path):
    study = load(tmp_path, LEAST)
    protocol = study.protocol
    assert study.name == "my-study"
    assert study.datasets["voices"].path == tmp_path / "data/manifest.csv"
    assert (protocol.folds, protocol.repeats, protocol.split, protocol.budget_unit) == (5, 3, "speaker", "speakers")
    assert protocol.budgets == (10, 20, 40, 80, 160, "all")
    assert (study.search.trials, study.search.inner_folds) == (12, 3)
    assert [method.name for method in configure_methods(study)] == ["acoustic-svm", "auto", "demographics"]


@pytest.mark.parametrize(("kind", "column"), [("manifest", "Path"), ("table", "jitter")])
def test_a_manifest_or_table_alone_is_a_study_named_after_its_folder(tmp_path, kind, column):
    path = tmp_path / "clinic" / f"{kind}.csv"
    path.parent.mkdir()
    path.write_text(f"Speaker;Label;{column}\n")
    study = load_study(path)
    assert (study.name, list(study.datasets), study.datasets["clinic"].kind) == ("clinic", ["clinic"], kind)


def test_labels_and_filters_stay_text(tmp_path):
    dataset = load(tmp_path, "datasets: {d: {manifest: m.csv, positive: no, labelled: {site: [007, 1.10]}}}").datasets
    assert (dataset["d"].positive, dataset["d"].labelled["site"].among) == ("no", ("007", "1.10"))


def test_a_study_overrides_a_preset_and_a_space(tmp_path):
    text = "methods: [{method: svm, preset: published, params: {gamma: {log: [1e-5, 1e-3]}, c: {choice: [1, 2]}}}]"
    (method,) = configure_methods(load(tmp_path, LEAST + text))
    assert method.space == {"kernel": Fixed("rbf"), "c": Choice((1, 2), 1), "gamma": LogUniform(1e-5, 1e-3, 1e-3)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("protocl: {}", "unknown key `protocl`; did you mean 'protocol'"),
        ("protocol: {fold: 3}", "unknown key `protocol.fold`; did you mean 'folds'"),
        ("trials: 3", "`trials` belongs under `search`"),
        ("protocol: {folds: 1}", "protocol.folds"),
        ("protocol: {folds: 5, holdout: 0.2}", "either `folds` or `holdout`"),
        ("protocol: {folds: loso, split: segment}", "needs a number"),
        ("protocol: {budgets: [10%]}", "'10%' is not a whole number"),
        ("search: {trials: 0}", "search.trials"),
        ("search: {}\nsearch: {}", "line 3: 'search' is given twice"),
        ("search: [", "fix the YAML"),
        ("name: ../elsewhere", "names a folder"),
        ("methods: [svm, svm]", "two methods are named 'svm'"),
        ("methods: [acustic-svm]", "did you mean 'acoustic-svm'"),
        ("methods: [{method: svm, preset: publshed}]", "did you mean 'published'"),
        ("methods: [{method: svm, params: {gama: 1}}]", "did you mean 'gamma'"),
        ("methods: [{method: svm, params: {c: [1, 10]}}]", "a bare list"),
        ("methods: [{method: svm, params: {c: {log: [10, 1]}}}]", "lower end first"),
        ("methods: [{method: svm, params: {c: -1}}]", "above 0"),
        ("methods: [{method: rf, params: {trees: many}}]", "valid integer"),
        ("methods: [{method: rf, features: {hop: 0}}]", "hop 4 to 8192"),
        ("methods: [{method: sgan, unlabelled: false}]", "go under `params` or `features`"),
        ("methods: [{method: sgan, params: {min_steps: -1}}]", "0 or more"),
        ("methods: [{method: sgan, gpus: 0.00001}]", "at least 0.01"),
        ("methods: [{method: fixmatch, params: {threshold: 95}}]", "from 0 to 1"),
        ("methods: [{method: fixmatch, params: {masked: {uniform: [-1, 0.5]}}}]", "from 0 to 1"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        configure_methods(load(tmp_path, LEAST + text))


def test_a_bundled_study_without_its_data_says_how_to_import_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"voxtune import KIND DOWNLOAD --out \S*/studies/data/sakar`"):
        check("ddslem/table-8")
