"""The `start` and `end` columns, and the speakers whom a shared stretch of audio links."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from voxtune.data.audio.sound import Span
from voxtune.data.metadata import Problem
from voxtune.data.numbers import read_numbers

COLUMNS = ("start", "end")
_CLOCK = re.compile(r"(?:([0-9]{1,2}):)?([0-9]{1,3}):([0-5][0-9](?:[.,][0-9]+)?)")


class Stretch(NamedTuple):
    """The samples of one file's audio that a row gives to a speaker."""

    source: str
    first: int
    last: int
    speaker: str


def spans_in(rows: pd.DataFrame, doubt_points: bool = False) -> tuple[list[Span], list[Problem]]:
    """Each row's, and the rows in which it cannot be read."""
    if not {*COLUMNS} & {*rows}:
        return [Span()] * len(rows), []
    cells = rows.reindex(columns=list(COLUMNS)).astype("str").fillna("").map(str.strip)
    clocked = cells.map(_seconds_on_clock).to_numpy(float)
    numbers = read_numbers(cells.mask(~np.isnan(clocked), ""), doubt_points)
    problems = numbers.problems(cells, dict(zip(COLUMNS, COLUMNS, strict=True)), ", in seconds or as m:ss")
    times = np.where(np.isnan(clocked), numbers.values, clocked).tolist()
    spans = [Span(0.0 if np.isnan(start) else start, None if np.isnan(end) else end) for start, end in times]
    problems += [
        (row, f"its excerpt runs from {span.start:g} to {span.end or 0:g}; `start` must be 0 or more, and below `end`")
        for row, span in zip(rows.index, spans, strict=True)
        if not 0 <= span.start < (np.inf if span.end is None else span.end)
    ]
    return spans, problems


def item_of(path: str, span: Span) -> str:
    end = "" if span.end is None else f"{span.end:.12g}"
    return path if span == Span() else f"{path}#{span.start:.12g}-{end}"


def overlaps(stretches: Iterable[Stretch]) -> Iterator[tuple[str, str]]:
    """Each one's speaker, and a name that it shares with those that it overlaps."""
    source, reach, name = "", 0, ""
    for own in sorted(stretches):
        if own.source != source or own.first >= reach:
            source, reach, name = own.source, 0, f"{own.source} {own.first}"
        reach = max(reach, own.last)
        yield own.speaker, name


def _seconds_on_clock(text: str) -> float:
    if not (clock := _CLOCK.fullmatch(text)):
        return np.nan
    return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 9)
