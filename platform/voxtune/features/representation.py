"""The kinds of input that a method can ask for."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from voxtune.arrays import Array, Floats
from voxtune.data.waveform import Waveform
from voxtune.protocol.units import SegmentGrid

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Representation:
    """How a recording becomes a method's input. Its fields are its settings, which a study can change."""

    @property
    def unused(self) -> dict[str, str]:
        """The settings that its other settings leave without effect, each with the cause."""
        return {}

    @property
    def highest_rate_hz(self) -> float:
        """The rate to which it brings faster audio. What lies above that bandwidth, it never hears."""
        return math.inf

    def rates_hz(self, band_rate_hz: int) -> tuple[int, int]:
        """Those through which a recording passes before it is handed over."""
        return band_rate_hz, round(min(band_rate_hz, self.highest_rate_hz))

    @property
    def column_names(self) -> tuple[str, ...]:
        """What each number of its vector is, if these have names that a report can show."""
        return ()


@dataclass(frozen=True)
class FromAudio(Representation, ABC):
    """One vector per recording, computed from its audio alone."""

    @abstractmethod
    def extract(self, waveform: Waveform) -> Array:
        """(1, width) from audio that is already limited to the corpus's bandwidth."""


@dataclass(frozen=True)
class Segmented(FromAudio):
    """Frames over time, (frames, width), from which segments are sliced."""

    segment_seconds: float = field(default=0.0, kw_only=True)  # 0: as long as the protocol's

    def __post_init__(self) -> None:
        if self.segment_seconds and not 0.01 <= self.segment_seconds <= 60:
            raise ValueError("segment_seconds must be 0.01 to 60, or 0 for the protocol's")

    def grid(self, of_protocol: SegmentGrid) -> SegmentGrid:
        return replace(of_protocol, seconds=self.segment_seconds or of_protocol.seconds)

    @property
    @abstractmethod
    def frames_per_second(self) -> float: ...


@dataclass(frozen=True)
class FromColumns(Representation, ABC):
    """One vector per recording, from the manifest's columns."""

    @abstractmethod
    def unavailable(self, rows: pd.DataFrame) -> str | None:
        """Why these rows cannot be represented, if they cannot."""

    def columns_in(self, rows: pd.DataFrame) -> list[str]:
        """The columns that a model fitted on these rows is to be given."""
        return [name for name in ("task", "sex", "age") if name in rows and (rows[name] != "").any()]

    def coding(self, rows: pd.DataFrame) -> str:
        """How these rows spell what could be spelt otherwise. A model serves only rows that are spelt like its own."""
        return ""

    def mismatch(self, coding: str, rows: pd.DataFrame) -> str | None:
        """Why a model of rows with that `coding` cannot classify these, if it cannot."""
        if coding and (own := self.coding(rows)) and own != coding:
            return f"they give {own}, and the training data gave {coding}"
        return self.unavailable(rows)

    @abstractmethod
    def encode(self, rows: pd.DataFrame) -> Floats:
        """(len(rows), width) from cells of text. An error names a row by its index."""
