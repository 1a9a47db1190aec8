"""Leaving out of an import the files that are no usable audio, and the copies."""

import re

from voxtune.data.audio.description import NO_SOUND_DB
from voxtune.data.audio.sound import CANCELLED, NO_SOUND, Hearing, Span
from voxtune.data.cache import Cache
from voxtune.data.corpora.listed import Listed
from voxtune.data.recordings import describe_all
from voxtune.data.selection import obstacle_to_skipping
from voxtune.errors import refuse
from voxtune.progress import Progress

_ODD = re.compile(r"[\\\0-\x1f\ud800-\udfff]")  # the last in a name that is not UTF-8, as from an old archive


def drop_bad(listed: Listed, skip_bad: bool, cache: Cache, progress: Progress) -> None:
    places = [listed.files[name] for name in listed.rows]
    found = describe_all(places, [Span()] * len(places), Hearing(), cache, progress)
    faults = {
        name: own if isinstance(own, str) else NO_SOUND
        for name, own in zip(listed.rows, found, strict=True)
        if (own != CANCELLED if isinstance(own, str) else own.level_db == NO_SOUND_DB)  # the study can choose a channel
    }
    faults |= {name: "has a name that a manifest cannot hold; rename it" for name in listed.rows if _ODD.search(name)}
    labels = {name: row["label"] for name, row in listed.rows.items()}
    if obstacle := obstacle_to_skipping(labels, faults, skip_bad, "file"):
        refuse([f"{name} {fault}" for name, fault in faults.items()], obstacle)
    for name, fault in faults.items():
        listed.leave_out(name, f"it {fault.partition(';')[0]}")


def drop_copies(listed: Listed) -> None:
    first: dict[tuple[str, ...], str] = {}
    for name, row in list(listed.rows.items()) if listed.once_by else ():
        if first.setdefault(tuple(row[column] for column in listed.once_by), name) != name:
            listed.leave_out(name, f"another folder or format has the same {' and '.join(listed.once_by)}")
