"""Each input and the spectrogram, from files to a feature table, in one process and on one thread."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from timings import bare
from timings.cases import Timing
from timings.corpora import written
from timings.inputs import Input
from timings.measuring import Cost, of_best_call, of_call, of_operators
from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.method import Spectrogram
from voxtune.method.discovery import load_input
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan
from voxtune_trainables.encoders.dense import Dense

SPECTROGRAM = "spectrogram"
_IN_LIBRARIES = "its own time inside torch's operators and NumPy's products"
_FEW = {"small": 2, "large": 12}


@dataclass(frozen=True)
class Extractor:
    baseline: str
    bare: Callable[[list[Path]], object] | None = None
    is_slow: bool = True  # it then takes only the first few recordings
    random: str = ""  # the kind of an encoder that gets random weights at its base size, to spare a download


EXTRACTORS = {
    "acoustic": Extractor("soundfile, soxr and its four FFTs", bare.acoustic, is_slow=False),
    SPECTROGRAM: Extractor("soundfile, soxr, the FFT and a logarithm", bare.spectrogram, is_slow=False),
    "demographics": Extractor(
        "pandas.read_csv", lambda files: pd.read_csv(files[0].parents[1] / "manifest.csv"), is_slow=False
    ),
    "egemaps": Extractor("soundfile, soxr and openSMILE", bare.egemaps),
    "praat": Extractor("soundfile, and Praat's pulses and harmonicity", bare.praat),
    "wav2vec2": Extractor(_IN_LIBRARIES),
    "whisper": Extractor(_IN_LIBRARIES),
    "hubert": Extractor(_IN_LIBRARIES, random="hubert"),
    "wavlm": Extractor(_IN_LIBRARIES, random="wavlm"),
}


def dataset_of(given: Input):
    (dataset,) = make_plan(load_study(written(given).study), Cache(given.folder / "checked")).datasets
    return dataset


def timings(name: str, given: Input) -> Iterator[Timing]:
    """Cold is the process's first pass. Warm is another, again into an empty cache. Cached reads that cache."""
    extractor, dataset = EXTRACTORS[name], dataset_of(given)
    features = Spectrogram() if name == SPECTROGRAM else load_input(name)
    if extractor.random:
        features = replace(features, model=str(_random_model(extractor.random, features.layer, given.root)))
    files = given.recordings[: _FEW[given.size] if extractor.is_slow else None]
    cache = Cache.of_user()

    def extract() -> None:
        Extraction(cache).table(dataset.corpus, len(files), features, dataset.study.protocol.grid)

    def entries() -> list[Path]:
        """Of features. An encoder's weights and their hashes are in the cache too."""
        return [path for path in cache.root.glob("*/*") if "features" in cache.get(path.stem)]

    def emptied(measure):
        for entry in entries():
            entry.unlink()
        return measure(extract)

    torch.set_num_threads(1)
    with threadpool_limits(1):
        cold, warm, cached = of_call(extract), emptied(of_call), of_best_call(extract)
        reading = of_best_call(partial(bare.read, *entries()))
        least = of_best_call(partial(extractor.bare, files)) if extractor.bare else emptied(_of_encoder)
    yield Timing("cold", cold, extractor.baseline, least)
    yield Timing("warm", warm, extractor.baseline, least)
    if entries():
        yield Timing("cached", cached, "reading the cache's files", reading)


def _of_encoder(call: Callable[[], object]) -> Cost:
    """The profiler does not see NumPy, so the layer that calls it is named as an operator."""
    with mock.patch.object(Dense, "forward", torch.profiler.record_function("aten::numpy")(Dense.forward)):
        return of_operators(call)


def _random_model(kind: str, layers: int, root: Path) -> Path:
    """Made in another process, or this one would no longer be cold."""
    if not (folder := root / kind).exists():
        config = f"AutoConfig.for_model({kind!r}, num_hidden_layers={layers})"
        code = f"from transformers import AutoConfig, AutoModel; AutoModel.from_config({config})"
        code += f".save_pretrained({str(folder)!r})"
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    return folder
