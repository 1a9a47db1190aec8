"""What the tables need of a plan. It is saved before training, so that a report can follow a running study."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from voxtune.data.metadata import one_spelling
from voxtune.data.people import ages_of, sex_of
from voxtune.folder.layout import Folder
from voxtune.folder.records import CellId
from voxtune.pipeline.baseline import added_baseline
from voxtune.pipeline.resolved import note_of, study_text
from voxtune.pipeline.tables import predicted_rows
from voxtune.protocol.units import WHOLE
from voxtune.results.points import COUNTS
from voxtune.study.cells import Draw, PlannedDataset
from voxtune.study.plan import Plan

_ROLES = np.array(["test", "unlabelled", "labelled"])


def write_roster(plan: Plan, folder: Folder) -> None:
    """Its `cells` are written last, and mark it as whole."""
    planned, notes = Folder(folder.planned), {dataset.name: note_of(dataset) for dataset in plan.datasets}
    planned.analysis.mkdir(parents=True)
    planned.study.write_text(study_text(plan, folder.root), "utf-8")
    planned.audit.write_text(json.dumps({name: asdict(audit) for name, audit in plan.audits.items()}, indent=1))
    recordings = {dataset.name: _recordings(dataset) for dataset in plan.datasets}
    baselines = [
        predicted_rows(recordings[dataset.name], dataset.corpus.classes, list(added_baseline(plan, dataset)))
        for dataset in plan.datasets
    ]
    draws = dict.fromkeys(cell.draw for cell in plan.cells if not cell.id.is_final)
    cells = [(*cell.id, *cell.draw.counts.values()) for cell in plan.cells]
    tables = {
        "recordings": pd.concat(recordings.values(), ignore_index=True),
        "splits": pd.concat(map(_split, draws), ignore_index=True),
        "baseline": pd.concat(baselines, ignore_index=True),
        "cells": pd.DataFrame(cells, columns=[*CellId._fields, *COUNTS]),
    }
    for name, table in tables.items():
        planned.write_table(name, table, notes)


def _recordings(dataset: PlannedDataset) -> pd.DataFrame:
    """The scored rows, in the order by which the ledger numbers them."""
    corpus = dataset.corpus
    rows = corpus.scored.reindex(columns=["item", "speaker", "session", "label", "task", "sex", "age"], fill_value="")
    rows.insert(0, "dataset", dataset.name)
    return rows.assign(
        task=one_spelling(rows["task"]),
        sex=rows["sex"].map(sex_of),
        age=ages_of(rows["age"]),
        tested=True if corpus.tested is None else corpus.tested[: corpus.n_scored],
        content=_contents(corpus.scored),
    )


def _contents(rows: pd.DataFrame) -> pd.Series[str]:
    """By which `compare` knows a recording in two runs, though they hear another channel or keep its silence."""
    if "source_hash" not in rows:
        return rows["content_hash"]
    return rows["source_hash"] + rows["item"].str.extract(r"(#[0-9.e+-]+-[0-9.e+-]*)$")[0].fillna("")


def _split(draw: Draw) -> pd.DataFrame:
    protocol, units, fold = draw.dataset.study.protocol, draw.dataset.splits.units, draw.fold
    role = np.full(len(units), -1)
    role[fold.test], role[fold.pool], role[draw.labelled] = range(3)
    shown = np.flatnonzero(role >= 0)
    by_speaker = not protocol.needs_segments and protocol.budget_unit == "speakers"
    if by_speaker:
        # A labelled speaker may also have recordings that are only in the pool.
        shown = shown[np.argsort(-role[shown], kind="stable")]
        shown = shown[np.unique(units.speaker[shown], return_index=True)[1]]
    recordings = draw.dataset.corpus.recordings
    table = pd.DataFrame(
        {"dataset": draw.dataset.name, "budget": draw.budget, "repeat": fold.repeat, "fold": fold.number}
        | {"speaker": recordings["speaker"].array.take(units.recording[shown]), "role": _ROLES[role[shown]]}
    )
    if not by_speaker:
        table["item"] = recordings["item"].array.take(units.recording[shown])
        table["segment"] = pd.arrays.IntegerArray(units.segment[shown], units.segment[shown] == WHOLE)
    return table
