"""A study's data, read and audited."""

from collections.abc import Mapping

from voxtune.audit.corpus import audit_corpus
from voxtune.audit.findings import Audit
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.crossing import crossed
from voxtune.data.manifest import load_manifest
from voxtune.data.table import load_table
from voxtune.errors import refuse
from voxtune.protocol.cohort import matched
from voxtune.study.schema import Dataset, Study


def audited_corpora(study: Study, cache: Cache) -> tuple[dict[str, Corpus], dict[str, Audit]]:
    """By dataset. That of a cross-corpus test holds both sides, and its audit is of the tested one."""
    corpora = {name: _load(given, cache) for name, given in study.datasets.items()}
    if study.protocol.matched:
        corpora = {name: matched(corpus, study.protocol.folds != "given") for name, corpus in corpora.items()}
    audits = {
        name: audit_corpus(corpora[name], own.keep or (), own.sample_rate) for name, own in study.datasets.items()
    }
    for name, given in study.datasets.items():
        if given.train_on is not None:
            corpora[name] = crossed(
                given.train_on, corpora[given.train_on], corpora[name], bool(given.distinct_speakers)
            )
    return corpora, audits


def refuse_faults(study: Study, audits: Mapping[str, Audit]) -> None:
    found = [(study.datasets[name].path, finding) for name, audit in audits.items() for finding in audit.findings]
    refuse(list(dict.fromkeys(f"{path}: {finding.message}" for path, finding in found if finding.stops_run)))


def _load(given: Dataset, cache: Cache) -> Corpus:
    rows = given.model_dump(include={"columns", "labelled", "unlabelled", "sheet"})
    rows["label_map"] = given.label_map or {}
    if given.train_on is not None:
        rows["unlabelled"] = None  # a test corpus gives nothing to the pool
    if given.table is None:
        return load_manifest(given.path, sample_rate_hz=given.sample_rate, cache=cache, **rows)
    return load_table(given.path, ignore=given.ignore or (), keep=given.keep or (), **rows)
