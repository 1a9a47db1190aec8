"""The output folder's tables of results, from its roster and its ledger."""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from voxtune.arrays import Array, Floats, Ints
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId, Outcome, Reading
from voxtune.method.handing import per_recording
from voxtune.protocol.units import WHOLE
from voxtune.results.points import COUNTS
from voxtune.results.saved import Results

_CELL = list(CellId._fields)
_Ended = dict[CellId, Outcome]


def write_tables(results: Results, planned: pd.DataFrame, ledger: Ledger) -> None:
    """A `planned` cell that has not ended is `pending`, and has no rows elsewhere."""
    outcomes, stored = {outcome.uid: outcome for _, outcome in ledger.outcomes()}, ledger.cells()
    counts = {CellId(*row[: len(_CELL)]): row[len(_CELL) :] for row in planned[[*_CELL, *COUNTS]].to_numpy().tolist()}
    ended = {i: outcomes[stored[i].uid] for i in counts if i in stored and stored[i].uid in outcomes}
    scored, final = ({i: outcome for i, outcome in ended.items() if i.is_final == kind} for kind in (False, True))
    recordings, segments = zip(
        *(
            _predictions(str(name), own, results.datasets[str(name)].classes, scored, ledger)
            for name, own in results.recordings.groupby("dataset", sort=False)
        ),
        strict=True,
    )
    tables = {
        "predictions": pd.concat(recordings, ignore_index=True),
        "segments": pd.concat(segments, ignore_index=True),
        "trials": _trials(scored, ledger),
        "epochs": _epochs(ended, ledger),
        "model_trials": _trials(final, ledger),
        "models": _outcomes({i: own for i, own in counts.items() if i.is_final}, ended),
        "cells": _outcomes({i: own for i, own in counts.items() if not i.is_final}, ended),
    }
    for name, table in tables.items():
        results.files.write_table(name, table, results.notes)


def _outcomes(counts: Mapping[CellId, list[int]], ended: _Ended) -> pd.DataFrame:
    rows = []
    for cell_id, own in counts.items():
        outcome = ended.get(cell_id, Outcome("", {}, 0.0, 0.0))
        status = "pending" if cell_id not in ended else "failed" if outcome.error else "ok"
        rows.append(
            (*cell_id, status, json.dumps(outcome.params), *own, outcome.seconds, outcome.error, outcome.stage_seconds)
        )
    return pd.DataFrame(rows, columns=[*_CELL, "status", "params", *COUNTS, "seconds", "error", "stage_seconds"])


def _trials(ended: _Ended, ledger: Ledger) -> pd.DataFrame:
    rows = [
        (*cell_id, trial.number, json.dumps(trial.params), trial.score, trial.state, trial.seconds, trial.error)
        for cell_id, outcome in ended.items()
        for trial in ledger.trials_of(outcome.uid)
    ]
    table = pd.DataFrame(rows, columns=[*_CELL, "trial", "params", "score", "state", "seconds", "error"])
    return table.astype(CellId.__annotations__ | {"trial": int, "score": float, "seconds": float})


def _epochs(ended: _Ended, ledger: Ledger) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for cell_id, outcome in ended.items():
        if outcome.readings or outcome.error:  # a method that has epochs has them in its refit
            rows += [(*cell_id, t.number, *reading) for t in ledger.trials_of(outcome.uid) for reading in t.readings]
            rows += [(*cell_id, None, *reading) for reading in outcome.readings]
    table = pd.DataFrame(rows, columns=[*_CELL, "trial", *Reading._fields])
    return table.astype(CellId.__annotations__ | Reading.__annotations__ | {"trial": "Int64", "inner_fold": "Int64"})


def _predictions(
    dataset: str, about: pd.DataFrame, classes: Sequence[str], ended: _Ended, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The dataset's tables of recordings and of segments."""
    recordings, segments, places = [], [], []
    for cell_id, outcome in ended.items():
        if cell_id.dataset == dataset and not outcome.error:
            saved = ledger.predictions(outcome.uid)
            first, means = per_recording(saved.recording, saved.probabilities)
            recordings.append((cell_id, saved.recording[first], means))
            if saved.segment[0] != WHOLE:
                segments.append((cell_id, saved.recording, saved.probabilities))
                places.append(saved.segment)
    of_segments = predicted_rows(about, classes, segments)
    of_segments.insert(len(_CELL) + 1, "segment", _joined(places, np.zeros(0, int)))
    return predicted_rows(about, classes, recordings), of_segments


def predicted_rows(
    about: pd.DataFrame, classes: Sequence[str], parts: list[tuple[CellId, Ints, Floats]]
) -> pd.DataFrame:
    """From each cell's places among the recordings that `about` describes, and their probabilities."""
    recording = _joined((own for _, own, _ in parts), np.zeros(0, int))
    probabilities = _joined((own for _, _, own in parts), np.zeros((0, len(classes))))
    cells = pd.DataFrame([cell_id for cell_id, _, _ in parts], columns=_CELL).astype(CellId.__annotations__)
    blocks = [
        cells.take(np.repeat(np.arange(len(parts)), [len(own) for _, own, _ in parts])),
        about[["item", "speaker", "session", "label"]].take(recording),
        pd.DataFrame({"predicted": pd.Index(classes).take(probabilities.argmax(axis=1))}),
        pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes]),
    ]
    return pd.concat([block.reset_index(drop=True) for block in blocks], axis=1)


def _joined(arrays: Iterable[Array], empty: Array) -> Array:
    return np.concatenate([empty, *arrays])
