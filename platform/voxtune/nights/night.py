"""What a night found."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from voxtune.errors import InputError
from voxtune.tracking.orders import without_passwords

FAILED, BAD_INPUT, REGRESSED, INTERRUPTED = 1, 2, 3, 130
# The gravest first. A regression is not hidden by another study's failure, which the lines still name.
_VERDICTS = {INTERRUPTED: "interrupted", REGRESSED: "regression", FAILED: "failed", BAD_INPUT: "not judged"}
POINT = ["dataset", "method", "budget"]
SCORES = ["study", *POINT, "uar", "low", "high", "seconds"]
CHANGES = ["study", *POINT, "baseline", "new", "difference", "low", "high", "verdict"]


@dataclass(frozen=True)
class Problem:
    status: int
    words: str  # published, so they name no file or speaker
    details: str = ""  # for the terminal and the night's folder only

    @classmethod
    def of(cls, what: str, error: Exception) -> Problem:
        status = BAD_INPUT if isinstance(error, InputError) else FAILED
        return cls(status, f"{what} ({type(error).__name__}).", without_passwords(str(error)))


@dataclass
class Night:
    """`scores` and `comparison` are DataFrames, and `status` is the command's exit status."""

    suite: str
    name: str
    commit: str
    folder: Path
    started: float
    tolerance: float
    baseline: str = ""  # its own name, if it has become the baseline
    seconds: float = 0
    study_seconds: dict[str, float] = field(default_factory=dict)
    study_scores: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    comparisons: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def scores(self) -> pd.DataFrame:
        """UAR per recording for each study, dataset, method and budget, and the workers' `seconds` for it."""
        return _stacked(self.study_scores, SCORES)

    @property
    def comparison(self) -> pd.DataFrame:
        """Each study's rows of `voxtune.compare` with the baseline."""
        return _stacked(self.comparisons, CHANGES)

    @property
    def status(self) -> int:
        found = {problem.status for problem in self.problems}
        return next((status for status in _VERDICTS if status in found), 0)

    @property
    def verdict(self) -> str:
        return _VERDICTS.get(self.status, "baseline" if self.baseline == self.name else "passed")

    @property
    def lines(self) -> list[str]:
        """The notes, the problems and the verdict. None names a file or a speaker."""
        if self.baseline == self.name:
            against = "it is pinned, and later nights are compared with it"
        else:
            against = f"the baseline is {self.baseline}" if self.baseline else "no baseline is known"
        gravest_last = sorted(self.problems, key=lambda own: -[*_VERDICTS].index(own.status))
        return [*self.notes, f"Night {self.name}: {self.verdict}; {against}.", *(own.words for own in gravest_last)]


def _stacked(tables: dict[str, pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=columns)
    return pd.concat(tables, names=["study", None]).reset_index("study").reset_index(drop=True)
