"""Downloading a study's encoders and weights ahead of its run, for a driver that cannot reach the hub."""

from collections.abc import Sequence
from pathlib import Path

from voxtune.features.hub import files_of, identity_of
from voxtune.features.views import encoders_in
from voxtune.method.pretrained import weights_file
from voxtune.study.loading import Source
from voxtune.study.overrides import configure_methods
from voxtune.submission.dataless import load_without_data


def prefetch(study: Source | None = None, *, methods: Sequence[str] = ()) -> dict[str, Path]:
    """Fetch and check what a study, or else the default one, takes from the hub. Gives where each model lies."""
    places = {}
    for configured in configure_methods(load_without_data(study, methods=methods)):  # this reads the `weights`
        if configured.weights:
            places[configured.weights] = weights_file(configured.weights).parent
        for features in configured.all_features:
            for encoder in encoders_in(features).values():
                identity_of(encoder)
                places[encoder.model] = files_of(encoder.model)[0].parent
    return places
