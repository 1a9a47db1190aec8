"""How a long fit tells voxtune of its progress, and takes up where it stopped."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from voxtune.arrays import Arrays

if TYPE_CHECKING:
    from voxtune.method.base import Classifier


class Epochs:
    """Outside a study, this does nothing.

    A fit that is resumed finds `done` above 0, and in `state` what it gave after that many epochs.
    """

    done: int = 0
    state: Arrays = {}

    def ended(
        self,
        losses: Mapping[str, float],
        state: Callable[[], Arrays] | None = None,
        classifier: Callable[[], Classifier] | None = None,
    ) -> None:
        """Call this after each epoch. It does not return if the trial is pruned, or stops to be saved.

        `state` gives all that is needed to go on; without it, the fit is never stopped to be saved. `classifier`
        gives the model as it stands, for voxtune to score on a trial's validation speakers.
        """

    def note(self, values: Mapping[str, float]) -> None:
        """Record further figures at the latest epoch."""
