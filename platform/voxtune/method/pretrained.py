"""Reading pretrained weights, from a folder or the Hugging Face hub. Only the driver does."""

from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open

from voxtune.arrays import Arrays
from voxtune.errors import InputError, VoxtuneError

_FILE = "model.safetensors"


def weights_file(source: str) -> Path:
    """`source` is the absolute path of a folder or a file, or else a model on the hub."""
    path = Path(source) if Path(source).is_absolute() else _from_hub(source)
    return path / _FILE if path.is_dir() else path


def read_weights(source: str, names: Sequence[str]) -> Arrays:
    path = weights_file(source)
    try:
        with safe_open(path, "numpy") as file:
            if missing := [name for name in names if name not in set(file.keys())]:
                raise InputError(f"{source} has no tensor {missing[0]!r}, so it is another architecture")
            return {name: file.get_tensor(name) for name in names}
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist (paths are relative to the study file)") from error
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path} is not a safetensors file of float16, float32 or float64: {error}") from error


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    from voxtune.features.hub import bound_hub_timeout

    bound_hub_timeout()
    try:
        cached = try_to_load_from_cache(name, _FILE)  # a download would ask the hub even then
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, _FILE))
    except Exception as error:
        raise VoxtuneError(
            f"{name} is no folder, and the Hugging Face hub did not give its {_FILE} ({type(error).__name__}). "
            "Check the name, or download that file elsewhere and give its folder as `weights`."
        ) from error
