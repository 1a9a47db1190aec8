"""Label curves on SVD: over all speakers, over the third that had no part in designing `auto`, and at equal age."""

import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from svd import parser_for, run_on_svd
from voxtune.results.curves import scored_rows, uar_table
from voxtune.results.intervals import estimate
from voxtune.results.metrics import METRICS

CLASSES = ["healthy", "pathological"]
MATCHED_YEARS = 3
PICTURED = ["auto", "probe", "acoustic-svm", "demographics"]


def is_untouched(speaker: str) -> bool:
    return zlib.crc32(speaker.encode()) % 3 == 0


def uar(rows: pd.DataFrame) -> str:
    value, _, high = (own[METRICS.index("uar")] for own in estimate(scored_rows(rows, "recording", CLASSES), [1]))
    return f"{value:.3f} ±{high - value:.2f}"


def pair_auc(rows: pd.DataFrame, matched: bool) -> float:
    """The share of patient-control pairs that are in the right order, as a mean over the repeats."""
    shares = []
    for _, own in rows.groupby("repeat"):
        pairs = own.query("label == 'pathological'").merge(own.query("label == 'healthy'"), how="cross")
        if matched:
            pairs = pairs.query(f"sex_x == sex_y and abs(age_x - age_y) <= {MATCHED_YEARS}")
        shares.append(np.mean(np.sign(pairs["p_pathological_x"] - pairs["p_pathological_y"]) + 1) / 2)
    return float(np.mean(shares))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--figure", type=Path, help="draw the main methods here")
    arguments = parser.parse_args()
    if arguments.figure:
        shutil.copy(run_on_svd(arguments, name="svd", methods=PICTURED).files.figure, arguments.figure)
    results = run_on_svd(arguments)
    about = pd.read_csv(arguments.manifest, usecols=["path", "sex", "age"], index_col="path")
    for name, rows in results.predictions.join(about, on="item").groupby("dataset"):
        print(f"\n{name}\n{uar_table(results.curves, name, 'recording').to_string()}")
        rows = rows.query("budget in ['40', 'all']")
        figures = rows.groupby(["method", "budget"]).apply(
            lambda own: pd.Series(
                {
                    "design UAR": uar(own[~own["speaker"].map(is_untouched)]),
                    "untouched UAR": uar(own[own["speaker"].map(is_untouched)]),
                    "AUC": pair_auc(own[["repeat", "label", "p_pathological"]], matched=False),
                    "matched AUC": pair_auc(own[["repeat", "label", "p_pathological", "sex", "age"]], matched=True),
                }
            )
        )
        print(figures.to_string(float_format="%.3f"))


if __name__ == "__main__":
    main()
