"""Finding an encoder's files, in a folder or on the Hugging Face hub, and reading its weights once."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from voxtune.arrays import Arrays
from voxtune.data.cache import Cache
from voxtune.errors import InputError, VoxtuneError
from voxtune.features.encoder import Encoder
from voxtune.features.views import code_behind
from voxtune.hashing import digest, file_digest

_CONFIG = "config.json"
_DAY_SECONDS = 86_400
# In the order in which transformers prefers them. Many speech models are published only in the second form.
_FORMS = (("model.safetensors", "model-*.safetensors"), ("pytorch_model.bin", "pytorch_model-*.bin"))


def identity_of(encoder: Encoder) -> str:
    """A digest of its files and code, the same at any layer and wherever the files lie."""
    files = files_of(encoder.model)
    try:
        encoder.check(files)
    except ValueError as error:
        raise InputError(f"the encoder {encoder.model} {error}") from error
    hashes = list(map(_content_hash, files))
    return digest(hashes, repr(replace(encoder, model="", layer=0, span=1)), asdict(code_behind(encoder)))


def weights_of(encoder: Encoder, cache: Cache) -> Arrays:
    """Cached, since reading them imports torch."""
    key = digest("weights", identity_of(encoder), encoder.layer)
    if (weights := cache.get(key)) is None:
        try:
            cache.put(key, weights := dict(encoder.read(files_of(encoder.model))))
        except ValueError as error:
            raise InputError(f"the encoder {encoder.model} {error}") from error
    return weights


def files_of(model: str) -> list[Path]:
    """The hub is asked only for a model that is not cached."""
    if Path(model).is_absolute():
        if not (files := _files_in(Path(model))):
            raise InputError(
                f"{model} is no folder with {_CONFIG} and model.safetensors or pytorch_model.bin "
                "(paths are relative to the study file)"
            )
        return files
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # the download says what is wrong with the name
        config = try_to_load_from_cache(model, _CONFIG)
        if isinstance(config, str) and (files := _files_in(Path(config).parent)):
            return files
    return _download(model)


def bound_hub_timeout() -> None:
    """The settings for a mirror may ask for years of patience, and httpcore2 overflows above 24 days."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_SECONDS)


def _download(model: str) -> list[Path]:
    from huggingface_hub import snapshot_download

    bound_hub_timeout()
    try:
        for form in _FORMS:
            if files := _files_in(Path(snapshot_download(model, allow_patterns=[_CONFIG, *form]))):
                return files
        raise FileNotFoundError
    except Exception as error:
        raise VoxtuneError(
            f"the encoder {model} is not cached, and the Hugging Face hub did not give it ({type(error).__name__}).\n"
            f"To supply it: run `hf download {model}` where the hub is in reach, and copy that machine's "
            "~/.cache/huggingface here; or give its folder in a study, as `features: {model: FOLDER}` "
            "(for `auto` and `fusion`: `wav2vec2.model` and `whisper.model`).\n"
            "To run without encoders: add `--method acoustic-svm --method demographics`, or in a study give the "
            "method `input: acoustic`."
        ) from error


def _files_in(folder: Path) -> list[Path]:
    """The configuration and the weights, or nothing if either is missing."""
    forms = (sorted(path for pattern in form for path in folder.glob(pattern)) for form in _FORMS)
    weights = next(filter(None, forms), [])
    shards = re.search(r"-of-(\d+)\.", weights[0].name) if weights else None  # a download may have been cut short
    is_whole = len(weights) == (int(shards[1]) if shards else 1) and (folder / _CONFIG).is_file()
    return [folder / _CONFIG, *weights] if is_whole else []


def _content_hash(path: Path) -> str:
    """Cached, since a gigabyte takes seconds. Any write changes the file's ctime, which no program can set back."""
    own, cache = path.stat(), Cache.of_user()
    key = digest("file", str(path.resolve()), own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns)
    if (entry := cache.get(key)) is None:
        cache.put(key, entry := {"hash": np.frombuffer(bytes.fromhex(file_digest(path)), np.uint8)})
    return entry["hash"].tobytes().hex()
