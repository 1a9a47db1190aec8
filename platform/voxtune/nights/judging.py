"""A study's results of tonight: its scores, its failures, and its change from the baseline."""

from dataclasses import replace

import pandas as pd

from voxtune.errors import InputError, some
from voxtune.nights.night import BAD_INPUT, FAILED, POINT, REGRESSED, Night, Problem
from voxtune.results.regression import REGRESSION, compare_sides
from voxtune.results.saved import Results
from voxtune.results.searches import costs
from voxtune.results.side import Side

_MOST_NAMED = 30


def take_scores(night: Night, study: str, results: Results) -> None:
    scores = _uars(results).rename(columns={"value": "uar"})[[*POINT, "uar", "low", "high"]]
    seconds = [_seconds(results, *point) for point in scores[POINT].to_numpy()]
    night.study_scores[study] = scores.assign(seconds=seconds)
    if failures := results.failures:
        methods = dict.fromkeys(f"{own.cell.method} on {own.cell.dataset}" for own in failures)
        words = f"Failed cells in {study}: {', '.join(methods)}."
        night.problems.append(Problem(FAILED, words, some(list(map(str, failures)), 10, "\n")))


def judge(night: Night, study: str, old: Side, new: Side) -> None:
    """`old` is from MLflow and knows no speaker's name, so no message of the comparison holds one."""
    was, now = (set(_uars(side)[POINT].itertuples(index=False, name=None)) for side in (old, new))
    for words, own, other in (("New in {}, and not compared", now, was), ("Gone from {}", was, now)):
        if lone := _named(own, other):
            night.notes.append(f"{words.format(study)}: {some(lone, _MOST_NAMED)}.")
    try:
        if was.isdisjoint(now):
            raise InputError("it shares no dataset, method and budget with the baseline")
        table = compare_sides(_only(old, was & now), _only(new, was & now), night.tolerance)
    except InputError as error:
        reason = str(error).rstrip(".")
        words = f"{study} cannot be compared: {reason}. If that change is meant, pin this night with --pin."
        night.problems.append(Problem(BAD_INPUT, words))
        return
    night.comparisons[study] = table
    night.notes += [f"{study}: {note}" for note in table.attrs["notes"]]
    table.attrs["notes"] = []
    if len(dropped := table[table["verdict"] == REGRESSION]):
        methods = ", ".join((dropped["method"] + " on " + dropped["dataset"]).unique())
        night.problems.append(Problem(REGRESSED, f"Regression in {study}: {methods}."))


def _seconds(results: Results, dataset: str, method: str, budget: str) -> float:
    cells, trials = (
        own[(own["dataset"] == dataset) & (own["method"] == method) & (own["budget"] == budget)]
        for own in (results.cells, results.trials)
    )
    return float(costs(cells, trials)[["stages", "search", "refits"]].to_numpy().sum())


def _uars(side: Side | Results) -> pd.DataFrame:
    """Without the shuffled controls."""
    true = [name for name, facts in side.datasets.items() if not facts.shuffle]
    curves = side.curves.query("level == 'recording' and metric == 'uar'")
    return curves[curves["dataset"].isin(true)]


def _only(side: Side, points: set[tuple[str, ...]]) -> Side:
    return replace(side, curves=side.curves[pd.MultiIndex.from_frame(side.curves[POINT]).isin(points)])


def _named(own: set[tuple[str, ...]], other: set[tuple[str, ...]]) -> list[str]:
    """What only `own` has, each as the largest whole: a dataset, a method, or a method's budget."""
    known = {point[:size] for point in other for size in (1, 2, 3)}
    wholes = {next(point[:size] for size in (1, 2, 3) if point[:size] not in known) for point in own - other}
    forms = {1: "the dataset {0}", 2: "{1} on {0}", 3: "budget {2} of {1} on {0}"}
    return [forms[len(whole)].format(*whole) for whole in sorted(wholes)]
