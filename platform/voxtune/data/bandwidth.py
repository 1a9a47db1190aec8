"""One bandwidth for a whole corpus, so that an empty band cannot tell the site or the class."""

from collections.abc import Sequence

# A file at the lowest rate keeps its recorder's roll-off below the Nyquist frequency, where a
# resampled one would get the resampler's. Stopping short of it gives every file the same edge.
_KEPT_SHARE = 0.9
_STRAY_SHARE = 0.1
COSTLY_LOSS = 0.75  # of the usual rate


def band_rate_hz(lowest_rate_hz: int) -> int:
    """The rate to which every recording is resampled before anything is computed from it."""
    return round(_KEPT_SHARE * lowest_rate_hz)


def usual_rate_hz(rates: Sequence[int]) -> int:
    """The lowest rate, apart from a few strays."""
    return sorted(rates)[min(len(rates) - 1, max(1, int(_STRAY_SHARE * len(rates))))]
