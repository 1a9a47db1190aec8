"""A dataset ready for planning: its recordings, classes, bandwidth and linked speakers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from voxtune.arrays import Ints, Mask
from voxtune.data import bandwidth
from voxtune.data.audio import AudioInfo, describe
from voxtune.data.cache import Cache
from voxtune.data.manifest import OPTIONAL, REQUIRED, column_name, read_manifest
from voxtune.errors import InputError, refuse, some, suggest

Filter = Mapping[str, Sequence[str]]
_NEGATIVE_WORDS = {"healthy", "control", "controls", "normal", "hc", "h", "n", "negative", "no", "false", "0"}


@dataclass(frozen=True)
class Corpus:
    """The recordings that a dataset uses: the `n_scored` scored ones first, each part sorted by item.

    `recordings` has the manifest's known columns (`path` as `item`), its `row`, and AudioInfo's fields.
    """

    manifest: Path
    recordings: pd.DataFrame
    n_scored: int
    classes: tuple[str, ...]
    lowest_rate_hz: int
    left_out: Sequence[tuple[str, str]] = ()  # the speaker and audio hash of the manifest's other rows

    @property
    def band_rate_hz(self) -> int:
        return bandwidth.band_rate_hz(self.lowest_rate_hz)

    @cached_property
    def labels(self) -> Ints:
        """(n_scored,) indices into `classes`."""
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(self.scored["label"])))

    @property
    def scored(self) -> pd.DataFrame:
        return self.recordings.iloc[: self.n_scored]

    @cached_property
    def speakers(self) -> Ints:
        """(n,) a number for each recording's speaker, counted in the order of the recordings."""
        return pd.factorize(self.recordings["speaker"])[0]

    @cached_property
    def sounds(self) -> Ints:
        """(n,) a number that recordings share when their audio is identical."""
        return pd.factorize(self.recordings["audio_hash"])[0]

    @cached_property
    def groups(self) -> Ints:
        """(n,) a number that speakers share when identical audio links them. No split parts a group."""
        pairs = np.array([*self.recordings[["speaker", "audio_hash"]].to_numpy(), *self.left_out], object)
        n, (speakers, sounds) = len(pairs), (pd.factorize(column)[0] for column in pairs.T)
        links = coo_array((np.ones(n), (speakers, n + sounds)), shape=(2 * n, 2 * n))
        return pd.factorize(connected_components(links, directed=False)[1][self.speakers])[0]

    def positive_class(self, wanted: str | None) -> str | None:
        """The class that sensitivity is about: `wanted`, or of two classes the one not named like a control."""
        if wanted is None:
            ranked = sorted(self.classes, key=lambda name: name.casefold() not in _NEGATIVE_WORDS)
            return ranked[1] if len(ranked) == 2 else None
        for name in self.classes:
            if name.casefold() == wanted.strip().casefold():
                return name
        raise InputError(f"{self.manifest}: `positive: {wanted}` is no label; {suggest(wanted, self.classes)}")


def load_corpus(
    manifest: Path,
    *,
    columns: Mapping[str, str],
    labelled: Filter,
    unlabelled: Filter | None,
    sample_rate_hz: int | None,
    cache: Cache,
) -> Corpus:
    """Read a manifest, select its rows and check every selected file."""
    table = read_manifest(manifest, columns)
    selected = _matches(table, labelled, f"{manifest}: `labelled`")
    is_scored = selected & (table["label"] != "").to_numpy()
    is_extra = selected & bool(labelled)
    if unlabelled is not None:
        is_extra |= _matches(table, unlabelled, f"{manifest}: `unlabelled`")
    is_extra &= ~is_scored
    classes = tuple(sorted(set(table["label"][is_scored])))
    if len(classes) < 2:
        raise InputError(
            f"{manifest}: a study needs two classes or more, and the scored rows have "
            f"{'only ' + repr(classes[0]) if classes else 'no label'}; check the labels and `labelled`"
        )
    known = [name for name in REQUIRED + OPTIONAL if name in table]
    parts = [table[is_scored], table[is_extra].assign(label="")]
    rows = pd.concat([part[known].sort_values("path") for part in parts]).rename(columns={"path": "item"})
    rows = rows.reset_index(names="row")
    found = _describe_all(rows["item"], manifest, cache)
    refuse(
        [
            f"{manifest} row {row}: {item} {error}"
            for row, item, error in zip(rows["row"], rows["item"], found, strict=True)
            if isinstance(error, str)
        ]
    )
    recordings = rows.join(pd.DataFrame(asdict(info) for info in found if isinstance(info, AudioInfo)))
    lowest = bandwidth.lowest_rate_hz(recordings, sample_rate_hz, str(manifest))
    # A row that the study leaves out may still show that two speaker ids are one person.
    rest = table[~(is_scored | is_extra)]
    others = zip(rest["speaker"], _describe_all(rest["path"], manifest, cache), strict=True)
    left_out = [(speaker, info.audio_hash) for speaker, info in others if isinstance(info, AudioInfo)]
    return Corpus(manifest, recordings, int(is_scored.sum()), classes, lowest, left_out)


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


def _describe_all(items: Iterable[str], manifest: Path, cache: Cache) -> list[AudioInfo | str]:
    """Each file's description, or what is wrong with it."""

    def attempt(item: str) -> AudioInfo | str:
        try:
            return describe(manifest.parent / item, cache)
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(min(16, os.cpu_count() or 1)) as threads:
        return list(threads.map(attempt, items))
