"""The work that is sent to a worker. No job holds a test label, a speaker's name or a path."""

import tempfile
import time
import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from voxtune.arrays import Floats, Ints, Mask, as_numbers
from voxtune.features.table import FeatureTable
from voxtune.method import handing
from voxtune.method.base import Arrays, Classifier, Context, Method
from voxtune.method.samples import Labelled
from voxtune.method.space import Params
from voxtune.protocol.units import Units

T_co = TypeVar("T_co", covariant=True)


class Shared(Protocol[T_co]):
    """A value that is stored once and fetched wherever a job needs it."""

    def get(self) -> T_co: ...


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
    arrays: Arrays = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Job(ABC):
    method: type[Method]
    table: Shared[FeatureTable]
    params: Params
    seed: int

    def run(self, device: str) -> Reply:
        started = time.perf_counter()
        try:
            reply = self._run(Context(self.seed, device, self.method.resources.cpus))
        except Exception as error:  # not SystemExit: that is how a worker takes SIGTERM, and the job is retried
            reply = Reply(error=f"{type(error).__name__}: {error}\n{traceback.format_exc()}")
        reply.seconds = time.perf_counter() - started
        return reply

    @abstractmethod
    def _run(self, context: Context) -> Reply: ...


@dataclass(frozen=True)
class Prepare(Job):
    """Compute a stage."""

    units: Units

    def _run(self, context: Context) -> Reply:
        prepared = self.method().prepare(handing.as_unlabelled(self.table.get(), self.units), self.params, context)
        return Reply(arrays=as_numbers(prepared, "a stage gives arrays of numbers, and {!r} is not one"))


@dataclass(frozen=True)
class Fit(Job):
    training: Shared[Training]
    prepared: Shared[Arrays] | None

    def _fit(self, table: FeatureTable, labelled: Labelled, pool: Units, context: Context) -> Classifier:
        if self.prepared is not None:
            context = Context(context.seed, context.device, context.threads, self.prepared.get())
        return self.method().fit(labelled, handing.as_unlabelled(table, pool), dict(self.params), context)

    def _fit_all(self, table: FeatureTable, context: Context) -> tuple[Classifier, int]:
        training = self.training.get()
        labelled = handing.as_labelled(table, training.labelled, training.labels)
        return self._fit(table, labelled, training.pool, context), labelled.n_classes


@dataclass(frozen=True)
class Validate(Fit):
    """A trial: score the parameters on the inner folds, and stop after one that leaves it below its bar."""

    bars: list[float]

    def _run(self, context: Context) -> Reply:
        table, training = self.table.get(), self.training.get()
        n_classes = int(training.labels.max()) + 1
        hits, totals, scores = np.zeros(n_classes), np.zeros(n_classes), []
        for held, bar in zip(training.inner, self.bars, strict=True):
            pool = training.pool[~np.isin(training.pool.group, training.labelled.group[held])]
            labelled = handing.as_labelled(table, training.labelled[~held], training.labels[~held])
            validation = handing.as_labelled(table, training.labelled[held], training.labels[held])
            probabilities = handing.predict(self._fit(table, labelled, pool, context), validation.inputs(), n_classes)
            first, means = handing.per_recording(validation.recording, probabilities)
            labels = validation.labels[first]
            hits += np.bincount(labels, means.argmax(axis=1) == labels, n_classes)
            totals += np.bincount(labels, minlength=n_classes)
            scores.append(float(np.mean(hits[totals > 0] / totals[totals > 0])))
            if scores[-1] < bar:
                break
        return Reply(scores=scores)


@dataclass(frozen=True)
class Predict(Fit):
    """Refit on the whole budget and predict the test fold, once."""

    test: Units

    def _run(self, context: Context) -> Reply:
        table = self.table.get()
        classifier, n_classes = self._fit_all(table, context)
        samples = handing.as_unlabelled(table, self.test).inputs()
        probabilities: Floats = handing.predict(classifier, samples, n_classes)
        segment = table.segments(self.test)
        return Reply(arrays={"recording": samples.recording, "segment": segment, "probabilities": probabilities})


@dataclass(frozen=True)
class Deliver(Fit):
    """Fit the final model and send back its files."""

    def _run(self, context: Context) -> Reply:
        classifier, _ = self._fit_all(self.table.get(), context)
        with tempfile.TemporaryDirectory() as folder:
            classifier.save(Path(folder))
            self.method.classifier.load(Path(folder))  # a model that cannot be opened is a failure now
            paths = [path for path in Path(folder).rglob("*") if path.is_file()]
            return Reply(files={path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})
