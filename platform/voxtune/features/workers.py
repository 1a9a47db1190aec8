"""Where features are computed, and the batches of work that go there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from voxtune.arrays import Array, Arrays
from voxtune.data.waveform import Waveform
from voxtune.features.encoder import Encoder, Extract
from voxtune.features.representation import FromAudio, Representation
from voxtune.features.views import Edits
from voxtune.sources import OWN_PACKAGES

_loaded: dict[tuple[str, int, bool], Extract] = {}  # a worker's latest encoder


class Shared[T](Protocol):
    """A value that is stored once and fetched wherever work needs it."""

    def get(self) -> T: ...


@dataclass(frozen=True)
class Here[T]:
    value: T

    def get(self) -> T:
        return self.value


@dataclass(frozen=True)
class Batch:
    """Decoded audio, so that a worker needs no access to the files, and an excerpt travels without its file."""

    view: Representation
    recipe: str
    weights: Shared[Arrays] | None
    on_gpu: bool
    edits: Edits | None
    band_rate_hz: int
    contents: dict[str, Waveform]  # by cache key

    def __call__(self) -> dict[str, Array]:
        """(rows, width) for each recording; with `edits`, (copies, rows, width)."""
        extract = self._extractor()
        is_built_in = all(
            type(own).__module__.partition(".")[0] in OWN_PACKAGES for own in (self.view, self.edits) if own
        )

        def of_recording(waveform: Waveform) -> Array:
            if not is_built_in:  # Ray's arrays are read-only, and a user's code may work in place
                waveform = replace(waveform, samples=waveform.samples.copy())
            if self.edits is None:
                return extract(waveform)
            return np.stack([extract(copy.resampled(self.band_rate_hz)) for copy in self.edits.copies(waveform)])

        return {key: of_recording(waveform) for key, waveform in self.contents.items()}

    def _extractor(self) -> Extract:
        if isinstance(self.view, FromAudio):
            return self.view.extract
        assert isinstance(self.view, Encoder)
        assert self.weights is not None
        if (key := (self.recipe, self.view.layer, self.on_gpu)) not in _loaded:
            _loaded.clear()
            _loaded[key] = self.view.load(self.weights.get(), self.on_gpu)
        return _loaded[key]


class Workers:
    """This process. A cluster overrides all three."""

    def has_gpu(self) -> bool:
        return False

    def share[T](self, value: T) -> Shared[T]:
        return Here(value)

    def run(self, batches: Iterable[Batch], on_gpu: bool) -> Iterator[dict[str, Array]]:
        for batch in batches:
            with threadpool_limits(1, "blas"):  # as on a worker: the last bits depend on it, and the cache is shared
                extracted = batch()
            yield extracted
