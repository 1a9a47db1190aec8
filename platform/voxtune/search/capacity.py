"""How much the cluster holds, as nodes come and go."""

import time
from collections.abc import Collection, Mapping
from dataclasses import replace

import ray
from ray.util import placement_group, remove_placement_group

from voxtune.errors import VoxtuneError
from voxtune.method.base import Resources
from voxtune.progress import QUIET, Progress
from voxtune.search.autoscaler import Outlook, outlook
from voxtune.search.slots import Node, allot, fits

_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_TO_LAUNCH = 30  # an autoscaler looks at the demand every five
_SECONDS_TO_RETURN, _SECONDS_TO_BOOT = 300, 1800  # for a node of a fixed cluster, and for an autoscaler's
_SECONDS_TO_REPORT, _SECONDS_BETWEEN_DEMANDS = 10, 300
_DEMAND = 32  # trials of a shape that wait for an autoscaler's next nodes


class Capacity:
    """`most` limits the trials at once. A cluster that `is_private` is this machine alone."""

    def __init__(self, most: int | None, is_private: bool, progress: Progress = QUIET) -> None:
        self._most, self._is_private, self._progress = most, is_private, progress
        self._shapes: dict[Resources, Resources] = {}
        self._idle_since: float | None = None
        self._nodes: list[Node] = []
        self._began = self._stirred = time.monotonic()
        self._has_told_failure = self._gets_no_gpu = False
        self._look()

    def shape_of(self, wanted: Resources) -> Resources:
        """What a trial holds here: its share of a GPU only if the cluster has any, or can get one."""
        if wanted not in self._shapes:
            if not (wanted.gpus and self._gets_no_gpu) and self._can_hold(wanted):
                self._shapes[wanted] = wanted
            elif wanted.gpus and (self._gets_no_gpu or not any(node.gpus for node in self._nodes)):
                if self._outlook.can_grow and not self._gets_no_gpu:
                    self._progress.say("The cluster gets no GPU, so work that could use one runs on CPUs.")
                self._gets_no_gpu |= wanted.cpus == 1 and wanted.gpus <= 1  # any node with a card would have done
                self._shapes[wanted] = self.shape_of(replace(wanted, gpus=0.0))
            else:
                raise VoxtuneError(f"a trial needs {_spelt(wanted)}, and no node has them or is being added")
        return self._shapes[wanted]

    def expect_work(self) -> None:
        """Show the demand from now, however long the cluster has been at rest."""
        self._stirred = self._looked = time.monotonic()

    def slots(self, wishes: Mapping[Resources, int], with_demand: bool) -> dict[Resources, int]:
        """How many of each shape to have under way. `with_demand` adds some that wait, for an autoscaler to see."""
        if time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS:
            self._look()
        slots = allot(self._nodes, wishes, self._most)
        self._await_return(slots.keys(), any(slots.values()))
        # Demand that starts no node, as at the cluster's limit, is withdrawn and shown again now and then.
        is_asking = (self._looked - self._stirred) % _SECONDS_BETWEEN_DEMANDS < _SECONDS_TO_LAUNCH
        for shape, count in slots.items():
            if with_demand and self._outlook.can_grow and (is_asking or not count):
                left = _DEMAND if self._most is None else min(_DEMAND, self._most - sum(slots.values()))
                slots[shape] = min(wishes[shape], count + left)
        return slots

    def _look(self) -> None:
        alive = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        nodes, self._looked = [Node(node.get("CPU", 0), node.get("GPU", 0)) for node in alive], time.monotonic()
        may_yet_report = not self._is_private and self._looked - self._began < _SECONDS_TO_REPORT
        self._outlook = (None if self._is_private else outlook()) or Outlook(can_grow=may_yet_report)
        if self._outlook.is_launching or len(nodes) != len(self._nodes):
            self._stirred = self._looked
        self._nodes = nodes
        if self._outlook.failure and not self._has_told_failure:
            self._has_told_failure = True
            self._progress.say(f"The autoscaler could not add a node: {self._outlook.failure}")

    def _can_hold(self, shape: Resources) -> bool:
        """An autoscaler is asked for such a node, and has refused once it launches nothing for a while."""
        self._look()
        if fits(self._nodes, shape) or not self._outlook.can_grow:
            return fits(self._nodes, shape)
        self._progress.say(f"Waiting for a node with {_spelt(shape)}")
        demand = placement_group([{"CPU": shape.cpus, "GPU": shape.gpus}])
        asked = busy = time.monotonic()
        try:
            while self._outlook.can_grow and self._looked - busy < _SECONDS_TO_LAUNCH:
                demand.wait(_SECONDS_BETWEEN_LOOKS)
                self._look()
                if fits(self._nodes, shape):
                    return True
                if self._looked - asked > _SECONDS_TO_BOOT:
                    raise VoxtuneError(f"no node with {_spelt(shape)} has started; see `ray status` on the head")
                busy = self._looked if self._outlook.is_launching else busy
        finally:
            remove_placement_group(demand)
        if self._outlook.failure:
            raise VoxtuneError(f"the cluster could not add a node with {_spelt(shape)}: {self._outlook.failure}")
        return False

    def _await_return(self, shapes: Collection[Resources], can_work: bool) -> None:
        """The last node that could take the remaining work may be restarting."""
        if can_work or not shapes:
            self._idle_since = None
            return
        needed = " or ".join(map(_spelt, shapes))
        if self._idle_since is None:
            self._idle_since = time.monotonic()
            self._progress.say(f"No node has {needed} any more; waiting for one")
        elif time.monotonic() - self._idle_since > (_SECONDS_TO_BOOT if self._outlook.can_grow else _SECONDS_TO_RETURN):
            raise VoxtuneError(f"no node with {needed} has come back; add one, and run the same command to resume")


def _spelt(shape: Resources) -> str:
    return f"{shape.cpus} CPUs and {shape.gpus:g} GPUs"
