"""What a dataset's results say, in a few plain sentences."""

from collections.abc import Iterator

import numpy as np

from voxtune.errors import some
from voxtune.protocol.settings import ALL
from voxtune.reporting.score_tables import matched_by
from voxtune.results.analysis import Analysis
from voxtune.results.controls import INFLATION, PERMUTATION
from voxtune.results.efficiency import AREA, areas
from voxtune.results.intervals import LEVEL, Interval, holm
from voxtune.results.points import Evaluated, Point
from voxtune.results.saved import NO_AUDIO

_LEAK_LEVEL = 0.001  # a leak is gross, and the charge is grave


def answer(analysis: Analysis, dataset: Evaluated) -> list[str]:
    """Paragraphs."""
    parts = [_standing(dataset)]
    if (best := dataset.best) is not None:
        parts += [part(analysis, dataset, best) for part in (_best, _without_audio, _labels, _controls)]
    parts.append(_audit(analysis, dataset))
    return [paragraph for sentences in parts if (paragraph := " ".join(sentences))]


def _standing(dataset: Evaluated) -> Iterator[str]:
    states = [point.status for point in dataset.points.values() if point.method != NO_AUDIO]
    if dataset.facts.note:
        yield f"Note: {dataset.facts.note}."
    if dataset.is_unfinished:
        yield (
            "The study is unfinished: its scores are of the folds that have ended, and will change. Only finished "
            "points are compared."
        )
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
        allowing = f", allowing for the choice among {len(rivals)} methods" * (len(rivals) > 1)
        yield f"That is not shown to be better than chance{allowing}."
    if len(rivals) > 1 and dataset.is_unfinished:
        yield f"It is the best of {len(rivals)} methods so far, which is a selection."
    elif len(rivals) > 1:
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
        deaf = dataset.uars(best.budget)[baseline]
        yield f"With no audio, a model of {_known(dataset)} alone gives {deaf.value:.2f}."
    # The baseline's family of tests holds every method, so it allows for the choice of the best.
    for gap in analysis.table(
        "comparisons", dataset, family="baseline", method=best.method, budget=best.budget
    ).to_dict("records"):
        other = "that" if gap["other"] == baseline else gap["other"]
        difference = _spelt(Interval(*(gap[name] for name in Interval._fields)), sign="+")
        verdict = "significant" if gap["p_holm"] < LEVEL else "not significant once all the comparisons are allowed for"
        yield f"The UAR of {best.method} differs from {other} by {difference}, which is {verdict}."
    if dataset.known:
        yield from _matched(dataset, best)


def _matched(dataset: Evaluated, best: Point) -> Iterator[str]:
    if (matched := best.matched_auc) is None:
        yield (
            f"Too few speakers ({best.n_matched:.0f}) are known to have a partner in another class "
            f"{matched_by(dataset)} for a matched AUC."
        )
        return
    yield (
        f"Between speakers {matched_by(dataset)}, the AUC of {best.method} is {_spelt(matched.bounded())} "
        f"on {best.n_matched:.0f} speakers, against {best.scores['recording']['auc'].value:.2f} over all pairs."
    )
    is_shown = matched.bounded().low > 0.5
    # Where the classes' ages barely overlap, most pairs still differ in age in the same direction.
    beside = dataset.points.get((dataset.facts.no_audio or "", best.budget))
    if beside and beside is not best and beside.matched_auc and beside.matched_auc.value > 0.5:
        yield f"Without audio, those pairs give {beside.matched_auc.value:.2f}."
        is_shown &= matched.minus(beside.matched_auc).interval.low > 0
    if not is_shown or beside is best:
        yield f"So it is not shown to hear more than {_known(dataset)}."


def _labels(analysis: Analysis, dataset: Evaluated, best: Point) -> Iterator[str]:
    under = {method: own.value for method, own in areas(dataset).items() if method != dataset.facts.no_audio}
    fewest = next(iter(dataset.labelled))
    if under and (method := max(under, key=under.__getitem__)):
        first = f"scores {dataset.uars(fewest)[method].value:.2f} with {_budget(dataset, fewest)}"
        among = "Over all budgets" if best.method in under else "Of the methods that have every budget,"
        yield (
            f"{among} {method} is the highest, again by selection, and {first}."
            if len(under) > 1
            else f"{method} {first}."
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
            f"With the labels shuffled by speaker, {best.method} scores {row['value']:.2f} (p = {row['p']:.3f}; "
            f"permutations: {row['n']})."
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


def _known(dataset: Evaluated) -> str:
    return " and ".join(dataset.known) or "age and sex"


def _budget(dataset: Evaluated, budget: str) -> str:
    count = f"all {dataset.labelled[budget]:.0f}" if budget == ALL else budget
    return f"{count} labelled {dataset.unit}{' of the training side' * (budget == ALL)}"


def _at(budgets: list[str]) -> str:
    named = [budget for budget in budgets if budget != AREA]
    return f"at budget {', '.join(named)}" if named else "over the whole curve"


def _spelt(interval: Interval, introduction: str = "", sign: str = "") -> str:
    return f"{interval.value:{sign}z.2f} ({introduction}{interval.low:{sign}z.2f} to {interval.high:{sign}z.2f})"
