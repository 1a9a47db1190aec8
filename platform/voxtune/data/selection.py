"""Which rows of a manifest or table a dataset scores, and which only join the pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from voxtune.arrays import Mask
from voxtune.data.metadata import KNOWN, one_spelling
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, some, suggest

Filter = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Selection:
    rows: pd.DataFrame  # the known columns and `row`: the scored rows, then the others with their labels emptied
    n_scored: int
    n_alike: int  # the rows that match `labelled` come first
    classes: tuple[str, ...]


def select(
    path: Path,
    table: pd.DataFrame,
    labelled: Filter,
    unlabelled: Filter | None,
    label_map: Mapping[str, str],
    order: str,
) -> Selection:
    """Each part is sorted by the column `order`, so that the order of the file's rows changes no result."""
    selected = _matches(table, labelled, f"{path}: `labelled`")
    is_extra = selected & bool(labelled)
    if unlabelled is not None:
        is_extra |= _matches(table, unlabelled, f"{path}: `unlabelled`")
    table = table.assign(label=_mapped(table["label"], label_map, f"{path}: `label_map`"))
    is_scored = selected & (table["label"] != "").to_numpy()
    is_extra &= ~is_scored
    classes = tuple(sorted(set(table["label"][is_scored])))
    if len(classes) < 2:
        raise InputError(
            f"{path}: a study needs two classes or more, and the scored rows have "
            f"{'only ' + repr(classes[0]) if classes else 'no label'}; check the labels and `labelled`"
        )
    known = [name for name in KNOWN if name in table]
    parts = [table[is_scored], *(table[is_extra & alike].assign(label="") for alike in (selected, ~selected))]
    rows = pd.concat([part[known].sort_values(order, kind="stable") for part in parts]).reset_index(names="row")
    return Selection(rows, len(parts[0]), len(parts[0]) + len(parts[1]), classes)


def _mapped(labels: pd.Series[str], label_map: Mapping[str, str], where: str) -> pd.Series[str]:
    known = set(labels) - {""}
    if absent := [old for old in label_map if column_name(old) not in map(column_name, known)]:
        raise InputError(f"{where} names the label {absent[0]!r}, which no row has; {suggest(absent[0], known)}")
    new = {column_name(old): tidied(label) for old, label in label_map.items()}
    return one_spelling(labels.map({label: new.get(column_name(label), label) for label in set(labels)}))


def _matches(table: pd.DataFrame, wanted: Filter, where: str) -> Mask:
    selected = np.ones(len(table), bool)
    for header, values in wanted.items():
        if column_name(header) not in table:
            raise InputError(f"{where} names the unknown column {header!r}; {suggest(header, table.columns)}")
        cells = table[column_name(header)]
        folded = cells.str.casefold()
        if absent := [value for value in values if not (folded == value.casefold()).any()]:
            hint = suggest(absent[0], set(cells))
            raise InputError(f"{where} wants {header} {some(absent)}, which no row has; {hint}")
        selected &= folded.isin([value.casefold() for value in values]).to_numpy()
    return selected
