"""The study file's keys and defaults."""

import os
import re
import unicodedata
from collections import Counter
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from voxtune.data.audio.sound import Hearing
from voxtune.data.filters import Condition
from voxtune.data.metadata import KNOWN
from voxtune.data.places import Place, place_of
from voxtune.errors import suggest
from voxtune.method.discovery import short_name
from voxtune.protocol.settings import Protocol, Reporting, Section, as_list


def _check_name(given: str) -> str:
    name = unicodedata.normalize("NFC", given)
    if not re.fullmatch(r"\w([\w .+-]{0,78}[\w+])?", name):
        raise ValueError(f"{name!r} names a folder: use up to 80 letters, digits, and inside them `.+-_ `")
    return name


def _check_distinct(names: list[str], what: str) -> None:
    counts = Counter(name.casefold() for name in names)  # macOS would put them in one folder
    if repeated := [name for name in names if counts[name.casefold()] > 1]:
        raise ValueError(f"two {what} are named {repeated[0]!r}; give one another `name`")


Name = Annotated[str, AfterValidator(_check_name)]
Values = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Address = Annotated[str, BeforeValidator(lambda given: os.fspath(given) if isinstance(given, os.PathLike) else given)]
Filtering = Annotated[Condition, PlainValidator(Condition.read), PlainSerializer(lambda own: own.written())]
_SIDES = {"left": 1, "right": 2}


class Dataset(Section):
    manifest: Address | None = None
    table: Address | None = None
    sheet: str | None = None
    positive: str | None = None
    labelled: dict[str, Filtering] = Field(default_factory=dict)
    unlabelled: dict[str, Filtering] | None = Field(default_factory=dict)
    columns: dict[str, str] = Field(default_factory=dict)
    ignore: Values | None = None
    keep: Values | None = None
    label_map: dict[str, str] | None = None
    train_on: Name | None = None
    distinct_speakers: bool | None = None
    sample_rate: Annotated[int, Field(ge=2000)] | None = None
    channel: Annotated[int, Field(ge=1)] | None = None
    trim_silence: bool | None = None
    skip_bad: bool = False
    synthetic: bool = False

    @property
    def kind(self) -> str:
        return "manifest" if self.table is None else "table"

    @property
    def path(self) -> Place:
        return place_of(getattr(self, self.kind))

    def at(self, path: Place) -> Self:
        return self.model_copy(update={self.kind: str(path)})

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if (self.manifest is None) == (self.table is None):
            raise ValueError("give either a `manifest` of recordings or a `table` of features")
        for key in ["ignore", "keep"] if self.table is None else ["sample_rate", "channel", "trim_silence"]:
            if getattr(self, key) is not None:
                raise ValueError(f"`{key}` has no effect on a {self.kind}; remove it")
        if self.unlabelled and self.train_on is not None:
            raise ValueError("`unlabelled` has no effect with `train_on`, which brings its own pool; remove it")
        if self.distinct_speakers is not None and self.train_on is None:
            raise ValueError("`distinct_speakers` has no effect without `train_on`; remove it")
        return self

    @field_validator("unlabelled", mode="before")
    @classmethod
    def _read_none(cls, value: object) -> object:
        return None if value == "none" else value

    @field_validator("channel", mode="before")
    @classmethod
    def _read_side(cls, value: object) -> object:
        return _SIDES.get(str(value).casefold(), value)

    @field_validator("columns")
    @classmethod
    def _known_columns(cls, columns: dict[str, str]) -> dict[str, str]:
        for name in columns:
            if name not in KNOWN:
                raise ValueError(f"voxtune has no column {name!r}; {suggest(name, KNOWN)}")
        return columns


class SearchSettings(Section):
    trials: Annotated[int, Field(ge=1, le=10_000)] = 12
    inner_folds: Annotated[int, Field(ge=2, le=100)] = 3
    in_flight: Annotated[int, Field(ge=1)] = 2  # k: trial n knows trials 0 to n - k
    prune: bool = True


class Tracking(Section):
    trial_runs: bool = True
    upload_training_data: bool = False
    register_models: bool = False


class MethodEntry(Section):
    method: str
    name: Name
    preset: str | None = None
    input: str | Annotated[list[str], Field(min_length=1)] | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    features: dict[str, Any] = Field(default_factory=dict)
    weights: str | None = None
    gpus: Annotated[float, Field(ge=0, le=1)] | None = None

    @field_validator("gpus")
    @classmethod
    def _not_a_sliver(cls, gpus: float | None) -> float | None:
        if gpus and gpus < 0.01:
            raise ValueError("give 0 for the CPU, or at least 0.01 of a card")
        return gpus

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, given: Any) -> Any:
        entry = {"method": given} if isinstance(given, str) else given
        return {"name": short_name(str(entry.get("method", "method"))), **entry} if isinstance(entry, dict) else entry


class Study(Section):
    name: Name
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    protocol: Protocol = Protocol()
    search: SearchSettings = SearchSettings()
    methods: Annotated[list[MethodEntry], Field(min_length=1)] | None = None
    final_models: bool = True
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60.0
    report: Reporting = Reporting()
    tracking: Tracking = Tracking()
    provenance: dict[str, Any] = Field(default_factory=dict)  # written by a run, and ignored when read

    def hearing_of(self, name: str) -> Hearing:
        """Unless it says otherwise, a test corpus is trimmed like the one that trains for it."""
        own = self.datasets[name]
        trims = self.datasets[own.train_on or name].trim_silence if own.trim_silence is None else own.trim_silence
        return Hearing(own.channel, trims is not False)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        _check_distinct(list(self.datasets), "datasets")
        _check_distinct([entry.name for entry in self.methods or []], "methods")
        return self

    @model_validator(mode="after")
    def _crossable(self) -> Self:
        trained = [name for name, dataset in self.datasets.items() if dataset.train_on is None]
        for name, dataset in self.datasets.items():
            if dataset.train_on is not None and dataset.train_on not in trained:
                hint = suggest(dataset.train_on, trained)
                raise ValueError(f"`train_on` of {name} must name a dataset that has no `train_on`; {hint}")
            if dataset.train_on is not None and self.protocol.split == "segment":
                raise ValueError(f"`train_on` of {name} keeps speakers apart, and `split: segment` does not")
        return self


SECTIONS: dict[str, type[Section]] = {
    "datasets": Dataset,
    "protocol": Protocol,
    "search": SearchSettings,
    "methods": MethodEntry,
    "report": Reporting,
    "tracking": Tracking,
}
