"""What `collect` may replace. The run comes from a real S3 server."""

import shutil

import pytest

import voxtune
from support.in_process import run_in_process
from support.s3 import BUCKET, seaweedfs
from support.studies import small_study
from voxtune import InputError
from voxtune.data import s3
from voxtune.submission.collecting import collect

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")
RUN = f"s3://{BUCKET}/runs/small"


def study_of(manifest, budgets=(8,)):
    return small_study(manifest, ["demographics"], protocol={"folds": 2, "budgets": list(budgets)}, final_models=False)


def content_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def stored(manifest, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    results = run_in_process(study_of(manifest), folder / "run")
    with seaweedfs(folder) as (client, settings), pytest.MonkeyPatch.context() as patch:
        for path, content in content_of(results.folder).items():
            client.put_object(Bucket=BUCKET, Key=f"runs/small/{path.relative_to(results.folder)}", Body=content)
        for name, value in settings.items():
            patch.setenv(name, value)
        yield results


def test_a_run_comes_back_and_again_beside_the_users_own_files(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = collect(RUN)
    assert str(folder) == "runs/small"
    (folder / "analysis/notes.txt").write_text("mine")
    (folder / "curves.csv").write_text("outdated")
    (folder / "state/ledger.db-wal").touch()
    assert voxtune.load(collect(f"{RUN}/")).curves.equals(stored.curves)
    assert (folder / "analysis/notes.txt").read_text() == "mine"
    assert [path.name for path in folder.parent.iterdir()] == ["small"]


def test_it_replaces_no_other_run_no_other_files_and_no_work_done_here(stored, manifest, tmp_path):
    run_in_process(study_of(manifest), tmp_path / "another run")
    (tmp_path / "not from a voxtune run").mkdir()
    (tmp_path / "not from a voxtune run/curves.csv").write_text("mine")
    run_in_process(study_of(manifest, [8, "all"]), collect(RUN, tmp_path / "2 results that"))
    before = content_of(tmp_path)
    for folder in list(tmp_path.iterdir()):
        with pytest.raises(InputError, match=f"{folder.name}.*{folder.name}"):
            collect(RUN, folder)
    assert content_of(tmp_path) == before


def test_a_place_that_holds_no_run_leaves_nothing_here(stored, tmp_path):
    with pytest.raises(InputError, match="not an output folder"):
        collect(f"s3://{BUCKET}/runs", tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cluster", [None, "http://127.0.0.1:9"])
def test_a_folder_on_a_head_needs_a_launcher_file(cluster, tmp_path):
    with pytest.raises(InputError, match=r"launcher file as --from.*--out s3://"):
        collect("runs/small", tmp_path, cluster=cluster)


def test_edits_of_the_collected_store_are_never_lost(stored, tmp_path):
    def put(content):
        s3.client().put_object(Bucket=BUCKET, Key="runs/small/mlflow.db", Body=content)

    put(b"first")
    (collect(RUN, tmp_path / "out") / "mlflow.db").write_bytes(b"with my tags")
    assert (collect(RUN, tmp_path / "out") / "mlflow.db").read_bytes() == b"with my tags"
    put(b"second")
    stores = sorted(collect(RUN, tmp_path / "out").glob("mlflow*.db"))
    assert [path.read_bytes() for path in stores] == [b"with my tags", b"second"]
