"""The thesis's front end (Trinh 2021, section 4.2), a wide-band spectrogram, and its mel and cepstral forms."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from voxtune.arrays import Array, Floats
from voxtune.data.waveform import Waveform
from voxtune.features.frames import decibels, hann, magnitudes
from voxtune.features.mel import mel_filters, most_bands
from voxtune.features.representation import Segmented

LEVELS = 255
_SCALES = ("linear", "mel", "mfcc")


@dataclass(frozen=True)
class Spectrogram(Segmented):
    """Bytes, (frames, bins): LEVELS at the recording's peak, and 0 at RANGE_DB below it.

    The bins are window / 2 frequencies, or `bands` mel bands, or as many of their cepstral coefficients.
    """

    RANGE_DB: ClassVar[int] = 80

    rate_hz: int = 44_100
    window: int = 256
    hop: int = 64
    scale: str = "linear"
    bands: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (1000 <= self.rate_hz <= 192_000 and 8 <= self.window <= 8192 and 4 <= self.hop <= 8192):
            raise ValueError("rate_hz must be 1000 to 192000, window 8 to 8192, and hop 4 to 8192")
        if self.scale not in _SCALES:
            raise ValueError(f"scale must be one of {', '.join(_SCALES)} (it is {self.scale!r})")
        most = most_bands(self.rate_hz, self.window)
        if self.scale != "linear" and not 2 <= self.bands <= most:
            raise ValueError(
                f"a window of {self.window} at {self.rate_hz} Hz fills at most {max(0, most)} mel bands, "
                f"and 2 are the fewest (it is {self.bands}); change `bands` or `window`"
            )

    @property
    def unused(self) -> dict[str, str]:
        return {"bands": "with `scale: linear`"} if self.scale == "linear" else {}

    @property
    def frames_per_second(self) -> float:
        return self.rate_hz / self.hop

    @property
    def highest_rate_hz(self) -> float:
        return self.rate_hz

    def rates_hz(self, band_rate_hz: int) -> tuple[int, int]:
        return band_rate_hz, self.rate_hz  # upwards too, or a worker would hold a long recording at both

    def extract(self, waveform: Waveform) -> Array:
        samples = waveform.resampled(self.rate_hz).samples
        spectra = magnitudes(samples, hann(self.window), self.hop, self.window, margin=self.window // 2)
        peak = max(1e-30, *(float(self._in_bins(block).max()) for block in spectra()))
        # A list of blocks and their join would hold a long recording's bytes twice.
        content = bytearray()
        for block in map(self._in_bins, spectra()):
            content += self._as_bytes(block / peak).data
        return np.frombuffer(content, np.uint8).reshape(-1, block.shape[1])

    def _as_bytes(self, shares: Floats) -> Array:
        """From shares of the peak, in place: a new array for each step would take as long as the FFT."""
        levels = decibels(np.maximum(shares, 10 ** (-self.RANGE_DB / 20), out=shares))
        levels *= 2 / self.RANGE_DB  # they were magnitudes
        levels += 1
        levels = _cepstra(levels) if self.scale == "mfcc" else levels
        levels *= LEVELS
        return np.rint(levels, out=levels).astype(np.uint8)

    def _in_bins(self, spectra: Floats) -> Floats:
        if self.scale == "linear":
            return spectra[:, : self.window // 2]
        filters = mel_filters(self.rate_hz, self.window, self.bands, 0, self.rate_hz / 2)
        return np.asarray(np.sqrt(spectra**2 @ filters.T))


def _cepstra(levels: Floats) -> Floats:
    """The mean level, then each cosine's amplitude about 0.5. The root of its number keeps late ones above rounding."""
    n_bands = levels.shape[1]
    cepstra = 0.5 + scipy.fft.dct(levels) / n_bands * np.sqrt(np.arange(n_bands))
    cepstra[:, 0] = levels.mean(axis=1)
    return np.asarray(cepstra.clip(0, 1))
