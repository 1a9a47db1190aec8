"""Computing a corpus's features once, into the cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from voxtune.arrays import Array
from voxtune.data import audio
from voxtune.data.cache import Cache
from voxtune.data.corpus import Corpus
from voxtune.errors import InputError, VoxtuneError
from voxtune.features.columns import encoded
from voxtune.features.representation import FromAudio, FromColumns, Representation, Segmented
from voxtune.features.table import FeatureTable
from voxtune.hashing import Code, code_of, digest
from voxtune.progress import Progress
from voxtune.protocol.units import SegmentGrid

_BATCH_SECONDS = 60.0


@dataclass(frozen=True)
class Batch:
    """Files' bytes, so that a worker needs no access to the driver's disk."""

    representation: FromAudio
    band_rate_hz: int
    contents: dict[str, bytes]  # by cache key

    def __call__(self) -> dict[str, Array]:
        return {
            key: self.representation.extract(audio.decode(content).resampled(self.band_rate_hz))
            for key, content in self.contents.items()
        }


Runner = Callable[[Iterable[Batch]], Iterable[dict[str, Array]]]


def code_behind(representation: Representation) -> Code:
    module = type(representation).__module__
    decoding = [audio.__name__] if isinstance(representation, FromAudio) else []
    package = "voxtune.features" if module.startswith("voxtune.") else module.partition(".")[0]
    return code_of(module, FeatureTable.__module__, *decoding, within=(package,))


def build_table(
    corpus: Corpus,
    n_recordings: int,
    representation: Representation,
    grid: SegmentGrid,
    cache: Cache,
    run: Runner,
    progress: Progress,
) -> FeatureTable:
    """The features of the corpus's first `n_recordings`. `run` computes the batches that the cache lacks."""
    rows = corpus.recordings.iloc[:n_recordings]
    if isinstance(representation, FromColumns):
        features = list(encoded(corpus, n_recordings, representation)[:, None])
    else:
        assert isinstance(representation, FromAudio)
        # Segments of every length are sliced from the same frames.
        unsliced = (
            replace(representation, segment_seconds=0.0) if isinstance(representation, Segmented) else representation
        )
        recipe = digest(repr(unsliced), asdict(code_behind(representation)), corpus.band_rate_hz)
        keys = [digest(recipe, content_hash) for content_hash in rows["content_hash"]]
        found = {key: entry["features"] for key in set(keys) if (entry := cache.get(key))}
        missing = {key: row for row, key in enumerate(keys) if key not in found}
        with progress.step(f"Extracting {type(representation).__name__}", len(missing), "recordings") as step:
            for extracted in run(_batches(corpus, missing, representation)):
                for key, array in extracted.items():
                    cache.put(key, {"features": array})
                found |= extracted
                step.advance(len(extracted))
        features = [found[key] for key in keys]
    return FeatureTable.of(representation, features, rows["seconds"].to_numpy(), grid)


def _batches(corpus: Corpus, missing: dict[str, int], representation: FromAudio) -> Iterator[Batch]:
    files: Sequence[tuple[str, str, float]] = corpus.recordings[["item", "file_hash", "seconds"]].to_numpy().tolist()
    contents, total_seconds = {}, 0.0
    for key, row in missing.items():
        item, file_hash, seconds = files[row]
        try:
            contents[key] = audio.read_bytes(corpus.path.parent / item)
        except InputError as error:
            raise InputError(f"{corpus.path}: {item} {error}") from error
        if digest(contents[key]) != file_hash:
            raise VoxtuneError(f"{item} changed while the study was running; run it again")
        total_seconds += seconds
        if total_seconds >= _BATCH_SECONDS:
            yield Batch(representation, corpus.band_rate_hz, contents)
            contents, total_seconds = {}, 0.0
    if contents:
        yield Batch(representation, corpus.band_rate_hz, contents)
