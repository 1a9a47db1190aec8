"""What MLflow calls to load a final model. Every saved model names this module."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from voxtune.folder.final import FinalModel

ANY_RATE = "any_rate"


class Served:
    def __init__(self, model: FinalModel) -> None:
        self._model = model

    def predict(self, rows: Any, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        table = pd.DataFrame(rows)
        # MLflow takes a dict of lists of text for one row.
        if len(table) == 1 and (lists := [name for name, cell in table.iloc[0].items() if isinstance(cell, list)]):
            table = table.explode(lists, ignore_index=True)
        return self._model.predict(table, any_rate=bool(params and params.get(ANY_RATE)))


def _load_pyfunc(data_path: str) -> Served:
    return Served(FinalModel(Path(data_path)))
