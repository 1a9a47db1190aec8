"""Seeing a job through: past its worker's death, its pauses and the end of the run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from voxtune.arrays import Arrays
from voxtune.data.cache import Cache
from voxtune.features.workers import Shared
from voxtune.search.jobs import Job, Reply
from voxtune.search.search import WORKER_DIED

_ATTEMPTS = 2  # a worker may die through no fault of its job


@dataclass
class Ticket:
    """A job, and what to do with its reply. `key` names it in every run."""

    job: Job
    key: str
    record: Callable[[Reply], None]
    attempts: int = 1


class Tickets:
    """A long job returns its checkpoint to the driver and is sent out again, so workers need no shared disk."""

    def __init__(self, checkpoints: Cache, share: Callable[[Arrays], Shared[Arrays]]) -> None:
        self._checkpoints, self._share = checkpoints, share
        self.again: list[Ticket] = []

    def issue(self, job: Job, key: str, record: Callable[[Reply], None]) -> Ticket:
        stored = self._checkpoints.get(key)
        return Ticket(job if stored is None else replace(job, resumes=self._share(stored)), key, record)

    def record(self, ticket: Ticket, reply: Reply | None) -> None:
        """Take a job's reply, or None if its worker died."""
        if reply is None and ticket.attempts < _ATTEMPTS:
            self.again.append(replace(ticket, attempts=ticket.attempts + 1))
        elif reply is not None and reply.paused is not None:
            self._checkpoints.put(ticket.key, reply.paused)
            self.again.append(Ticket(replace(ticket.job, resumes=self._share(reply.paused)), ticket.key, ticket.record))
        else:
            ticket.record(reply or Reply(error=WORKER_DIED))
            if ticket.job.resumes is not None:
                self._checkpoints.drop(ticket.key)
