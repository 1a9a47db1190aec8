"""Finding, fetching and describing many recordings at once."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from voxtune.data import s3
from voxtune.data.audio.description import AudioInfo, describe
from voxtune.data.audio.files import MISSING
from voxtune.data.audio.sound import Hearing, Span
from voxtune.data.cache import Cache
from voxtune.data.places import Place, located
from voxtune.progress import Progress

THREADS = min(16, os.process_cpu_count() or 1)
_QUICK_FILES = 1000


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
    n_threads, n_shown = s3.THREADS if is_remote else THREADS, len(by_file) * (is_remote or len(by_file) > _QUICK_FILES)
    with ThreadPoolExecutor(n_threads) as threads, progress.step("Checking audio", n_shown, "files") as step:
        for indices, own in zip(by_file.values(), threads.map(of_file, by_file, buffersize=4 * n_threads), strict=True):
            for index, info in zip(indices, own, strict=True):
                found[index] = info
            step.advance(1)
    return found
