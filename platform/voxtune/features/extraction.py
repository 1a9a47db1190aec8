"""Computing a corpus's features once, into the cache."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import numpy as np

from voxtune.arrays import Array, Ints
from voxtune.data.audio.description import Clip
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.threads import mapped, threads_for
from voxtune.data.waveform import Waveform
from voxtune.features.columns import encoded
from voxtune.features.encoder import Encoder
from voxtune.features.hub import identity_of, weights_of
from voxtune.features.representation import FromColumns, Representation, Segmented
from voxtune.features.table import Edited, FeatureTable
from voxtune.features.views import Edits, Views, code_behind, columns_of, encoders_in, joined, views_in
from voxtune.features.workers import Batch, Workers
from voxtune.hashing import digest
from voxtune.progress import QUIET, Progress
from voxtune.protocol.units import SegmentGrid

_BATCH_SECONDS = 30.0
_GPU_BATCH_SECONDS = 1200.0  # Ray starts a new process for each batch that holds a GPU
_EDITED_PER_TASK, _MOST_EDITED = 40, 80


@dataclass(frozen=True)
class Extraction:
    cache: Cache
    workers: Workers = field(default_factory=Workers)
    progress: Progress = QUIET

    def table(
        self,
        corpus: Corpus,
        n_recordings: int,
        representation: Representation,
        grid: SegmentGrid,
        others: Sequence[Representation] = (),
    ) -> FeatureTable:
        """The features of the corpus's first `n_recordings`. An encoder runs deep enough for the `others` too."""
        seconds = corpus.recordings["seconds"].to_numpy()[:n_recordings]
        if isinstance(representation, FromColumns):
            values = encoded(corpus, n_recordings, representation)
            return FeatureTable.of(representation, enumerate(values[:, None]), seconds, grid)

        def stream(view: Representation, rows: Ints, edits: Edits | None) -> Iterator[tuple[int, Array]]:
            found = self._of_view(corpus, rows, _deepest(view, others), edits)
            return ((place, columns_of(view, array)) for places, array in found for place in places)

        def by_view(rows: Ints, edits: Edits | None) -> list[Array]:
            return [_stacked(stream(view, rows, edits), len(rows)) for view in views_in(representation)]

        rows: Ints = np.arange(n_recordings)
        if not isinstance(representation, Views):
            table = FeatureTable.of(representation, stream(representation, rows, None), seconds, grid)
            return replace(table, widths=table.rows.shape[1:])
        plain = by_view(rows, None)
        table = FeatureTable.of(representation, enumerate(map(joined, zip(*plain, strict=True))), seconds, grid)
        table = replace(table, widths=tuple(array.shape[-1] for array in plain))
        if representation.edits is None:
            return table
        rows = _to_edit(corpus)
        return replace(table, edited=Edited(rows, joined(by_view(rows, representation.edits))[:, :, 0]))

    def _of_view(
        self, corpus: Corpus, rows: Ints, view: Representation, edits: Edits | None
    ) -> Iterator[tuple[list[int], Array]]:
        """Each array as it is found or extracted, with the places among `rows` that have it."""
        if isinstance(view, Segmented):  # segments of every length are sliced from the same frames
            view = replace(view, segment_seconds=0.0)
        encoder = view if isinstance(view, Encoder) else None
        recipe = identity_of(encoder) if encoder else digest(repr(view), asdict(code_behind(view)))
        common = digest(recipe, edits and [repr(edits), asdict(code_behind(Views((), edits)))], corpus.band_rate_hz)
        places, missing = defaultdict(list), {}
        for place, content_hash in enumerate(corpus.recordings["content_hash"].iloc[rows]):
            places[digest(common, content_hash)].append(place)
        for key, own in places.items():
            entry = self.cache.get(key)
            if entry and (not encoder or entry["features"].shape[-2] > encoder.layer):  # a deeper pass serves as well
                yield own, entry["features"]
            else:
                missing[key] = int(rows[own[0]])
        if not missing:
            return
        on_gpu = bool(encoder) and self.workers.has_gpu()
        weights = self.workers.share(weights_of(encoder, self.cache)) if encoder else None
        batch = partial(Batch, view, recipe, weights, on_gpu, edits, corpus.band_rate_hz)
        seconds = _GPU_BATCH_SECONDS if on_gpu else _BATCH_SECONDS / (5 if edits else 1)  # each copy costs a pass
        decoded = _decoded(corpus, missing, partial(_rates, view, edits, corpus.band_rate_hz), seconds)
        title = f"Extracting {type(view).__name__}{' of edited copies' * bool(edits)}"
        with self.progress.step(title, len(missing), "recordings") as step:
            for extracted in self.workers.run(map(batch, decoded), on_gpu):
                for key, array in extracted.items():
                    self.cache.put(key, {"features": array})
                    yield places[key], array
                step.advance(len(extracted))


def _stacked(arrays: Iterable[tuple[int, Array]], count: int) -> Array:
    stack = np.zeros(0)
    for place, array in arrays:
        stack = stack if stack.size else np.empty((count, *array.shape), array.dtype)
        stack[place] = array
    return stack


def _deepest(view: Representation, others: Sequence[Representation]) -> Representation:
    if not isinstance(view, Encoder):
        return view
    encoders = [view, *(encoder for other in others for encoder in encoders_in(other).values())]
    return replace(view, layer=max(e.layer for e in encoders if (type(e), e.model) == (type(view), view.model)))


def _to_edit(corpus: Corpus) -> Ints:
    """Drawn by place alone, so that no recording's sound or label decides whether another is drawn."""
    rows = np.arange(corpus.n_alike) if corpus.tested is None else np.flatnonzero(~corpus.tested[: corpus.n_alike])
    count = min(_MOST_EDITED, _EDITED_PER_TASK * len(np.unique(corpus.tasks[rows])))
    return np.sort(np.random.default_rng(0).permutation(rows)[:count])


def _decoded(
    corpus: Corpus, missing: dict[str, int], rates_for: Callable[[int], Sequence[int]], most_seconds: float
) -> Iterator[dict[str, Waveform]]:
    """In batches, by cache key. `rates_for` gives the rates through which audio of some rate passes."""
    rows = corpus.recordings.iloc[list(missing.values())]
    batches: list[dict[str, tuple[Clip, int]]] = []
    total_seconds = most_seconds
    for key, clip, rate_hz, seconds in zip(missing, rows["clip"], rows["rate_hz"], rows["seconds"], strict=True):
        if total_seconds >= most_seconds:
            batches.append({})
            total_seconds = 0.0
        batches[-1][key] = clip, rate_hz
        total_seconds += seconds
    n_threads = threads_for((rows["seconds"] * rows["rate_hz"]).mean())
    for batch in batches:
        waveforms = mapped(lambda own: own[0].waveform(rates_for(own[1])), batch.values(), n_threads)
        yield dict(zip(batch, waveforms, strict=True))


def _rates(view: Representation, edits: Edits | None, band_rate_hz: int, rate_hz: int) -> Sequence[int]:
    """Edits come before the limit to the band, which must hold for what they add."""
    return view.rates_hz(rate_hz if edits else band_rate_hz)
