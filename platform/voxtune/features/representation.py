"""The kinds of input that a method can ask for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtune.arrays import Array, Floats

if TYPE_CHECKING:
    import pandas as pd

    from voxtune.data.audio import Waveform


@dataclass(frozen=True)
class Representation:
    """How a recording becomes a method's input. Its fields are its settings, which a study can change."""


@dataclass(frozen=True)
class FromAudio(Representation, ABC):
    """One vector per recording, computed from its audio alone."""

    @abstractmethod
    def extract(self, waveform: "Waveform") -> Array:
        """(1, width) from audio that is already limited to the corpus's bandwidth."""


@dataclass(frozen=True)
class Segmented(FromAudio):
    """Frames over time, (frames, width), from which segments are sliced on the protocol's grid."""

    @property
    @abstractmethod
    def frames_per_second(self) -> float: ...


@dataclass(frozen=True)
class FromColumns(Representation, ABC):
    """One vector per recording, from the manifest's columns."""

    @abstractmethod
    def unavailable(self, rows: "pd.DataFrame") -> str | None:
        """Why these rows cannot be represented, if they cannot."""

    @abstractmethod
    def encode(self, rows: "pd.DataFrame") -> Floats:
        """(len(rows), width) from cells of text."""


def frames_of(samples: Floats, length: int, hop: int) -> Floats:
    """(frames, length) views of the samples. Audio shorter than one frame is padded with silence."""
    return sliding_window_view(np.pad(samples, (0, max(0, length - len(samples)))), length)[::hop]


def hann(length: int) -> Floats:
    return np.hanning(length + 1)[:-1].astype(np.float32)
