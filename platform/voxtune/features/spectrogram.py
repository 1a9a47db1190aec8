"""The thesis's front end (Trinh 2021, section 4.2): a wide-band linear spectrogram."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import fft

from voxtune.arrays import Array
from voxtune.features.representation import Segmented, frames_of, hann

if TYPE_CHECKING:
    from voxtune.data.audio import Waveform

LEVELS = 255
_RANGE_DB = 80


@dataclass(frozen=True)
class Spectrogram(Segmented):
    """Bytes, (frames, window / 2): LEVELS at the recording's peak, and 0 at 80 dB below it."""

    rate_hz: int = 44_100
    window: int = 256
    hop: int = 64

    def __post_init__(self) -> None:
        if not (1000 <= self.rate_hz <= 192_000 and 8 <= self.window <= 8192 and 4 <= self.hop <= 8192):
            raise ValueError("rate_hz must be 1000 to 192000, window 8 to 8192, and hop 4 to 8192")

    @property
    def frames_per_second(self) -> float:
        return self.rate_hz / self.hop

    def extract(self, waveform: "Waveform") -> Array:
        samples = np.pad(waveform.resampled(self.rate_hz).samples, self.window // 2)
        frames = frames_of(samples, self.window, self.hop) * hann(self.window)
        magnitude = np.abs(fft.rfft(frames)[:, : self.window // 2])
        decibels = 20 * np.log10(np.maximum(magnitude / max(magnitude.max(), 1e-30), 10 ** (-_RANGE_DB / 20)))
        return np.asarray(np.rint(LEVELS * (1 + decibels / _RANGE_DB)), np.uint8)
