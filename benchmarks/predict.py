"""`voxtune predict` on one file, on many and on a long one, and what --any-rate does to audio at 8 kHz."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

import voxtune
from common import VOXTUNE, machine, timed

NARROW_HZ = 8000
LONG_SECONDS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="all at one rate")
    arguments = parser.parse_args()
    print(machine())
    files, rate_hz = arguments.files, soundfile.info(arguments.files[0]).samplerate
    sounds = [soundfile.read(file)[0] for file in files]
    with tempfile.TemporaryDirectory() as name:
        soundfile.write(
            long := Path(name, "long.wav"), np.resize(np.concatenate(sounds), LONG_SECONDS * rate_hz), rate_hz
        )
        for what, inputs in {"1 file": files[:1], f"{len(files)} files": files, f"{LONG_SECONDS} s": [long]}.items():
            seconds = timed(*VOXTUNE, "predict", arguments.model, *inputs)
            print(
                f"{what}: {seconds:.1f} s, peak {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB"
            )
        model, started = voxtune.load_model(arguments.model), time.perf_counter()
        whole = voxtune.predict(model, files, progress=False)["predicted"]
        print(f"with the model loaded: {(time.perf_counter() - started) / len(files):.2f} s a file")
        narrow = [Path(name, f"{number}.wav") for number in range(len(files))]
        for path, sound in zip(narrow, sounds, strict=True):
            soundfile.write(path, soxr.resample(sound, rate_hz, NARROW_HZ), NARROW_HZ, "FLOAT")
        cut = voxtune.predict(model, narrow, any_rate=True, progress=False)["predicted"]
    print(
        f"at {NARROW_HZ} Hz, {(cut != whole).sum()} answers change:",
        whole.value_counts().to_dict(),
        cut.value_counts().to_dict(),
    )


if __name__ == "__main__":
    main()
