"""Where a recording's sound starts and ends. Nothing here depends on the gain or the offset."""

import numpy as np

from voxtune.data.audio.signal import Signal, mixed

_FRAME_SECONDS = 0.01
_QUIET_DB = 35  # below the loudest frames
_LOUDEST_FRAMES = 10  # so that a click does not set the level
_PAUSE_FRAMES = 20  # a shorter quiet stretch may be a weak consonant, or a voice that fades
_MARGIN_FRAMES = 2
_SEARCH_SAMPLES = 2**16


def sounding(signal: Signal) -> tuple[int, int]:
    """The first sample of sound, and the one after the last. All of a signal that is constant."""
    frame = round(_FRAME_SECONDS * signal.rate_hz)
    # Padding goes to the sample, so that the frames fall alike with and without it.
    before, after = (run * (run >= frame) for run in (_constant_run(signal, False), _constant_run(signal, True)))
    first, last = (before, signal.length - after) if before + after < signal.length else (0, signal.length)
    blocks = signal.part(first, last).mono_blocks(frame)
    power = np.concatenate([block[: len(block) // frame * frame].reshape(-1, frame).var(axis=1) for block in blocks])
    if len(power) <= _PAUSE_FRAMES:
        return first, last
    is_loud = power >= np.partition(power, -_LOUDEST_FRAMES)[-_LOUDEST_FRAMES] * 10 ** (-_QUIET_DB / 10)
    lead, tail = int(is_loud.argmax()), int(is_loud[::-1].argmax())
    return (
        first + frame * (lead - _MARGIN_FRAMES) if lead >= _PAUSE_FRAMES else first,
        first + frame * (len(power) - tail + _MARGIN_FRAMES) if tail >= _PAUSE_FRAMES else last,
    )


def _constant_run(signal: Signal, at_end: bool) -> int:
    """How many samples at one end have the same value."""
    edge = None
    for done in range(0, signal.length, _SEARCH_SAMPLES):
        size = min(_SEARCH_SAMPLES, signal.length - done)
        start = signal.length - done - size if at_end else done
        samples = mixed(signal.read(start, start + size))[:: -1 if at_end else 1]
        edge = samples[0] if edge is None else edge
        if (differs := samples != edge).any():
            return done + int(differs.argmax())
    return signal.length
