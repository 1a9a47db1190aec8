"""Saving and loading for the commonest kind of classifier."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from voxtune.arrays import as_numbers
from voxtune.method.base import Classifier

_FILE = "classifier.safetensors"


@dataclass(frozen=True)
class ArrayClassifier(Classifier):
    """A dataclass whose fields are arrays or numbers. Fields named with a leading `_` are not saved."""

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save_file  # training alone does not need it

        values = {field.name: getattr(self, field.name) for field in fields(self) if not field.name.startswith("_")}
        arrays = as_numbers(values, "the field {!r} is not numbers; keep its arrays, or write `save` and `load`")
        save_file(arrays, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from safetensors.numpy import load_file

        arrays = load_file(folder / _FILE)
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
