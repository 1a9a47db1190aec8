"""Any folder of recordings: class subfolders or a pattern of names, and metadata to join."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from voxtune.data.corpora.joining import Entry, Index, merged, read_entries
from voxtune.data.corpora.listed import Listed
from voxtune.data.corpora.patterns import AmbiguousNameError, Pattern
from voxtune.data.metadata import KNOWN
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, refuse, some, suggest

_FILE = "file"
_CLASS = "{class}"  # while a row is built: the class that its path gives, as it is spelt there
_SKIP = "Such files are often one whole class. Mend that, or leave them out with --skip-unmatched."
_NO_SPEAKER = (
    "nothing says who speaks in each file, and folds must keep speakers apart. Give a --pattern such as "
    "'{label}/{speaker}_{task}.wav' or '{label}/{speaker}/*'; or --metadata with --column speaker=HEADER; "
    "or, if nobody was recorded twice, --speaker-per-file."
)


@dataclass(frozen=True)
class Layout:
    """How a folder says what its files are."""

    pattern: str | None = None
    metadata: Sequence[str] = ()
    sheets: Sequence[str] = ()
    key: str | None = None
    keyed_by: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    speaker_per_file: bool = False
    same_id: str | None = None
    skip_unmatched: bool = False

    def __post_init__(self) -> None:
        if self.same_id not in (None, "one", "two"):
            raise InputError(f"--same-id is {self.same_id!r}; give one, for one person, or two")
        if not self.metadata and (self.sheets or self.key or self.keyed_by or self.columns):
            raise InputError("--sheet, --key, --keyed-by and --column are about --metadata, which is not given")
        if unknown := [name for name in self.columns if name not in KNOWN or name == "path"]:
            raise InputError(f"--column names {unknown[0]!r}, which is not voxtune's; {suggest(unknown[0], KNOWN[1:])}")

    def renamed(self, label: str) -> str:
        return tidied(
            next((new for old, new in self.label_map.items() if column_name(old) == column_name(label)), label)
        )


def read(source: Place, layout: Layout) -> Listed:
    listed = Listed.under(source)
    fields = _from_paths(listed, layout)
    labels = {row[_CLASS] for row in listed.rows.values()}
    if layout.metadata:
        labels |= _join(listed, layout, fields)
    if absent := [old for old in layout.label_map if column_name(old) not in map(column_name, labels)]:
        raise InputError(f"--label-map names {absent[0]!r}, which is no label; {suggest(absent[0], labels - {''})}")
    if not any("label" in row for row in listed.rows.values()):
        unplaced = [name for name, row in listed.rows.items() if not row[_CLASS]]
        if len(unplaced) == len(listed.rows):
            raise InputError(
                f"nothing in {source} gives a label. Put each class in a subfolder, or give a --pattern with "
                "{label}, or --metadata with --column label=HEADER."
            )
        _unmatched(listed, layout, dict.fromkeys(unplaced, ""), "it is in no class's subfolder")
        for row in listed.rows.values():
            row["label"] = layout.renamed(row[_CLASS])
    elif "label" not in fields:  # then the subfolders may as well be tasks
        for row in listed.rows.values():
            row[_CLASS] = row.get("label", "")
    _name_speakers(listed, layout)
    _part_namesakes(listed, layout.same_id)
    for row in listed.rows.values():
        del row[_CLASS]
    if others := listed.other_files():
        listed.notes.append(f"Not taken as audio: {others}.")
    return listed


def _from_paths(listed: Listed, layout: Layout) -> list[str]:
    """Start each file's row, and give the pattern's columns."""
    pattern, missed, unclear = Pattern(layout.pattern or "*"), [], []
    for name in listed.audio:
        try:
            columns = pattern.columns_of(name)
        except AmbiguousNameError as error:
            unclear.append(f"{name}: {error}")
            continue
        if columns is None:
            missed.append(name)
            continue
        listed.rows[name] = columns | {_CLASS: columns.get("label", tidied(name.partition("/")[0]) * ("/" in name))}
        if "label" in columns:
            listed.rows[name]["label"] = layout.renamed(columns["label"])
    refuse(unclear, "Say in the pattern what a column may hold, as in {speaker:[^_]+} or {speaker:[0-9]+}.")
    _unmatched(listed, layout, dict.fromkeys(missed, ""), f"it does not fit the pattern {pattern.text!r}")
    return pattern.fields


def _unmatched(listed: Listed, layout: Layout, details: Mapping[str, str], reason: str, hint: str = "") -> None:
    for name in details:
        listed.rows.pop(name, None)
        listed.left_out[name] = reason
    if not layout.skip_unmatched or not listed.rows:
        count = f"That is {len(details)} of the {len(listed.audio)} audio files. "
        refuse([f"{name}: {reason}{own}" for name, own in details.items()], count + hint + _SKIP * bool(listed.rows))


def _join(listed: Listed, layout: Layout, fields: Sequence[str]) -> set[str]:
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
    folders = {column_name(row[_CLASS]) for row in listed.rows.values()} - {""}
    classes = folders | {column_name(layout.renamed(name)) for name in folders}
    missed, conflicts, unsettled, claims = {}, [], set(), defaultdict(set)
    for name, row in listed.rows.items():
        own_class = {column_name(row[_CLASS]), column_name(layout.renamed(row[_CLASS]))}
        own = [entry for entry in found[name] if _class_of(entry, classes) in (None, *own_class) or not row[_CLASS]]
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
            claims[entry.where].add(column_name(row[_CLASS]))
    has_own_labels = "label" not in fields and any("label" in entry.cells for entry in entries)
    if layout.same_id == "two" and not has_own_labels:
        conflicts += [f"{where} fits two people; give it a label" for where, own in claims.items() if len(own) > 1]
    refuse(conflicts, "Mend the metadata, or see --sheet, --label-map and --keyed-by.")
    examples = some([repr(key) for key in dict.fromkeys(entry.key for entry in entries)], 3)
    hint = f"The metadata's {key!r} column has {examples or 'no value'}, and was matched by {keyed_by}. "
    _unmatched(listed, layout, missed, "the metadata has no row for it", hint)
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


def _name_speakers(listed: Listed, layout: Layout) -> None:
    is_given = any("speaker" in row for row in listed.rows.values())
    if is_given and layout.speaker_per_file:
        raise InputError("the pattern or the metadata names the speakers, so leave out --speaker-per-file")
    if not is_given and not layout.speaker_per_file:
        raise InputError(_NO_SPEAKER)
    for name, row in listed.rows.items():
        row.setdefault("speaker", tidied(listed.files[name].stem) * layout.speaker_per_file)
    nameless = [name for name, row in listed.rows.items() if not row["speaker"]]
    _unmatched(listed, layout, dict.fromkeys(nameless, ""), "its speaker is empty")


def _part_namesakes(listed: Listed, same_id: str | None) -> None:
    """Two classes that are numbered from 1 share ids, and so does a patient who was recorded after therapy."""
    origins: dict[str, set[str]] = defaultdict(set)
    for row in listed.rows.values():
        origins[row["speaker"]].add(column_name(row[_CLASS]) if row.get("label") else "")
    shared = {speaker: sorted(own) for speaker, own in origins.items() if len(own - {""}) > 1}
    if shared and same_id is None:
        examples = some([f"{speaker!r} ({', '.join(filter(None, own))})" for speaker, own in shared.items()], 8)
        raise InputError(
            f"these speaker ids are in more than one class: {examples}. If each is one person, as before and after "
            "therapy, give --same-id one. If the classes number their speakers separately, give --same-id two."
        )
    if same_id == "two":
        if unclear := [repr(speaker) for speaker, own in shared.items() if "" in own]:
            raise InputError(f"the id {some(unclear)} is two people, and has files without a label; whose are those?")
        for row in (row for row in listed.rows.values() if row["speaker"] in shared):
            row["speaker"] = f"{column_name(row[_CLASS])}-{row['speaker']}"
    if shared:
        outcome = "one person" if same_id == "one" else "two people, with the class in front of the id"
        listed.notes.append(f"Ids in more than one class: {len(shared)}, each taken as {outcome}.")
