"""`ddslem` at its published setting on a table whose labels are a coin flip per speaker, leaving one speaker out."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import voxtune
from common import coin_flips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    table = pd.read_csv(parser.parse_args().table, dtype=str, keep_default_na=False)
    with tempfile.TemporaryDirectory() as name:
        study = {
            "datasets": {flip: {"table": path} for flip, path in coin_flips(table, Path(name)).items()},
            "protocol": {"folds": "loso", "repeats": 1, "budgets": ["all"]},
            "methods": [{"method": "ddslem", "preset": "published"}],
            "final_models": False,
        }
        curves = voxtune.run(study, Path(name, "out"), tracking_uri="", progress=False).curves
    scores = curves.query("metric in ['uar', 'auc']").groupby(["level", "metric"])["value"]
    print(scores.agg(["count", "mean", "sem", "min", "max"]).round(3).to_string())


if __name__ == "__main__":
    main()
