"""A dataset ready for planning: its recordings, classes, bandwidth and linked speakers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from voxtune.arrays import Floats, Ints, Mask
from voxtune.data import bandwidth
from voxtune.data.excerpts import Stretch, overlaps
from voxtune.data.places import Place
from voxtune.data.selection import SkippedRow
from voxtune.errors import InputError, suggest

_NEGATIVE_WORDS = {"healthy", "control", "controls", "normal", "hc", "h", "n", "negative", "no", "false", "0"}


@dataclass(frozen=True)
class TableFeatures:
    names: list[str]
    values: Floats  # (recordings, names), with NaN where a cell is empty
    left_out: dict[str, str]  # the other columns that are no metadata, each with the reason


@dataclass(frozen=True)
class Corpus:
    """The recordings that a dataset uses, or a table's rows, with the `n_scored` scored ones first.

    The first `n_alike` match the `labelled` filter. `recordings` has the known metadata columns, `item`, the
    file's `row`, `content_hash` and `seconds`; and for audio, the `clip` and AudioInfo's other fields.
    """

    path: Place  # of the manifest or table
    recordings: pd.DataFrame
    n_scored: int
    n_alike: int
    classes: tuple[str, ...]
    lowest_rate_hz: int  # 0 for a table
    left_out: Sequence[tuple[str, str]] = ()  # more pairs of a speaker and a content hash, from the whole file
    table: TableFeatures | None = None
    tested: Mask | None = None  # (n,) in a cross-corpus test, the rows of the other corpus
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # the columns that no method is given, by `row`
    stretches: Sequence[Stretch] = ()  # of all the manifest's rows
    skipped: Sequence[SkippedRow] = ()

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
    def sessions(self) -> Ints:
        return sessions_of(self.recordings)

    @cached_property
    def tasks(self) -> Ints:
        """(n,) a number for each recording's task. Without that column, there is one."""
        names = self.recordings.reindex(columns=["task"], fill_value="")["task"]
        return pd.factorize(names.str.casefold(), sort=True)[0]

    @cached_property
    def contents(self) -> Ints:
        """(n,) a number that recordings share when their audio or features are identical."""
        return pd.factorize(self.recordings["content_hash"])[0]

    @cached_property
    def groups(self) -> Ints:
        """(n,) a number that speakers share when identical or overlapping content links them. No split parts one."""
        from scipy.sparse import coo_array, csgraph  # slow to import, and only planning needs it

        own = self.recordings[["speaker", "content_hash"]].to_numpy()
        pairs = np.array([*own, *self.left_out, *overlaps(self.stretches)], object)
        n, (speakers, contents) = len(pairs), (pd.factorize(column)[0] for column in pairs.T)
        links = coo_array((np.ones(n), (speakers, n + contents)), shape=(2 * n, 2 * n))
        return pd.factorize(csgraph.connected_components(links, directed=False)[1][self.speakers])[0]

    def positive_class(self, wanted: str | None) -> str | None:
        """The class that sensitivity is about: `wanted`, or else the one not named like a control."""
        if wanted is None:
            return not_a_control(self.classes)
        for name in self.classes:
            if name.casefold() == wanted.strip().casefold():
                return name
        raise InputError(f"{self.path}: `positive: {wanted}` is no label; {suggest(wanted, self.classes)}")


def not_a_control(classes: Sequence[str]) -> str | None:
    """Of two classes, the one not named like a control, or else the last."""
    ranked = sorted(classes, key=lambda name: name.casefold() not in _NEGATIVE_WORDS)
    return ranked[1] if len(ranked) == 2 else None


def sessions_of(rows: pd.DataFrame) -> Ints:
    """(n,) a number for each row's session. Without that column, a speaker has one."""
    keys = [name for name in ("speaker", "session") if name in rows]
    return rows.groupby(keys, sort=False).ngroup().to_numpy()
