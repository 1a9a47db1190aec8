"""The work that is sent to a worker. No job holds a test label, a speaker's name or a path."""

import math
import tempfile
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from voxtune.arrays import Arrays, Floats, Ints, Mask, as_numbers
from voxtune.features.table import FeatureTable
from voxtune.features.workers import Shared
from voxtune.folder.records import Reading
from voxtune.method import handing
from voxtune.method.base import Classifier, Context, Method
from voxtune.method.pictures import picture_arrays
from voxtune.method.samples import Labelled, Unlabelled
from voxtune.method.space import Params
from voxtune.protocol.imbalance import Imbalance
from voxtune.protocol.units import Units
from voxtune.search.checkpoint import Checkpoint
from voxtune.search.watch import Paused, Pruned, Validation, Watch


@dataclass(frozen=True)
class Training:
    """A cell's training data."""

    labelled: Units
    labels: Ints
    inner: list[Mask]  # validation masks over `labelled`
    pool: Units


@dataclass
class Reply:
    """A job's result. A failure is one too, since Tune discards an actor that raises."""

    seconds: float = 0.0
    error: str = ""
    scores: list[float] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    arrays: Arrays = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    paused: Arrays | None = None  # a packed checkpoint, if the job is to go on


@dataclass(frozen=True)
class _Attempt:
    """One stretch of a job on one worker."""

    table: FeatureTable
    context: Context
    checkpoint: Checkpoint
    deadline: float
    per_session: bool

    def unlabelled(self, units: Units) -> Unlabelled:
        return handing.as_unlabelled(self.table, units, self.per_session)

    def labelled(self, units: Units, labels: Ints) -> Labelled:
        return handing.as_labelled(self.table, units, labels, self.per_session)

    def watch(self, validation: Validation | None = None) -> Watch:
        return Watch(self.checkpoint, self.deadline, validation)


@dataclass(frozen=True)
class Job(ABC):
    method: type[Method]
    table: Shared[FeatureTable]
    params: Params
    seed: int
    pretrained: Shared[Arrays] | None = field(default=None, kw_only=True)
    imbalance: Imbalance = field(default_factory=Imbalance, kw_only=True)
    pause_after_seconds: float = field(default=math.inf, kw_only=True)
    resumes: Shared[Arrays] | None = field(default=None, kw_only=True)

    def run(self, gpus: float = 0.0) -> Reply:
        started, checkpoint, is_paused, reply = time.perf_counter(), Checkpoint(), False, Reply()
        try:
            if self.resumes is not None:
                checkpoint = Checkpoint.unpacked(self.resumes.get())
            table, pretrained = self.table.get(), self.pretrained.get() if self.pretrained else {}
            context = Context(self.seed, gpus, self.method.resources.cpus, table.representation, table.widths)
            context = replace(context, pretrained=pretrained, imbalance=self.imbalance)
            deadline = started + self.pause_after_seconds
            reply = self._run(_Attempt(table, context, checkpoint, deadline, self.method.per_session))
        except (Paused, Pruned) as stop:
            is_paused = isinstance(stop, Paused)
        except Exception as error:  # not SystemExit: that is how a worker takes SIGTERM, and the job is retried
            reply.error, checkpoint.scores = f"{type(error).__name__}: {error}\n{traceback.format_exc()}", []
        checkpoint.seconds += time.perf_counter() - started
        if is_paused:
            return Reply(paused=checkpoint.packed())
        return replace(reply, seconds=checkpoint.seconds, scores=checkpoint.scores, readings=checkpoint.readings)

    @abstractmethod
    def _run(self, attempt: _Attempt) -> Reply: ...


@dataclass(frozen=True)
class Prepare(Job):
    """Compute a stage."""

    units: Units
    labels: Ints | None = None

    def _run(self, attempt: _Attempt) -> Reply:
        samples = attempt.unlabelled(self.units) if self.labels is None else attempt.labelled(self.units, self.labels)
        edited = attempt.table.edited and attempt.table.edited.among(self.units.recording)
        context = replace(attempt.context, edited=edited, epochs=attempt.watch())
        prepared = self.method().prepare(samples, self.params, context)
        return Reply(arrays=as_numbers(prepared, "a stage gives arrays of numbers, and {!r} is not one"))


@dataclass(frozen=True)
class Fit(Job):
    training: Shared[Training]
    prepared: Sequence[Shared[Arrays]]  # the stage, if there is one, for each fit that this job makes

    def _fit(self, attempt: _Attempt, labelled: Labelled, pool: Units, watch: Watch, number: int = 0) -> Classifier:
        context = replace(attempt.context, prepared=self.prepared[number].get() if self.prepared else {}, epochs=watch)
        return self.method().fit(labelled, attempt.unlabelled(pool), dict(self.params), context)

    def _fit_all(self, attempt: _Attempt) -> tuple[Classifier, Labelled]:
        training = self.training.get()
        labelled = attempt.labelled(training.labelled, training.labels)
        return self._fit(attempt, labelled, training.pool, attempt.watch()), labelled


@dataclass(frozen=True)
class Validate(Fit):
    """A trial: score the parameters on the inner folds, and stop after one that leaves it below its bar."""

    bars: list[float]
    epoch_bars: Sequence[float] = ()  # in the first inner fold

    def _run(self, attempt: _Attempt) -> Reply:
        scores, tallies = attempt.checkpoint.scores, attempt.checkpoint.tallies
        for number in range(len(scores), len(self.bars)):
            tallies.append(self._validate(attempt, number).tolist())
            scores.append(_uar(np.sum(tallies, axis=0)))
            if scores[-1] < self.bars[number]:
                break
        return Reply()

    def _validate(self, attempt: _Attempt, number: int) -> Floats:
        training = self.training.get()
        held = training.inner[number]
        pool = training.pool[~np.isin(training.pool.group, training.labelled.group[held])]
        labelled = attempt.labelled(training.labelled[~held], training.labels[~held])
        validation = attempt.labelled(training.labelled[held], training.labels[held])

        def tally(classifier: Classifier) -> Floats:
            probabilities = handing.predict(classifier, validation.inputs(), labelled.n_classes)
            first, means = handing.per_recording(validation.recording, probabilities)
            return _tally(validation.labels[first], means)

        watch = attempt.watch(Validation(number, lambda so_far: _uar(tally(so_far)), () if number else self.epoch_bars))
        return tally(self._fit(attempt, labelled, pool, watch, number))


@dataclass(frozen=True)
class Predict(Fit):
    """Refit on the whole budget and predict the test fold, once."""

    test: Units

    def _run(self, attempt: _Attempt) -> Reply:
        classifier, labelled = self._fit_all(attempt)
        samples = attempt.unlabelled(self.test).inputs()
        probabilities: Floats = handing.predict(classifier, samples, labelled.n_classes)
        segment = attempt.table.segments(self.test)
        return Reply(arrays={"recording": samples.recording, "segment": segment, "probabilities": probabilities})


@dataclass(frozen=True)
class Deliver(Fit):
    """Fit the final model, and send back its files and what its pictures show."""

    def _run(self, attempt: _Attempt) -> Reply:
        classifier, labelled = self._fit_all(attempt)
        with tempfile.TemporaryDirectory() as folder:
            classifier.save(Path(folder))
            self.method.classifier.load(Path(folder))  # a model that cannot be opened is a failure now
            paths = [path for path in Path(folder).rglob("*") if path.is_file()]
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return Reply(files=files, arrays=picture_arrays(classifier, labelled))


def _tally(labels: Ints, probabilities: Floats) -> Floats:
    """(2, classes): the hits, and the totals."""
    n_classes, is_hit = probabilities.shape[1], probabilities.argmax(axis=1) == labels
    return np.array([np.bincount(labels, is_hit, n_classes), np.bincount(labels, minlength=n_classes)])


def _uar(tally: Floats) -> float:
    hits, totals = tally[:, tally[1] > 0]
    return float(np.mean(hits / totals))
