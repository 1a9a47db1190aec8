"""These tests run the real command on a Ray of two nodes, of which the worker sees none of the head's files."""

import tempfile
from functools import partial

import pytest

from support.docs import ROOT
from support.in_process import run_in_process
from support.ray_nodes import ray_cluster
from support.watched import Trace, traced_study


@pytest.fixture(scope="package")
def _trace(manifest):
    with tempfile.TemporaryDirectory(prefix="vt-", dir="/tmp") as folder:
        yield Trace(folder, manifest)


@pytest.fixture
def trace(_trace):
    yield _trace
    _trace.clear()


@pytest.fixture(scope="package")
def head(_trace, all_files):
    """With `add_worker`, whose node lacks the data, the study, the output, the cache and voxtune itself."""
    with ray_cluster(cpus=2, gpus=1, RAY_NODE_TYPE_NAME="head", **_trace.variables) as cluster:
        hidden = [all_files, ROOT / "platform", ROOT / "trainables"]
        cluster.add_worker = partial(cluster.add_node, cpus=2, gpus=1, hidden=hidden, RAY_NODE_TYPE_NAME="worker")
        yield cluster


@pytest.fixture
def worker(head):
    yield (node := head.add_worker())
    node.stop()


@pytest.fixture(scope="package")
def undisturbed(manifest, tmp_path_factory):
    """The traced study's results, from one job at a time."""
    folder = tmp_path_factory.mktemp("undisturbed")
    return run_in_process(traced_study(manifest, folder), folder / "out")
