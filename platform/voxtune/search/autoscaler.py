"""What the cluster's autoscaler is doing. Ray has two of them, and neither tells which nodes it could add."""

import json
from dataclasses import dataclass

import ray
from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.experimental.internal_kv import _internal_kv_get


@dataclass(frozen=True)
class Outlook:
    can_grow: bool
    is_launching: bool = False
    failure: str = ""  # why a launch failed, if one did


def outlook() -> Outlook | None:
    """None if it has not reported: it is still starting, or there is none."""
    return _of_second() if is_autoscaler_v2() else _of_first()


def _of_second() -> Outlook:
    """A head that a launcher or KubeRay started has an instance id."""
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    return Outlook(
        can_grow=any(node.instance_id for node in status.active_nodes + status.idle_nodes),
        is_launching=bool(status.pending_launches or status.pending_nodes),
        failure=next((launch.details or "no reason given" for launch in status.failed_launches), ""),
    )


def _of_first() -> Outlook | None:
    """It also watches a cluster that was started by hand, and then gives each node a type named after its id."""
    status = _internal_kv_get(DEBUG_AUTOSCALING_STATUS)
    if not (report := json.loads(status or "{}").get("autoscaler_report")):
        return None
    launches = report["node_availability_summary"]["node_availabilities"].values()
    failures = [own["unavailable_node_information"] for own in launches if not own["is_available"]]
    return Outlook(
        can_grow=any(kind != f"node_{node}" for node, kind in report["node_type_mapping"].items()),
        is_launching=bool(report["pending_launches"] or report["pending_nodes"]),
        failure=next((failure["description"] for failure in failures), ""),
    )
