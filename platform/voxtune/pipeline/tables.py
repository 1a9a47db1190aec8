"""The output folder's Parquet tables, from the plan and the ledger."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from voxtune.arrays import Array, Floats, Ints
from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId, Outcome, Reading
from voxtune.method.handing import per_recording
from voxtune.pipeline.resolved import note_of
from voxtune.protocol.units import WHOLE
from voxtune.study.cells import Cell, Draw, PlannedDataset
from voxtune.study.plan import Plan

_CELL = list(CellId._fields)
_COUNTS = ["n_speakers", "n_recordings", "n_segments"]
_ROLES = np.array(["test", "unlabelled", "labelled"])


def write_tables(plan: Plan, ledger: Ledger, folder: Folder) -> None:
    uids = {cell_id: stored.uid for cell_id, stored in ledger.cells().items()}
    outcomes = {outcome.uid: outcome for _, outcome in ledger.outcomes()}
    ended = [(cell, outcomes[uids[cell.id]]) for cell in plan.cells]
    scored = [(cell, outcome) for cell, outcome in ended if not cell.id.is_final]
    final = [(cell, outcome) for cell, outcome in ended if cell.id.is_final]
    recordings, segments = zip(*(_predictions(dataset, scored, ledger) for dataset in plan.datasets), strict=True)
    tables = {
        "predictions": pd.concat(recordings, ignore_index=True),
        "segments": pd.concat(segments, ignore_index=True),
        "splits": pd.concat(map(_split, dict.fromkeys(cell.draw for cell, _ in scored)), ignore_index=True),
        "trials": _trials(scored, ledger),
        "epochs": _epochs(ended, ledger),
        "model_trials": _trials(final, ledger),
        "models": _outcomes(final),
        "cells": _outcomes(scored),
    }
    notes = {dataset.name: note_of(dataset) for dataset in plan.datasets}
    for name, table in tables.items():
        if any(notes.values()):
            table["note"] = table["dataset"].map(notes)
        with replacing(folder.table(name)) as path:
            table.to_parquet(path, index=False)


def _outcomes(ended: list[tuple[Cell, Outcome]]) -> pd.DataFrame:
    rows = [
        (*cell.id, "failed" if o.error else "ok", json.dumps(o.params), *cell.draw.counts.values(), o.seconds, o.error)
        for cell, o in ended
    ]
    return pd.DataFrame(rows, columns=[*_CELL, "status", "params", *_COUNTS, "seconds", "error"])


def _trials(ended: list[tuple[Cell, Outcome]], ledger: Ledger) -> pd.DataFrame:
    rows = [
        (*cell.id, trial.number, json.dumps(trial.params), trial.score, trial.state, trial.seconds, trial.error)
        for cell, outcome in ended
        for trial in ledger.trials_of(outcome.uid)
    ]
    return pd.DataFrame(rows, columns=[*_CELL, "trial", "params", "score", "state", "seconds", "error"])


def _epochs(ended: list[tuple[Cell, Outcome]], ledger: Ledger) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for cell, outcome in ended:
        if outcome.readings or outcome.error:  # a method that has epochs has them in its refit
            rows += [(*cell.id, t.number, *reading) for t in ledger.trials_of(outcome.uid) for reading in t.readings]
            rows += [(*cell.id, None, *reading) for reading in outcome.readings]
    table = pd.DataFrame(rows, columns=[*_CELL, "trial", *Reading._fields])
    return table.astype(CellId.__annotations__ | Reading.__annotations__ | {"trial": "Int64", "inner_fold": "Int64"})


def _predictions(
    dataset: PlannedDataset, ended: list[tuple[Cell, Outcome]], ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The dataset's tables of recordings and of segments."""
    recordings, segments, places = [], [], []
    for cell, outcome in ended:
        if cell.draw.dataset is dataset and not outcome.error:
            saved = ledger.predictions(outcome.uid)
            first, means = per_recording(saved.recording, saved.probabilities)
            recordings.append((cell.id, saved.recording[first], means))
            if saved.segment[0] != WHOLE:
                segments.append((cell.id, saved.recording, saved.probabilities))
                places.append(saved.segment)
    of_segments = _rows(dataset, segments)
    of_segments.insert(len(_CELL) + 1, "segment", _joined(places, np.zeros(0, int)))
    return _rows(dataset, recordings), of_segments


def _rows(dataset: PlannedDataset, parts: list[tuple[CellId, Ints, Floats]]) -> pd.DataFrame:
    classes = pd.Index(dataset.corpus.classes)
    recording = _joined((own for _, own, _ in parts), np.zeros(0, int))
    probabilities = _joined((own for _, _, own in parts), np.zeros((0, len(classes))))
    cells = pd.DataFrame([cell_id for cell_id, _, _ in parts], columns=_CELL).astype(CellId.__annotations__)
    about = dataset.corpus.scored.reindex(columns=["item", "speaker", "session", "label"], fill_value="")
    blocks = [
        cells.take(np.repeat(np.arange(len(parts)), [len(own) for _, own, _ in parts])),
        about.take(recording),
        pd.DataFrame({"predicted": classes.take(probabilities.argmax(axis=1))}),
        pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes]),
    ]
    return pd.concat([block.reset_index(drop=True) for block in blocks], axis=1)


def _joined(arrays: Iterable[Array], empty: Array) -> Array:
    return np.concatenate([empty, *arrays])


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
