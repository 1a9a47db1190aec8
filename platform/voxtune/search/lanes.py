"""Several schedules side by side, one for each shape of trial, each within its share of the cluster."""

import time
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from voxtune.method.base import Resources
from voxtune.search.capacity import Capacity
from voxtune.search.jobs import Reply
from voxtune.search.schedule import Schedule
from voxtune.search.tickets import Ticket

_SECONDS_BETWEEN_ALLOTMENTS = 0.5
_MOST_DISPLACEMENTS = 100  # of one job; each idle worker of a lost node may be tried once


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
        self._capacity, self._displacements = capacity, Counter[str]()
        self._open: list[Lane] = []
        self._allotted = 0.0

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

    def displace(self, lane: Lane, ticket: Ticket) -> None:
        """Take back a job whose node has gone. That is no fault of the job's, so it costs none of its attempts."""
        self._displacements[ticket.key] += 1
        if self._displacements[ticket.key] > _MOST_DISPLACEMENTS:
            self.record(lane, ticket, None)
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
