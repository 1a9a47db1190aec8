"""A manifest of recordings as a corpus."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from voxtune.data.audio import NO_SOUND
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.description import NO_SOUND_DB, AudioInfo, describe
from voxtune.data.metadata import KNOWN, check_rows, read_described
from voxtune.data.selection import Filter, select
from voxtune.data.sheets import column_name
from voxtune.errors import InputError, refuse

_FEW_COLUMNS = 2


def read_manifest(path: Path, columns: Mapping[str, str], sheet: str | None = None) -> pd.DataFrame:
    """The rows as text, indexed by their row number in the file. `columns` maps voxtune's names to headers."""
    table = read_described(path, ("path", "speaker", "label"), columns, sheet).cells
    if {"start", "end"} & set(table.columns):
        raise InputError(
            f"{path}: excerpts (`start` and `end` columns) are not supported. "
            "Cut the files, or rename those columns to use whole recordings."
        )
    table["path"] = table["path"].str.replace("\\", "/")
    check_rows(path, table, _path_problems(table))
    return table


def load_manifest(
    manifest: Path,
    *,
    columns: Mapping[str, str],
    labelled: Filter,
    unlabelled: Filter | None,
    sample_rate_hz: int | None,
    cache: Cache,
    sheet: str | None = None,
    label_map: Mapping[str, str] = {},
) -> Corpus:
    """Read a manifest, select its rows and check every selected file."""
    table = read_manifest(manifest, columns, sheet)
    chosen = select(manifest, table, labelled, unlabelled, label_map, order="path")
    rows = chosen.rows.rename(columns={"path": "item"})
    found = _describe_all(rows["item"], manifest, cache)
    if any(isinstance(error, str) for error in found):
        is_table = all(isinstance(error, str) for error in found) and len({*table} - {*KNOWN}) > _FEW_COLUMNS
        advice = [f"If {manifest} holds features, give it as `table` in a study, or rename its `path` column."]
        # The audit would name a file without sound, but only once these are mended.
        faults = [own if isinstance(own, str) else NO_SOUND * (own.level_db == NO_SOUND_DB) for own in found]
        named = zip(rows["row"], rows["item"], faults, strict=True)
        refuse(advice * is_table + [f"{manifest} row {row}: {item} {fault}" for row, item, fault in named if fault])
    recordings = rows.join(pd.DataFrame(asdict(info) for info in found if isinstance(info, AudioInfo)))
    recordings = recordings.rename(columns={"audio_hash": "content_hash"})
    recordings["file"] = [str(manifest.parent / item) for item in rows["item"]]
    lowest = sample_rate_hz or int(recordings["rate_hz"].min())
    # A row that the study leaves out may still show that two speaker ids are one person.
    rest = table.drop(index=pd.Index(rows["row"]))
    others = zip(rest["speaker"], _describe_all(rest["path"], manifest, cache), strict=True)
    left_out = [
        (speaker, info.audio_hash)
        for speaker, info in others
        if isinstance(info, AudioInfo) and info.level_db > NO_SOUND_DB
    ]
    further = table.drop(columns=[*KNOWN, *map(column_name, columns.values())], errors="ignore")
    return Corpus(
        manifest, recordings, chosen.n_scored, chosen.n_alike, chosen.classes, lowest, left_out, others=further
    )


def _path_problems(table: pd.DataFrame) -> list[tuple[int, str]]:
    problems = []
    first_row: dict[str, int] = {}
    for row, item in zip(table.index, table["path"], strict=True):
        if not item or "\0" in item:
            problems.append((row, "it has no path; name the recording or remove the row"))
        elif first_row.setdefault(item, row) != row:
            problems.append((row, f"{item} is already in row {first_row[item]}; remove one"))
    return problems


def _describe_all(items: Iterable[str], manifest: Path, cache: Cache) -> list[AudioInfo | str]:
    """Each file's description, or what is wrong with it."""

    def attempt(item: str) -> AudioInfo | str:
        try:
            return describe(manifest.parent / item, cache)
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(min(16, os.process_cpu_count() or 1)) as threads:
        return list(threads.map(attempt, items))
