"""Computing a corpus's features once, into the cache."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import partial

import numpy as np

from voxtune.arrays import Array, Ints
from voxtune.data.audio.description import Clip
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.data.recordings import THREADS
from voxtune.data.waveform import Waveform
from voxtune.features.columns import encoded
from voxtune.features.encoder import Encoder
from voxtune.features.hub import identity_of, weights_of
from voxtune.features.representation import FromColumns, Representation, Segmented
from voxtune.features.table import Edited, FeatureTable
from voxtune.features.views import Edits, Views, code_behind, columns_of, edits_of, encoders_in, joined, views_in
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
            return FeatureTable.of(representation, list(values[:, None]), seconds, grid)

        def columns(rows: Ints, edits: Edits | None) -> list[tuple[Array, ...]]:
            by_view = [
                [columns_of(view, array) for array in self._of_view(corpus, rows, _deepest(view, others), edits)]
                for view in views_in(representation)
            ]
            return list(zip(*by_view, strict=True))

        plain = columns(np.arange(n_recordings), None)
        table = FeatureTable.of(representation, list(map(joined, plain)), seconds, grid)
        table = replace(table, widths=tuple(array.shape[-1] for array in plain[0]))
        if (edits := edits_of(representation)) is None:
            return table
        rows = _to_edit(corpus)
        return replace(table, edited=Edited(rows, np.stack([joined(own)[:, 0] for own in columns(rows, edits)])))

    def _of_view(self, corpus: Corpus, rows: Ints, view: Representation, edits: Edits | None) -> list[Array]:
        if isinstance(view, Segmented):  # segments of every length are sliced from the same frames
            view = replace(view, segment_seconds=0.0)
        encoder = view if isinstance(view, Encoder) else None
        recipe = identity_of(encoder) if encoder else digest(repr(view), asdict(code_behind(view)))
        editing = edits and [repr(edits), asdict(code_behind(Views((), edits)))]
        hashes = corpus.recordings["content_hash"].iloc[rows]
        keys = [digest(recipe, editing, corpus.band_rate_hz, content_hash) for content_hash in hashes]
        found = {key: entry["features"] for key in set(keys) if (entry := self.cache.get(key))}
        if encoder:  # a pass to a deeper layer serves as well
            found = {key: array for key, array in found.items() if array.shape[-2] > encoder.layer}
        if missing := {key: row for key, row in zip(keys, rows.tolist(), strict=True) if key not in found}:
            on_gpu = bool(encoder) and self.workers.has_gpu
            weights = self.workers.share(weights_of(encoder, self.cache)) if encoder else None
            batch = partial(Batch, view, recipe, weights, on_gpu, edits, corpus.band_rate_hz)
            # Each edited copy costs a pass of its own.
            seconds = _GPU_BATCH_SECONDS if on_gpu else _BATCH_SECONDS / (5 if edits else 1)
            title = f"Extracting {type(view).__name__}{' of edited copies' * bool(edits)}"
            with self.progress.step(title, len(missing), "recordings") as step:
                decoded = _decoded(corpus, missing, partial(_rates, view, edits, corpus.band_rate_hz), seconds)
                for extracted in self.workers.run(map(batch, decoded), on_gpu):
                    for key, array in extracted.items():
                        self.cache.put(key, {"features": array})
                    found |= extracted
                    step.advance(len(extracted))
        return [found[key] for key in keys]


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
    with ThreadPoolExecutor(THREADS) as threads:
        for batch in batches:
            waveforms = threads.map(lambda own: own[0].waveform(rates_for(own[1])), batch.values())
            yield dict(zip(batch, waveforms, strict=True))


def _rates(view: Representation, edits: Edits | None, band_rate_hz: int, rate_hz: int) -> Sequence[int]:
    """Edits come before the limit to the band, which must hold for what they add."""
    return view.rates_hz(rate_hz if edits else band_rate_hz)
