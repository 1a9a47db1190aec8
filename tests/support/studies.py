"""Small studies, edited copies of a corpus, and comparing results."""

import shutil
from pathlib import Path

import pandas as pd
import yaml

from voxtune.data.filters import Condition
from voxtune.data.selection import Wanted

PLUGINS = Path(__file__).parents[1] / "plugins"
CELL = ["dataset", "method", "budget", "repeat", "fold"]
SMALL_SPECTROGRAM = {"rate_hz": 8000, "window": 32, "hop": 64}


def tiny_net(method, **params):
    pretraining = {"pretraining_epochs": 2, "pretraining_min_steps": 0} if method == "vae" else {}
    params = {"width": 0.125, "epochs": 2, "min_steps": 0, **pretraining, **params}
    return {"method": method, "features": SMALL_SPECTROGRAM, "params": params}


TINY_NETS = [tiny_net("sgan"), tiny_net("vae")]
EVERY_KIND = [
    "acoustic-svm",
    "demographics",
    {"method": "svm", "features": SMALL_SPECTROGRAM},
    {"method": "rf", "features": SMALL_SPECTROGRAM, "params": {"trees": {"int": [3, 6]}}},
    tiny_net("cnn", epochs=1),
]


def on_small_encoders(encoders):
    """The methods that take encoders by default."""
    one = {"model": encoders["whisper.model"]}
    return [
        *({"method": name, "features": encoders} for name in ("auto", "auto-session", "fusion")),
        *({"method": name, "features": one} for name in ("probe", "self-training", "label-spreading")),
    ]


def small_study(manifest, methods=("acoustic-svm",), trials=1, protocol=None, **sections):
    return {
        "name": "small",
        "datasets": {"voices": {"manifest": str(manifest)}},
        "protocol": {"folds": 3, "repeats": 1, "budgets": [8, "all"], **(protocol or {})},
        "search": {"trials": trials},
        "methods": list(methods),
        **sections,
    }


def wanted(labelled=(), unlabelled=(), **options):
    """With the filters as a study spells them."""
    labelled, unlabelled = (
        None if own is None else {name: Condition.read(own[name]) for name in own} for own in (labelled, unlabelled)
    )
    return Wanted(labelled=labelled, unlabelled=unlabelled, **options)


def write_study(path, study):
    path.write_text(yaml.safe_dump(study, sort_keys=False))
    return path


def copy_corpus(manifest, folder, edit=lambda table: table):
    """A copy of the corpus whose manifest has passed through `edit`. Returns the new manifest."""
    shutil.copytree(manifest.parent, folder)
    edit(pd.read_csv(manifest, dtype=str)).to_csv(folder / manifest.name, index=False)
    return folder / manifest.name


def assert_same_numbers(results, expected):
    for name in ("predictions", "segments", "curves", "epochs"):
        pd.testing.assert_frame_equal(getattr(results, name), getattr(expected, name), check_exact=True)
    pd.testing.assert_frame_equal(*(r.trials.drop(columns="seconds") for r in (results, expected)), check_exact=True)
