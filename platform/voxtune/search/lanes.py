"""Several schedules side by side, one for each shape of trial, each within its share of the cluster."""

import re
import time
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from voxtune.errors import VoxtuneError
from voxtune.method.base import Resources
from voxtune.search.capacity import Capacity
from voxtune.search.jobs import Reply
from voxtune.search.schedule import Schedule
from voxtune.search.tickets import Ticket

_SECONDS_BETWEEN_ALLOTMENTS = 0.5
_MOST_LOSSES = 8  # of one job, in one way
# Ray's words for an actor whose node has stopped answering, or is known to be dead.
_NODE_GONE = re.compile("temporarily unavailable|its node")


@dataclass(eq=False)
class Lane:
    shape: Resources
    schedule: Schedule
    slots: int = 0
    running: int = 0
    displaced: deque[Ticket] = field(default_factory=deque)

    def next_ticket(self) -> Ticket | None:
        return self.displaced.popleft() if self.displaced else self.schedule.next_ticket()


class Lanes:
    def __init__(self, schedules: Mapping[Resources, Schedule], capacity: Capacity) -> None:
        self.all = [Lane(shape, schedule) for shape, schedule in schedules.items()]
        self._capacity, self._losses = capacity, Counter[tuple[str, bool, bool]]()
        self._open: list[Lane] = []
        self._allotted = 0.0
        capacity.expect_work()

    @property
    def is_done(self) -> bool:
        return all(lane.schedule.is_done for lane in self.all)

    def take(self) -> tuple[Lane, Ticket] | None:
        """A job that has a slot, or None if all must wait."""
        self._allot()
        for lane in self.all:
            if lane.running < lane.slots and (ticket := lane.next_ticket()):
                lane.running += 1
                return lane, ticket
        return None

    def record(self, lane: Lane, ticket: Ticket, reply: Reply | None) -> None:
        """Take a job's reply, or None if its worker died."""
        lane.running -= 1
        lane.schedule.record(ticket, reply)

    def lose(self, lane: Lane, ticket: Ticket, error: str, had_begun: bool) -> None:
        """Take back a job whose worker is gone. Only a loss that may be the job's own fault costs it an attempt."""
        is_node_gone = bool(_NODE_GONE.search(error))
        self._losses[loss := (ticket.key, had_begun, is_node_gone)] += 1
        if had_begun and (not is_node_gone or self._losses[loss] > _MOST_LOSSES):
            self.record(lane, ticket, None)
        elif not is_node_gone and self._losses[loss] > _MOST_LOSSES:
            last_words = error.strip().rpartition("\n")[2]
            raise VoxtuneError(
                f"workers die as they start, as on a node with a full disk or without a library:\n{last_words}\n"
                "Mend that and run the command again."
            )
        else:
            lane.running -= 1
            lane.displaced.append(ticket)

    def _allot(self) -> None:
        still_open = [lane for lane in self.all if not lane.schedule.is_done]
        if still_open != self._open or time.monotonic() - self._allotted > _SECONDS_BETWEEN_ALLOTMENTS:
            wishes = {lane.shape: lane.schedule.most_at_once for lane in still_open}
            slots = self._capacity.slots(wishes, with_demand=True)
            for lane in self.all:
                lane.slots = slots.get(lane.shape, 0)
            self._open, self._allotted = still_open, time.monotonic()
