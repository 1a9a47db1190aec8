"""What a model is asked to classify: audio files, folders of them, manifests, tables or a DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from voxtune.data import excerpts
from voxtune.data.audio import files
from voxtune.data.audio.sound import Span
from voxtune.data.manifest import path_faults
from voxtune.data.metadata import doubts_in, nameless
from voxtune.data.numbers import numbers_in
from voxtune.data.places import Place, files_under, is_folder, located, place_of
from voxtune.data.sheets import SUFFIXES, NoSuchColumnError, Sheet, column_name, read_sheet, tidied
from voxtune.errors import InputError, refuse, some


@dataclass(frozen=True)
class Inputs:
    cells: pd.DataFrame  # what the model reads, with each `path` as a Place
    about: pd.DataFrame  # `item`, and `speaker` and `session` where they are given
    spans: list[Span]  # each row's excerpt; none if the model reads columns


def read_inputs(
    given: Sequence[Place] | pd.DataFrame,
    reads: Sequence[str],
    columns: Mapping[str, str],
    numbers: Sequence[str],
    needs_speakers: bool,
) -> Inputs:
    """`reads` are the model's columns, or none if it takes audio. `numbers` are those of them that hold numbers."""
    if isinstance(given, pd.DataFrame):
        headers = {column_name(str(header)): str(header) for header in given}
        if len(headers) < given.shape[1]:
            raise InputError("two of the columns have one name; rename one")
        cells = given.set_axis(list(headers), axis=1).reset_index(drop=True)
        text = [name for name in headers if name != "audio"]
        cells[text] = cells[text].astype("str").fillna("")
        parts = [_described(None, Sheet(cells, headers), reads, columns, needs_speakers)]
    else:
        parts = [_read(path, reads, columns, numbers, needs_speakers) for path in given]
    if not parts:
        raise InputError("there is nothing to classify")
    about = pd.concat([part.about for part in parts], ignore_index=True).fillna("")
    return Inputs(pd.concat([part.cells for part in parts]), about, [span for part in parts for span in part.spans])


def _read(
    path: Place, reads: Sequence[str], columns: Mapping[str, str], numbers: Sequence[str], needs_speakers: bool
) -> Inputs:
    if path.suffix.lower() in SUFFIXES and not is_folder(path):
        sheet = _sheet(path, reads[0] if reads else "path", columns)
        if numbers:
            sheet = _with_numbers(path, sheet, numbers)
        return _described(path, sheet, reads, columns, needs_speakers)
    if reads:
        raise InputError(f"{path} is no table ({', '.join(SUFFIXES)}), and this model reads the columns {some(reads)}")
    if needs_speakers:
        raise InputError(f"{path} does not say who speaks; give a manifest with `path` and `speaker` columns")
    places = _audio_in(path) if is_folder(path) else [path]
    return Inputs(pd.DataFrame({"path": places}), pd.DataFrame({"item": map(str, places)}), [Span()] * len(places))


def _audio_in(folder: Place) -> list[Place]:
    if not (found := [file for file in files_under(folder).values() if file.suffix.lower() in files.SUFFIXES]):
        raise InputError(f"{folder} holds no audio file, such as .wav or .flac")
    return found


def _sheet(path: Place, key: str, columns: Mapping[str, str]) -> Sheet:
    """Its header is known by voxtune's name for the column, or by the training file's."""
    try:
        return read_sheet(path, columns.get(key, key))
    except NoSuchColumnError:
        return read_sheet(path, key)


def _with_numbers(path: Place, sheet: Sheet, names: Sequence[str]) -> Sheet:
    """Read as the study read its table, while the file's delimiter and rows are known."""
    refuse([f"{path} row {row}: {fault}" for row, fault in sheet.shifted])
    if missing := [repr(name) for name in names if column_name(name) not in sheet.cells]:
        raise InputError(f"{path} lacks the column {some(missing)}, which the model reads")
    cells = sheet.cells.astype(object)
    cells[list(map(column_name, names))] = numbers_in(sheet.cells, names, f"{path} ", sheet.delimiter == ";")
    return replace(sheet, cells=cells)


def _described(
    path: Place | None, sheet: Sheet, reads: Sequence[str], columns: Mapping[str, str], needs_speakers: bool
) -> Inputs:
    where, cells = path or "the DataFrame", sheet.cells
    cells = cells.assign(**{name: cells[column_name(h)] for name, h in columns.items() if column_name(h) in cells})
    about = cells.filter(["speaker", "session"]).map(tidied)
    if needs_speakers:
        if "speaker" not in about:
            raise InputError(f"{where} has no 'speaker' column, which is needed to join a speaker's rows")
        refuse([f"{where} row {row}: {problem}" for row, problem in nameless(about) + doubts_in(about)])
    about.insert(0, "item", list(map(str, range(len(cells)))))
    if reads:
        return Inputs(cells, about, [])
    spans, faults = excerpts.spans_in(cells, sheet.delimiter == ";")
    paths = cells["path"].str.replace("\\", "/") if "path" in cells else pd.Series(dtype="str")
    refuse([f"{where} row {row}: {fault}" for row, fault in sorted(faults + path_faults(paths))])
    if len(paths):
        about["item"] = list(map(excerpts.item_of, paths, spans, strict=True))
        places = [place_of(text, path.parent if path else Path()) for text in paths]
        found = [stored or place for stored, place in zip(located(places), places, strict=True)]
        cells = cells.drop(columns="audio", errors="ignore").assign(path=np.array(found, object))
    return Inputs(cells, about, spans)
