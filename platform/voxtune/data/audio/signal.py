"""A file's samples, whatever its format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from voxtune.arrays import Floats

TRUNCATED = "is truncated: it ends before its header says; copy or export it again"
BLOCK_VALUES = 2**21


@dataclass(frozen=True)
class Signal:
    rate_hz: int
    length: int
    n_channels: int
    read: Callable[[int, int], Floats]  # from one sample up to another: (samples, channels), with full scale at 1

    def part(self, first: int, last: int) -> Signal:
        """A short part is decoded once, however often it is read."""
        if 0 < (last - first) * self.n_channels <= BLOCK_VALUES:
            samples = self.read(first, last)
            return replace(self, length=last - first, read=lambda start, stop: samples[start:stop])
        return replace(self, length=last - first, read=lambda start, stop: self.read(first + start, first + stop))

    def blocks(self, multiple_of: int = 1) -> Iterator[Floats]:
        size = multiple_of * max(1, BLOCK_VALUES // self.n_channels // multiple_of)
        return (self.read(start, min(start + size, self.length)) for start in range(0, self.length, size))

    def mono_blocks(self, multiple_of: int = 1) -> Iterator[Floats]:
        return map(mixed, self.blocks(multiple_of))


def mixed(channels: Floats) -> Floats:
    """(samples,) the channels' mean. NumPy's own is slow along a short axis."""
    first, *others = channels.T
    return np.asarray(sum(others, first) / channels.shape[1] if others else first)
