"""Audio in memory."""

from dataclasses import dataclass

import numpy as np

from voxtune.arrays import Floats

_LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Waveform:
    """Mono audio: `samples` (n,) at `rate_hz`."""

    samples: Floats
    rate_hz: int

    def resampled(self, rate_hz: int) -> Waveform:
        if rate_hz == self.rate_hz:
            return self
        import soxr  # absent from a bare GPU host

        return Waveform(soxr.resample(self.samples, self.rate_hz, rate_hz), rate_hz)

    def padded(self) -> Waveform:
        """With silence, if it is too short for an analysis to have a few frames."""
        missing = round(_LEAST_SECONDS * self.rate_hz) - len(self.samples)
        return Waveform(np.pad(self.samples, (0, missing)), self.rate_hz) if missing > 0 else self
