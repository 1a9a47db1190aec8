"""Audio in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voxtune.arrays import Floats

_LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Waveform:
    """Mono audio: `samples` (n,) at `rate_hz`."""

    samples: Floats
    rate_hz: int

    @classmethod
    def of_blocks(cls, blocks: Iterable[Floats], length: int, rates_hz: Sequence[int]) -> Waveform:
        """From `length` samples at the first of the rates, resampled to each of the others in turn."""
        for source_hz, target_hz in pairwise(rates_hz):
            if source_hz != target_hz:
                blocks, length = _resampled(blocks, source_hz, target_hz), length * target_hz // source_hz + 1
        samples, filled = np.empty(length, np.float32), 0
        for block in blocks:
            samples[filled : filled + len(block)] = block
            filled += len(block)
        return cls(samples[:filled], rates_hz[-1])

    def resampled(self, rate_hz: int) -> Waveform:
        if rate_hz == self.rate_hz:
            return self
        import soxr  # absent from a bare GPU host

        return Waveform(soxr.resample(self.samples, self.rate_hz, rate_hz), rate_hz)

    def padded(self) -> Waveform:
        """With silence, if it is too short for an analysis to have a few frames."""
        missing = round(_LEAST_SECONDS * self.rate_hz) - len(self.samples)
        return Waveform(np.pad(self.samples, (0, missing)), self.rate_hz) if missing > 0 else self


def _resampled(blocks: Iterable[Floats], source_hz: int, target_hz: int) -> Iterator[Floats]:
    import soxr

    stream = soxr.ResampleStream(source_hz, target_hz, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
