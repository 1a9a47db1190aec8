"""What a report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from voxtune.results.intervals import Interval

WITHHELD, NOT_REACHED = "too few", "not reached"
IN_PLACE_OF_FIGURES = (WITHHELD, NOT_REACHED, "skipped", "failed", "pending", "")


@dataclass(frozen=True)
class Score:
    """A table's cell that is a number with its interval."""

    interval: Interval
    is_difference: bool = False
    mark: str = ""


@dataclass(frozen=True)
class Table:
    """Cells are text, numbers or Scores. The first column names the rows."""

    name: str  # of its files
    title: str
    cells: pd.DataFrame
    remark: str = ""
    note: str = ""  # the dataset's


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    files: dict[str, bytes]  # by format; the page shows the first
    remark: str = ""
    shows_patients: bool = False


@dataclass(frozen=True)
class Text:
    """Paragraphs, or a list."""

    lines: Sequence[str]
    is_list: bool = False
    nameless: Sequence[str] | None = None  # in their place where no file or speaker may be named


Block = Table | Picture | Text


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Chapter:
    title: str
    folder: str  # of its tables and figures
    sections: Sequence[Section]
