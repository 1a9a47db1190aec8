"""Traces a whole run in a network of its own, which has a routable address that leads nowhere."""

import re
import shutil
import subprocess
from ipaddress import ip_address

import pytest

from support.commands import VOXTUNE, environment
from support.studies import small_study, write_study

OWN_NETWORK = [
    *["unshare", "--net", "--map-root-user", "sh", "-ec"],
    """ip link set lo up; ip link add outside type veth peer name nowhere; ip address add 192.0.2.2/24 dev outside
    ip link set outside up; ip link set nowhere up; ip route add default via 192.0.2.1; exec "$@" """,
    "sh",
]
STRACE = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=bind,listen,connect,sendto,sendmsg,sendmmsg", "-yy"]
ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')


def can_trace():
    tools = all(map(shutil.which, ["unshare", "ip", "strace"]))
    return tools and subprocess.run([*OWN_NETWORK, *STRACE, "true"], capture_output=True).returncode == 0


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.skipif(not can_trace(), reason="needs Linux with strace, iproute2 and network namespaces")
def test_a_local_run_contacts_and_listens_on_nothing_but_loopback(manifest, tmp_path):
    study = write_study(tmp_path / "study.yaml", small_study(manifest, trials=2))
    # A user's own environment: nothing but the product may keep Ray and MLflow quiet.
    variables = {
        name: value for name, value in environment().items() if not re.match("RAY_|MLFLOW_|AWS_|PYTEST|CI$", name)
    }
    variables |= {"HOME": str(tmp_path), "VOXTUNE_CACHE": str(tmp_path / "cache")}
    command = [*OWN_NETWORK, *STRACE, f"--output={tmp_path / 'trace'}", *VOXTUNE, "run", study]
    subprocess.run(command, env=variables, cwd=tmp_path, check=True, timeout=600)
    calls = [(line, "".join(found)) for line in (tmp_path / "trace").open() for found in ADDRESS.findall(line)]
    assert sum(" bind(" in line for line, _ in calls) > 5
    assert [line for line, address in calls if not is_loopback(address)] == []
    assert not (tmp_path / "ray_bootstrap_config.yaml").exists()
