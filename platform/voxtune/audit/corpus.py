"""The whole audit of one corpus."""

from collections.abc import Sequence

from voxtune.audit import speakers
from voxtune.audit.confounds import confounds
from voxtune.audit.files import duplicates, faulty_files, skipped_rows
from voxtune.audit.findings import Audit, Overview
from voxtune.audit.giveaways import giveaways
from voxtune.data.corpus import Corpus


def audit_corpus(corpus: Corpus, keep: Sequence[str] = (), accepted_rate_hz: int | None = None) -> Audit:
    """`keep` and `accepted_rate_hz` are the study's. The findings that stop a run come first."""
    aucs, confounded = confounds(corpus)
    findings = [
        *speakers.two_people(corpus),
        *speakers.padded_ids(corpus),
        *skipped_rows(corpus),
        *(giveaways(corpus, corpus.table, keep) if corpus.table else ()),
        *confounded,
        *duplicates(corpus),
        *speakers.in_several_classes(corpus),
        *(() if corpus.table else faulty_files(corpus, accepted_rate_hz)),
        *speakers.unreadable(corpus),
    ]
    return Audit(_overview(corpus), aucs, sorted(findings, key=lambda finding: not finding.stops_run))


def _overview(corpus: Corpus) -> Overview:
    rows = corpus.scored
    seconds = rows["seconds"].agg(["min", "median", "max"]).round(3).tolist()

    def counts(column: str) -> dict[str, int]:
        return {str(name): count for name, count in rows.groupby(column).size().items()} if column in rows else {}

    return Overview(
        speakers=rows["speaker"].nunique(),
        sessions=len(set(corpus.sessions[: corpus.n_scored])),
        recordings=len(rows),
        classes={
            str(name): {"speakers": own.nunique(), "recordings": len(own)}
            for name, own in rows.groupby("label")["speaker"]
        },
        tasks=counts("task"),
        seconds={} if corpus.table else dict(zip(("shortest", "median", "longest"), seconds, strict=True)),
        rates_hz=counts("rate_hz"),
    )
