"""Giving a final model all that it needs to stand alone: its card, its encoders and its user's code."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from voxtune.data.cache import Cache
from voxtune.features.hub import weights_of
from voxtune.features.representation import FromColumns
from voxtune.features.views import code_behind, encoders_in, settings_of, without_model_folders
from voxtune.folder.layout import Folder
from voxtune.folder.models import DATA, ModelCard, write_model
from voxtune.hashing import code_of
from voxtune.method.space import Params
from voxtune.pipeline.resolved import note_of
from voxtune.study.cells import Cell
from voxtune.study.code import foreign_files, method_code
from voxtune.study.configured import own_params
from voxtune.study.plan import Plan

_LOADER = "voxtune.tracking.models"


def save_model(folder: Folder, cache: Cache, cell: Cell, params: Params, files: Mapping[str, bytes]) -> None:
    dataset, configured = cell.draw.dataset, cell.configured
    features = configured.features_for(params)
    code = [code_of(_LOADER, within=("voxtune",)), code_behind(features), method_code(configured)]
    card = ModelCard(
        method=configured.reference,
        params=own_params(params),
        features=without_model_folders(settings_of(features), features),
        classes=list(dataset.corpus.classes),
        band_rate_hz=dataset.corpus.band_rate_hz,
        grid=asdict(dataset.study.protocol.grid),
        keeps_training_rows=configured.method.keeps_training_rows,
        libraries={name: version for part in code for name, version in part.libraries.items()},
        note="",
        input=configured.inputs,
        reads=features.columns_in(dataset.corpus.scored) if isinstance(features, FromColumns) else [],
        coding=features.coding(dataset.corpus.scored) if isinstance(features, FromColumns) else "",
        per_session=configured.method.per_session,
    )
    encoders = {place: weights_of(encoder, cache) for place, encoder in encoders_in(features).items()}
    write_model(folder.model(*cell.id[:2]), _described(card, cell), files, encoders, foreign_files(configured))


def update_cards(plan: Plan, folder: Folder) -> None:
    """Follow what a study can change without a refit."""
    for cell in plan.cells:
        if cell.id.is_final and (model := folder.model(*cell.id[:2])).joinpath(DATA).exists():
            card = ModelCard.read(model / DATA)
            if (current := _described(card, cell)) != card:
                (model / "MLmodel").unlink(missing_ok=True)  # so that it is packaged and logged again
                current.write(model / DATA)


def _described(card: ModelCard, cell: Cell) -> ModelCard:
    dataset = cell.draw.dataset
    hearing = asdict(dataset.study.hearing_of(dataset.source))
    return replace(card, note=note_of(dataset), positive=dataset.positive, columns=dataset.given.columns, **hearing)
