"""Comparing a plan with what a folder already holds."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from voxtune.errors import some
from voxtune.folder.ledger import Ledger
from voxtune.folder.records import CellId
from voxtune.study.cells import Cell
from voxtune.study.fingerprint import DATA, FOLDS, LIBRARY, row_digests
from voxtune.study.plan import Plan


@dataclass(frozen=True)
class Standing:
    """How far a plan has come."""

    plan: Plan
    done: frozenset[CellId]
    failed: frozenset[CellId]  # these are tried again
    trials_done: dict[CellId, int]
    stale: frozenset[CellId]
    changes: list[str]  # a line for each method whose stale cells hold results
    unused: int  # cells that the folder keeps and the study no longer asks for

    @property
    def pending(self) -> list[Cell]:
        return [cell for cell in self.plan.cells if cell.id not in self.done]

    def table(self) -> pd.DataFrame:
        """A row per cell, with its labelled counts, its trials, and `status`: done, stale or to do."""
        return pd.DataFrame(
            cell.id._asdict()
            | {f"n_{unit}": count for unit, count in cell.draw.counts.items()}
            | {
                "final_model": cell.id.is_final,
                "trials": cell.trials,
                "trials_done": self.trials_done.get(cell.id, 0),
                "status": "done" if cell.id in self.done else "stale" if cell.id in self.stale else "to do",
            }
            for cell in self.plan.cells
        )


def take_stock(plan: Plan, ledger: Ledger | None) -> Standing:
    if ledger is None:
        return Standing(plan, frozenset(), frozenset(), {}, frozenset(), [], 0)
    stored = ledger.cells()
    planned = {cell.id: cell.fingerprint for cell in plan.cells}
    of_method = {cell.id[:2]: cell.fingerprint for cell in plan.cells}
    changed: dict[CellId, set[str]] = {}
    for cell_id, record in stored.items():
        if cell_id[:2] in of_method:
            now = planned.get(cell_id) or of_method[cell_id[:2]] | {FOLDS: record.fingerprint[FOLDS]}
            if parts := _differences(record.fingerprint, now):
                changed[cell_id] = parts
    # Folds that a changed protocol no longer has are as stale as the ones that it still has.
    refolded = {cell_id[:2] for cell_id, parts in changed.items() if FOLDS in parts}
    changed |= {i: {FOLDS} for i in stored.keys() - planned.keys() - changed.keys() if i[:2] in refolded}
    valid = {cell_id: stored[cell_id].uid for cell_id in stored.keys() & planned.keys() - changed.keys()}
    errors, counts = {outcome.uid: outcome.error for _, outcome in ledger.outcomes()}, ledger.trial_counts()
    # A cell that failed, or has only begun, has nothing to protect.
    at_stake = {i: parts for i, parts in changed.items() if not errors.get(stored[i].uid) and counts.get(i)}
    return Standing(
        plan,
        done=frozenset(i for i, uid in valid.items() if errors.get(uid) == ""),
        failed=frozenset(i for i, uid in valid.items() if errors.get(uid)),
        trials_done={cell_id: counts.get(cell_id, 0) for cell_id in valid},
        stale=frozenset(changed),
        changes=_describe(at_stake, plan, ledger),
        unused=len(stored.keys() - planned.keys() - changed.keys()),
    )


def _differences(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {
        f"{part.removeprefix(LIBRARY)} ({old.get(part, 'unused')} to {new.get(part, 'unused')})"
        if part.startswith(LIBRARY)
        else part
        for part in old.keys() | new.keys()
        if old.get(part) != new.get(part)
    }


def _describe(changed: dict[CellId, set[str]], plan: Plan, ledger: Ledger) -> list[str]:
    by_method: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cell_id, parts in changed.items():
        by_method[cell_id.dataset, cell_id.method] |= parts
    lines = []
    for (name, method), parts in sorted(by_method.items()):
        if DATA in parts:
            old, new = ledger.rows(name), row_digests(next(d for d in plan.datasets if d.name == name))
            if items := sorted(item for item in old.keys() | new.keys() if old.get(item) != new.get(item)):
                parts = parts - {DATA} | {f"{DATA} ({some(items, 3)})"}
        lines.append(f"{name} / {method}: a change in {'; '.join(sorted(parts))}")
    return lines
