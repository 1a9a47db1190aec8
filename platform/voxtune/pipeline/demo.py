"""The demo's corpus and study."""

from pathlib import Path
from typing import Any

from voxtune.data.synthetic import write_corpus
from voxtune.folder.layout import Folder


def write_demo(out: Path) -> dict[str, Any]:
    """Write the synthetic corpus into the output folder, and return a small study that needs no download."""
    with Folder(out).claimed():
        manifest = write_corpus(out / "synthetic-corpus")
    return {
        "name": "synthetic-demo",
        "datasets": {"synthetic": {"manifest": manifest, "positive": "dysphonic", "synthetic": True}},
        "protocol": {"repeats": 1, "budgets": [6, 12, 24, 48, "all"]},
        "search": {"trials": 6},
        "methods": ["acoustic-svm", "demographics"],
    }
