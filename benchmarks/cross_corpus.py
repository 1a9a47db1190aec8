"""Training on SVD's vowel /a/ and testing on VOICED, as PhysioNet publishes it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from svd import parser_for, run_on_svd

RATE_HZ = 8000
CONSTANT_SECONDS = 0.12  # each record opens with no sound


def write_voiced(source: Path, out: Path) -> Path:
    """Its signal files are plain 32-bit samples. The info files' diagnoses have no misspelling, as the headers do."""
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for signal in sorted(source.glob("voice*.dat")):
        samples = np.fromfile(signal, "<i4")[round(CONSTANT_SECONDS * RATE_HZ) :]
        soundfile.write(out / f"{signal.stem}.wav", samples, RATE_HZ, "PCM_32")
        info = dict(re.findall(r"^(\w+):\t(.*?)\s*$", (source / f"{signal.stem}-info.txt").read_text("latin-1"), re.M))
        rows.append((f"{signal.stem}.wav", signal.stem, info["Diagnosis"], info["Gender"], info["Age"]))
    pd.DataFrame(rows, columns=["path", "speaker", "label", "sex", "age"]).to_csv(out / "manifest.csv", index=False)
    return out / "manifest.csv"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("voiced", type=Path)
    arguments = parser.parse_args()
    manifest = write_voiced(arguments.voiced, arguments.out / "voiced")
    diagnoses = set(pd.read_csv(manifest)["label"]) - {"healthy"}
    datasets = {
        # At VOICED's bandwidth, so that its own curve shows what the narrow band alone costs.
        "svd": {"labelled": {"task": "a_n"}, "unlabelled": "none", "sample_rate": RATE_HZ},
        "voiced": {"manifest": manifest, "train_on": "svd", "label_map": dict.fromkeys(diagnoses, "pathological")},
    }
    methods, protocol = ["auto", "probe", "acoustic-svm", "demographics"], {"budgets": [40, "all"]}
    results = run_on_svd(arguments, name="svd-to-voiced", datasets=datasets, methods=methods, protocol=protocol)
    curves = results.curves.query("level == 'recording' and metric in ['uar', 'auc', 'sensitivity', 'specificity']")
    curves = curves.assign(text=[f"{row.value:.3f} ±{row.high - row.value:.2f}" for row in curves.itertuples()])
    print(curves.pivot(index=["dataset", "method", "budget"], columns="metric", values="text").to_string())


if __name__ == "__main__":
    main()
