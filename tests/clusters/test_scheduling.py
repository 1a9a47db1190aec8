import json
from collections import Counter
from contextlib import closing

import pytest

from support.commands import free_port, voxtune, wait_until
from support.ray_nodes import needs_own_mounts, ray_cluster
from support.studies import assert_same_numbers
from support.watched import started, traced_study
from voxtune import Results
from voxtune.folder.ledger import Ledger

pytestmark = [pytest.mark.slow, needs_own_mounts]
# By its module, since Ray's wheel lacks the defaults that go with its name. It has fixed names for its head.
FAKE_PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
FAKE_HEAD, HEAD_TYPE = "f" * 51 + "00000", "ray.head.default"


def places(notes):
    return Counter((note["node"], note["method"]) for note in notes)


def test_cpu_and_gpu_work_overlap_and_a_node_that_joins_gets_some(head, trace, undisturbed, manifest, tmp_path):
    trace.hold()
    with started(
        traced_study(manifest, tmp_path), "--out", tmp_path / "out", "--address", head.address, **head.env
    ) as run:
        alone = trace.hold_after(0, lambda held: len(held) == 2)
        worker = head.add_worker()
        try:
            joined = trace.hold_after(0, lambda held: len(held) == 4)
            trace.release()
            run.ends()
        finally:
            worker.stop()
    assert places(alone) == {("head", "OnCpu"): 1, ("head", "OnGpu"): 1}
    assert Counter(note["method"] for note in joined) == {"OnGpu": 3, "OnCpu": 1}, "four cores, and GPUs come first"
    notes = trace.notes()
    assert {(note["node"], note["sees_head"]) for note in notes} == {("head", True), ("worker", False)}
    assert {(note["method"], note["cards"]) for note in notes} == {("OnCpu", ""), ("OnGpu", "0")}
    assert len({note["pid"] for note in notes}) <= 8 < len(notes) / 20, "both kinds of worker are kept for more trials"
    assert_same_numbers(Results(tmp_path / "out"), undisturbed)


def test_two_searches_fill_four_slots(head, worker, trace, manifest, tmp_path):
    study = traced_study(manifest, tmp_path, ["OnCpu"], protocol={"folds": 2, "budgets": ["all"]}, final_models=False)
    trace.hold()
    with started(study, "--out", tmp_path / "out", "--address", head.address, **head.env) as run:
        held = trace.hold_after(0, lambda held: len(held) == 4)
        trace.release()
        run.ends()
    assert places(held) == {("head", "OnCpu"): 2, ("worker", "OnCpu"): 2}


def test_a_node_with_another_version_of_a_library_stops_the_run(head, trace, manifest, tmp_path):
    (info := head.folder / "older" / "scipy-0.1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: scipy\nVersion: 0.1")
    odd = head.add_worker(PYTHONPATH=str(info.parent))
    trace.hold()  # or the head might do it all
    try:
        options = ["--out", tmp_path / "out", "--address", head.address]
        said = voxtune("run", traced_study(manifest, tmp_path, ["OnCpu"]), *options, status=1, **head.env).stderr
    finally:
        odd.stop()
    assert "has scipy 0.1 and not" in said


@pytest.mark.parametrize(
    ("method", "cause"), [("FillsTheDisk", "No space left on device"), ("MeetsABrokenLibrary", "shared object file")]
)
def test_a_fault_of_the_workers_node_stops_the_run_and_fails_no_trial(method, cause, head, manifest, tmp_path):
    study, options = traced_study(manifest, tmp_path, [method]), ["--out", tmp_path / "out", "--address", head.address]
    assert f"{cause}); mend that" in voxtune("run", study, *options, status=1, **head.env).stderr
    with closing(Ledger(tmp_path / "out" / "state" / "ledger.db")) as ledger:
        assert ledger.trials() == []


def test_a_node_whose_workers_cannot_start_stops_the_run_and_fails_no_trial(head, trace, manifest, tmp_path):
    (head.folder / "broken").mkdir()
    (head.folder / "broken" / "python_calamine.py").write_text("raise ImportError('this copy is broken')")
    broken = head.add_worker(cpus=1, gpus=0, PYTHONPATH=str(head.folder / "broken"))
    trace.hold()  # or the head might do it all
    try:
        options = ["--out", tmp_path / "out", "--address", head.address]
        with started(traced_study(manifest, tmp_path, ["OnCpu"]), *options, **head.env) as run:
            said = run.ends(status=1)
    finally:
        broken.stop()
    assert "workers die as they start" in said
    assert "this copy is broken" in said
    with closing(Ledger(tmp_path / "out" / "state" / "ledger.db")) as ledger:
        assert ledger.trials() == []


def test_a_wrong_address_or_token_fails_before_the_data_is_read(head, tmp_path):
    study = traced_study(tmp_path / "absent.csv", tmp_path)
    for address, token, words in (
        (f"127.0.0.1:{free_port()}", head.env["RAY_AUTH_TOKEN"], "no Ray answers"),
        (head.address, "f" * 64, "cannot join Ray"),
    ):
        variables = head.env | {"RAY_AUTH_TOKEN": token}
        assert words in voxtune("run", study, "--address", address, status=1, cwd=tmp_path, **variables).stderr


@pytest.fixture(params=["first", "second"])
def autoscaled(request, trace, tmp_path):
    """A head without cores, under each of Ray's autoscalers. Its fake provider starts real nodes on this machine."""
    port = free_port()
    kinds = {HEAD_TYPE: {"CPU": 0}, "cpu": {"CPU": 1}, "gpu": {"CPU": 1, "GPU": 1}}
    config = {
        "cluster_name": "fake",
        "max_workers": 2,
        "provider": {
            "type": "external",
            "module": FAKE_PROVIDER,
            "use_node_id_as_ip": True,
            "gcs_address": f"127.0.0.1:{port}",
        }
        | dict.fromkeys(["disable_node_updaters", "disable_launch_config_check", "launch_multiple"], True)
        | {"head_node_id": FAKE_HEAD},
        "available_node_types": {
            name: {
                "resources": own | {"object_store_memory": 10**8},
                "node_config": {},
                "max_workers": int(name != HEAD_TYPE),
            }
            for name, own in kinds.items()
        },
        "head_node_type": HEAD_TYPE,
        "auth": {},
        "idle_timeout_minutes": 5,
        "upscaling_speed": 1.0,
        "file_mounts": {},
        "cluster_synced_files": [],
    }
    commands = ["initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray"]
    (tmp_path / "fake.json").write_text(json.dumps(config | {f"{name}_commands": [] for name in commands}))
    variables = {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1", **trace.variables}
    if request.param == "second":
        variables |= {
            "RAY_enable_autoscaler_v2": "1",
            "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD,
            "RAY_NODE_TYPE_NAME": HEAD_TYPE,
        }
    with ray_cluster(0, port=port, options=[f"--autoscaling-config={tmp_path / 'fake.json'}"], **variables) as cluster:
        yield cluster


def test_an_autoscaler_starts_from_no_workers_and_refuses_what_no_node_can_meet(
    autoscaled, trace, undisturbed, manifest, tmp_path
):
    options = ["--address", autoscaled.address, "--out"]
    (tmp_path / "large").mkdir()
    too_large = traced_study(manifest, tmp_path / "large", ["TooLarge"])
    with started(too_large, *options, tmp_path / "large" / "out", **autoscaled.env) as refused:
        wait_until(lambda: "Waiting for a node" in refused.said)
        with started(traced_study(manifest, tmp_path), *options, tmp_path / "out", **autoscaled.env) as run:
            trace.hold_after(0, lambda held: {("cpu", "OnCpu"), ("gpu", "OnGpu")} <= places(held).keys())
            trace.release()
            run.ends()
        assert "needs 64 CPUs and 0 GPUs, and no node has them" in refused.ends(status=1)
    assert_same_numbers(Results(tmp_path / "out"), undisturbed)
