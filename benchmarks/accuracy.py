"""The default methods' label curves on the vowel /a/ of SVD, from an empty cache.

The manifest needs `task` (with `a_n`), `age` and `sex` columns, and the label `pathological`.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import voxtune
from common import VOXTUNE, machine, timed, write_study
from voxtune.results.curves import uar_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--figure", type=Path, help="keep curves.png here")
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(VOXTUNE_CACHE=str(scratch / "cache"), MLFLOW_TRACKING_URI="")
        dataset = {"manifest": str(arguments.manifest.resolve()), "positive": "pathological"}
        study = write_study(
            scratch / "svd-vowel.yaml",
            datasets={"svd-vowel": dataset | {"labelled": {"task": "a_n"}}},
            protocol={"repeats": arguments.repeats},
            methods=["acoustic-svm", "demographics"],
        )
        print(f"{timed(*VOXTUNE, 'run', study, '--out', scratch / 'out'):.0f} s")
        results = voxtune.load(scratch / "out")
        print(uar_table(results.curves, "svd-vowel", "recording").to_string())
        if arguments.figure:
            shutil.copy(results.files.figure, arguments.figure)


if __name__ == "__main__":
    main()
