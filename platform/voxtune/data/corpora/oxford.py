"""Little et al. 2007: 22 features of about six phonations a subject, three quarters of them with Parkinson's disease.

The subject is inside `name`, as in phon_R01_S07_3, and the label `status` stands among the features.
"""

import re

import pandas as pd

from voxtune.data.corpora.imported import Imported, decoded, features_of, published_file, unpublished
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, read_sheet
from voxtune.errors import InputError, refuse

_FEATURES = [
    *(f"MDVP:{name}" for name in ("Fo(Hz)", "Fhi(Hz)", "Flo(Hz)", "Jitter(%)", "Jitter(Abs)", "RAP", "PPQ")),
    *("Jitter:DDP", "MDVP:Shimmer", "MDVP:Shimmer(dB)", "Shimmer:APQ3", "Shimmer:APQ5", "MDVP:APQ", "Shimmer:DDA"),
    *("NHR", "HNR", "RPDE", "DFA", "spread1", "spread2", "D2", "PPE"),
]


def read(source: Place) -> Imported:
    path = published_file(source, "parkinsons.data")
    sheet = read_sheet(path, "name")
    cells, headers = sheet.cells, {column_name(header): header for header in _FEATURES}
    if missing := [header for header in ["status", *_FEATURES] if column_name(header) not in cells]:
        raise InputError(f"{path} lacks the column {missing[0]!r}; give parkinsons.data as published")
    speaker = cells["name"].str.extract(r"^phon_R\d+_(S\d+)_\d+$", re.IGNORECASE)[0].str.upper()
    refuse(
        [
            f"{path} row {row}: the name {name!r} does not show its subject, as phon_R01_S07_3 does"
            for row, name in cells["name"][speaker.isna()].items()
        ]
    )
    label = decoded(path, cells["status"], "status", {"0": "healthy", "1": "parkinson"})
    notes = unpublished(sheet, {"name", "status", *headers})
    features = features_of(path, cells[list(headers)], headers)
    credit = "Little et al. 2007, doi:10.24432/C59C74"
    return Imported(pd.DataFrame({"speaker": speaker, "label": label}).join(features), "parkinson", credit, notes)
