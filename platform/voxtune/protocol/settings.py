"""The `protocol` and `report` sections of a study."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from voxtune.protocol.units import THESIS_GRID, SegmentGrid

ALL = "all"
AUTO = "auto"
OVERLAP_NOTE = "speakers overlap between training and test (split: segment)"
Share = Annotated[float, Field(gt=0, lt=1)]


class Section(BaseModel):
    """A part of a study file: immutable, and closed to unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _count_or(value: object, words: tuple[str, ...], least: int) -> int | str:
    text = str(value).strip()
    if text in words:
        return text
    if text.isdecimal() and int(text) >= least:
        return int(text)
    raise ValueError(f"{text!r} is not a whole number of at least {least}, nor {' or '.join(words)}")


class Protocol(Section):
    folds: int | Literal["loso", "given"] | None = 5
    holdout: Share | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] = 3
    budgets: tuple[int | Literal["all"], ...] | Literal["auto"] = (10, 20, 40, 80, 160, "all")
    budget_unit: Literal["speakers", "recordings", "segments"] = "speakers"
    budget_balance: Literal["balanced", "prevalence"] = "balanced"
    split: Literal["speaker", "segment", "both"] = "speaker"
    matched: bool = False
    permutations: Annotated[int, Field(ge=0, le=1000)] = 0
    segment_seconds: Annotated[float, Field(ge=0.01, le=60)] = THESIS_GRID.seconds
    segment_overlap: Annotated[float, Field(ge=0, le=0.95)] = THESIS_GRID.overlap
    seed: int = 0

    @property
    def grid(self) -> SegmentGrid:
        return SegmentGrid(self.segment_seconds, self.segment_overlap)

    @property
    def needs_segments(self) -> bool:
        return self.split == "segment" or self.budget_unit == "segments"

    @model_validator(mode="before")
    @classmethod
    def _holdout_replaces_folds(cls, given: Any) -> Any:
        return {"folds": None, **given} if isinstance(given, dict) and given.get("holdout") else given

    @field_validator("folds", mode="before")
    @classmethod
    def _read_folds(cls, value: object) -> int | str | None:
        return None if value is None else _count_or(value, ("loso", "given"), 2)

    @field_validator("budgets", mode="before")
    @classmethod
    def _read_budgets(cls, value: object) -> list[int | str] | str:
        if value == AUTO:
            return AUTO
        budgets = {_count_or(v, (ALL,), 2) for v in as_list(value)}
        if not budgets:
            raise ValueError("give at least one, such as [10, 40, all]")
        return sorted(budgets, key=lambda budget: float("inf") if budget == ALL else int(budget))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.folds is None) == (self.holdout is None):
            raise ValueError("give either `folds` or `holdout`")
        if self.split != "speaker" and isinstance(self.folds, str):
            raise ValueError(f"`folds: {self.folds}` keeps speakers apart; `split: {self.split}` needs a number")
        return self


class Reporting(Section):
    """What the report asks of the predictions. No cell depends on it."""

    targets: Annotated[tuple[Share, ...], BeforeValidator(as_list)] = (0.7, 0.8, 0.9)
    specificity: Share = 0.9
    baseline: str | None = None  # default: age and sex, where they are known
