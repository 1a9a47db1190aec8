"""A study's data, read and audited."""

from collections.abc import Mapping
from pathlib import Path

from voxtune.audit.corpus import audit_corpus
from voxtune.audit.findings import Audit
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.crossing import crossed
from voxtune.data.manifest import load_manifest
from voxtune.data.selection import Wanted
from voxtune.data.table import load_table
from voxtune.errors import InputError, refuse
from voxtune.progress import Progress
from voxtune.protocol.cohort import matched
from voxtune.study.bundled import STUDIES
from voxtune.study.schema import Study


def audited_corpora(study: Study, cache: Cache, progress: Progress) -> tuple[dict[str, Corpus], dict[str, Audit]]:
    """By dataset. That of a cross-corpus test holds both sides, and its audit is of the tested one."""
    corpora, problems = {}, []
    for name in study.datasets:
        try:
            corpora[name] = _load(study, name, cache, progress)
        except InputError as error:
            problems.append(str(error))
    refuse(list(dict.fromkeys(problems)))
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


def _load(study: Study, name: str, cache: Cache, progress: Progress) -> Corpus:
    given = study.datasets[name]
    if isinstance(given.path, Path) and not given.path.exists() and given.path.full_match(f"**/{STUDIES}/data/**"):
        raise InputError(
            f"{given.path} does not exist; voxtune brings no data, so write it with "
            f"`voxtune import KIND DOWNLOAD --out {given.path.parent}`"
        )
    unlabelled = given.unlabelled if given.train_on is None else None  # a test corpus gives nothing to the pool
    wanted = Wanted(given.columns, given.sheet, given.labelled, unlabelled, given.label_map or {}, given.skip_bad)
    if given.table is None:
        return load_manifest(given.path, wanted, study.hearing_of(name), given.sample_rate, cache, progress)
    return load_table(given.path, wanted, given.ignore or (), given.keep or ())
