"""Audio in memory."""

from dataclasses import dataclass

from voxtune.arrays import Floats


@dataclass(frozen=True)
class Waveform:
    """Mono audio: `samples` (n,) at `rate_hz`."""

    samples: Floats
    rate_hz: int

    def resampled(self, rate_hz: int) -> "Waveform":
        if rate_hz == self.rate_hz:
            return self
        import soxr  # absent from a bare GPU host

        return Waveform(soxr.resample(self.samples, self.rate_hz, rate_hz), rate_hz)
