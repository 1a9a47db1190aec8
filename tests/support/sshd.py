"""Machines for Ray's launcher: each is an sshd on a loopback address, with its own keys and home."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.commands import free_port, wait_until
from support.ray_nodes import _RAY

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
needs_sshd = pytest.mark.skipif(
    sys.platform != "linux" or not (SSHD and shutil.which("ssh") and shutil.which("rsync")),
    reason="needs Linux with OpenSSH's server and client, and rsync",
)
ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
}
# A launcher file cannot name a port. And ssh ignores HOME: it would take its settings and a key's ~ from the real one.
_SSH = """#!{python} -S
import os, sys
given = sys.argv[1:]
given = [os.path.expanduser(word) if before == "-i" else word for before, word in zip(["", *given], given)]
os.execv("{ssh}", ["ssh", "-F", "/dev/null", "-p", "{port}", "-o", "ControlPath={folder}/%h", *given])
"""


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def write_ray(folder):
    """A `ray` that starts workers on loopback too, and will not end every Ray of this machine."""
    write_program(folder / "ray", f"#!{sys.executable}\nimport sys\nassert sys.argv[1] != 'stop'\n{_RAY}")


def processes_at_home_in(folder):
    """Those that the machines have started, whether or not their parents are left."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.environ().get("HOME", "/")).is_relative_to(folder):
                # Ray renames its workers, which overwrites what /proc shows of their environment.
                found |= {process, *process.children(recursive=True)}
    return found


def running(processes, words):
    """Those with these words in their command."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (words in " ".join(process.cmdline()))
    return found


def listeners(processes):
    """The address and port of each socket on which these listen."""
    found = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            sockets = [own.laddr for own in process.net_connections() if own.status == psutil.CONN_LISTEN]
            found |= {(own.ip.removeprefix("::ffff:"), own.port) for own in sockets}
    return found


@contextmanager
def machines(addresses, **variables):
    """Gives their homes, the key, and the environment of a further machine that reaches them."""
    # Not pytest's folder: Ray's sockets lie below this one, and a socket's path has about 100 characters.
    with (
        tempfile.TemporaryDirectory(prefix="vt-", dir="/tmp", ignore_cleanup_errors=True) as name,
        ExitStack() as stack,
    ):
        folder, port = Path(name), free_port()
        stack.callback(_end_all, folder)
        for key in ("key", "host-key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        write_program(
            folder / "bin/ssh", _SSH.format(python=sys.executable, ssh=shutil.which("ssh"), port=port, folder=folder)
        )
        write_ray(folder / "bin")
        path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])

        def environment_of(home):
            home.mkdir()
            return ON_LOOPBACK | {"HOME": str(home), "RAY_TMPDIR": str(home), "TMPDIR": str(home), "PATH": path}

        homes = [folder / str(number) for number in range(len(addresses))]
        for address, home in zip(addresses, homes, strict=True):
            own = environment_of(home) | variables
            (home / ".bashrc").write_text("".join(f"export {key}={shlex.quote(own[key])}\n" for key in own))
            stack.enter_context(_sshd(folder, home, address, port))
        yield homes, folder / "key", environment_of(folder / "laptop")


@contextmanager
def _sshd(folder, home, address, port):
    settings = {
        "ListenAddress": f"{address}:{port}",
        "HostKey": folder / "host-key",
        "AuthorizedKeysFile": folder / "key.pub",
        "AllowUsers": getpass.getuser(),
        "AuthenticationMethods": "publickey",
        "PidFile": "none",
        "StrictModes": "no",
        "PermitUserRC": "no",
        "UsePAM": "no",
        "SetEnv": f"HOME={home}",
        "ForceCommand": 'cd && exec bash -c "$SSH_ORIGINAL_COMMAND"',  # sshd starts in the real home
    }
    (config := folder / f"sshd-{home.name}").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # Debian's service makes it, and no service runs here
    log = config.with_suffix(".log")
    server = subprocess.Popen([SSHD, "-D", "-f", config, "-E", log])

    def answers():
        assert server.poll() is None, log.read_text()
        with suppress(OSError), socket.create_connection((address, port)):
            return True

    try:
        wait_until(answers)
        yield
    finally:
        server.kill()
        server.wait()


def _end_all(folder):
    for process in processes_at_home_in(folder):
        with suppress(psutil.NoSuchProcess):
            process.kill()
