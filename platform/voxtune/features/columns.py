"""A feature table's own columns."""

from dataclasses import dataclass

import pandas as pd

from voxtune.arrays import Floats
from voxtune.data.corpus import Corpus
from voxtune.data.numbers import numbers_in
from voxtune.data.sheets import column_name
from voxtune.errors import some
from voxtune.features.representation import FromColumns

TABLE = "table"  # in place of an input's name


@dataclass(frozen=True)
class TableColumns(FromColumns):
    """The named columns in this order, with NaN where a cell is empty."""

    names: tuple[str, ...]

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.names

    def unavailable(self, rows: pd.DataFrame) -> str | None:
        missing = [repr(name) for name in self.names if column_name(name) not in rows]
        return f"they lack the column {some(missing)}" if missing else None

    def columns_in(self, rows: pd.DataFrame) -> list[str]:
        return list(self.names)

    def encode(self, rows: pd.DataFrame) -> Floats:
        return numbers_in(rows, self.names)


def encoded(corpus: Corpus, n_recordings: int, representation: FromColumns) -> Floats:
    """(n_recordings, width) for the corpus's first recordings. A table's numbers were read along with it."""
    if isinstance(representation, TableColumns) and corpus.table is not None:
        return corpus.table.values[:n_recordings]
    return representation.encode(corpus.recordings.iloc[:n_recordings].set_index("row"))
