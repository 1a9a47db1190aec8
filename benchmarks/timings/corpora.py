"""The two inputs: synthetic voices at seeds, sizes, lengths and rates that no test or other benchmark has."""

from dataclasses import dataclass

import numpy as np
import soundfile
import soxr

from common import write_study
from timings.inputs import Input
from voxtune.data.synthetic import RATE_HZ, write_corpus
from voxtune.files import replacing

_TAKES = 3


@dataclass(frozen=True)
class Size:
    speakers: int
    seconds: tuple[float, float]
    rate_hz: int
    seed: int
    budgets: list[int | str]
    trials: int


SIZES = {
    "small": Size(18, (0.4, 1.3), 22_050, seed=7103, budgets=["all"], trials=1),
    "large": Size(334, (0.5, 3.5), 32_000, seed=9241, budgets=[30, 110, "all"], trials=4),
}


def written(given: Input) -> Input:
    """With its recordings, manifest and study, unless an earlier case has left them."""
    if given.study.exists():
        return given
    size = SIZES[given.size]
    write_corpus(given.corpus, size.speakers, _TAKES, size.seed)
    rng = np.random.default_rng(size.seed)
    for file in given.recordings:
        sound = np.resize(soundfile.read(file)[0], round(rng.uniform(*size.seconds) * RATE_HZ))
        soundfile.write(file, soxr.resample(0.9 * sound, RATE_HZ, size.rate_hz), size.rate_hz)
    with replacing(given.study) as path:
        write_study(
            path,
            name="timings",
            datasets={"voices": {"manifest": str(given.manifest), "positive": "dysphonic"}},
            protocol={"folds": 3, "repeats": 1, "budgets": size.budgets, "seed": size.seed},
            search={"trials": size.trials},
            methods=["acoustic-svm", "demographics"],
        )
    return given
