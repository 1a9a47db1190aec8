"""Bringing an output folder in line with a plan, before any training."""

import os
import shutil

from voxtune.errors import InputError, some
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.models import CARD, DATA
from voxtune.folder.records import CellId
from voxtune.pipeline.describe import stale_message
from voxtune.pipeline.roster import write_roster
from voxtune.study.fingerprint import row_digests
from voxtune.study.plan import Plan
from voxtune.study.resume import Standing, take_stock


def prepare_folder(plan: Plan, folder: Folder, ledger: Ledger, refresh: bool, out: str) -> Standing:
    """Leave nothing in the folder that the plan contradicts, or refuse. `out` is the user's name for it."""
    standing = take_stock(plan, ledger)
    if standing.changes and not refresh:
        raise InputError(stale_message(standing, out))
    held = {cell_id.dataset for cell_id in ledger.cells()}
    if held and held.isdisjoint(plan.study.datasets) and not refresh:
        raise InputError(
            f"{out} holds a study of {some(sorted(held))}. "
            "Choose another --out, or replace its tables and report with --refresh."
        )
    with folder.publishing():
        _clear_out(standing, folder, ledger)
        write_roster(plan, folder)
        # Earlier tables stay readable, with the study that made them, until the new ones replace both.
        if not folder.table("cells").exists():
            shutil.copyfile(Folder(folder.planned).study, folder.study)
    return take_stock(plan, ledger)


def _clear_out(standing: Standing, folder: Folder, ledger: Ledger) -> None:
    plan = standing.plan
    shutil.rmtree(folder.planned, ignore_errors=True)
    _shelve_models(plan, folder, [cell_id for cell_id in ledger.cells() if cell_id.is_final])
    if standing.stale:
        for path in folder.derived:
            path.unlink(missing_ok=True)
        for path in (folder.all_pictures, folder.report_files):
            shutil.rmtree(path, ignore_errors=True)
        for cell_id in standing.stale:
            if cell_id.is_final:
                shutil.rmtree(folder.model(*cell_id[:2]), ignore_errors=True)
        ledger.drop(standing.stale)
    lost = {i for i in standing.done if i.is_final and not (folder.model(*i[:2]) / DATA / CARD).exists()}
    for cell_id in standing.failed | lost:
        ledger.reopen(cell_id)
    for dataset in plan.datasets:
        rows = row_digests(dataset)
        if standing.stale and ledger.rows(dataset.name).items() - rows.items():
            shutil.rmtree(folder.stages, ignore_errors=True)  # they have learnt from recordings that are gone
        ledger.set_rows(dataset.name, rows)


def _shelve_models(plan: Plan, folder: Folder, models: list[CellId]) -> None:
    """Nothing checks a model that has left the study against the data, so it must not lie among the current ones."""
    planned = {cell.id for cell in plan.cells}
    for cell_id in models:
        shown, shelved = folder.model(*cell_id[:2]), folder.shelved_model(*cell_id[:2])
        source, target = (shelved, shown) if cell_id in planned else (shown, shelved)
        if source.exists():
            shutil.rmtree(target, ignore_errors=True)
            os.renames(source, target)
