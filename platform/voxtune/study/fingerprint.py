"""What a cell's results depend on, in parts that can be named when one changes."""

import pandas as pd

from voxtune import __version__
from voxtune.features.columns import encoded
from voxtune.features.hub import identity_of
from voxtune.features.representation import FromColumns, Segmented
from voxtune.features.views import code_behind, encoders_in, without_model_folders
from voxtune.files import without_folders
from voxtune.hashing import code_of, digest
from voxtune.study.cells import Cell, Draw, PlannedDataset
from voxtune.study.code import method_code
from voxtune.study.configured import Configured

DATA = "the data"
FOLDS = "the folds, budgets or seed"
LIBRARY = "library "
_PARAMETERS = "the method's parameters"
_SEARCH = "the search settings"
_ENGINE = ("voxtune.search.schedule", "voxtune.protocol.folds")


def method_fingerprint(dataset: PlannedDataset, configured: Configured) -> dict[str, str]:
    """The parts that all of a method's cells on one dataset share."""
    study, corpus, features = dataset.study, dataset.corpus, configured.features
    rows = corpus.recordings.iloc[: configured.reach(corpus)]
    inputs = (
        [encoded(corpus, len(rows), features), repr(features)]
        if isinstance(features, FromColumns)
        else [list(rows["content_hash"]), corpus.band_rate_hz]
    )
    own, entry = method_code(configured), configured.entry()
    named = without_folders(entry.model_dump(include={"method", "input"}))
    encoders = {identity_of(encoder) for each in configured.all_features for encoder in encoders_in(each).values()}
    shared = [code_behind(features), code_of(*_ENGINE, within=(*_ENGINE, "voxtune.search", "voxtune.method"))]
    libraries = {name: version for code in [own, *shared] for name, version in code.libraries.items()}
    return {
        DATA: digest(_identities(rows, configured), *inputs),
        _PARAMETERS: digest(
            named | {"params": entry.params, "features": without_model_folders(entry.features, features)}
        ),
        "the pretrained weights": configured.pretrained_digest + "".join(sorted(encoders)),
        "the segment grid": repr(study.protocol.grid) if isinstance(features, Segmented) else "",
        _SEARCH: digest(study.search.model_dump()),
        "the method's source": own.source,
        "voxtune's source": digest(__version__, [code.source for code in shared]),
        **{LIBRARY + name: version for name, version in libraries.items()},
    }


def folds_fingerprint(draw: Draw, configured: Configured) -> dict[str, str]:
    return {FOLDS: digest(draw.digest, draw.pool_of(configured) if configured.needs_pool else None)}


def stage_fingerprint(cell: Cell, over: str) -> str:
    """The data that a cell's stage sees and the code that computes it, whatever the budget or the search."""
    parts = {name: value for name, value in cell.fingerprint.items() if name not in (FOLDS, _PARAMETERS, _SEARCH)}
    units = cell.stage_units(over)
    return digest(parts, units.recording, units.segment, units.group, cell.stage_seed(over))


def libraries_of(cell: Cell) -> dict[str, str]:
    return {part.removeprefix(LIBRARY): v for part, v in cell.fingerprint.items() if part.startswith(LIBRARY)}


def row_digests(dataset: PlannedDataset) -> dict[str, str]:
    """By item, so that a changed recording can be named."""
    rows = dataset.corpus.recordings.drop(
        columns=["row", "clip", "source_hash", "start", "end", "level_db", "clipped_share"], errors="ignore"
    )
    return {item: digest(cells) for item, cells in zip(rows["item"], rows.to_numpy().tolist(), strict=True)}


def _identities(rows: pd.DataFrame, configured: Configured) -> object:
    further = ["session"] * configured.method.per_session + ["task"] * configured.method.pool_is_alike
    return rows.reindex(columns=["item", "speaker", "label", *further]).to_numpy().tolist()
