"""Joining a folder's metadata to its recordings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from voxtune.data.corpora.entries import Entry, Index, merged, read_entries
from voxtune.data.corpora.layout import CLASS, FOLDERS, Layout, unmatched
from voxtune.data.corpora.listed import Listed
from voxtune.data.sheets import column_name
from voxtune.errors import InputError, refuse, some

_FILE = "file"
_SHARED = (
    "If each row is one person, as when the folders are tasks, give --same-id one. If the classes are numbered "
    "separately, give --same-id two, and each class its own metadata, as CLASS=FILE or --sheet CLASS=NAME."
)


def join_metadata(listed: Listed, layout: Layout, fields: Sequence[str]) -> set[str]:
    """Add the metadata's columns to the rows, and give its labels as it spells them."""
    key = layout.key or layout.columns.get("speaker", "speaker")
    entries = read_entries(layout.metadata, layout.sheets, key, layout.columns)
    labels = {entry.cells.get("label", "") for entry in entries}
    entries = [
        replace(own, cells=own.cells | {"label": layout.renamed(own.cells["label"])}) if "label" in own.cells else own
        for own in entries
    ]
    keyed_by, found = _looked_up(listed, layout, fields, entries)
    # With an id in two classes, a row belongs to the class that its sheet, its file or its label names.
    folders = {column_name(row[CLASS]) for row in listed.rows.values()} - {""}
    classes = folders | {column_name(layout.renamed(name)) for name in folders}
    has_own_labels = "label" not in fields and any("label" in entry.cells for entry in entries)
    missed, conflicts, unsettled, claims = {}, [], set(), defaultdict(set)
    for name, row in listed.rows.items():
        own_class = {column_name(row[CLASS]), column_name(layout.renamed(row[CLASS]))}
        own = [entry for entry in found[name] if _class_of(entry, classes) in (None, *own_class) or not row[CLASS]]
        if not own:
            missed[name] = "".join(f" ({entry.where} is of another class)" for entry in found[name][:1])
            continue
        try:
            listed.rows[name], open_columns = merged(row, own)
        except InputError as error:
            conflicts.append(f"{name}: {error}")
            continue
        unsettled |= open_columns
        for entry in own:
            claims[entry.where].add(column_name(row[FOLDERS] if has_own_labels else layout.renamed(row[CLASS])))
    refuse(conflicts, "Mend the metadata, or see --sheet, --label-map and --keyed-by.")
    # A list of patients alone would hand its labels and ages to the controls who have the same numbers.
    if layout.same_id == "two" or (has_own_labels and layout.same_id is None):
        shared = {where: sorted(own - {""} if not has_own_labels else own) for where, own in claims.items()}
        refuse(
            [f"{where} fits files in {some(list(map(repr, own)))}" for where, own in shared.items() if own[1:]], _SHARED
        )
    examples = some([repr(key) for key in dict.fromkeys(entry.key for entry in entries)], 3)
    hint = f"The metadata's {key!r} column has {examples or 'no value'}, and was matched by {keyed_by}. "
    unmatched(listed, layout, missed, "the metadata has no row for it", hint)
    for row in listed.rows.values():
        for column in unsettled:
            row.pop(column, None)
    listed.notes.append(f"Metadata: {len(claims)} of its {len(entries)} rows were joined, by {keyed_by}.")
    if unsettled:
        listed.notes.append(
            f"Left out: the columns {some(sorted(unsettled), 12)}, in which one {keyed_by} has two values."
        )
    return labels


def _looked_up(
    listed: Listed, layout: Layout, fields: Sequence[str], entries: Sequence[Entry]
) -> tuple[str, dict[str, list[Entry]]]:
    """What the key is, and each file's entries. Unless the layout says, it is the speaker if any of them fits."""
    if layout.keyed_by not in (None, _FILE, *fields):
        raise InputError(f"--keyed-by is {layout.keyed_by!r}; give file, or a column of the --pattern")
    for keyed_by in [layout.keyed_by] if layout.keyed_by else ["speaker"] * ("speaker" in fields) + [_FILE]:
        keys = {
            name: listed.files[name].name if keyed_by == _FILE else row[keyed_by] for name, row in listed.rows.items()
        }
        index = Index(entries, keys.values())
        found = {name: (keyed_by == _FILE and index[name]) or index[key] for name, key in keys.items()}
        if any(found.values()):
            if pairs := [f"{own} as {other}" for own, other in sorted(index.respelt.items())]:
                listed.notes.append(f"The metadata spells some ids otherwise: {some(pairs, 3)}.")
            return keyed_by, found
    return layout.keyed_by or ("speaker or file" if "speaker" in fields else _FILE), found


def _class_of(entry: Entry, classes: set[str]) -> str | None:
    return next((name for name in [column_name(entry.cells.get("label", "")), *entry.names] if name in classes), None)
