"""One bandwidth for a whole corpus, so that an empty band cannot tell the site or the class."""

import pandas as pd

from voxtune.errors import InputError, some

# A file at the lowest rate keeps its recorder's roll-off below the Nyquist frequency, where a
# resampled one would get the resampler's. Stopping short of it gives every file the same edge.
_KEPT_SHARE = 0.9
_STRAY_SHARE = 0.1
_COSTLY_LOSS = 0.75


def band_rate_hz(lowest_rate_hz: int) -> int:
    """The rate to which every recording is resampled before anything is computed from it."""
    return round(_KEPT_SHARE * lowest_rate_hz)


def lowest_rate_hz(recordings: pd.DataFrame, accepted_hz: int | None, source: str) -> int:
    """The corpus's lowest sample rate, or `accepted_hz` where the study sets one."""
    rates = recordings["rate_hz"].sort_values().tolist()
    usual_hz = rates[min(len(rates) - 1, max(1, int(_STRAY_SHARE * len(rates))))]
    strays = recordings[recordings["rate_hz"] < (accepted_hz or _COSTLY_LOSS * usual_hz)]
    if len(strays):
        names = some([f"{item} ({rate} Hz)" for item, rate in strays[["item", "rate_hz"]].to_numpy()])
        raise InputError(
            f"{source}: {names} would cut the whole corpus from {accepted_hz or usual_hz} Hz to {rates[0]} Hz. "
            f"Replace or remove such files, or accept the loss with `sample_rate: {rates[0]}` in the dataset."
        )
    return accepted_hz or int(rates[0])
