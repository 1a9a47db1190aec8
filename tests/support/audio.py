"""Sounds, and files of them in the formats that soundfile does not write."""

import struct

import numpy as np
import soundfile

from voxtune.data.audio.files import AudioFile
from voxtune.data.audio.sound import Hearing, Span, heard


def vowel(seed=0, seconds=0.6, rate_hz=16_000):
    """Harmonics and a little noise, with a peak of 0.5."""
    rng, times = np.random.default_rng(seed), np.arange(round(seconds * rate_hz)) / rate_hz
    phase = 2 * np.pi * (rng.uniform(110, 220) * times + 0.5 * np.sin(2 * np.pi * 5 * times))
    samples = sum(np.cos(k * phase + k) / k for k in range(1, 16)) + 0.1 * rng.normal(size=len(times))
    return 0.5 * samples / np.abs(samples).max()


def decode(path, span=Span(), **hearing):  # noqa: B008
    with AudioFile.at(path).opened() as signal:
        return heard(signal, span, Hearing(**hearing)).cut.waveform(signal, ())


def write(path, samples, rate_hz=16_000, subtype=None):
    """In the format of the suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".nsp", ".egg"):
        data = np.rint(samples * 2**15).astype("<i2").tobytes()
        header = struct.pack("<20sII2H", b"Jan 13 09:41:27 2000", rate_hz, len(samples), 2**14, 2**16 - 1)
        chunks = {b"HEDR": header, b"NOTE": b"odd", b"SDA_" if samples.ndim == 1 else b"SDAB": data}
        body = b"".join(
            name + struct.pack("<I", len(own)) + own + b"\0" * (len(own) % 2) for name, own in chunks.items()
        )
        path.write_bytes(b"FORMDS16" + struct.pack("<I", len(body)) + body)
    elif path.suffix == ".hea":
        np.rint(samples * 2**30).astype("<i4").tofile(path.with_suffix(".dat"))
        path.write_text(f"{path.stem} 1 {rate_hz} {len(samples)}\n{path.stem}.dat 32 {2**30}(0)/NU 0 0 0 0 0 voice\n")
    else:
        soundfile.write(path, samples, rate_hz, subtype, format={".opus": "OGG"}.get(path.suffix))
    return path


def tree(folder, *names):
    """Another vowel in each file."""
    for seed, name in enumerate(names):
        write(folder / name, vowel(seed, 0.3))
    return folder
