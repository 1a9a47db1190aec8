"""What `check` and `run --dry-run` print. Only these of the displays need the study's data and its plan."""

import json
import sys

from voxtune.audit.findings import as_records, overviews
from voxtune.cli.display import print_table
from voxtune.pipeline.describe import describe, stale_message
from voxtune.pipeline.steps import Options, check_study, dry_run
from voxtune.progress import Progress
from voxtune.study.corpora import refuse_faults
from voxtune.study.schema import Study


def show_audits(study: Study, as_json: bool) -> None:
    """Print them, and then refuse what a run would."""
    audits = check_study(study, Progress())
    if as_json:
        print(json.dumps({"findings": as_records(audits), "datasets": overviews(audits)}, indent=2))
    else:
        for name, audit in audits.items():
            found = [f"- {finding.message}" for finding in audit.findings]
            print(name, *audit.lines(), f"Findings: {len(found) or 'none'}", *found, sep="\n  ")
    sys.stdout.flush()
    refuse_faults(study, audits)


def show_plan(study: Study, out: str | None) -> None:
    standing = dry_run(study, options := Options(out), Progress())
    cells = standing.table()
    cells["budget"] = cells["budget"].mask(cells["final_model"], "final model")
    counts = cells.assign(cells=1, done=cells["status"] == "done", stale=cells["status"] == "stale")
    totals = counts.groupby(["dataset", "method", "budget"], sort=False)[
        ["cells", "done", "stale", "trials", "trials_done"]
    ]
    print_table(totals.sum().reset_index().rename(columns={"trials_done": "trials done"}))
    print(*describe(standing), sep="\n")
    if standing.changes:
        print(stale_message(standing, str(options.place(study))))
