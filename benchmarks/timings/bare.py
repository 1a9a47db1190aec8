"""The least that libraries must do for a piece of work. Each imports only what it needs, since that is timed too."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def read(*places: Path) -> None:
    """The bytes of files, and of all in folders."""
    for file in _files(places):
        file.read_bytes()


def stat(*places: Path) -> None:
    for file in _files(places):
        file.stat()


def tables(run: Path) -> None:
    import pandas as pd

    for file in run.glob("*.parquet"):
        pd.read_parquet(file)


def start_ray() -> None:
    """And stop it, after one empty task. voxtune's own start keeps it off the network."""
    import ray

    from voxtune.search.cluster import connected

    with connected(None):
        ray.get(ray.remote(lambda: None).remote())


def submit(address: str, libraries: str) -> None:
    job = [sys.executable, "-c", f"import {','.join(libraries.split())}"]
    command = [sys.executable, "-m", "ray.scripts.scripts", "job", "submit", "--address", address, "--", *job]
    subprocess.run(command, check=True, capture_output=True)


def create_store() -> None:
    from mlflow import MlflowClient

    MlflowClient("sqlite:///bare.db").search_experiments()


def download(address: str) -> None:
    import boto3

    client, (bucket, prefix) = boto3.client("s3"), address.removeprefix("s3://").split("/", 1)
    for own in client.list_objects_v2(Bucket=bucket, Prefix=prefix)["Contents"]:
        client.get_object(Bucket=bucket, Key=own["Key"])["Body"].read()


def find_models() -> None:
    from huggingface_hub import try_to_load_from_cache

    for model in ("facebook/wav2vec2-base-960h", "openai/whisper-small"):
        try_to_load_from_cache(model, "config.json")


def decoded(files: Iterable[Path], rate_hz: int | None = None) -> Iterator[tuple]:
    """Samples, and their rate."""
    import soundfile
    import soxr

    for file in files:
        samples, own_hz = soundfile.read(file, dtype="float32")
        yield (soxr.resample(samples, own_hz, rate_hz), rate_hz) if rate_hz else (samples, own_hz)


def decode(files: Iterable[Path]) -> None:
    for _ in decoded(files):
        pass


def acoustic(files: Iterable[Path]) -> None:
    """Short spectra for the mel bands; long ones, with their autocorrelation and cepstrum, for the voice."""
    import numpy as np
    from scipy import fft

    for samples, _ in decoded(files, 16_000):
        _magnitudes(samples, 400, 160, 540)
        power = _magnitudes(samples, 800, 160, 1080) ** 2
        fft.irfft(power)
        fft.irfft(np.log(power + 1e-10))


def spectrogram(files: Iterable[Path]) -> None:
    import numpy as np

    for samples, _ in decoded(files, 44_100):
        np.log(_magnitudes(samples, 256, 64, 256) + 1e-10)


def egemaps(files: Iterable[Path]) -> None:
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    for samples, rate_hz in decoded(files, 16_000):
        smile(samples, rate_hz)


def praat(files: Iterable[Path]) -> None:
    from parselmouth import Sound
    from parselmouth.praat import call

    for samples, rate_hz in decoded(files):
        sound = Sound(samples.astype(float), rate_hz)
        call(sound, "To PointProcess (periodic, cc)", 75, 600)
        sound.to_harmonicity_cc(minimum_pitch=75)


def _magnitudes(samples, window: int, hop: int, n_fft: int):
    import numpy as np
    from scipy import fft

    frames = np.lib.stride_tricks.sliding_window_view(samples, window)[::hop]
    return np.abs(fft.rfft(frames * np.hanning(window).astype(np.float32), n_fft))


def _files(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        yield from [place] if place.is_file() else (folder / name for folder, _, own in place.walk() for name in own)
