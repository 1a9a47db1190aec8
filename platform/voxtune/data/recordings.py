"""Finding, fetching and describing many recordings at once."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from voxtune.data import s3
from voxtune.data.audio.description import AudioInfo, describe
from voxtune.data.audio.files import MISSING
from voxtune.data.audio.sound import Hearing, Span
from voxtune.data.cache import Cache
from voxtune.data.places import Place, located
from voxtune.data.threads import mapped, threads_for
from voxtune.progress import Progress

_QUICK_FILES = 1000
_SAMPLED_FILES = 50


def describe_all(
    places: Sequence[Place], spans: Sequence[Span], hearing: Hearing, cache: Cache, progress: Progress
) -> list[AudioInfo | str]:
    """Each one's description, or what is wrong with it. A file is read once, however many excerpts it has."""
    found: list[AudioInfo | str] = [MISSING] * len(places)
    by_file = defaultdict(list)
    for index, place in enumerate(located(places)):
        if place is not None:
            by_file[place].append(index)

    def of_file(place: Place) -> list[AudioInfo | str]:
        return describe(place, [spans[index] for index in by_file[place]], hearing, cache)

    is_remote = any(isinstance(place, s3.S3Path) for place in by_file)
    sampled = list(by_file)[:: len(by_file) // _SAMPLED_FILES + 1]
    sizes = [place.stat().st_size for place in sampled if isinstance(place, Path)]
    n_threads = s3.THREADS if is_remote else threads_for(sum(sizes) / max(1, len(sizes)))
    with progress.step("Checking audio", len(by_file) * (is_remote or len(by_file) > _QUICK_FILES), "files") as step:
        for indices, own in zip(by_file.values(), mapped(of_file, by_file, n_threads), strict=True):
            for index, info in zip(indices, own, strict=True):
                found[index] = info
            step.advance(1)
    return found
