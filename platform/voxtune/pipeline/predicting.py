"""`voxtune predict`: opening a model, gathering its inputs, and classifying them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from safetensors import SafetensorError

from voxtune.data.inputs import read_inputs
from voxtune.data.places import Place
from voxtune.errors import InputError, some
from voxtune.features.columns import TableColumns
from voxtune.folder.final import FinalModel
from voxtune.folder.models import CARD, DATA
from voxtune.progress import Progress
from voxtune.results.answers import answers, priors_of

NOTICE = "voxtune is a research tool, not a medical device."


def open_model(model: str, tracking_uri: str | None) -> FinalModel:
    if re.match(r"[a-z][a-z0-9+-]+:/", model):
        from voxtune.tracking.fetching import fetched

        with fetched(model, tracking_uri) as folder:
            return _open(folder, model)
    return _open(Path(model).expanduser(), model)


def predict(
    model: FinalModel,
    inputs: Sequence[Place] | pd.DataFrame,
    by: str | None,
    prevalence: float | Mapping[str, float] | None,
    any_rate: bool,
    progress: Progress,
) -> pd.DataFrame:
    card = model.card
    priors = priors_of(prevalence, card.classes, card.positive)
    numbers = model.features.names if isinstance(model.features, TableColumns) else ()
    rows = read_inputs(inputs, model.reads, card.columns, numbers, needs_speakers=by is not None or model.per_session)
    if by not in (None, "speaker", "session"):
        raise InputError(f"`by` is {by!r}; give speaker or session")
    progress.say(NOTICE + f" This model's note: {card.note}." * bool(card.note))
    probabilities = model.predict(rows.cells, any_rate, progress, rows.spans).drop(columns="predicted")
    return answers(rows.about, probabilities.to_numpy(), card.classes, by, priors)


def _open(folder: Path, name: str) -> FinalModel:
    if not (folder / DATA / CARD).is_file():
        inside = sorted(str(card.parents[2]) for card in folder.glob(f"models/*/*/{DATA}/{CARD}"))
        hint = f"its models are {some(inside, 12)}" if inside else "a run has them in models/DATASET/METHOD"
        raise InputError(f"{name} is not the folder of a voxtune model; {hint}")
    try:
        return FinalModel(folder / DATA)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{name} is incomplete or damaged ({error}); copy it again") from error
