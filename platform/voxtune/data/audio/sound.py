"""What is heard of a file: one channel or their mean, of the whole or an excerpt, without silence and offset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxtune.arrays import Floats
from voxtune.data.audio.signal import Signal, mixed
from voxtune.data.audio.silence import sounding
from voxtune.data.waveform import Waveform
from voxtune.errors import InputError

NO_SOUND = "is all silence; replace it or remove the row"
CANCELLED = "has channels that cancel when they are mixed; choose one with the dataset's `channel`"
_OVERSHOOT_SECONDS = 0.05  # an end may have been rounded up
_CANCELLED_SHARE = 0.01  # of the channels' power


@dataclass(frozen=True)
class Hearing:
    """How all of a dataset's files are heard."""

    channel: int | None = None  # from 1. A file with only one gives that
    trim_silence: bool = True


@dataclass(frozen=True, slots=True)
class Span:
    """An excerpt, in seconds from the file's start."""

    start: float = 0.0
    end: float | None = None

    def samples_of(self, signal: Signal) -> tuple[int, int]:
        seconds = signal.length / signal.rate_hz
        end = seconds if self.end is None else self.end
        first, last = (min(round(time * signal.rate_hz), signal.length) for time in (self.start, end))
        if end > seconds + _OVERSHOOT_SECONDS or first >= last:
            raise InputError(f"lies outside its file, which lasts {seconds:.3f} s; give `start` and `end` in seconds")
        return first, last


@dataclass(frozen=True, slots=True)
class Cut:
    """All that it takes to hear a recording again, without searching for its sound."""

    channel: int | None
    first: int
    last: int
    offset: float  # a constant one is the recorder's, and in real corpora it predicts the class

    def blocks(self, signal: Signal) -> Iterator[Floats]:
        part = channel_of(signal, self.channel).part(self.first, self.last)
        return (block - np.float32(self.offset) for block in part.mono_blocks())

    def waveform(self, signal: Signal, rates_hz: Sequence[int]) -> Waveform:
        """Resampled to each of the rates in turn."""
        return Waveform.of_blocks(self.blocks(signal), self.last - self.first, [signal.rate_hz, *rates_hz])


@dataclass(frozen=True)
class Sound:
    cut: Cut
    power: float  # 0 if it is constant
    peaks: Floats  # (channels,)
    is_cancelled: bool  # its channels are opposite in sign

    @classmethod
    def of(cls, part: Signal, channel: int | None, first: int) -> Sound:
        """`part` starts at the sample `first` of its file, and has only the channels that are heard."""
        by_block = []
        for block in part.blocks():
            rows = [mixed(block), *(np.ascontiguousarray(block.T) if part.n_channels > 1 else ())]
            by_block.append([(x.sum(dtype=np.float64), (x * x).sum(dtype=np.float64), x.min(), x.max()) for x in rows])
        sums, squares, lows, highs = np.transpose(by_block)  # each of the mix and its channels, by block
        sums, squares, lowest, highest = sums.sum(axis=1), squares.sum(axis=1), lows.min(axis=1), highs.max(axis=1)
        channels = slice(-part.n_channels, None)
        means = sums / part.length
        power = np.maximum(squares / part.length - means**2, 1e-19) * (highest > lowest)
        cut = Cut(channel, first, first + part.length, float(means[0]))
        is_cancelled = power[0] < _CANCELLED_SHARE * power[channels].mean() / part.n_channels
        return cls(cut, float(power[0]), np.maximum(highest, -lowest)[channels], bool(is_cancelled))


def heard(signal: Signal, span: Span, hearing: Hearing, whole: Sound | None = None) -> Sound:
    """`whole` is that of the whole signal, if it is at hand. Most recordings are heard whole."""
    first, last = span.samples_of(signal)
    part = channel_of(signal, hearing.channel).part(first, last)
    start, stop = sounding(part) if hearing.trim_silence else (0, part.length)
    channel = hearing.channel if signal.n_channels > 1 else None
    is_whole = channel is None and stop - start == signal.length
    sound = whole if whole and is_whole else Sound.of(part.part(start, stop), channel, first + start)
    if sound.is_cancelled:
        raise InputError(CANCELLED)
    return sound


def channel_of(signal: Signal, channel: int | None) -> Signal:
    if channel is None or signal.n_channels == 1:
        return signal
    if channel > signal.n_channels:
        raise InputError(f"has {signal.n_channels} channels, and no channel {channel}")
    return replace(signal, n_channels=1, read=lambda start, stop: signal.read(start, stop)[:, channel - 1 : channel])
