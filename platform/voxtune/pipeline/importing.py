"""`voxtune import`: a corpus as a manifest or a table, with a starter study. No edited file is overwritten."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from voxtune.data.cache import Cache
from voxtune.data.corpora import folder, lsvt, oxford, pc_gita, sakar, svd, voiced
from voxtune.data.corpora.imported import Imported
from voxtune.data.corpora.layout import Layout
from voxtune.data.corpora.listed import Listed
from voxtune.data.corpora.sifting import drop_bad, drop_copies
from voxtune.data.metadata import KNOWN, doubts_in, one_spelling
from voxtune.data.places import Place
from voxtune.data.pruning import user_cache
from voxtune.errors import InputError, VoxtuneError, refuse, some, suggest
from voxtune.files import replacing
from voxtune.pipeline.describe import class_counts
from voxtune.pipeline.starter import study_of_manifest, study_of_table
from voxtune.progress import QUIET, Progress
from voxtune.protocol.settings import as_list
from voxtune.reporting.spreadsheet import as_csv, as_text
from voxtune.study.corpora import audited_corpora
from voxtune.study.loading import load_study, name_from

_TABLES = {"sakar": sakar.read, "lsvt": lsvt.read, "oxford": oxford.read}
_AUDIO = {"svd": svd.read, "pc-gita": pc_gita.read, "voiced": voiced.read}
_FOLDER = "folder"
_LEFT_OUT = "left-out.csv"


def import_corpus(
    kind: str, source: Place, out: Path, options: Mapping[str, Any], skip_bad: bool, progress: Progress
) -> pd.DataFrame:
    if kind not in (kinds := [_FOLDER, *_AUDIO, *_TABLES]):
        raise InputError(f"there is no importer {kind!r}; {suggest(kind, kinds)}")
    if options and kind != _FOLDER:
        raise InputError(f"`{next(iter(options))}` is an option of `import folder`; the layout of {kind} is known")
    if kind in _TABLES:
        return _write_table(kind, _TABLES[kind](source), out, progress)
    listed = folder.read(source, _layout(options)) if kind == _FOLDER else _AUDIO[kind](source)
    with user_cache() as cache:
        drop_bad(listed, skip_bad or kind != _FOLDER, cache, progress)
        drop_copies(listed)
        if not listed.rows:
            raise InputError("\n".join([f"{source} holds no recording to import.", *_left_out_lines(listed)]))
        return _write_manifest(name_from(source.name) if kind == _FOLDER else kind, listed, out, cache, progress)


def _layout(options: Mapping[str, Any]) -> Layout:
    """A caller in Python may give one path for a list of them, and numbers as labels."""
    known = [field.name for field in fields(Layout)]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"`import folder` has no option {unknown[0]!r}; {suggest(unknown[0], known)}")
    given = dict(options)
    for name in given.keys() & {"metadata", "sheets"}:
        given[name] = list(map(str, as_list(given[name])))
    given["label_map"] = {str(old): str(new) for old, new in given.get("label_map", {}).items()}
    return Layout(**given)


def _write_manifest(name: str, listed: Listed, out: Path, cache: Cache, progress: Progress) -> pd.DataFrame:
    names = sorted(listed.rows)
    rows = pd.DataFrame([listed.rows[own] for own in names]).fillna("")
    rows = as_text(rows.assign(path=_seen_from(out, [listed.files[own] for own in names])))
    rows = rows[[*(column for column in KNOWN if column in rows), *(column for column in rows if column not in KNOWN)]]
    rows["label"] = one_spelling(rows["label"])
    refuse([f"{names[row]}: {doubt}" for row, doubt in sorted(doubts_in(rows))])
    reasons = pd.DataFrame(sorted(listed.left_out.items()), columns=["file", "reason"], dtype=object)
    texts = {"manifest.csv": as_csv(rows), "study.yaml": study_of_manifest(name, rows, listed)}
    is_new = _save(out, texts | {_LEFT_OUT: as_csv(reasons.map(_printable))})
    labelled = rows[rows["label"] != ""]
    lines = [
        f"{out / 'manifest.csv'}: {len(rows)} recordings of {rows['speaker'].nunique()} speakers",
        f"Recordings: {class_counts(labelled['label'])}"
        + f", {len(rows) - len(labelled)} unlabelled" * (len(labelled) < len(rows)),
        f"Speakers: {class_counts(labelled.drop_duplicates(['speaker', 'label'])['label'])}",
        f"Speaker ids: {some(list(rows['speaker'].unique()))}",
        *([f"Tasks: {some(sorted(rows['task'].unique()), 16)}"] if "task" in rows else []),
        f"Columns: {some(list(rows.columns), 16)}",
        *_left_out_lines(listed),
        *([f"Each file that is left out is in {out / _LEFT_OUT}"] if listed.left_out else []),
        *listed.notes,
        *(_obstacles(out / "study.yaml", cache) if is_new else []),
    ]
    _say(lines, listed.credit, out, is_new, progress)
    return rows


def _write_table(kind: str, imported: Imported, out: Path, progress: Progress) -> pd.DataFrame:
    rows = imported.table
    is_new = _save(out, {"table.csv": as_csv(rows), "study.yaml": study_of_table(kind, imported)})
    found = (
        f"{out / 'table.csv'}: {len(rows)} rows of {rows['speaker'].nunique()} speakers "
        f"({class_counts(rows['label'])}), with {rows.select_dtypes('number').shape[1]} features"
    )
    _say([found, *imported.notes], imported.credit, out, is_new, progress)
    return rows.reset_index(drop=True)


def _save(out: Path, texts: Mapping[str, str]) -> bool:
    """The first is the data. Tells whether the study in the folder is the one given."""
    try:
        differing = [own for own in texts if (out / own).exists() and (out / own).read_bytes() != texts[own].encode()]
        if (data := next(iter(texts))) in differing:
            raise InputError(f"{out / data} exists and holds something else; remove it, or choose another --out")
        for name in (own for own in texts if own != "study.yaml" or own not in differing):
            with replacing(out / name) as path:
                path.write_bytes(texts[name].encode())
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{out} is not a folder; choose another --out") from error
    except OSError as error:
        raise VoxtuneError(f"{out} cannot be written: {error.strerror}") from error
    return "study.yaml" not in differing


def _say(lines: list[str], credit: str, out: Path, is_new: bool, progress: Progress) -> None:
    study = f"A study to start from: {out / 'study.yaml'}" if is_new else f"{out / 'study.yaml'} is kept as it was."
    for line in [*lines, *[f"Credit: {credit}"] * bool(credit), study]:
        progress.say(line)


def _left_out_lines(listed: Listed) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in sorted(listed.left_out.items()):
        by_reason[reason].append(_printable(name))
    return [f"Left out, since {reason}: {some(names, 3)}" for reason, names in by_reason.items()]


def _obstacles(study: Path, cache: Cache) -> Iterator[str]:
    try:
        _, audits = audited_corpora(load_study(study), cache, QUIET)
    except InputError as error:
        yield f"Before it can run: {error}"
    else:
        for finding in (finding for audit in audits.values() for finding in audit.findings):
            yield "Before it can run: " * finding.stops_run + finding.message


def _seen_from(out: Path, places: Sequence[Place]) -> list[str]:
    """Relative, so that the two folders can move together, unless they share only the root."""
    home = out.resolve()

    @functools.cache
    def way_to(folder: Path) -> Path:
        real = folder.resolve()
        return real.relative_to(home, walk_up=True) if real.parts[:2] == home.parts[:2] else real

    texts = (str(way_to(own.parent) / own.name if isinstance(own, Path) else own) for own in places)
    return [text if text[0].isalnum() or text[0] in "./" else f"./{text}" for text in texts]  # and not a formula


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
