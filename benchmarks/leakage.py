"""What the papers' random segment split does to a score, with true labels and with a coin flip per speaker.

The manifest needs a `task` column with `a_n`. Methods run at their published settings, with no search.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import voxtune
from common import coin_flips

PUBLISHED = [{"method": name, "preset": "published"} for name in ("svm", "rf")]
NARROW_CNN = {"method": "cnn", "params": {"width": 0.125, "epochs": 10, "lr": 1e-3}}


def with_whole_paths(manifest: Path) -> pd.DataFrame:
    table = pd.read_csv(manifest, dtype=str, keep_default_na=False)
    table["path"] = [str(manifest.parent / path) for path in table["path"]]
    return table


def scores(manifests: dict[str, Path], methods: list[dict], split: str, out: Path) -> pd.DataFrame:
    study = {
        "datasets": {name: {"manifest": path, "labelled": {"task": "a_n"}} for name, path in manifests.items()},
        "protocol": {"repeats": 1, "budgets": ["all"], "split": split},
        "search": {"trials": 1},
        "methods": methods,
        "final_models": False,
    }
    results = voxtune.run(study, out, tracking_uri="", progress=False)
    if results.failures:
        raise RuntimeError(results.failures[0].error)
    return results.curves.query("metric == 'uar' and level != 'speaker'")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    manifest = parser.parse_args().manifest.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cases = {
            "true": ({"true": manifest}, [*PUBLISHED, NARROW_CNN]),
            "coin": (coin_flips(with_whole_paths(manifest), scratch), PUBLISHED),
        }
        tables = [
            scores(manifests, methods, split, scratch / f"{labels}-{split}").assign(labels=labels)
            for labels, (manifests, methods) in cases.items()
            for split in ("segment", "speaker")
        ]
    summary = pd.concat(tables).groupby(["labels", "split", "method", "level"])["value"].agg(["mean", "min", "max"])
    print("UAR", summary.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
