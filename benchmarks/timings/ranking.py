"""The timings as a table, with the furthest from their baselines first."""

from dataclasses import asdict

import pandas as pd

from timings.cases import Case, Timing

_SHOWN = ["name", "size", "state", "wall_s", "cpu_s", "peak_mb", "baseline_s", "beyond_s", "ratio", "baseline"]


def row_of(case: Case, timing: Timing) -> dict[str, object]:
    least = {f"baseline_{name}": value for name, value in asdict(timing.baseline_cost).items()}
    about = {"group": case.group, "name": case.name, "size": case.size, "state": timing.state}
    return about | asdict(timing.cost) | least | {"baseline": timing.baseline}


def ranked(rows: list[dict[str, object]], clock: str) -> pd.DataFrame:
    """By the seconds beyond the baseline, of the `wall` or the `cpu`."""
    table = pd.DataFrame(rows)
    own, least = table[f"{clock}_s"], table[f"baseline_{clock}_s"]
    table = table.assign(baseline_s=least, beyond_s=own - least, ratio=own / least)
    return table.sort_values("beyond_s", ascending=False, ignore_index=True)


def spelt(table: pd.DataFrame) -> str:
    """A table for each group."""
    formats = {"peak_mb": "{:.0f}".format, "ratio": "{:.1f}".format}
    return "\n\n".join(
        f"{group}\n{own[_SHOWN].to_string(index=False, formatters=formats, float_format='{:.3f}'.format)}"
        for group, own in table.groupby("group", sort=False)
    )
