"""What the benchmarks on SVD share. The manifest needs `task`, `age` and `sex`, and the label `pathological`."""

import argparse
from pathlib import Path

import yaml

import voxtune
from common import machine

STUDY = Path(__file__).parents[1] / "studies" / "svd.yaml"


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs"), help="results are kept here, and resumed")
    return parser


def run_on_svd(arguments: argparse.Namespace, **changes: object) -> voxtune.Results:
    """The bundled study, with some of its keys replaced."""
    print(machine())
    study = yaml.safe_load(STUDY.read_text("utf-8")) | changes
    for dataset in study["datasets"].values():
        if "train_on" not in dataset:
            dataset["manifest"] = arguments.manifest
    return voxtune.run(study, arguments.out / study["name"], tracking_uri="")
