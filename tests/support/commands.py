"""Running voxtune and MLflow as a user does."""

import itertools
import os
import random
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import psutil
from mlflow import MlflowClient

from support.studies import PLUGINS

VOXTUNE = [sys.executable, "-m", "voxtune"]
# Each test process has its own ports, below those that the kernel could give to another before a server takes them.
_FIRST_PORT = 20_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 12)
_PORTS = itertools.cycle(random.sample(range(_FIRST_PORT, _FIRST_PORT + 1000), 1000))


def environment(**extra):
    return {**os.environ, "PYTHONPATH": str(PLUGINS), **extra}


def voxtune(*arguments, status=0, cwd=None, timeout=600, **variables):
    command = [*VOXTUNE, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment(**variables), timeout=timeout
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    spent = time.thread_time()
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(min(0.5, 0.02 + 20 * (time.thread_time() - spent)))  # looking must not starve what it waits for
        spent = time.thread_time()


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


@contextmanager
def serving(command, port, **options):
    """Gives the address of an MLflow server that `command` starts, and ends all its processes afterwards."""
    url = f"http://127.0.0.1:{port}"
    server = psutil.Popen([*map(str, command)], **options)

    def answers():
        assert server.poll() is None
        with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
            return True

    try:
        wait_until(answers)
        yield url
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def embedded_client(folder):
    return MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")


def runs_by_kind(client, experiment="small", **options):
    found = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], max_results=5000, **options)
    kinds = ("method", "cell", "trial", "summary")
    return {kind: [run for run in found if run.data.tags["voxtune.kind"] == kind] for kind in kinds}
