import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils import all_estimators

import voxtune
from support.in_process import plan_of, run_in_process
from support.tables import saved, table_study, voices
from voxtune import InputError, VoxtuneError
from voxtune.folder.models import DATA, ModelCard
from voxtune_trainables.estimators import adapt

ALL = {"budgets": ["all"]}
NAMES = [
    f"sklearn.{kind.__module__.split('.')[1]}.{name}" for name, kind in all_estimators("classifier") if adapt(kind)
]
# The first must not learn, and the others count categories or need settings that fit the data.
UNSUITED = ("DummyClassifier", "CategoricalNB", "RadiusNeighborsClassifier")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved(voices(speakers=60, rows=2, distance=3.0), tmp_path_factory.mktemp("table") / "t.csv")


@pytest.mark.filterwarnings("ignore")
def test_each_of_scikit_learns_classifiers_learns_and_is_saved(path, tmp_path):
    names = [name for name in NAMES if not name.endswith(UNSUITED)]
    results = run_in_process(table_study(path, names, protocol=ALL | {"folds": 2}), tmp_path)
    assert not results.failures
    scores = results.curves.query("metric == 'auc' and level == 'recording'").set_index("method")["value"]
    assert len(scores) == len(names) > 25
    assert scores[scores < 0.75].to_dict() == {}
    for name in scores.index:
        assert len(voxtune.predict(results.files.model("voices", name), path, progress=False)) == 120


@pytest.mark.filterwarnings("ignore")
def test_parameters_of_any_type_are_set_searched_and_written_back(path, tmp_path):
    depths = {"max_depth": {"int": [1, 3]}, "max_features": {"choice": ["sqrt", "0.5", "none"]}, "bootstrap": "true"}
    methods = [
        {"method": "sklearn.ensemble.ExtraTreesClassifier", "params": depths | {"n_estimators": "5"}},
        {"method": "sklearn.neural_network:MLPClassifier", "params": {"hidden_layer_sizes": ["4", 3], "max_iter": 5}},
        {"method": "sklearn.svm.SVC", "params": {"gamma": {"log": [0.01, 1]}, "scaling": "ranks"}},
    ]
    results = run_in_process(table_study(path, methods, trials=4, protocol=ALL), tmp_path)
    assert set(results.trials["state"]) == {"complete"}
    forest, net, svm = (
        voxtune.load_model(results.files.model("voices", name))._classifier._estimator
        for name in ("ExtraTreesClassifier", "MLPClassifier", "SVC")
    )
    assert (len(forest.estimators_), forest.bootstrap, net.hidden_layer_sizes) == (5, True, (4, 3))
    assert forest.max_depth in (1, 2, 3)
    assert svm.gamma == json.loads(results.models.query("method == 'SVC'")["params"].item())["gamma"]
    assert set(voxtune.plan(results.files.study, tmp_path)["status"]) == {"done"}


def test_a_tree_of_an_earlier_scikit_learn_names_the_version_that_opens_it(path, tmp_path):
    study = table_study(path, ["sklearn.tree.DecisionTreeClassifier"], protocol=ALL | {"folds": 2})
    model = run_in_process(study, tmp_path).files.model("voices", "DecisionTreeClassifier")
    card = ModelCard.read(model / DATA)
    replace(card, libraries=card.libraries | {"scikit-learn": "1.9.1"}).write(model / DATA)
    assert len(voxtune.predict(model, path, progress=False)) == 120  # another version alone is no obstacle

    with zipfile.ZipFile(stored := next(model.rglob("*.skops"))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    schema = json.loads(files["schema.json"])
    schema["content"]["content"]["tree_"]["__reduce__"]["args"]["content"].pop()  # 1.10 added the last argument
    with zipfile.ZipFile(stored, "w") as archive:
        for name, content in (files | {"schema.json": json.dumps(schema)}).items():
            archive.writestr(name, content)
    with pytest.raises(VoxtuneError, match=r"trained with scikit-learn 1\.9\.1 \(here .*requirements\.txt"):
        voxtune.load_model(model)


@pytest.mark.parametrize(
    "name", ["sklearn.naive_bayes.GaussianNB", "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"]
)
def test_a_rare_class_still_gets_half_of_the_probability(name, tmp_path):
    table = voices(speakers=200, rows=1, distance=0).assign(label=np.where(np.arange(200) % 8, "healthy", "ill"))
    study = table_study(saved(table, tmp_path / "t.csv"), [name], protocol=ALL, final_models=False)
    assert run_in_process(study, tmp_path / "out").predictions["p_ill"].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"method": "sklearn.svm.SVC", "params": {"probability": "true"}}, "unknown key `probability`"),
        ("sklearn.svm.SVR", "is neither"),
        ("sklearn.svm.Absent", "fails to import"),
    ],
)
def test_what_cannot_run_fairly_is_refused(entry, message, path):
    with pytest.raises(InputError, match=message):
        plan_of(table_study(path, [entry]))


def test_leaving_one_speaker_out_does_not_drive_an_svm_below_chance(tmp_path):
    scores = []
    for seed in range(4):
        table = saved(voices(speakers=20, width=200, distance=0, seed=seed), tmp_path / "t.csv")
        study = table_study(table, ["sklearn.svm.SVC"], protocol=ALL | {"folds": "loso"}, final_models=False)
        scores.append(run_in_process(study, tmp_path / str(seed)).curves.query("metric == 'auc'")["value"].mean())
    assert 0.38 < np.mean(scores) < 0.62
