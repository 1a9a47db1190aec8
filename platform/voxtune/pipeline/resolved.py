"""The record of what was run: study.yaml."""

import importlib.metadata
import platform
from pathlib import Path

import yaml

from voxtune import __version__
from voxtune.data.places import Place
from voxtune.hashing import digest
from voxtune.pipeline.baseline import no_audio_method
from voxtune.results.saved import note_on
from voxtune.study.cells import PlannedDataset
from voxtune.study.configured import Configured
from voxtune.study.fingerprint import libraries_of, row_digests
from voxtune.study.plan import Plan


def note_of(dataset: PlannedDataset) -> str:
    study = dataset.study.model_dump(include={"datasets", "protocol"})
    return note_on(study, dataset.source, dataset.study.protocol.split, dataset.shuffle)


def study_text(plan: Plan, root: Path) -> str:
    """The study with every default resolved. It runs again as it is, from the folder `root`."""
    study = plan.study.model_copy(update={"methods": [configured.entry() for configured in plan.methods]})
    content = study.model_dump(mode="json", exclude_none=True)
    for dataset in plan.datasets:
        given = content["datasets"][dataset.source]
        given[dataset.given.kind] = str(_seen_from(root, dataset.corpus.path))
        given.setdefault("unlabelled", "none")
        if dataset.corpus.table is None:
            given["trim_silence"] = plan.study.hearing_of(dataset.source).trim_silence
        if dataset.positive is not None:
            given["positive"] = dataset.positive
    libraries = {name: version for cell in plan.cells for name, version in libraries_of(cell).items()}
    libraries |= {name: importlib.metadata.version(name) for name in ("ray", "mlflow")}
    content["provenance"] = {
        "versions": {"voxtune": __version__, "python": platform.python_version(), **dict(sorted(libraries.items()))},
        "datasets": {dataset.name: _facts(plan, dataset) for dataset in plan.datasets},
        "per_session": [configured.name for configured in plan.methods if configured.method.per_session],
        "twins": {own.name: _twin(own, plan.methods) for own in plan.methods if own.method.twin},
        "skipped": [str(skipped) for skipped in plan.skipped],
    }
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _twin(own: Configured, methods: list[Configured]) -> str | None:
    """Of the entries of its twin that have its features, the one that shares most of its parameters."""
    alike = [other for other in methods if other.kind == own.method.twin and other.all_features == own.all_features]
    alike.sort(key=lambda other: sum(own.space.get(name) != dimension for name, dimension in other.space.items()))
    return alike[0].name if alike else None


def _facts(plan: Plan, dataset: PlannedDataset) -> dict[str, object]:
    corpus = dataset.corpus
    facts: dict[str, object] = {
        "hash": digest(row_digests(dataset)),
        "classes": list(corpus.classes),
        "scored_recordings": corpus.n_scored,
        "other_recordings": len(corpus.recordings) - corpus.n_scored,
        "no_audio": no_audio_method(plan, dataset),
    }
    if dataset.study.protocol.split != plan.study.protocol.split:
        facts["split"] = dataset.study.protocol.split
    if dataset.source != dataset.name:
        return facts | {"control_of": dataset.source, "shuffle": dataset.shuffle}
    if corpus.skipped:
        facts["skipped_rows"] = len(corpus.skipped)
    if corpus.table is not None:
        return facts | {"feature_columns": corpus.table.names, "columns_left_out": corpus.table.left_out}
    return facts | {"lowest_rate_hz": corpus.lowest_rate_hz, "bandwidth_hz": corpus.band_rate_hz / 2}


def _seen_from(root: Path, path: Place) -> Place:
    """Relative if it lies in the folder and so moves with it; otherwise absolute."""
    if not isinstance(path, Path):
        return path
    root, path = root.resolve(), path.parent.resolve() / path.name
    return path.relative_to(root) if path.is_relative_to(root) else path
