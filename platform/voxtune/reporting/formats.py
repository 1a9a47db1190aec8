"""A table as text for a page, as CSV, as Markdown and as LaTeX. In each, a user's text stays text."""

import re

import numpy as np
import pandas as pd

from voxtune.reporting.blocks import IN_PLACE_OF_FIGURES, Score, Table
from voxtune.reporting.spreadsheet import as_csv
from voxtune.results.curves import spelt
from voxtune.results.intervals import Interval

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~#!@]|:(?=/)|(?<=www)\.")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break they would be its argument
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$"},
}


def text_of(cell: object) -> str:
    if isinstance(cell, Score):
        return spelt(cell.interval, "+" * cell.is_difference) + cell.mark
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.3f}"
    return " ".join(str(cell).split())


def rows_of(table: Table) -> list[list[str]]:
    """The header, and then the rows."""
    return [list(map(text_of, row)) for row in [table.cells.columns, *table.cells.astype(object).to_numpy()]]


def is_wordy(table: Table) -> list[bool]:
    """For each column, whether it holds no figures, and so is set to the left."""
    return [
        place == 0
        or any(isinstance(cell, str) and not cell[:1].isdigit() and cell not in IN_PLACE_OF_FIGURES for cell in cells)
        for place, (_, cells) in enumerate(table.cells.items())
    ]


def files_of(table: Table) -> dict[str, bytes]:
    return {kind: write(table).encode() for kind, write in (("csv", _csv), ("md", _markdown), ("tex", _latex))}


def _caption(table: Table) -> str:
    return text_of(f"{table.title}. {table.remark} {f'Note: {table.note}.' * bool(table.note)}")


def _csv(table: Table) -> str:
    """A score is three columns of numbers, and one more for its marks."""
    columns = []
    for name, cells in table.cells.items():
        if not any(isinstance(cell, Score) for cell in cells):
            columns.append(cells)
            continue
        intervals = [cell.interval if isinstance(cell, Score) else Interval() for cell in cells]
        numbers = pd.DataFrame(intervals, cells.index, [name, f"{name} low", f"{name} high"]).round(6)
        marks = [cell.mark.strip() if isinstance(cell, Score) else text_of(cell) for cell in cells]
        columns += [numbers[own] for own in numbers] + [pd.Series(marks, cells.index, name=f"{name} mark")] * any(marks)
    return as_csv(
        pd.concat(columns + [pd.Series(table.note, table.cells.index, name="note")] * bool(table.note), axis=1)
    )


def _markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    header, *rows = ([escaped(cell) for cell in row] for row in rows_of(table))
    rule = ["---" if wordy else "---:" for wordy in is_wordy(table)]
    return "\n".join([escaped(_caption(table)), "", *(f"| {' | '.join(row)} |" for row in [header, rule, *rows]), ""])


def _latex(table: Table) -> str:
    escapes = str.maketrans(_LATEX)
    header, *rows = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows_of(table))
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize",
        rf"\caption{{{_caption(table).translate(escapes)}}}",
        rf"\begin{{tabular}}{{{''.join('l' if wordy else 'r' for wordy in is_wordy(table))}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        *(r"\end{tabular}", r"\end{table}", ""),
    ]
    return "\n".join(lines)
