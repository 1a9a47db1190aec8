"""Tsanas 2014: 310 features of 9 phonations by each of 14 people with Parkinson's disease, in voice therapy.

The workbook has the features, the label and the subject on three sheets, row by row.
"""

import pandas as pd

from voxtune.data.corpora.imported import Imported, decoded, features_of, numbered, published_file, unpublished
from voxtune.data.places import Place
from voxtune.data.sheets import Sheet, column_name, read_sheet
from voxtune.errors import InputError

_FIRST_FEATURE, _LAST_FEATURE = "Jitter->F0_abs_dif", "det_TKEO_std4_10_coef"
_LABEL = "Binary class 1=acceptable, 2=unacceptable"
_SUBJECT, _AGE, _SEX = "Subject_index", "Age", "Gender, 0->Male, 1->Female"


def read(source: Place) -> Imported:
    path = published_file(source, "LSVT_voice_rehabilitation.xlsx")
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path} is not the published workbook (.xlsx), which alone says whose each row is")
    data = read_sheet(path, _LAST_FEATURE, "Data")
    response, subjects = read_sheet(path, _LABEL, "Binary response"), read_sheet(path, _SUBJECT, "Subject demographics")
    if len(sizes := {len(sheet.cells) for sheet in (data, response, subjects)}) > 1:
        raise InputError(f"{path}: its sheets have {min(sizes)} to {max(sizes)} rows, so they cannot be matched")
    # Copies circulate with the label added to the features' sheet.
    first, last = (_column(path, data, header).name for header in (_FIRST_FEATURE, _LAST_FEATURE))
    published = data.cells.loc[:, first:last]
    label = decoded(path, _column(path, response, _LABEL), "class", {"1": "acceptable", "2": "unacceptable"})
    about = {
        "speaker": numbered(path, _column(path, subjects, _SUBJECT)).to_numpy(),
        "label": label.to_numpy(),
        "sex": decoded(path, _column(path, subjects, _SEX), "gender", {"0": "m", "1": "f"}).to_numpy(),
        "age": _column(path, subjects, _AGE).to_numpy(),
    }
    notes = ["The label belongs to the phonation and each speaker has both, so there are no scores per speaker."]
    notes += unpublished(data, published.columns)
    table = pd.DataFrame(about, published.index).join(features_of(path, published, data.headers))
    return Imported(table, "unacceptable", "Tsanas 2014, doi:10.24432/C52S4Z", notes)


def _column(path: Place, sheet: Sheet, header: str) -> pd.Series[str]:
    if column_name(header) not in sheet.cells:
        raise InputError(f"{path} lacks the column {header!r}; give the workbook as published")
    return sheet.cells[column_name(header)]
