"""The output folder's pictures of the final models, from the ledger."""

import shutil

from voxtune.files import replacing
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.pipeline.resolved import note_of
from voxtune.results.pictures import draw_pictures
from voxtune.study.plan import Plan


def write_pictures(plan: Plan, ledger: Ledger, folder: Folder) -> None:
    shutil.rmtree(folder.all_pictures, ignore_errors=True)
    stored = ledger.cells()
    for cell in plan.cells:
        if cell.id.is_final and not (outcome := ledger.outcome(stored[cell.id].uid)).error:
            dataset, title = cell.draw.dataset, f"{cell.id.method} on {cell.id.dataset}"
            views = ledger.arrays(outcome.uid)
            for name, figure in draw_pictures(outcome.readings, views, dataset.corpus.classes, title, note_of(dataset)):
                with replacing(folder.pictures(*cell.id[:2]) / name) as path:
                    figure.savefig(path, dpi=100, metadata={"Software": None})
