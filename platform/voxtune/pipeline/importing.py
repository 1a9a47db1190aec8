"""Writing a public corpus as a table and a starter study."""

from pathlib import Path

import pandas as pd

from voxtune.data.corpora import lsvt, oxford, sakar
from voxtune.data.corpora.imported import Imported
from voxtune.errors import InputError, VoxtuneError, suggest
from voxtune.files import replacing
from voxtune.pipeline.describe import class_counts
from voxtune.progress import Progress

_IMPORTERS = {"sakar": sakar.read, "lsvt": lsvt.read, "oxford": oxford.read}
_FOLDS = 5
_BUDGETS = (4, 8, 16, 32)


def import_corpus(kind: str, source: Path, out: Path, progress: Progress) -> pd.DataFrame:
    """Nothing in `out` is overwritten: the user may have edited it."""
    if kind not in _IMPORTERS:
        raise InputError(f"there is no importer {kind!r}; {suggest(kind, _IMPORTERS)}")
    imported = _IMPORTERS[kind](source)
    table, study = out / "table.csv", out / "study.yaml"
    content = imported.table.to_csv(index=False, lineterminator="\n").encode()
    try:
        if table.exists() and table.read_bytes() != content:
            raise InputError(f"{table} exists and holds something else; remove it, or choose another --out")
        with replacing(table) as path:
            path.write_bytes(content)
        if not study.exists():
            with replacing(study) as path:
                path.write_text(_starter_study(kind, imported), "utf-8")
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(f"{out} is not a folder; choose another --out") from error
    except OSError as error:
        raise VoxtuneError(f"{out} cannot be written: {error.strerror}") from error
    rows = imported.table
    classes = class_counts(rows["label"])
    n_features = rows.select_dtypes("number").shape[1]
    found = f"{table}: {len(rows)} rows of {rows['speaker'].nunique()} speakers ({classes}), with {n_features} features"
    for line in [found, *imported.notes, f"Credit: {imported.credit}", f"A study to start from: {study}"]:
        progress.say(line)
    return rows.reset_index(drop=True)


def _starter_study(kind: str, imported: Imported) -> str:
    capacity = imported.table["speaker"].nunique() * (_FOLDS - 1) // _FOLDS
    budgets = ", ".join([*(str(budget) for budget in _BUDGETS if budget < capacity), "all"])
    return (
        f"# Data: {imported.credit}\nname: {kind}\n"
        f"datasets:\n  {kind}:\n    table: table.csv\n    positive: {imported.positive}\n"
        f"protocol:\n  folds: {_FOLDS}\n  budgets: [{budgets}]\n"
    )
