"""What a dataset's results say, in a few plain sentences."""

from collections.abc import Iterator

import numpy as np

from voxtune.errors import some
from voxtune.reporting.score_tables import matched_by
from voxtune.results.analysis import Analysis
from voxtune.results.controls import INFLATION, PERMUTATION
from voxtune.results.efficiency import AREA, areas
from voxtune.results.intervals import LEVEL, Interval, holm
from voxtune.results.points import MATCHED, Evaluated, Point

_LEAK_LEVEL = 0.001  # a leak is gross, and the charge is grave


def answer(analysis: Analysis, dataset: Evaluated) -> list[str]:
    """Paragraphs."""
    parts = [_standing(dataset)]
    if (best := dataset.best) is not None:
        parts += [part(analysis, dataset, best) for part in (_best, _without_audio, _labels, _controls)]
    parts.append(_audit(analysis, dataset))
    return [paragraph for sentences in parts if (paragraph := " ".join(sentences))]


def _standing(dataset: Evaluated) -> Iterator[str]:
    states = [point.status for point in dataset.points.values()]
    if dataset.facts.note:
        yield f"Note: {dataset.facts.note}."
    if {"partial", "pending"} & set(states):
        yield "The study is unfinished: its scores are of the folds that have ended, and will change."
    if failed := states.count("failed"):
        yield f"{failed} of its {len(states)} points have a failed cell, and so no score."


def _best(analysis: Analysis, dataset: Evaluated, best: Point) -> Iterator[str]:
    rivals = {method: uar for method, uar in dataset.uars(best.budget).items() if method != dataset.facts.no_audio}
    rivals, chance = rivals or dataset.uars(best.budget), 1 / len(dataset.facts.classes)
    verb = "has the highest UAR per recording," if len(rivals) > 1 else "has a UAR per recording of"
    score = _spelt(best.scores["recording"]["uar"], "95% interval ")
    yield (
        f"With {_budget(dataset, best.budget)}, {analysis.shown(best.method)} {verb} {score}, where chance is "
        f"{chance:.2f}."
    )
    ps = dict(zip(rivals, holm([uar.p(chance) for uar in rivals.values()]), strict=True))
    if ps[best.method] >= LEVEL or rivals[best.method].value <= chance:
        yield "That is not shown to be better than chance."
    if len(rivals) > 1:
        yield (
            f"It is the best of {len(rivals)} methods on the same test speakers, which is a selection, so expect less "
            "of it on new ones."
        )
        gaps = analysis.against(dataset, best.method).query("budget == @best.budget and method in @rivals")
        level = gaps.sort_values("value", ascending=False).query("p_holm >= @LEVEL")["method"].tolist()
        yield (
            f"It is not shown to be better than {some(level, 4)}."
            if level
            else "It is significantly better than each of the others."
        )


def _without_audio(analysis: Analysis, dataset: Evaluated, best: Point) -> Iterator[str]:
    baseline = dataset.facts.no_audio
    if baseline in dataset.uars(best.budget) and baseline != best.method:
        yield (
            f"With no audio, {' and '.join(dataset.known) or 'age and sex'} alone give "
            f"{dataset.uars(best.budget)[baseline].value:.2f}."
        )
    # The baseline's family of tests holds every method, so it allows for the choice of the best.
    for gap in analysis.table(
        "comparisons", dataset, family="baseline", method=best.method, budget=best.budget
    ).to_dict("records"):
        other = "that" if gap["other"] == baseline else gap["other"]
        difference = _spelt(Interval(*(gap[name] for name in Interval._fields)), sign="+")
        verdict = "significant" if gap["p_holm"] < LEVEL else "not significant once all the comparisons are allowed for"
        yield f"The UAR of {best.method} differs from {other} by {difference}, which is {verdict}."
    if dataset.known and (matched := best.scores["recording"].get(MATCHED)) is None:
        yield (
            f"Only {best.n_matched:.0f} speakers have a partner in another class {matched_by(dataset)}, too few for a "
            "matched AUC."
        )
    elif dataset.known and matched is not None:
        yield (
            f"Between speakers {matched_by(dataset)}, its AUC is {_spelt(matched)} on {best.n_matched:.0f} speakers, "
            f"against {best.scores['recording']['auc'].value:.2f} over all pairs."
        )
        if matched.low <= 0.5:
            yield f"So it is not shown to hear more than {' and '.join(dataset.known)}."


def _labels(analysis: Analysis, dataset: Evaluated, best: Point) -> Iterator[str]:
    under = {method: own.value for method, own in areas(dataset).items() if method != dataset.facts.no_audio}
    fewest = next(iter(dataset.labelled))
    if under and (method := max(under, key=under.__getitem__)):
        first = f"scores {dataset.uars(fewest)[method].value:.2f} with {_budget(dataset, fewest)}"
        yield (
            f"Over all budgets {method} is the highest, again by selection, and {first}."
            if len(under) > 1
            else f"It {first}."
        )
        reached = analysis.table("efficiency", dataset, method=method, is_baselines_best=False).dropna(subset="labels")
        for target, labels in reached.nlargest(1, "target")[["target", "labels"]].to_numpy():
            if labels > dataset.labelled[fewest]:
                yield f"It reaches {target:g} with about {labels:.0f}."
    twins = analysis.table("comparisons", dataset, family="twin")
    for (learner, twin), own in twins.groupby(["method", "other"], sort=False):
        found = own[own["p_holm"] < LEVEL]
        budgets = {
            word: found["budget"][np.sign(found["value"]) == sign] for word, sign in (("better", 1), ("worse", -1))
        }
        said = [f"{word} {_at(own.tolist())}" for word, own in budgets.items() if len(own)]
        yield (
            f"Against its supervised twin {twin}, {learner} is "
            f"{' and '.join(said) or 'neither significantly better nor worse'}."
        )


def _controls(analysis: Analysis, dataset: Evaluated, best: Point) -> Iterator[str]:
    shuffled = analysis.table("controls", dataset, control=PERMUTATION)
    for row in shuffled[shuffled["method"] == best.method].to_dict("records"):
        yield (
            f"With the labels shuffled by speaker, {best.method} scores {row['value']:.2f} (p = {row['p']:.3f}, from "
            f"{row['n']} permutations)."
        )
    if leaking := shuffled["method"][shuffled["p_above_chance"] < _LEAK_LEVEL].tolist():
        yield f"Shuffled labels are learnt above chance by {some(leaking)}, so those scores cannot be trusted."
    for row in analysis.table("controls", dataset, control=INFLATION).nlargest(1, "value").to_dict("records"):
        yield (
            f"Splitting segments at random adds up to {row['value']:.2f} to the UAR ({row['method']}, budget "
            f"{row['budget']})."
        )


def _audit(analysis: Analysis, dataset: Evaluated) -> Iterator[str]:
    audit = analysis.results.audits.get(dataset.name)
    telling = [f"{f.column} (AUC {f.auc:.2f})" for f in audit.findings if f.auc is not None] if audit else []
    if telling:
        yield f"The audit found that the label can be told from {some(telling)}."
    if audit and (others := len(audit.findings) - len(telling)):
        yield (
            f"It has {others} more to look at."
            if telling
            else f"The audit has {others} finding{'s' * (others > 1)} to look at."
        )


def _budget(dataset: Evaluated, budget: str) -> str:
    count = dataset.labelled[budget]
    return (
        f"all {count:.0f} labelled {dataset.unit} of a fold" if budget == "all" else f"{budget} labelled {dataset.unit}"
    )


def _at(budgets: list[str]) -> str:
    named = [budget for budget in budgets if budget != AREA]
    return f"at budget {', '.join(named)}" if named else "over the whole curve"


def _spelt(interval: Interval, introduction: str = "", sign: str = "") -> str:
    return f"{interval.value:{sign}.2f} ({introduction}{interval.low:{sign}.2f} to {interval.high:{sign}.2f})"
