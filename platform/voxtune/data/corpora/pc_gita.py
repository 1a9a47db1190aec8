"""PC-GITA (Orozco-Arroyave et al. 2014): 50 Colombian speakers with Parkinson's disease and 50 controls.

AVPEPUDEA0001 is a patient and AVPEPUDEAC0001 a control: the numbers overlap, so the whole code is the speaker.
"""

import re

from voxtune.data.corpora.listed import Listed
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, read_sheet
from voxtune.errors import InputError

_CODE = re.compile(r"AVPEPUDEA(C?)\d{4}", re.IGNORECASE)
_TASKS = ("vowels", "modulated vowels", "ddk analysis", "monologue", "read text", "sentences", "sentences2", "words")
_CLASS_FOLDERS = {"hc": "healthy", "control": "healthy", "pd": "parkinson", "patologicas": "parkinson"}
_SKIPPED_FOLDERS = {
    "con normalizar": "it is a normalised copy of another file",
    "las que sobraron": "it is among the spare takes (las que sobraron)",
}
_WORKBOOK, _SHEET, _KEY = "PCGITA_metadata.xlsx", "PD+HC", "RECODING ORIGINAL NAME"
_COLUMNS = ("sex", "age", "updrs", "updrs-speech", "h/y")


def read(source: Place) -> Listed:
    listed = Listed.under(source)
    people = _people(listed)
    for name, place in listed.audio.items():
        folders = [column_name(part.replace("_", " ")) for part in [source.name, *name.split("/")[:-1]]]
        code = _CODE.match(place.name)
        label = "healthy" if code and code[1] else "parkinson"
        if skipped := [reason for folder, reason in _SKIPPED_FOLDERS.items() if folder in folders]:
            listed.left_out[name] = skipped[0]
        elif code is None:
            listed.left_out[name] = "its name does not start with a speaker's code, such as AVPEPUDEA0001"
        elif any(_CLASS_FOLDERS.get(folder, label) != label for folder in folders[1:]):
            listed.left_out[name] = "its code and its folder disagree on its class"
        else:
            speaker = code[0].upper()
            listed.rows[name] = {"speaker": speaker, "label": label, "task": _task(folders)} | people.get(speaker, {})
    if unknown := len({row["speaker"] for row in listed.rows.values()} - people.keys()):
        listed.notes.append(f"Speakers without age and sex: {unknown}. They come from a *{_WORKBOOK} in the source.")
    listed.positive, listed.tasks = "parkinson", ("vowels/a",)
    listed.credit = "PC-GITA, Orozco-Arroyave et al. 2014, by agreement with its owners"
    return listed


def _task(folders: list[str]) -> str:
    """The folders from the task's own down, such as `vowels/a`, without those that tell the class."""
    first = next((place for place, folder in enumerate(folders) if folder in _TASKS), 1)
    return "/".join(folder for folder in folders[first:] if folder not in (*_CLASS_FOLDERS, "sin normalizar"))


def _people(listed: Listed) -> dict[str, dict[str, str]]:
    people: dict[str, dict[str, str]] = {}
    for path in (own for own in listed.files.values() if own.name.casefold().endswith(_WORKBOOK.casefold())):
        cells = read_sheet(path, _KEY, _SHEET).cells
        for row, own in zip(cells.index, cells.to_dict("records"), strict=True):
            about = {name: own[name] for name in _COLUMNS if name in own}
            code = _CODE.match(own[column_name(_KEY)])
            if code and people.setdefault(code[0].upper(), about) != about:
                raise InputError(f"{path} row {row}: another row or workbook says otherwise of {code[0]}; remove one")
    return people
