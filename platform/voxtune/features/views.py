"""Several representations of a recording side by side, and what any representation is made of."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from voxtune.arrays import Array
from voxtune.data.waveform import Waveform
from voxtune.features.encoder import Encoder
from voxtune.features.representation import FromColumns, Representation
from voxtune.files import without_folders
from voxtune.hashing import Code, code_of


@dataclass(frozen=True)
class Edits(ABC):
    """Alters a recording, so that a stage can see what the alterations do to its features."""

    @abstractmethod
    def copies(self, waveform: Waveform) -> list[Waveform]:
        """The same number for any recording, and the same ones for the same audio."""


@dataclass(frozen=True)
class Views(Representation):
    """Named vectors from audio, joined. Each is extracted and cached by itself, and a setting is `view.setting`."""

    views: tuple[tuple[str, Representation], ...]
    edits: Edits | None = None

    @property
    def unused(self) -> dict[str, str]:
        return {f"{name}.{key}": cause for name, view in self.views for key, cause in view.unused.items()}


def views_in(representation: Representation) -> list[Representation]:
    return [view for _, view in representation.views] if isinstance(representation, Views) else [representation]


def edits_of(representation: Representation) -> Edits | None:
    return representation.edits if isinstance(representation, Views) else None


def encoders_in(representation: Representation) -> dict[int, Encoder]:
    """By their place among the views."""
    return {place: view for place, view in enumerate(views_in(representation)) if isinstance(view, Encoder)}


def settings_of(representation: Representation) -> dict[str, Any]:
    if isinstance(representation, Views):
        return {f"{name}.{key}": value for name, view in representation.views for key, value in asdict(view).items()}
    return asdict(representation)


def without_model_folders(settings: Mapping[str, Any], representation: Representation) -> dict[str, Any]:
    """An encoder is known by its weights, so where it lay is neither kept nor compared."""
    named = representation.views if isinstance(representation, Views) else [("", representation)]
    models = {f"{name}.model".removeprefix(".") for name, view in named if isinstance(view, Encoder)}
    return {key: without_folders(value) if key in models else value for key, value in settings.items()}


def with_settings(representation: Representation, settings: Mapping[str, Any]) -> Representation:
    if not isinstance(representation, Views):
        return replace(representation, **settings)

    def own(view: str) -> dict[str, Any]:
        return {key.rpartition(".")[2]: value for key, value in settings.items() if key.rpartition(".")[0] == view}

    return replace(
        representation, views=tuple((name, replace(view, **own(name))) for name, view in representation.views)
    )


def columns_of(view: Representation, extracted: Array) -> Array:
    """A view's share of the features, from what was extracted for it."""
    return view.chosen(extracted) if isinstance(view, Encoder) else extracted


def joined(columns: Sequence[Array]) -> Array:
    return columns[0] if len(columns) == 1 else np.concatenate(columns, axis=-1, dtype=np.float32)


def modules_of(representation: Representation) -> list[str]:
    parts = [representation, *views_in(representation), edits_of(representation)]
    return sorted({type(part).__module__ for part in parts if part is not None})


def code_behind(representation: Representation) -> Code:
    modules = modules_of(representation)
    # Decoding is not among it, since a recording is known by the samples that were decoded.
    resampling = [] if isinstance(representation, FromColumns) else ["voxtune.data.waveform"]
    packages = {"voxtune.features" if name.startswith("voxtune.") else name.partition(".")[0] for name in modules}
    return code_of(*modules, "voxtune.features.table", *resampling, within=tuple(sorted(packages)))
