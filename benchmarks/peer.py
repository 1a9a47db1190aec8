"""voxtune beside Nkululeko, on the same folds and labelled speakers. Each side is a whole command on every core.

Both fit a class-balanced RBF SVM with C = 1 to standardised features, and search nothing. A point is five folds from
a cold feature cache. A curve is six budgets, five folds and three repeats, from the caches that the point filled.
The audio must be at 16 kHz. Linux only; Nkululeko reads audio for wav2vec2 through FFmpeg's shared libraries.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import soundfile
from huggingface_hub import hf_hub_download
from sklearn.metrics import balanced_accuracy_score

from common import VOXTUNE, machine, timed, write_study
from timings.measuring import Cost, of_tree
from voxtune.features.hub import bound_hub_timeout

REQUIREMENTS = ["nkululeko[torch]==1.14.1", "torchcodec"]  # torchaudio reads through torchcodec, and does not say so
WAV2VEC2 = "facebook/wav2vec2-base-960h"
INPUTS = {"egemaps": {}, "wav2vec2": {"model": WAV2VEC2, "layer": 3, "span": 1}}
POINT = {"folds": 5, "repeats": 1, "budgets": ["all"]}
CURVE = {"folds": 5, "repeats": 3, "budgets": [10, 20, 40, 80, 160, "all"]}
CELL = ["budget", "repeat", "fold"]
COMPARISONS = [f"{name}-{kind}" for name in INPUTS for kind in ("point", "curve")]


@dataclass(frozen=True)
class Outcome:
    cost: Cost
    predictions: pd.DataFrame  # of each cell: `path` and `predicted`


@dataclass(frozen=True)
class Match:
    """Both sides on one input, each with a feature cache in the folder."""

    input: str
    rows: pd.DataFrame
    folder: Path
    python: Path

    def ours(self, kind: str, protocol: dict[str, object]) -> Outcome:
        os.environ["VOXTUNE_CACHE"] = str(self.folder / "cache")
        self.rows.to_csv(manifest := self.folder / "manifest.csv", index=False)
        study = write_study(
            self.folder / f"{kind}.yaml",
            datasets={"d": {"manifest": str(manifest), "trim_silence": False}},  # the peer hears whole files
            methods=[{"method": "rbf-svm", "input": self.input, "features": INPUTS[self.input]}],
            protocol=protocol,
            search={"trials": 1},
            final_models=False,
        )
        cost = of_tree(lambda: timed(*VOXTUNE, "run", study, "--out", self.folder / kind))
        return Outcome(
            cost, pd.read_parquet(self.folder / kind / "predictions.parquet").rename(columns={"item": "path"})
        )

    def theirs(self, kind: str, form: str) -> Outcome:
        """On the cells of our run."""
        splits = pd.read_parquet(self.folder / kind / "splits.parquet")
        cells = [
            {"id": dict(zip(CELL, map(str, cell), strict=True))}
            | {role: own.loc[own["role"] == role, "speaker"].tolist() for role in ("labelled", "test")}
            for cell, own in splits.groupby(CELL, observed=True)
        ]
        # Without each file's end, it would open every file for every cell.
        ends = pd.to_timedelta([soundfile.info(path).duration for path in self.rows["path"]], "s")
        data = self.rows.rename(columns={"path": "file"}).assign(start=pd.Timedelta(0), end=ends)
        data[["file", "start", "end", "speaker", "label"]].to_csv(self.folder / "peer.csv", index=False)
        root = self.folder / f"peer-{kind}"
        places = {"root": root, "store": self.folder / "peer-cache", "data": self.folder / "peer.csv"}
        (job := self.folder / "job.json").write_text(
            json.dumps(places | {"input": self.input, "cells": cells}, default=str)
        )
        cost = of_tree(lambda: timed(self.python, "-P", Path(__file__).with_name("peer_side.py"), job, form))
        return Outcome(cost, pd.read_csv(root / form / "predictions.csv", dtype=str).rename(columns={"file": "path"}))

    def point(self) -> dict[str, Outcome]:
        return {"voxtune": self.ours("point", POINT), "Nkululeko, bare": self.theirs("point", "bare")}

    def curve(self, forms: list[str]) -> dict[str, Outcome]:
        before = self._cached()
        outcomes = {"voxtune": self.ours("curve", CURVE)}
        outcomes |= {f"Nkululeko, {form}": self.theirs("curve", form) for form in forms}
        if missed := self._cached() - before:
            print(f"A cache was missed, so this curve is not a warm one: {min(missed)[0]}")
        return outcomes

    def _cached(self) -> set[tuple[Path, int]]:
        """voxtune replaces a file that it writes again, and Nkululeko writes over it."""
        ours = {(path, path.stat().st_ino) for path in (self.folder / "cache").rglob("*.safetensors")}
        return ours | {(path, path.stat().st_mtime_ns) for path in (self.folder / "peer-cache").glob("d_*_all*.pkl")}


def show(title: str, outcomes: dict[str, Outcome], rows: pd.DataFrame) -> None:
    """The UAR is of each repeat's out-of-fold predictions, averaged over the repeats."""
    ours, lines, tested = outcomes["voxtune"].cost, {}, set()
    for side, outcome in outcomes.items():
        cost, scored = outcome.cost, outcome.predictions[[*CELL, "path", "predicted"]].astype(str)
        scored["label"] = scored["path"].map(rows.set_index("path")["label"])
        tested.add(tuple(sorted(scored[[*CELL, "path"]].itertuples(index=False, name=None))))
        uar = scored.groupby(CELL[:2]).apply(lambda own: balanced_accuracy_score(own["label"], own["predicted"]))
        by_budget = uar.groupby("budget").mean().sort_index(key=lambda budgets: pd.to_numeric(budgets, "coerce"))
        lines[side] = {"s": f"{cost.wall_s:.1f}", "ratio": f"{cost.wall_s / ours.wall_s:.2f}"}
        lines[side] |= {"CPU s": f"{cost.cpu_s:.0f}", "peak GB": f"{cost.peak_mb / 1000:.1f}"}
        lines[side] |= {f"UAR {budget}": f"{value:.3f}" for budget, value in by_budget.items()}
    print(f"\n{title}\n{pd.DataFrame(lines).T.to_string()}", flush=True)
    if len(tested) > 1:
        sys.exit("the sides did not test the same recordings in the same cells")


def peer_python(environment: Path) -> Path:
    python = environment.absolute() / "bin" / "python"
    if not environment.exists():
        subprocess.run(["uv", "venv", "--no-project", "--python", sys.executable, environment], check=True)
        install = ["uv", "pip", "install", "--no-config", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *REQUIREMENTS], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--environment", type=Path, required=True, help="Nkululeko's; uv builds it if it is missing")
    parser.add_argument("--task", default="phrase", help="only the rows of this task")
    parser.add_argument("--files", type=int, help="only this many, for a trial; budgets that do not fit are skipped")
    parser.add_argument(
        "--only", nargs="+", choices=COMPARISONS, default=COMPARISONS, help="a curve runs its point first"
    )
    forms = ["bare", "experiments"]
    parser.add_argument("--forms", nargs="+", choices=forms, default=forms, help="of a curve; see peer_side.py")
    arguments = parser.parse_args()
    python = peer_python(arguments.environment)
    if any(name.startswith("wav2vec2") for name in arguments.only):
        bound_hub_timeout()
        for file in ("config.json", "preprocessor_config.json", "model.safetensors"):
            hf_hub_download(WAV2VEC2, file)
    rows = pd.read_csv(arguments.manifest, dtype=str).query("task == @arguments.task")[["path", "speaker", "label"]]
    rows = rows.sample(arguments.files, random_state=0) if arguments.files else rows
    rows["path"] = [str(arguments.manifest.resolve().parent / path) for path in rows["path"]]
    rows["speaker"] = "s" + rows["speaker"]  # the peer would read digits as a number
    print(f"{machine()}; {len(rows)} files of {rows['speaker'].nunique()} speakers")
    os.environ["HF_HUB_OFFLINE"] = "1"
    for name in INPUTS:
        if not any(comparison.startswith(name) for comparison in arguments.only):
            continue
        with tempfile.TemporaryDirectory() as folder:
            match = Match(name, rows, Path(folder), python)
            show(f"{name}, a point, cold", match.point(), rows)
            if f"{name}-curve" in arguments.only:
                show(f"{name}, a curve, warm", match.curve(arguments.forms), rows)


if __name__ == "__main__":
    main()
