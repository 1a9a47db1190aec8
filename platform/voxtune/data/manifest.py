"""A manifest of recordings as a corpus."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields

import pandas as pd

from voxtune.data.audio.description import NO_SOUND_DB, AudioInfo
from voxtune.data.audio.sound import NO_SOUND, Hearing, Span
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.excerpts import Stretch, item_of, spans_in
from voxtune.data.metadata import KNOWN, Problem, doubts_in, nameless, read_described
from voxtune.data.places import Place, place_of
from voxtune.data.recordings import describe_all
from voxtune.data.selection import UNUSED, Wanted, roles_of, select, skipped_rows
from voxtune.data.sheets import column_name
from voxtune.errors import InputError
from voxtune.progress import QUIET, Progress

_FEW_COLUMNS = 2


@dataclass(frozen=True)
class Manifest:
    rows: pd.DataFrame  # text by the row's number in the file, with the item as its `path`
    listed: dict[int, tuple[Place, Span]]  # of the rows that name a recording
    faults: list[Problem]
    doubts: list[Problem]


def read_manifest(path: Place, columns: Mapping[str, str], sheet: str | None = None) -> Manifest:
    """`columns` maps voxtune's names to headers."""
    read = read_described(path, ("path", "speaker", "label"), columns, sheet)
    table, (spans, faults) = read.cells, spans_in(read.cells, read.delimiter == ";")
    paths = table["path"].str.replace("\\", "/")
    faults += path_faults(paths)
    unread, folder = {row for row, _ in faults}, path.parent
    rows = list(zip(table.index, paths, spans, strict=True))
    listed = {row: (place_of(text, folder), span) for row, text, span in rows if row not in unread}
    items = pd.Series([item_of(unicodedata.normalize("NFC", text), span) for _, text, span in rows], table.index)
    first_row: dict[str, int] = {}
    doubts = [
        (row, f"{item} is already in row {first_row[item]}; remove one")
        for row, item in zip(listed, items[list(listed)], strict=True)
        if first_row.setdefault(item, row) != row
    ]
    return Manifest(table.assign(path=items), listed, faults + nameless(table), doubts + doubts_in(table))


def path_faults(paths: pd.Series[str]) -> list[Problem]:
    faults = []
    for row, text in zip(paths.index, paths, strict=True):
        if not text or "\0" in text:
            faults.append((row, "it has no path; name the recording or remove the row"))
        elif re.match(r"[a-z]:/|(?!s3)\w+://", text, re.IGNORECASE):
            faults.append((row, f"{text} is not on this machine or on S3; give it relative to the manifest"))
    return faults


def load_manifest(
    path: Place,
    wanted: Wanted,
    hearing: Hearing,
    sample_rate_hz: int | None,
    cache: Cache,
    progress: Progress = QUIET,
) -> Corpus:
    """Read a manifest, select its rows and check every selected file."""
    manifest = read_manifest(path, wanted.columns, wanted.sheet)
    table, roles = manifest.rows, roles_of(path, manifest.rows, wanted)
    # A row that the study leaves out may still show that two speaker ids are one person.
    places, spans = [place for place, _ in manifest.listed.values()], [span for _, span in manifest.listed.values()]
    found = dict(zip(manifest.listed, describe_all(places, spans, hearing, cache, progress), strict=True))
    infos = {row: own for row, own in found.items() if isinstance(own, AudioInfo)}
    sounding = {row: own for row, own in infos.items() if own.level_db > NO_SOUND_DB}
    items = table["path"].to_dict()
    bad = [row for row in table.index[roles["role"] != UNUSED] if row in found and row not in sounding]
    faults = manifest.faults + [(row, f"{items[row]} {NO_SOUND if row in infos else found[row]}") for row in bad]
    if not wanted.skip_bad and not manifest.doubts and len(faults) == len(infos.keys() & bad):
        faults = []  # only silence, which the audit names among its findings
    try:
        skipped = skipped_rows(path, roles, faults, manifest.doubts, wanted.skip_bad)
    except InputError as error:
        if infos or len({*table} - {*KNOWN}) <= _FEW_COLUMNS:
            raise
        advice = f"If {path} holds features, give it as `table` in a study, or rename its `path` column."
        raise InputError(f"{error}\n{advice}") from error
    chosen = select(path, table.drop(index=[own.row for own in skipped]), roles, order="path")
    rows = chosen.rows.rename(columns={"path": "item"})
    described = {field.name: [getattr(infos[row], field.name) for row in rows["row"]] for field in fields(AudioInfo)}
    speakers = table["speaker"][table["speaker"] != ""].to_dict()
    spoken = [(speakers[row], own) for row, own in sounding.items() if row in speakers]
    return Corpus(
        path,
        rows.assign(**described),
        chosen.n_scored,
        chosen.n_alike,
        chosen.classes,
        sample_rate_hz or min(described["rate_hz"]),
        left_out=[(speaker, own.content_hash) for speaker, own in spoken],
        stretches=[Stretch(own.source_hash, own.clip.cut.first, own.clip.cut.last, who) for who, own in spoken],
        others=table.drop(columns=[*KNOWN, *map(column_name, wanted.columns.values())], errors="ignore"),
        skipped=skipped,
    )
