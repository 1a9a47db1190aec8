"""A model's probabilities as the table that its user asked for: by speaker, and at a local prevalence."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from voxtune.arrays import Floats
from voxtune.errors import InputError, suggest


def priors_of(prevalence: float | Mapping[str, float] | None, classes: Sequence[str], positive: str | None) -> Floats:
    """(classes,) shares. A bare number is the positive class's, and one class may be left to take the rest."""
    if prevalence is None:
        return np.full(len(classes), 1 / len(classes))
    if not isinstance(prevalence, Mapping):
        if positive is None or len(classes) > 2:
            raise InputError(f"say which class has that prevalence, as CLASS=SHARE; the classes: {', '.join(classes)}")
        prevalence = {positive: prevalence}
    shares, places = np.full(len(classes), np.nan), {name.casefold(): place for place, name in enumerate(classes)}
    for name, share in prevalence.items():
        if str(name).casefold() not in places:
            raise InputError(f"the prevalence names {name!r}, which is no class; {suggest(str(name), classes)}")
        if not 0 < share < 1:
            raise InputError(f"the prevalence of {name!r} is {share}; give a share between 0 and 1, such as 0.05")
        shares[places[str(name).casefold()]] = share
    if np.isnan(shares).sum() == 1:
        shares = np.nan_to_num(shares, nan=1 - np.nansum(shares))
    if not ((shares > 0).all() and abs(shares.sum() - 1) < 0.011):
        raise InputError(f"the prevalences must cover all but one of {', '.join(classes)}, and sum to 1 with it")
    return shares


def answers(
    about: pd.DataFrame, probabilities: Floats, classes: Sequence[str], by: str | None, priors: Floats
) -> pd.DataFrame:
    """As at the curves' speaker level, a session is the mean of its recordings. A speaker is that of their sessions.

    Bayes' rule comes last, since the means assume equal priors.
    """
    columns = [f"p_{name}" for name in classes]
    table = pd.concat([about, pd.DataFrame(probabilities, columns=columns)], axis=1)
    if by is not None:
        summary = {"n_recordings": "sum", **dict.fromkeys(columns, "mean")}
        keys = [name for name in ("speaker", "session") if name in table]
        table = table.assign(n_recordings=1).groupby(keys, sort=False, as_index=False).agg(summary)
        if by == "speaker":
            table = table.groupby("speaker", sort=False, as_index=False).agg(summary)
    shares = table[columns].to_numpy() * priors
    table[columns] = shares / shares.sum(axis=1, keepdims=True)
    table.insert(table.shape[1] - len(columns), "predicted", np.array(classes)[shares.argmax(axis=1)])
    return table
