"""The study that an importer writes: the default methods, on folds and budgets that the corpus can fill."""

import json

import pandas as pd

from voxtune.data.corpora.imported import Imported
from voxtune.data.corpora.listed import Listed
from voxtune.data.corpus import not_a_control

_FOLDS = 5
_BUDGETS = (4, 8, 16, 32)


def study_of_table(name: str, imported: Imported) -> str:
    capacity = imported.table["speaker"].nunique() * (_FOLDS - 1) // _FOLDS
    budgets = ", ".join([*(str(budget) for budget in _BUDGETS if budget < capacity), "all"])
    dataset = ["table: table.csv", f"positive: {imported.positive}"]
    return _study(name, imported.credit, dataset, _FOLDS, f"[{budgets}]")


def study_of_manifest(name: str, rows: pd.DataFrame, listed: Listed) -> str:
    scored, dataset = rows[rows["label"] != ""], ["manifest: manifest.csv"]
    classes = sorted(set(scored["label"]))
    if positive := listed.positive or not_a_control(classes):
        dataset.append(f"positive: {_quoted(positive)}")
    if task := next((task for task in listed.tasks if {*scored["label"][scored["task"] == task]} == {*classes}), None):
        scored = scored[scored["task"] == task]
        dataset.append(f"labelled: {{task: {task}}}  # without this line, every task is scored")
        dataset.append("unlabelled: none  # without this one, the other tasks join the unlabelled pool")
    smallest = min(scored.groupby("label")["speaker"].nunique(), default=0)
    return _study(name, listed.credit, dataset, max(2, min(_FOLDS, smallest)), "auto")


def _study(name: str, credit: str, dataset: list[str], folds: int, budgets: str) -> str:
    lines = [f"name: {_quoted(name)}", "datasets:", f"  {_quoted(name)}:", *(f"    {line}" for line in dataset)]
    lines += ["protocol:", f"  folds: {folds}", f"  budgets: {budgets}"]
    return "\n".join([*[f"# Data: {credit}"] * bool(credit), *lines, ""])


def _quoted(text: str) -> str:
    is_plain = text.replace("-", "_").isidentifier() and text.casefold() != "null" and text[0] != "-"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
