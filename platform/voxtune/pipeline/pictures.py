"""The output folder's pictures of the final models, from the ledger."""

import shutil

from voxtune.files import replacing
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId
from voxtune.reporting.pictures import draw_pictures
from voxtune.reporting.style import house_style
from voxtune.results.saved import Results


@house_style()
def write_pictures(results: Results, ledger: Ledger) -> None:
    shutil.rmtree(results.files.all_pictures, ignore_errors=True)
    stored, fitted = ledger.cells(), results.models[results.models["status"] == "ok"]
    for cell_id in map(CellId._make, fitted[list(CellId._fields)].to_numpy().tolist()):
        uid, facts, title = (
            stored[cell_id].uid,
            results.datasets[cell_id.dataset],
            f"{cell_id.method} on {cell_id.dataset}",
        )
        for name, figure in draw_pictures(
            ledger.outcome(uid).readings, ledger.arrays(uid), facts.classes, title, facts.note
        ):
            with replacing(results.files.pictures(*cell_id[:2]) / name) as path:
                figure.savefig(path, dpi=100, metadata={"Software": None})
