"""A real MLflow server with logins, on PostgreSQL and S3, as infra/serve.py starts it."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import psutil
import pytest
from mlflow import MlflowClient

from support.commands import free_port, wait_until

INFRA = Path(__file__).parents[2] / "infra"
_MISSING = [name for name in ("initdb", "weed") if not shutil.which(name)]
needs_stack = pytest.mark.skipif(
    bool(_MISSING), reason=f"needs {' and '.join(_MISSING)} on PATH (conda-forge: postgresql, seaweedfs)"
)


def awkward_password():
    """With the characters that break URIs, shells, SQL and ini files."""
    return f"{secrets.token_hex(8)} @:/%s$'\"\\#é"


def server_settings():
    settings = {f"VOXTUNE_{name}_ADDRESS": f"127.0.0.1:{free_port()}" for name in ("MLFLOW", "POSTGRES", "S3")}
    names = ("ADMIN_PASSWORD", "POSTGRES_PASSWORD", "S3_SECRET")
    return settings | {f"VOXTUNE_{name}": awkward_password() for name in names}


def script(name, *arguments, status=0, typed="", **variables):
    """Runs a command of infra/ to its end, and gives what it printed."""
    command = [sys.executable, INFRA / name, *arguments]
    done = subprocess.run(command, env=os.environ | variables, input=typed, capture_output=True, text=True, timeout=400)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


@contextmanager
def serving(folder, settings, *options, log, **how):
    """Gives the process of serve.py once it is ready."""
    command = [sys.executable, INFRA / "serve.py", folder, *options]
    with log.open("ab") as output:
        start = output.tell()
        process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output, **how)

    def is_ready():
        assert process.poll() is None, log.read_text()[-4000:]
        return b"\nReady" in b"\n" + log.read_bytes()[start:]

    try:
        wait_until(is_ready, seconds=400)
        yield process
    finally:
        process.terminate()
        process.wait()


def kill_seaweedfs(script):
    """For data that nobody needs again: an orderly stop takes it up to 30 s."""
    for child in psutil.Process(script.pid).children() if script.poll() is None else []:
        if child.name() == "weed":
            child.kill()


class Stack:
    """`env` logs a client in as the admin. `s3_env` and `s3_client` reach S3, where `bucket` is free for tests."""

    bucket = "runs"

    def __init__(self, folder, settings, exits, options):
        self.folder, self.settings, self._exits = folder, settings, exits
        self.data = folder / "data"
        self.url = f"http://{settings['VOXTUNE_MLFLOW_ADDRESS']}"
        self.env = self.login("admin", settings["VOXTUNE_ADMIN_PASSWORD"])
        endpoint, key, secret = f"http://{settings['VOXTUNE_S3_ADDRESS']}", "voxtune", settings["VOXTUNE_S3_SECRET"]
        self.s3_env = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
        self.s3_client = boto3.client("s3", endpoint_url=endpoint, aws_access_key_id=key, aws_secret_access_key=secret)
        self.storage = self._serve(exits, "storage.log", "--only", "postgres", "s3", *options)
        exits.callback(kill_seaweedfs, self.storage)
        self.s3_client.create_bucket(Bucket=self.bucket)
        self._mlflow_exit = exits.enter_context(ExitStack())
        self.start_mlflow()

    def login(self, name, password):
        return {"MLFLOW_TRACKING_URI": self.url, "MLFLOW_TRACKING_USERNAME": name, "MLFLOW_TRACKING_PASSWORD": password}

    def add_user(self, name):
        """Gives the environment that logs the new user in."""
        password = awkward_password()
        script("users.py", "add", name, typed=f"{password}\n", **self.env)
        return self.login(name, password)

    def client(self, login=None):
        """MLflow reads a login from the environment at every request, so the latest stays there until the stack ends.

        Child processes inherit it, unless they are given another.
        """
        patch = self._exits.enter_context(pytest.MonkeyPatch.context())
        for name in ("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"):
            patch.setenv(name, (login or self.env)[name])
        return MlflowClient(self.url, self.url)

    def start_mlflow(self):
        self.mlflow = self._serve(self._mlflow_exit, "mlflow.log", "--only", "mlflow")

    def stop_mlflow(self):
        self._mlflow_exit.close()

    def _serve(self, exits, log, *options):
        return exits.enter_context(serving(self.data, self.settings, *options, log=self.folder / log))


@contextmanager
def mlflow_stack(folder, *options, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as exits:
        yield Stack(folder, server_settings() | settings, exits, options)
