"""Label curves on SVD: over all speakers, over the third that had no part in designing `auto`, and at equal age."""

import shutil
import zlib
from pathlib import Path

import pandas as pd

from common import estimate
from svd import parser_for, run_on_svd
from voxtune.results.curves import spelt, uar_table

PICTURED = ["auto", "probe", "acoustic-svm", "demographics"]


def is_untouched(speaker: str) -> bool:
    return zlib.crc32(speaker.encode()) % 3 == 0


def uars(results, rows: pd.DataFrame) -> dict[str, str]:
    untouched = rows["speaker"].map(is_untouched).to_numpy()
    parts = {"design UAR": ~untouched, "untouched UAR": untouched}
    return {name: spelt(estimate(results, rows, "uar", among).bounded()) for name, among in parts.items()}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--figure", type=Path, help="draw the main methods here")
    arguments = parser.parse_args()
    if arguments.figure:
        shutil.copy(run_on_svd(arguments, name="svd", methods=PICTURED).files.figure, arguments.figure)
    results = run_on_svd(arguments)
    for name, rows in results.predictions.groupby("dataset"):
        print(f"\n{name}\n{uar_table(results.curves, name, 'recording').to_string()}")
        rows = rows.query("budget in ['40', 'all']")
        points = rows.groupby(["method", "budget"])
        figures = pd.DataFrame({point: uars(results, own) for point, own in points}).T.rename_axis(["method", "budget"])
        aucs = results.curves.query("dataset == @name and level == 'recording' and metric in ['auc', 'auc_matched']")
        figures = figures.join(aucs.pivot(index=["method", "budget"], columns="metric", values="value"))
        print(figures.to_string(float_format="%.3f"))


if __name__ == "__main__":
    main()
