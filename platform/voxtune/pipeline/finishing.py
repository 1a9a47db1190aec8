"""The end of a run: what the output folder gets that needs the study's plan."""

import shutil

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.pipeline.models import update_cards
from voxtune.pipeline.named_features import named_features
from voxtune.pipeline.publishing import publish_tables
from voxtune.pipeline.resolved import note_of
from voxtune.study.plan import Plan


def finish_folder(plan: Plan, folder: Folder, ledger: Ledger, cache: Cache) -> None:
    """All but the report."""
    update_cards(plan, folder)
    features = named_features(plan, ledger, Extraction(cache))
    with folder.publishing():
        Folder(folder.planned).write_table("features", features, {own.name: note_of(own) for own in plan.datasets})
        publish_tables(folder, ledger)
        folder.curves.unlink(missing_ok=True)  # they may be those of a report from halfway
        shutil.rmtree(folder.planned)
