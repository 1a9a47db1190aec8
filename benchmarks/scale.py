"""Time and memory of extraction, on many recordings and on one of an hour."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr

from common import EXTRACT, VOXTUNE, machine, write_study
from voxtune.data.synthetic import RATE_HZ, write_corpus

LONG_HZ = 48_000
LOOP = """
import sys, pandas, soundfile
from pathlib import Path
from voxtune.method import AcousticStatistics, Waveform
for path in pandas.read_csv(sys.argv[1])["path"]:
    sound = Waveform(*soundfile.read(Path(sys.argv[1]).parent / path, dtype="float32"))
    AcousticStatistics().extract(sound.resampled(14_400))
"""


def measured(*command: object) -> str:
    """Its time, the peak resident memory of its own process, and that of the largest process that it starts."""
    started, own, others = time.perf_counter(), 0, 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, StopIteration):
                own = max(own, _peak(process))
                others = max([others, *map(_peak, process.children(recursive=True))])
            time.sleep(0.25)
        log.seek(0)
        if process.returncode:
            sys.exit(log.read()[-4000:])
        features = f", features {int(last) / 1e9:.2f} GB" if (last := log.read().strip()).isdecimal() else ""
    return f"{time.perf_counter() - started:.1f} s, driver {own / 1e9:.2f} GB, worker {others / 1e9:.2f} GB{features}"


def _peak(process: psutil.Process) -> int:
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return 1024 * int(next(line for line in lines if line.startswith("VmHWM")).split()[1])


def many(folder: Path, count: int, methods: list[str]) -> None:
    manifest = write_corpus(folder / f"many-{count}", speakers=count // 10, takes=10)
    os.environ["VOXTUNE_CACHE"] = str(folder / f"cache-{count}")
    layout = ["--metadata", manifest, "--key", "path"]
    importing = [*VOXTUNE, "import", "folder", manifest.parent, "--out", folder / f"imported-{count}", *layout]
    print(f"{count} recordings, import:", measured(*importing), flush=True)
    for method in methods:
        os.environ["VOXTUNE_CACHE"] = str(folder / f"cache-{count}-{method}")
        study = write_study(folder / "many.yaml", datasets={"d": {"manifest": str(manifest)}}, methods=[method])
        for state in ("cold", "warm"):
            print(f"{count} recordings, {method}, {state}:", measured(*EXTRACT, study), flush=True)
    print(f"{count} recordings, a loop for acoustic-svm:", measured(sys.executable, "-c", LOOP, manifest), flush=True)


def long(folder: Path, methods: list[str]) -> None:
    """Whole runs. All the audio is at 48 kHz, and the hour is in stereo at 24 bits."""
    manifest = write_corpus(folder / "long", speakers=12, takes=1)
    files = sorted(manifest.parent.glob("audio/*"))
    sounds = [soxr.resample(0.9 * soundfile.read(file)[0], RATE_HZ, LONG_HZ) for file in files]
    for file, sound in zip(files, sounds, strict=True):
        soundfile.write(file, sound, LONG_HZ)
    with soundfile.SoundFile(files[0], "w", LONG_HZ, 2, "PCM_24") as hour:
        for _ in range(60):
            hour.write(np.resize(np.concatenate(sounds), 60 * LONG_HZ)[:, None] * [1, 0.5])
    os.environ["VOXTUNE_CACHE"] = str(folder / "cache-long")
    print("an hour, check:", measured(*VOXTUNE, "check", manifest), flush=True)
    for method in methods:
        protocol = {"folds": 2, "repeats": 1, "budgets": ["all"]}
        data = {"datasets": {"d": {"manifest": str(manifest)}}, "protocol": protocol, "search": {"trials": 1}}
        study = write_study(folder / "long.yaml", **data, methods=[method])
        if method == "rf":  # its 52,000 segments would be a training set of their own
            print(f"an hour, {method}'s spectrogram:", measured(*EXTRACT, study), flush=True)
            continue
        print(f"an hour, {method}, run:", measured(*VOXTUNE, "run", study, "--out", folder / method), flush=True)
        model = folder / method / "models" / "d" / method
        print(f"an hour, {method}, predict:", measured(*VOXTUNE, "predict", model, files[0]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="*", default=[3000, 30_000])
    parser.add_argument("--many", nargs="*", default=["acoustic-svm", "rf"], help="the methods for many recordings")
    parser.add_argument("--long", nargs="*", default=["acoustic-svm", "rf", "auto"], help="those for the hour")
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        for count in arguments.counts:
            many(Path(name), count, arguments.many)
        if arguments.long:
            long(Path(name), arguments.long)


if __name__ == "__main__":
    main()
