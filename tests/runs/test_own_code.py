"""The documented method and input, from a file and from a package, on a cluster that has neither."""

import io
import pickle
import shutil

import pandas as pd
import pytest
import ray

import voxtune
from support import commands
from support.docs import example
from support.in_process import plan_of, run_in_process
from support.studies import small_study, write_study
from voxtune import InputError
from voxtune.search import cluster
from voxtune.search.worker import Envelope
from voxtune.sources import Shipment

ESTIMATOR = """from sklearn.linear_model import LogisticRegression

class Mine(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, y, sample_weight)
"""


@pytest.mark.slow
def test_they_run_there_and_their_models_outlive_their_source(manifest, tmp_path):
    files = {
        "study/centroid.py": example("extending.md", "python"),
        "study/bands.py": example("extending.md", "python", 1),
        "study/estimator.py": ESTIMATOR,
        "site/my_package/__init__.py": "from my_package.version import VERSION",
        "site/my_package/version.py": "VERSION = 1",
        "site/my_package/methods/centroid.py": example("extending.md", "python"),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    methods = [
        "centroid.py:NearestCentroid",
        {"method": "my_package.methods.centroid:NearestCentroid", "name": "packaged"},
        {"method": "fusion", "input": ["bands.py:Bands", "acoustic"], "features": {"Bands.count": 12}},
        "estimator.py:Mine",
    ]
    study = write_study(tmp_path / "study/study.yaml", small_study(manifest, methods, 2, {"budgets": ["all"]}))
    variables = {"RAY_AUTH_TOKEN": cluster._TOKEN, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with cluster.connected(None, cpus=2):
        options = ["--out", tmp_path / "out", "--address", ray.get_runtime_context().gcs_address]
        commands.voxtune("run", study, *options, PYTHONPATH=str(tmp_path / "site"), **variables)
    results = voxtune.load(tmp_path / "out")
    assert results.curves.query("metric == 'auc'")["value"].min() > 0.7
    (tmp_path / "site/my_package/version.py").write_text("VERSION = 2")
    model = results.files.model("voices", "packaged")
    refused = commands.voxtune("predict", model, manifest, status=1, PYTHONPATH=str(tmp_path / "site"))
    assert "trained with another version of my_package/version.py" in refused.stderr
    for name in ("study", "site"):
        shutil.rmtree(tmp_path / name)
    for name in ("NearestCentroid", "packaged", "fusion", "Mine"):
        printed = commands.voxtune("predict", results.files.model("voices", name), manifest).stdout
        assert (pd.read_csv(io.StringIO(printed))["predicted"] == pd.read_csv(manifest)["label"]).mean() > 0.7


def test_a_moved_file_costs_nothing_and_an_edited_one_makes_its_results_stale(manifest, tmp_path):
    def run(folder, text):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "mine.py").write_text(text)
        study = write_study(tmp_path / folder / "study.yaml", small_study(manifest, ["mine.py:NearestCentroid"]))
        return run_in_process(study, tmp_path / "out").predictions

    source = example("extending.md", "python")
    pd.testing.assert_frame_equal(run("here", source), run("there", source))
    with pytest.raises(InputError, match="the method's source"):
        run("there", source.replace("1e-6", "1e-5"))


@pytest.mark.parametrize(
    ("method", "text", "message"),
    [
        ("absent.py:A", "", r"absent\.py cannot be read"),
        ("mine.py", "", "say which class"),
        ("mine.py:A", "", "has no attribute 'A'"),
        ("mine.py:A", "def A(:", "SyntaxError"),
        ("mine.py:A", "import helpers", "can import only what is installed"),
        ("mine.py:A", "class A: pass", "is neither"),
    ],
)
def test_a_file_that_gives_no_method_is_explained(method, text, message, manifest, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=message):
        plan_of(write_study(tmp_path / "study.yaml", small_study(manifest, [method])))


def test_a_node_with_another_version_of_the_package_refuses_the_work(tmp_path, monkeypatch):
    (tmp_path / "on_the_node.py").write_text("VERSION = 1")
    monkeypatch.syspath_prepend(tmp_path)
    arrived = pickle.loads(pickle.dumps(Envelope("job", Shipment({"on_the_node.py": b"VERSION = 2"}))))
    with pytest.raises(voxtune.VoxtuneError, match=r"another version of on_the_node\.py"):
        arrived.open()


def test_a_file_that_an_input_names_is_still_found_by_its_model(manifest, tmp_path):
    source = example("extending.md", "python", 1).replace("count: int = 8", 'file: str = ""')
    (tmp_path / "bands.py").write_text(source.replace("self.count", "int(np.loadtxt(self.file))"))
    (tmp_path / "count.txt").write_text("8")
    entry = {"method": "probe", "input": f"{tmp_path}/bands.py:Bands", "features": {"file": f"{tmp_path}/count.txt"}}
    model = run_in_process(small_study(manifest, [entry]), tmp_path / "out").files.model("voices", "probe")
    assert len(voxtune.predict(model, manifest)) == 48
