"""Made-up feature tables, and studies of them."""

from pathlib import Path

import numpy as np
import pandas as pd

from support.studies import small_study

SHARED = Path(__file__).parents[3] / "shared" / "data"
HOSTILE = ["<script>alert(1)</script>", "=cmd()|' /C calc'!A0", r"100% $\x$ a_b & #1 ~^{*}", "@[x](http://a.b) `c`"]
SHORT_DDSLEM = {"iterations": 60, "tuning_iterations": 40, "units": 8, "bags": 2}


def voices(speakers=24, rows=3, width=5, distance=2.0, seed=0):
    """Speakers differ much more than one speaker's rows do. The odd ones are ill, which moves two features."""
    rng, speaker = np.random.default_rng(seed), np.repeat(np.arange(speakers), rows)
    values = rng.normal(size=(speakers, width))[speaker] + rng.normal(0, 0.2, (len(speaker), width))
    values[:, :2] += distance * (speaker % 2)[:, None]
    about = {"speaker": [f"s{number:02}" for number in speaker], "label": np.where(speaker % 2, "ill", "healthy")}
    return pd.DataFrame(about | {f"F{column}": values[:, column].round(5) for column in range(width)})


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def table_study(path, methods=("logistic",), dataset=None, **sections):
    return small_study(path, methods, **sections) | {"datasets": {"voices": {"table": str(path), **(dataset or {})}}}


def aged(table, seed=0):
    """With a sex and an age for each speaker. The ill are twelve years older on average."""
    rng, (speaker, names) = np.random.default_rng(seed), pd.factorize(table["speaker"])
    age = rng.integers(25, 62, len(names))[speaker] + 12 * (table["label"] == "ill")
    return table.assign(age=age, sex=rng.choice(["f", "m"], len(names))[speaker])
