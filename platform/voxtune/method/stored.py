"""Saving and loading for the commonest kind of classifier."""

from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

from voxtune.arrays import Array, Arrays, as_numbers
from voxtune.method.base import Classifier

_FILE = "classifier.safetensors"


@dataclass(frozen=True)
class ArrayClassifier(Classifier):
    """A dataclass of arrays, numbers and further such dataclasses. Fields named with a leading `_` are not saved."""

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save_file  # training alone does not need it

        save_file(to_arrays(self), folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from safetensors.numpy import load_file

        return from_arrays(cls, load_file(folder / _FILE))


def to_arrays(record: Any, prefix: str = "") -> dict[str, Array]:
    """Such a dataclass as named arrays, which is also the form of a stage's result."""
    arrays: dict[str, Array] = {}
    for name in (field.name for field in fields(record) if not field.name.startswith("_")):
        if is_dataclass(value := getattr(record, name)):
            arrays |= to_arrays(value, f"{prefix}{name}.")
        else:
            complaint = "the field {!r} is not numbers; keep its arrays, or write `save` and `load`"
            arrays |= as_numbers({prefix + name: value}, complaint)
    return arrays


def from_arrays[T](kind: type[T], arrays: Arrays, prefix: str = "") -> T:
    values: dict[str, object] = {}
    for name in {key.removeprefix(prefix).partition(".")[0] for key in arrays if key.startswith(prefix)}:
        if (array := arrays.get(prefix + name)) is None:
            values[name] = from_arrays(get_type_hints(kind)[name], arrays, f"{prefix}{name}.")
        else:
            values[name] = array if array.ndim else array.item()
    return kind(**values)
