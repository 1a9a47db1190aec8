"""VOICED (Cesari et al. 2018): one sustained /a/ from each of 208 Italian speakers, as WFDB records at 8 kHz.

A record's diagnosis, sex and age stand in its header and in its info file. The info file has fewer mistakes.
"""

import re

from voxtune.data.audio.physionet import HEADER, HEADER_BYTES
from voxtune.data.corpora.listed import Listed
from voxtune.data.places import Place, local, reading
from voxtune.data.sheets import column_name
from voxtune.errors import some


def read(source: Place) -> Listed:
    listed, differing = Listed.under(source), []
    for name, place in listed.audio.items():
        if not re.fullmatch(rf"voice\d+\{HEADER}", place.name):
            listed.left_out[name] = "it is no record's header, such as voice001.hea"
            continue
        header = _fields(place, r"<(\w+)>:([^<\n]*)")
        info = _fields(listed.files.get(f"{name.removesuffix(HEADER)}-info.txt"), r"(?m)^(\w+):(.*)")
        in_header = header.get("diagnoses", "")
        diagnosis = info.get("diagnosis") or in_header
        if not diagnosis:
            listed.left_out[name] = "neither its header nor an info file gives a diagnosis"
        elif in_header and (in_header == "healthy") != (diagnosis == "healthy"):
            listed.left_out[name] = "its header and its info file disagree on whether it is healthy"
        else:
            differing += [place.stem] * (in_header.partition(" (")[0] not in ("", diagnosis.partition(" (")[0]))
            listed.rows[name] = {
                "speaker": place.stem,
                "label": "healthy" if diagnosis == "healthy" else "pathological",
                "task": "a",
                "sex": info.get("gender") or header.get("sex", ""),
                "age": info.get("age") or header.get("age", ""),
                "diagnosis": diagnosis.partition(" (")[0],
            }
    if differing:
        listed.notes.append(f"The info file's diagnosis is used where the header has another: {some(differing)}.")
    listed.positive, listed.credit = "pathological", "Cesari et al. 2018, PhysioNet, doi:10.13026/C25Q2N, ODC-By 1.0"
    return listed


def _fields(place: Place | None, pattern: str) -> dict[str, str]:
    if place is None:
        return {}
    with reading(place):
        text = local(place, HEADER_BYTES).read_text("latin-1")
    return {name.casefold(): column_name(value) for name, value in re.findall(pattern, text)}
