"""Which rows of a manifest or table a dataset scores, which only join the pool, and which are left out as bad."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from voxtune.data.filters import Filter, matches
from voxtune.data.metadata import KNOWN, Problem, one_spelling
from voxtune.data.places import Place
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, refuse, suggest

_SCORED, _ALIKE, _OTHER, UNUSED = range(4)  # the second are the unlabelled rows that match `labelled`


@dataclass(frozen=True)
class Wanted:
    """What a dataset asks of its file."""

    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    labelled: Filter = field(default_factory=dict)
    unlabelled: Filter | None = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    skip_bad: bool = False


@dataclass(frozen=True)
class SkippedRow:
    row: int
    label: str
    reason: str


@dataclass(frozen=True)
class Selection:
    rows: pd.DataFrame  # the known columns and `row`: the scored rows, then the others with their labels emptied
    n_scored: int
    n_alike: int  # the rows that match `labelled` come first
    classes: tuple[str, ...]


def roles_of(path: Place, table: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    """Each row's `role`, and its `label` if it is scored."""
    selected = matches(table, wanted.labelled, f"{path}: `labelled`")
    is_extra = selected & bool(wanted.labelled)
    if wanted.unlabelled is not None:
        is_extra |= matches(table, wanted.unlabelled, f"{path}: `unlabelled`")
    labels = _renamed(table["label"], wanted.label_map, f"{path}: `label_map`")
    role = np.select([selected & (labels != "").to_numpy(), is_extra & selected, is_extra], range(UNUSED), UNUSED)
    return pd.DataFrame({"role": role, "label": labels.where(role == _SCORED, "")})


def skipped_rows(
    path: Place, roles: pd.DataFrame, faults: Sequence[Problem], doubts: Sequence[Problem], skip_bad: bool
) -> list[SkippedRow]:
    """Refuse all that is wrong at once, or leave out the rows with faults. A doubt takes the user's decision."""
    reasons = dict(reversed(faults))
    labels = dict(zip(roles.index, roles["label"], strict=True))
    obstacle = obstacle_to_skipping(labels, reasons, skip_bad, "row", ", or `skip_bad: true` in the dataset")
    problems = sorted([*doubts, *(faults if obstacle else ())])
    refuse([f"{path} row {row}: {problem}" for row, problem in problems], obstacle)
    return [SkippedRow(row, labels[row], reasons[row]) for row in sorted(reasons)]


def obstacle_to_skipping[Key](
    labels: Mapping[Key, str], bad: Collection[Key], skip_bad: bool, unit: str, otherwise: str = ""
) -> str:
    """What to tell a user whose `bad` rows or files cannot be left out. Empty if they can."""
    if lost := sorted(set(labels.values()) - {label for key, label in labels.items() if key not in bad} - {""}):
        return f"Every {unit} of the class {lost[0]!r} is bad, so they cannot be left out."
    return f"To leave out the bad {unit}s ({len(bad)}), give --skip-bad{otherwise}." if bad and not skip_bad else ""


def select(path: Place, table: pd.DataFrame, roles: pd.DataFrame, order: str) -> Selection:
    """Each part is sorted by the column `order`, so that the order of the file's rows changes no result."""
    rows = table[[name for name in KNOWN if name in table]].assign(label=roles["label"])
    role = roles["role"][table.index]
    parts = [rows[role == own].sort_values(order, kind="stable") for own in (_SCORED, _ALIKE, _OTHER)]
    classes = tuple(sorted(set(parts[0]["label"])))
    if len(classes) < 2:
        raise InputError(
            f"{path}: a study needs two classes or more, and the scored rows have "
            f"{'only ' + repr(classes[0]) if classes else 'no label'}; check the labels and `labelled`"
        )
    return Selection(pd.concat(parts).reset_index(names="row"), len(parts[0]), len(parts[0]) + len(parts[1]), classes)


def _renamed(labels: pd.Series[str], label_map: Mapping[str, str], where: str) -> pd.Series[str]:
    known = set(labels) - {""}
    if absent := [old for old in label_map if column_name(old) not in map(column_name, known)]:
        raise InputError(f"{where} names the label {absent[0]!r}, which no row has; {suggest(absent[0], known)}")
    new = {column_name(old): tidied(label) for old, label in label_map.items()}
    return one_spelling(labels.map({label: new.get(column_name(label), label) for label in set(labels)}))
