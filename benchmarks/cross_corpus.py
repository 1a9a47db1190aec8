"""Training on SVD's vowel /a/ and testing on VOICED, as PhysioNet publishes it."""

from pathlib import Path

import voxtune
from svd import parser_for, run_on_svd

RATE_HZ = 8000


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("voiced", type=Path)
    arguments = parser.parse_args()
    voxtune.import_corpus("voiced", arguments.voiced, arguments.out / "voiced")
    datasets = {
        # At VOICED's bandwidth, so that its own curve shows what the narrow band alone costs.
        "svd": {"labelled": {"task": "a_n"}, "unlabelled": "none", "sample_rate": RATE_HZ},
        "voiced": {"manifest": arguments.out / "voiced" / "manifest.csv", "train_on": "svd"},
    }
    methods, protocol = ["auto", "probe", "acoustic-svm", "demographics"], {"budgets": [40, "all"]}
    results = run_on_svd(arguments, name="svd-to-voiced", datasets=datasets, methods=methods, protocol=protocol)
    curves = results.curves.query("level == 'recording' and metric in ['uar', 'auc', 'sensitivity', 'specificity']")
    curves = curves.assign(text=[f"{row.value:.3f} ±{row.high - row.value:.2f}" for row in curves.itertuples()])
    print(curves.pivot(index=["dataset", "method", "budget"], columns="metric", values="text").to_string())


if __name__ == "__main__":
    main()
