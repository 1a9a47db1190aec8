"""Real Ray nodes on loopback, each a `ray start` that is ended by its process ids."""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.commands import environment, free_port, wait_until

# The variable that keeps Ray on loopback also makes its command refuse a second node.
_RAY = """
import types
from ray.scripts import scripts
scripts.ray_constants = types.SimpleNamespace(**vars(scripts.ray_constants) | {"ENABLE_RAY_CLUSTER": True})
scripts.main()
"""
OWN_MOUNTS = ["unshare", "--mount", "--map-root-user"]
needs_own_mounts = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode != 0,
    reason="needs Linux with mount namespaces",
)


class Node:
    def __init__(self, command, variables, log):
        with log.open("wb") as file:
            self.process = psutil.Popen(command, env=variables, cwd=log.parent, stdout=file, stderr=file)
        try:
            wait_until(lambda: self.process.poll() is not None or b"--block" in log.read_bytes())
            assert self.process.poll() is None, log.read_text()
        except BaseException:
            self.kill()
            raise

    def stop(self):
        """As a shutdown would, so that the head knows at once."""
        with suppress(psutil.NoSuchProcess):
            family = self.process.children(recursive=True)
            for raylet in [process for process in family if process.name() == "raylet"]:
                raylet.terminate()
                wait_until(lambda own=raylet: not own.is_running() or own.status() == psutil.STATUS_ZOMBIE)
            self.kill(family)

    def kill(self, orphans=()):
        """As a power cut would."""
        family = [*orphans]
        with suppress(psutil.NoSuchProcess):
            family += [self.process, *self.process.children(recursive=True)]
        for end in (psutil.Process.suspend, psutil.Process.kill):  # so that none sees another go
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    end(process)
        self.process.wait()


class Cluster:
    """`env` is what a driver or a client needs to reach it."""

    def __init__(self, folder, port, variables):
        self.folder, self.nodes, self.port, self.dashboard_port = folder, [], port, free_port()
        self.address, self.jobs_url = f"127.0.0.1:{self.port}", f"http://127.0.0.1:{self.dashboard_port}"
        self.env = {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        }
        # A head asks the cloud metadata addresses where it runs, unless this file is in its home.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        self._variables = self.env | {"HOME": str(folder), "RAY_TMPDIR": str(folder), "PYTHONUNBUFFERED": "1"}
        self._variables |= variables

    def add_node(self, cpus, gpus=0, *, hidden=(), options=None, **variables):
        """A worker node, to which the `hidden` folders look empty."""
        command = [sys.executable, "-c", _RAY, "start", "--block", f"--num-cpus={cpus}", f"--num-gpus={gpus}"]
        command += ["--object-store-memory=300000000", "--min-worker-port=0", "--max-worker-port=0"]
        command += ["--dashboard-agent-listen-port=0", "--include-log-monitor=false"]  # no driver asks for the logs
        command += options or [f"--address={self.address}"]
        if hidden:
            script = 'until [ "$1" = -- ]; do mount -t tmpfs none "$1"; shift; done; shift; exec "$@"'
            command = [*OWN_MOUNTS, "sh", "-ec", script, "sh", *map(str, hidden), "--", *command]
        log = self.folder / f"node-{len(self.nodes)}.log"
        self.nodes.append(Node(command, environment(**self._variables | variables), log))
        return self.nodes[-1]


@contextmanager
def ray_cluster(cpus=2, gpus=0, *, dashboard=False, port=None, options=(), **variables):
    """A head with these resources; GPUs need no card. `variables` hold on every node, and so in jobs."""
    # Not pytest's folder: Ray's sockets lie below this one, and a socket's path has about 100 characters.
    with tempfile.TemporaryDirectory(prefix="vt-", dir="/tmp", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder), port or free_port(), variables)
        quick = json.dumps({"health_check_initial_delay_ms": 1000, "health_check_period_ms": 1000})
        head = ["--head", f"--port={cluster.port}", f"--system-config={quick}", f"--include-dashboard={dashboard}"]
        head += [f"--dashboard-port={cluster.dashboard_port}", f"--ray-client-server-port={free_port()}", *options]
        try:
            cluster.add_node(cpus, gpus, options=head)
            yield cluster
        finally:
            for node in reversed(cluster.nodes):
                node.kill()
