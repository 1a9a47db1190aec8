"""The Saarbrücken Voice Database: three vowels at four pitches and a sentence, from some 2,000 German speakers.

A file's number is its session. `summary.csv`, or each archive's `overview.csv`, says whose that is.
"""

import re
from collections.abc import Iterable

from voxtune.data.corpora.dates import ages_between
from voxtune.data.corpora.imported import decoded, numbered
from voxtune.data.corpora.listed import EGG, Listed
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, read_sheet
from voxtune.errors import InputError

_NAME = re.compile(r"0*(\d+)-([aiu]_(?:n|l|h|lhl)|phrase|iau)(-egg)?", re.IGNORECASE)
_SUMMARIES = ("summary.csv", "overview.csv")
_NEEDED = ("AufnahmeID", "SprecherID", "AufnahmeTyp")


def read(source: Place) -> Listed:
    listed = Listed.under(source)
    if not (summaries := [place for place in listed.files.values() if place.name.casefold() in _SUMMARIES]):
        raise InputError(f"{source} holds no {' or '.join(_SUMMARIES)}, which alone says whose each session is")
    sessions = _sessions(summaries)
    for name, place in sorted(listed.audio.items(), key=lambda own: own[1].suffix.casefold() != ".nsp"):
        if not (parts := _NAME.fullmatch(place.stem)):
            listed.left_out[name] = "its name is not a session and a task, such as 1580-a_n"
        elif parts[3]:
            listed.left_out[name] = EGG
        elif (task := parts[2].casefold()) == "iau":
            listed.left_out[name] = "it is the take from which the vowels were cut"
        elif parts[1] not in sessions:
            listed.left_out[name] = "no summary lists its session, so its speaker is unknown"
        else:
            listed.rows[name] = sessions[parts[1]] | {"task": task}
    if silent := len(sessions.keys() - {row["session"] for row in listed.rows.values()}):
        listed.notes.append(f"Listed sessions without audio here: {silent}.")
    if ageless := len({row["session"] for row in listed.rows.values() if not row["age"]}):
        listed.notes.append(f"Sessions without an age, since a date is missing or cannot be read: {ageless}.")
    listed.positive, listed.tasks, listed.once_by = "pathological", ("phrase", "a_n"), ("session", "task")
    listed.credit = "M. Pützer and W. J. Barry, Saarland University, doi:10.5281/zenodo.16874898, CC BY 4.0"
    return listed


def _sessions(summaries: Iterable[Place]) -> dict[str, dict[str, str]]:
    sessions: dict[str, dict[str, str]] = {}
    for path in summaries:
        cells = read_sheet(path, _NEEDED[0]).cells
        if missing := [header for header in _NEEDED if column_name(header) not in cells]:
            raise InputError(f"{path} lacks the column {missing[0]!r}; give the file as published")
        dates = cells.reindex(columns=["geburtsdatum", "aufnahmedatum"], fill_value="").astype("str")
        cells = cells.assign(
            age=ages_between(path, dates["geburtsdatum"], dates["aufnahmedatum"]),
            session=numbered(path, cells["aufnahmeid"], "session"),
            speaker=numbered(path, cells["sprecherid"], "speaker"),
            label=decoded(path, cells["aufnahmetyp"].str.casefold(), "type", {"n": "healthy", "p": "pathological"}),
        )
        for row, own in zip(cells.index, cells.to_dict("records"), strict=True):
            about = {name: own[name] for name in ("speaker", "session", "label")} | {
                "sex": own.get("geschlecht", "").casefold().replace("w", "f"),
                "age": own["age"],
                "diagnosis": own.get("pathologien", ""),
            }
            first = sessions.setdefault(own["session"], about)
            if (first["speaker"], first["label"]) != (about["speaker"], about["label"]):
                raise InputError(
                    f"{path} row {row}: another row gives session {own['session']} another speaker or type"
                )
    return sessions
