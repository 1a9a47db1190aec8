"""What the submitting machine and the head agree on."""

import re
from dataclasses import dataclass

# Below the head's home, since a job's working folder is deleted with the job. cluster/node.sh names it too.
BASE = "voxtune-cluster"
DETACH = "--detach"
INTERRUPTED = 130

# Ray gives 1 for every failure, so the true status travels in the head's last line.
_FIRST = re.compile(r"voxtune is on the head, \S+\.$")
_LAST = re.compile(r"voxtune leaves the head with status (\d+)(?:, and its output in (.+))?\.$")


@dataclass(frozen=True)
class Submitted:
    """`status` is that of `voxtune run`. `out` is what `collect` takes; None if the run did not get that far."""

    status: int
    out: str | None = None

    @property
    def last_line(self) -> str:
        return f"voxtune leaves the head with status {self.status}{f', and its output in {self.out}' * bool(self.out)}."

    @classmethod
    def read(cls, line: str) -> Submitted | None:
        found = _LAST.search(line)
        return cls(int(found[1]), found[2]) if found else None


def first_line(host: str) -> str:
    return f"voxtune is on the head, {host}."


def is_first(line: str) -> bool:
    return _FIRST.search(line) is not None
