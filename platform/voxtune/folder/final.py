"""A final model in use: it classifies new recordings exactly as the study's test recordings were."""

import functools
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits

from voxtune.arrays import Array, Floats, Ints
from voxtune.data.audio.files import AudioFile, opened_bytes
from voxtune.data.audio.signal import Signal
from voxtune.data.audio.sound import NO_SOUND, Cut, Hearing, Span, heard
from voxtune.data.corpus import sessions_of
from voxtune.data.excerpts import item_of, spans_in
from voxtune.data.s3 import S3Path, fetch
from voxtune.data.sheets import column_name, tidied
from voxtune.errors import InputError, refuse
from voxtune.features.columns import TableColumns
from voxtune.features.encoder import Encoder, Extract
from voxtune.features.representation import FromAudio, FromColumns, Representation
from voxtune.features.table import FeatureTable
from voxtune.features.views import columns_of, encoders_in, joined, views_in
from voxtune.folder.models import ModelCard, classifier_of, encoder_file, method_and_features
from voxtune.method import handing
from voxtune.progress import QUIET, Progress
from voxtune.protocol.units import WHOLE, SegmentGrid, Units


class FinalModel:
    def __init__(self, data: Path) -> None:
        self.card = ModelCard.read(data)
        method, self.features = method_and_features(data, self.card)
        self.per_session = method.per_session
        self.reads = self.card.reads
        if isinstance(self.features, FromColumns) and not self.reads:  # an early card does not list them
            self.reads = self.features.columns_in(pd.DataFrame({"sex": ["f"], "age": ["0"]}))
        self._classifier = classifier_of(data, self.card, method)
        views = [] if isinstance(self.features, FromColumns) else views_in(self.features)
        self._views = [(view, _extractor(view, encoder_file(data, place))) for place, view in enumerate(views)]
        self._lock = threading.Lock()  # a server calls from several threads, which no method is asked to bear

    def predict(
        self, rows: pd.DataFrame, any_rate: bool = False, progress: Progress = QUIET, spans: Sequence[Span] = ()
    ) -> pd.DataFrame:
        """`predicted` and `p_<class>` for each row: a `path`, a file's bytes as `audio`, or the method's columns.

        `start` and `end` select an excerpt, unless they have been read as `spans`. With `any_rate`, audio that lacks
        part of the model's bandwidth is classified all the same.
        """
        if not len(rows):
            raise InputError("there are no rows to classify")
        named = rows.rename(columns=lambda header: column_name(str(header)))
        if named.columns.has_duplicates:
            raise InputError(f"two columns are named {named.columns[named.columns.duplicated()][0]!r}; rename one")
        sessions = self._sessions(named)
        # Only an encoder's products are large enough to share. After a small one, the other threads would just spin.
        with self._lock, threadpool_limits(None if encoders_in(self.features) else 1, "blas"):
            if isinstance(self.features, FromColumns):
                probabilities = self._of_columns(self.features, named.astype(object).fillna(""), sessions)
            else:
                probabilities = self._of_audio(named, spans or _spans_in(named), sessions, any_rate, progress)
        table = pd.DataFrame(probabilities, index=rows.index, columns=[f"p_{name}" for name in self.card.classes])
        table.insert(0, "predicted", np.array(self.card.classes)[probabilities.argmax(axis=1)])
        return table

    def _sessions(self, rows: pd.DataFrame) -> Ints:
        if not self.per_session:
            return np.arange(len(rows))
        keys = rows.reindex(columns=["speaker", "session"]).reset_index(drop=True).astype("str").fillna("").map(tidied)
        if (keys["speaker"] == "").any():
            raise InputError("this model classifies whole sessions: give each row a `speaker`, and a `session` if any")
        return sessions_of(keys)

    def _of_columns(self, features: FromColumns, rows: pd.DataFrame, sessions: Ints) -> Floats:
        if reason := features.mismatch(self.card.coding, rows):
            raise InputError(f"this model cannot classify these rows: {reason}")
        values = features.encode(rows)
        if isinstance(features, TableColumns):
            blank = rows.index[np.flatnonzero(np.isnan(values).all(axis=1))]
            refuse([f"row {row}: all its features are empty; remove it" for row in blank])
        return self._classify(list(values[:, None]), [0.0] * len(rows), sessions)

    def _of_audio(
        self, rows: pd.DataFrame, spans: Sequence[Span], sessions: Ints, any_rate: bool, progress: Progress
    ) -> Floats:
        if len({"path", "audio"} & {*rows}) != 1:
            raise InputError("this model takes audio: give either a `path` column, or files' bytes as `audio`")
        files = rows["path" if "path" in rows else "audio"].tolist()
        names = list(map(str, files)) if "path" in rows else [f"the audio of row {row}" for row in rows.index]
        fetch([file for file in files if isinstance(file, S3Path)])
        cuts, problems = [], []
        for name, file, span in zip(names, files, spans, strict=True):  # this costs little, and classifying may not
            try:
                cuts.append(self._cut(file, span, any_rate))
            except InputError as error:
                problems.append(f"{item_of(name, span)} {error}")
        refuse(problems)
        probabilities = np.empty((len(rows), len(self.card.classes)))
        with progress.step("Classifying", len(rows), "recordings") as step:
            for own in pd.Series(sessions).groupby(sessions).indices.values():
                features, seconds = zip(*(self._extract(files[row], cuts[row]) for row in own), strict=True)
                probabilities[own] = self._classify(features, seconds, sessions[own])
                step.advance(len(own))
        return probabilities

    def _cut(self, file: object, span: Span, any_rate: bool) -> Cut:
        with _opened(file) as signal:
            sound, rate_hz = heard(signal, span, Hearing(self.card.channel, self.card.trim_silence)), signal.rate_hz
        if not sound.power:
            raise InputError(NO_SOUND)
        needed_hz = min(self.card.band_rate_hz, max(view.highest_rate_hz for view, _ in self._views))
        if rate_hz < needed_hz and not any_rate:
            raise InputError(
                f"is sampled at {rate_hz} Hz; the model needs {needed_hz} or more, and would "
                f"take the empty band for the voice. Train with `sample_rate: {rate_hz}` in the dataset, "
                "or insist with --any-rate."
            )
        return sound.cut

    def _extract(self, file: object, cut: Cut) -> tuple[Array, float]:
        """Its features, and its seconds."""
        with _opened(file) as signal:
            waveform = functools.lru_cache(maxsize=1)(functools.partial(cut.waveform, signal))
            band_hz = self.card.band_rate_hz
            columns = [columns_of(view, extract(waveform(view.rates_hz(band_hz)))) for view, extract in self._views]
            return joined(columns), (cut.last - cut.first) / signal.rate_hz

    def _classify(self, features: Sequence[Array], seconds: Sequence[float], sessions: Ints) -> Floats:
        table = FeatureTable.of(self.features, enumerate(features), np.array(seconds), SegmentGrid(**self.card.grid))
        index = np.arange(len(features))
        units = Units(index, np.full(len(index), WHOLE), index, index, sessions, np.zeros_like(index))
        samples = handing.as_unlabelled(table, units, self.per_session).inputs()
        probabilities = handing.predict(self._classifier, samples, len(self.card.classes))
        return handing.per_recording(samples.recording, probabilities)[1]


def _spans_in(rows: pd.DataFrame) -> list[Span]:
    spans, faults = spans_in(rows)
    refuse([f"row {row}: {fault}" for row, fault in faults])
    return spans


def _opened(file: object) -> AbstractContextManager[Signal]:
    """Text is a path on this machine, so that a served model's clients cannot use its credentials for S3."""
    if isinstance(file, bytes):
        return opened_bytes(file)
    if not isinstance(file, str | Path | S3Path) or "\0" in str(file):
        raise InputError("is neither a path nor a file's bytes")
    return AudioFile.at(Path(file) if isinstance(file, str) else file).opened()


def _extractor(view: Representation, weights: Path) -> Extract:
    if isinstance(view, Encoder):
        return view.load(load_file(weights), on_gpu=True)
    assert isinstance(view, FromAudio)
    return view.extract
