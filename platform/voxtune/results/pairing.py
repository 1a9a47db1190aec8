"""Which datasets and speakers two runs share, or why their data differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voxtune.errors import InputError, some
from voxtune.results.saved import DatasetFacts
from voxtune.results.side import Side

_LEAST_SHARED = 0.5  # of either run's speakers


@dataclass(frozen=True)
class Paired:
    """One dataset in two runs. `predictions` have a `side`, 0 or 1, and a speaker has one name on both."""

    name: str
    facts: DatasetFacts
    curves: list[pd.DataFrame]
    predictions: pd.DataFrame

    @property
    def has_same_cells(self) -> bool:
        tested = self.predictions[["side", "speaker", "repeat", "fold"]].drop_duplicates()
        in_both = tested.duplicated(["speaker", "repeat", "fold"], keep=False)
        return bool(in_both.groupby(tested["side"]).all().any())  # one may have more repeats


def paired(old: Side, new: Side, notes: list[str]) -> Iterator[Paired]:
    """What is left out is added to the `notes`."""
    if old.is_nameless or new.is_nameless:
        old, new = old.nameless(), new.nameless()
    if old.unit != new.unit:
        raise InputError(f"the runs cannot be compared: one's budgets count {old.unit}, and the other's {new.unit}")
    for names in _dataset_names(old, new, notes):
        sides, name, facts = [old.only(names[0]), new.only(names[1])], names[1], new.datasets[names[1]]
        _check_alike(name, old.datasets[names[0]], facts)
        _check_speakers(name, sides[0].speakers, sides[1].speakers, old.is_nameless)
        tables = [_under_digests(side).assign(side=number) for number, side in enumerate(sides)]
        if not len(tables[0]):
            notes.append(f"{name}: every cell of the baseline has failed.")
            continue
        both = _on_tested_by_both(name, tables, facts, notes) if len(tables[1]) else tables[0]
        yield Paired(name, facts, [side.curves for side in sides], both)


def _on_tested_by_both(name: str, tables: list[pd.DataFrame], facts: DatasetFacts, notes: list[str]) -> pd.DataFrame:
    """A hold-out or a cross-corpus test scores only some of its speakers."""
    ours, theirs = (table["speaker"].unique() for table in tables)
    tested = np.intersect1d(ours, theirs)
    both = pd.concat([table[table["speaker"].isin(tested)] for table in tables], ignore_index=True)
    counts = both.groupby("label")["speaker"].nunique().reindex(facts.classes, fill_value=0)
    sizes = f"{name}: the runs have tested {len(ours)} and {len(theirs)} speakers"
    if counts.min() < 2 or len(tested) < _LEAST_SHARED * min(len(ours), len(theirs)):
        raise InputError(
            f"{sizes}, and only {len(tested)} are the same, too few to compare. "
            "Give them one test corpus, or one hold-out and seed."
        )
    if len(tested) < max(len(ours), len(theirs)):
        notes.append(f"{sizes}, and are compared on the {len(tested)} that they share. Both may train on others.")
    return both


def _dataset_names(old: Side, new: Side, notes: list[str]) -> list[tuple[str, str]]:
    """By name, unless each run has only one."""
    ours, theirs = (
        [name for name in side.curves["dataset"].unique() if not side.datasets[name].shuffle] for side in (old, new)
    )
    if len(ours) == len(theirs) == 1:
        return [(ours[0], theirs[0])]
    if not set(ours) & set(theirs):
        raise InputError(
            f"the runs are on different data: the baseline has {some(ours)}, and the new run {some(theirs)}"
        )
    notes += [f"The dataset {name} is in one run only." for name in sorted(set(ours) ^ set(theirs))]
    return [(name, name) for name in ours if name in theirs]


def _check_alike(name: str, was: DatasetFacts, now: DatasetFacts) -> None:
    if was.split != now.split:
        raise InputError(
            f"{name}: the runs cannot be compared, since one is split by {was.split} and one by {now.split}"
        )
    if was.classes != now.classes:
        raise _different(name, f"one has the classes {some(was.classes)}, and the other {some(now.classes)}")


def _check_speakers(name: str, ours: pd.DataFrame, theirs: pd.DataFrame, is_nameless: bool) -> None:
    by_name, by_content = ours.merge(theirs, on="speaker"), ours.merge(theirs, on="recordings")
    shared = set(by_content["recordings"])
    if is_nameless and not shared:
        raise _different(name, "their scored recordings differ. If they share most speakers, compare their folders")
    is_changed = ~by_name["recordings_x"].isin(shared) & ~by_name["recordings_y"].isin(shared)
    if changed := by_name["speaker"][is_changed].tolist():
        raise _different(name, f"speaker {some(changed)} has other audio, rows or features in one")
    if relabelled := by_content["speaker_y"][~by_content["labels_y"].isin(ours["labels"])].unique().tolist():
        who = f"{len(relabelled)} speakers" if is_nameless else f"speaker {some(relabelled)}"
        raise _different(name, f"the labels of {who} differ")
    sizes = [own["recordings"].nunique() for own in (ours, theirs)]
    if len(shared) < _LEAST_SHARED * max(sizes):
        raise _different(name, f"they share only {len(shared)} speakers, of {sizes[0]} and {sizes[1]}")


def _different(name: str, reason: str) -> InputError:
    return InputError(f"{name}: the runs are on different data, since {reason}")


def _under_digests(side: Side) -> pd.DataFrame:
    digests = side.speakers.set_index("speaker")["recordings"]
    return side.predictions.assign(speaker=side.predictions["speaker"].map(digests))
