"""What an audit reports, and the form in which it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from voxtune.errors import some

RECORD = ("dataset", "kind", "column", "message", "auc", "stops_run", "examples")


@dataclass(frozen=True)
class Finding:
    kind: str
    summary: str  # names no file, speaker or value, so it may leave the folder
    column: str | None = None
    examples: Sequence[str] = ()
    auc: float | None = None
    stops_run: bool = False

    @property
    def message(self) -> str:
        return f"{self.summary} Affected: {some(self.examples, 5, '; ')}." if self.examples else self.summary


@dataclass(frozen=True)
class Overview:
    """Of the scored rows. The last two are empty for a table."""

    speakers: int
    sessions: int
    recordings: int
    classes: dict[str, dict[str, int]]  # the speakers and recordings of each
    tasks: dict[str, int]
    seconds: dict[str, float]
    rates_hz: dict[str, int]


@dataclass(frozen=True)
class Audit:
    overview: Overview
    aucs: dict[str, float] = field(default_factory=dict)  # of everything but the voice, whether or not it is a finding
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, saved: Mapping[str, Any]) -> Self:
        return cls(Overview(**saved["overview"]), saved["aucs"], [Finding(**own) for own in saved["findings"]])

    def lines(self) -> list[str]:
        """The overview in words."""
        own, unit = self.overview, "recordings" if self.overview.seconds else "rows"
        parts = {
            "Scored": [f"{own.recordings} {unit} from {own.sessions} sessions of {own.speakers} speakers"],
            "Classes": [
                f"{name!r} ({n['speakers']} speakers, {n['recordings']} {unit})" for name, n in own.classes.items()
            ],
            "Tasks": [f"{name!r} ({count})" for name, count in own.tasks.items()],
            "Durations": [f"{word} {seconds:.2f} s" for word, seconds in own.seconds.items()],
            "Sample rates": [f"{rate} Hz ({count})" for rate, count in own.rates_hz.items()],
            "AUC on unseen speakers without the voice": [f"{name} {auc:.2f}" for name, auc in self.aucs.items()],
        }
        return [f"{title}: {some(items, 12)}" for title, items in parts.items() if items]


def as_records(audits: Mapping[str, Audit]) -> list[dict[str, Any]]:
    found = [(name, finding) for name, audit in audits.items() for finding in audit.findings]
    return [{"dataset": name} | {key: getattr(finding, key) for key in RECORD[1:]} for name, finding in found]


def overviews(audits: Mapping[str, Audit]) -> dict[str, dict[str, Any]]:
    return {name: asdict(audit.overview) | {"aucs": audit.aucs} for name, audit in audits.items()}
