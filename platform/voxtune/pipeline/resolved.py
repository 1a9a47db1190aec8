"""The record of what was run: study.yaml."""

import importlib.metadata
import platform
from pathlib import Path

import yaml

from voxtune import __version__
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.hashing import digest
from voxtune.results.saved import note_on
from voxtune.study.cells import PlannedDataset
from voxtune.study.fingerprint import libraries_of, row_digests
from voxtune.study.plan import Plan


def note_of(dataset: PlannedDataset) -> str:
    return note_on(
        dataset.study.protocol.split,
        {name: given.model_dump() for name, given in dataset.study.datasets.items()},
        dataset.name,
    )


def write_study(plan: Plan, folder: Folder) -> None:
    """Write the study with every default resolved. It runs again as it is."""
    study = plan.study.model_copy(update={"methods": [configured.entry() for configured in plan.methods]})
    content = study.model_dump(mode="json", exclude_none=True)
    for dataset in plan.datasets:
        given = content["datasets"][dataset.name]
        given[study.datasets[dataset.name].kind] = str(_seen_from(folder.root, dataset.corpus.path))
        given.setdefault("unlabelled", "none")
        if dataset.positive is not None:
            given["positive"] = dataset.positive
    libraries = {name: version for cell in plan.cells for name, version in libraries_of(cell).items()}
    libraries |= {name: importlib.metadata.version(name) for name in ("ray", "mlflow")}
    content["provenance"] = {
        "versions": {"voxtune": __version__, "python": platform.python_version(), **dict(sorted(libraries.items()))},
        "datasets": {dataset.name: _facts(dataset) for dataset in plan.datasets},
        "per_session": [configured.name for configured in plan.methods if configured.method.per_session],
        "skipped": [str(skipped) for skipped in plan.skipped],
    }
    with replacing(folder.study) as path:
        path.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None), "utf-8")


def _facts(dataset: PlannedDataset) -> dict[str, object]:
    corpus = dataset.corpus
    facts: dict[str, object] = {
        "hash": digest(row_digests(dataset)),
        "classes": list(corpus.classes),
        "scored_recordings": corpus.n_scored,
        "other_recordings": len(corpus.recordings) - corpus.n_scored,
    }
    if corpus.table is not None:
        return facts | {"feature_columns": corpus.table.names, "columns_left_out": corpus.table.left_out}
    return facts | {"lowest_rate_hz": corpus.lowest_rate_hz, "bandwidth_hz": corpus.band_rate_hz / 2}


def _seen_from(root: Path, path: Path) -> Path:
    """Relative if it lies in the folder and so moves with it; otherwise absolute."""
    root, path = root.resolve(), path.parent.resolve() / path.name
    return path.relative_to(root) if path.is_relative_to(root) else path
