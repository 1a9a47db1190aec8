"""Downloading a study's encoders and weights ahead of its run, for a driver that cannot reach the hub."""

from collections.abc import Sequence
from pathlib import Path

from voxtune.features.hub import files_of, identity_of
from voxtune.features.views import encoders_in
from voxtune.study.loading import Source
from voxtune.study.overrides import configure_methods
from voxtune.submission.dataless import load_without_data


def prefetch(study: Source | None = None, *, methods: Sequence[str] = ()) -> dict[str, Path]:
    """Fetch and check what a study, or else the default one, takes from the hub. Gives where each model lies."""
    places = {}
    for configured in configure_methods(load_without_data(study, methods=methods)):  # this reads the `weights`
        if configured.weights:
            places[configured.weights] = _place_of(configured.weights)
        for features in configured.all_features:
            for encoder in encoders_in(features).values():
                identity_of(encoder)
                places[encoder.model] = files_of(encoder.model)[0].parent
    return places


def _place_of(weights: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    if Path(weights).is_absolute():
        return Path(weights)
    return Path(str(try_to_load_from_cache(weights, "model.safetensors"))).parent
