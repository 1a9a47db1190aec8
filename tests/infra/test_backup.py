import os
import stat
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.server import kill_seaweedfs, mlflow_stack, needs_stack, script, server_settings, serving

pytestmark = [pytest.mark.slow, needs_stack]
ARTIFACTS = {"note é+.txt": b"hello", "empty": b"", "weights.bin": os.urandom(10 * 2**20)}  # the last goes in parts


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    backup, files = folder / "backup.zip", folder / "files"
    files.mkdir()
    for name, content in ARTIFACTS.items():
        (files / name).write_bytes(content)
    with mlflow_stack(folder) as stack:
        ada, grace = stack.add_user("ada"), stack.add_user("grace")
        client = stack.client(ada)
        run = client.create_run(client.create_experiment("kept")).info.run_id
        client.log_metric(run, "uar", 0.75)
        client.log_artifacts(run, files, "files")
        client.create_registered_model("model")
        client.create_model_version("model", f"runs:/{run}/files", run)
        said = script("backup.py", "save", backup, **stack.settings)
        refusals = [script("backup.py", action, backup, status=2, **stack.settings) for action in ("save", "restore")]
    return SimpleNamespace(backup=backup, run=run, logins=(ada, grace, stack.env), said=said, refusals=refusals)


def test_a_backup_is_one_file_that_only_its_owner_reads(saved):
    assert "3 artifacts" in saved.said
    assert [path.name for path in saved.backup.parent.glob("*backup*")] == ["backup.zip"]
    assert stat.S_IMODE(saved.backup.stat().st_mode) == 0o600


def test_neither_a_backup_nor_a_database_in_use_is_overwritten(saved):
    assert "backup.zip exists" in saved.refusals[0]
    assert "not empty" in saved.refusals[1]


def test_a_damaged_backup_is_refused_and_a_whole_one_brings_back_runs_artifacts_logins_and_rights(saved, tmp_path):
    damaged, other = tmp_path / "damaged.zip", tmp_path / "other.zip"
    damaged.write_bytes(saved.backup.read_bytes().replace(ARTIFACTS["weights.bin"][:16], bytes(16)))
    zipfile.ZipFile(other, "w").close()
    settings = server_settings()  # other ports and secrets than those of the saved server
    with serving(tmp_path / "data", settings, "--only", "postgres", "s3", log=tmp_path / "log") as process:
        for bad in (damaged, other):
            assert "is damaged, or is not a backup" in script("backup.py", "restore", bad, status=2, **settings)
        assert "is empty" in script("backup.py", "save", tmp_path / "new.zip", status=1, **settings)
        kill_seaweedfs(process)

    with mlflow_stack(tmp_path, "--restore", saved.backup, **settings) as stack:
        ada, grace, admin = saved.logins
        client = stack.client(ada)
        assert client.get_run(saved.run).data.metrics == {"uar": 0.75}
        files = Path(client.download_artifacts(saved.run, "files", str(tmp_path)))
        assert {path.name: path.read_bytes() for path in files.iterdir()} == ARTIFACTS
        assert client.get_model_version("model", "1").run_id == saved.run
        client.create_experiment("later")
        assert not stack.client(grace).search_experiments()
        assert {own.name for own in stack.client(admin).search_experiments()} == {"Default", "kept", "later"}
