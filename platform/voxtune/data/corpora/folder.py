"""Any folder of recordings: class subfolders or a pattern of names, and metadata to join."""

from collections import defaultdict

from voxtune.data.corpora.joining import join_metadata
from voxtune.data.corpora.layout import CLASS, FOLDERS, Layout, unmatched
from voxtune.data.corpora.listed import Listed
from voxtune.data.corpora.patterns import AmbiguousNameError, Pattern
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, refuse, some, suggest

_NO_SPEAKER = (
    "nothing says who speaks in each file, and folds must keep speakers apart. Give a --pattern such as "
    "'{label}/{speaker}_{task}.wav' or '{label}/{speaker}/*'; or --metadata with --column speaker=HEADER; "
    "or, if nobody was recorded twice, --speaker-per-file."
)


def read(source: Place, layout: Layout) -> Listed:
    listed = Listed.under(source)
    fields = _from_paths(listed, layout)
    labels = {row[CLASS] for row in listed.rows.values()}
    if layout.metadata:
        labels |= join_metadata(listed, layout, fields)
    if absent := [old for old in layout.label_map if column_name(old) not in map(column_name, labels)]:
        raise InputError(f"--label-map names {absent[0]!r}, which is no label; {suggest(absent[0], labels - {''})}")
    if not any("label" in row for row in listed.rows.values()):
        unplaced = [name for name, row in listed.rows.items() if not row[CLASS]]
        if len(unplaced) == len(listed.rows):
            raise InputError(
                f"nothing in {source} gives a label. Put each class in a subfolder, or give a --pattern with "
                "{label}, or --metadata with --column label=HEADER."
            )
        unmatched(listed, layout, dict.fromkeys(unplaced, ""), "it is in no class's subfolder")
        for row in listed.rows.values():
            row["label"] = layout.renamed(row[CLASS])
    elif "label" not in fields:  # then the subfolders may as well be tasks
        unlisted = [name for name, row in listed.rows.items() if "label" not in row]
        unmatched(listed, layout, dict.fromkeys(unlisted, ""), "its metadata is on no sheet with a label column")
        for row in listed.rows.values():
            row[CLASS] = row["label"]
    _name_speakers(listed, layout)
    _part_namesakes(listed, layout.same_id)
    for row in listed.rows.values():
        del row[CLASS], row[FOLDERS]
    if others := listed.other_files():
        listed.notes.append(f"Not taken as audio: {others}.")
    return listed


def _from_paths(listed: Listed, layout: Layout) -> list[str]:
    """Start each file's row, and give the pattern's columns."""
    pattern, missed, unclear = Pattern(layout.pattern or "*"), [], []
    for name in listed.audio:
        try:
            found = pattern.read(name)
        except AmbiguousNameError as error:
            unclear.append(f"{name}: {error}")
            continue
        if found is None:
            missed.append(name)
            continue
        columns, folders = found
        listed.rows[name] = columns | {CLASS: columns.get("label", folders.partition("/")[0]), FOLDERS: folders}
        if "label" in columns:
            listed.rows[name]["label"] = layout.renamed(columns["label"])
    refuse(unclear, "Say in the pattern what a column may hold, as in {speaker:[^_]+} or {speaker:[0-9]+}.")
    unmatched(listed, layout, dict.fromkeys(missed, ""), f"it does not fit the pattern {pattern.text!r}")
    return pattern.fields


def _name_speakers(listed: Listed, layout: Layout) -> None:
    is_given = any("speaker" in row for row in listed.rows.values())
    if is_given and layout.speaker_per_file:
        raise InputError("the pattern or the metadata names the speakers, so leave out --speaker-per-file")
    if not is_given and not layout.speaker_per_file:
        raise InputError(_NO_SPEAKER)
    for name, row in listed.rows.items():
        row.setdefault("speaker", tidied(listed.files[name].stem) * layout.speaker_per_file)
    nameless = [name for name, row in listed.rows.items() if not row["speaker"]]
    unmatched(listed, layout, dict.fromkeys(nameless, ""), "its speaker is empty")


def _part_namesakes(listed: Listed, same_id: str | None) -> None:
    """Two classes that are numbered from 1 share ids, and so does a patient who was recorded after therapy."""
    origins: dict[str, set[str]] = defaultdict(set)
    for row in listed.rows.values():
        origins[row["speaker"]].add(column_name(row[CLASS]) if row.get("label") else "")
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
        # Folders that --label-map joins may hold one patient twice, so an id is parted only between final classes.
        for row in (row for row in listed.rows.values() if row["speaker"] in shared):
            row["speaker"] = f"{column_name(row['label'])}-{row['speaker']}"
    if shared:
        outcome = "one person" if same_id == "one" else "one person a class, with the class in front of the id"
        listed.notes.append(f"Ids in more than one class: {len(shared)}, each taken as {outcome}.")
