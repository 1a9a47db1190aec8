"""Starting and stopping infra/serve.py."""

import signal
import socket
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient

from support.server import awkward_password, kill_seaweedfs, needs_stack, script, server_settings, serving


@pytest.mark.parametrize(
    ("variable", "value", "complaint"),
    [
        ("VOXTUNE_ADMIN_PASSWORD", "", "is not set"),
        ("VOXTUNE_POSTGRES_PASSWORD", "", "is not set"),
        ("VOXTUNE_S3_SECRET", "", "is not set"),
        ("VOXTUNE_ADMIN_PASSWORD", "password1234", "is weak"),
        ("VOXTUNE_S3_SECRET", "ab" * 20, "is weak"),
        ("VOXTUNE_POSTGRES_PASSWORD", "0123456789abcdef\n", "holds a line break"),
        ("VOXTUNE_MLFLOW_ADDRESS", "5001", "must be HOST:PORT"),
        ("VOXTUNE_MLFLOW_URLS", "lab:5000", "must be addresses"),
        ("VOXTUNE_MLFLOW_WORKERS", "0", "must be a number"),
    ],
)
def test_a_bad_setting_is_named_before_anything_is_made(variable, value, complaint, tmp_path):
    said = script("serve.py", tmp_path / "data", status=2, **server_settings() | {variable: value})
    assert f"{variable} {complaint}" in said
    assert not value or value not in said
    assert not (tmp_path / "data").exists()


def test_a_missing_program_is_named(tmp_path):
    assert "install postgresql" in script("serve.py", tmp_path, status=1, PATH=str(tmp_path), **server_settings())


@needs_stack
def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        settings = server_settings() | {"VOXTUNE_S3_ADDRESS": f"127.0.0.1:{other.getsockname()[1]}"}
        said = script("serve.py", tmp_path, "--only", "s3", status=1, **settings)
    assert "choose another address with VOXTUNE_S3_ADDRESS" in said


@pytest.mark.slow
@needs_stack
def test_the_servers_stop_together_and_come_back_with_their_data(tmp_path, monkeypatch):
    settings, data, log = server_settings(), tmp_path / "a folder's name", tmp_path / "log"
    monkeypatch.setenv("MLFLOW_TRACKING_USERNAME", "admin")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", settings["VOXTUNE_ADMIN_PASSWORD"])
    client = MlflowClient(f"http://{settings['VOXTUNE_MLFLOW_ADDRESS']}")

    with serving(data, settings, log=log) as process:
        run = client.create_run(client.create_experiment("kept")).info.run_id
        client.log_text(run, "hello", "note.txt")
        servers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert not psutil.wait_procs(servers, timeout=60)[1]

    wrong = settings | {"VOXTUNE_POSTGRES_PASSWORD": awkward_password()}
    assert "is not the password of this database" in script("serve.py", data, status=1, **wrong)

    with serving(data, settings | {"VOXTUNE_S3_SECRET": awkward_password()}, log=log) as process:
        assert Path(client.download_artifacts(run, "note.txt", str(tmp_path))).read_text() == "hello"
        servers = psutil.Process(process.pid).children(recursive=True)
        kill_seaweedfs(process)
        assert process.wait(120) == 1
    assert "error: SeaweedFS ended" in log.read_text()
    assert not psutil.wait_procs(servers, timeout=60)[1]
