"""What the ledger keeps."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from voxtune.arrays import Floats, Ints
from voxtune.method.space import Params

VALIDATION_UAR = "validation_uar"


class CellId(NamedTuple):
    dataset: str
    method: str
    budget: str
    repeat: int
    fold: int

    @property
    def is_final(self) -> bool:
        """Whether this is the search behind the final model, which has no test fold."""
        return self.fold < 0

    def __str__(self) -> str:
        where = "final model" if self.is_final else f"budget {self.budget}, repeat {self.repeat}, fold {self.fold}"
        return f"{self.dataset} / {self.method} ({where})"


class Reading(NamedTuple):
    """A loss or a score after an epoch."""

    inner_fold: int | None  # None in a refit
    epoch: int
    metric: str
    value: float


@dataclass(frozen=True)
class StoredCell:
    uid: str  # new whenever the cell is computed afresh
    id: CellId
    fingerprint: dict[str, str]


@dataclass(frozen=True)
class Trial:
    uid: str  # of its cell
    number: int
    params: Params
    state: Literal["complete", "pruned", "failed"]
    scores: list[float]  # the UAR so far, after each inner fold
    seconds: float
    ended: float  # Unix time
    error: str = ""
    readings: list[Reading] = field(default_factory=list)

    @property
    def score(self) -> float:
        return self.scores[-1] if self.scores else float("nan")


@dataclass(frozen=True)
class Outcome:
    """How a cell ended. It failed if it has an error."""

    uid: str
    params: Params
    seconds: float
    ended: float
    error: str = ""
    readings: list[Reading] = field(default_factory=list)
    stage_seconds: float = 0.0  # of the shared stages that it was the first to need


@dataclass(frozen=True)
class Predictions:
    """A cell's test samples: (n,) arrays and (n, classes) probabilities. The driver adds the labels."""

    recording: Ints
    segment: Ints  # -1 for a method that takes whole recordings
    labels: Ints
    probabilities: Floats
