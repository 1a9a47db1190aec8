"""Following a fit from epoch to epoch: noting its losses, scoring it, and stopping it."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from voxtune.arrays import Arrays, as_numbers
from voxtune.folder.records import VALIDATION_UAR, Reading
from voxtune.method.base import Classifier
from voxtune.method.epochs import Epochs
from voxtune.search.checkpoint import Checkpoint


class Paused(BaseException):
    """The job has run for long enough to be worth saving. Like `Pruned`, it passes a method's `except Exception`."""


class Pruned(BaseException):
    pass


@dataclass(frozen=True)
class Validation:
    inner_fold: int
    score: Callable[[Classifier], float]
    bars: Sequence[float]  # by epoch, for the best score so far


class Watch(Epochs):
    """Watches one fit, and keeps the job's checkpoint current."""

    def __init__(self, checkpoint: Checkpoint, deadline: float, validation: Validation | None = None) -> None:
        self._checkpoint, self._deadline, self._validation = checkpoint, deadline, validation
        self.done, self.state = checkpoint.epochs, checkpoint.state
        checkpoint.epochs, checkpoint.state = 0, {}

    def ended(
        self,
        losses: Mapping[str, float],
        state: Callable[[], Arrays] | None = None,
        classifier: Callable[[], Classifier] | None = None,
    ) -> None:
        self.done += 1
        self.note(losses)
        if self._validation is not None and classifier is not None:
            self._validate(self._validation, classifier())
        if state is not None and time.perf_counter() >= self._deadline:
            self._checkpoint.epochs = self.done
            self._checkpoint.state = as_numbers(state(), "a state is arrays of numbers, and {!r} is not one")
            raise Paused

    def note(self, values: Mapping[str, float]) -> None:
        if odd := [name for name in values if not (name.isascii() and name.isidentifier())]:
            raise ValueError(f"{odd[0]!r} cannot name a loss; use letters, digits and underscores")
        inner_fold = None if self._validation is None else self._validation.inner_fold
        self._checkpoint.readings += [
            Reading(inner_fold, self.done - 1, name, float(value))
            for name, value in values.items()
            if math.isfinite(value)
        ]

    def _validate(self, validation: Validation, classifier: Classifier) -> None:
        score = validation.score(classifier)
        self.note({VALIDATION_UAR: score})
        if self.done <= len(validation.bars):
            best = max(reading.value for reading in self._checkpoint.readings if reading.metric == VALIDATION_UAR)
            if best < validation.bars[self.done - 1]:
                self._checkpoint.scores.append(score)
                raise Pruned
