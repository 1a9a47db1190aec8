"""Tables of what mattered to the methods, and of what they cost."""

from collections.abc import Iterator

import pandas as pd

from voxtune.reporting.blocks import Table
from voxtune.results.analysis import Analysis
from voxtune.results.points import Evaluated
from voxtune.results.searches import costs, importance

_FEATURES = 15
_OF_A_METHOD = 3


def parameters(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    trials = analysis.results.trials
    if len(found := importance(trials[trials["dataset"] == dataset.name])):
        headers = {"share": "share of variance", "best": "best values", "gain": "best less worst"}
        remark = (
            "How much of the difference in inner UAR between a cell's trials each parameter explains alone, over all "
            "cells. Numbers are cut into quarters. The search tries good values more often, so this is a rough guide."
        )
        yield Table("parameters", "Which hyperparameters matter", found.rename(columns=headers), remark)


def features(analysis: Analysis, dataset: Evaluated) -> Iterator[Table]:
    saved = analysis.results.if_saved("features")
    if saved is None or not len(own := saved[saved["dataset"] == dataset.name]):
        return
    if own["input"].nunique() > 1:
        own = own.assign(feature=own["feature"] + " (" + own["input"] + ")")
    best = own.drop_duplicates("feature").nlargest(_FEATURES, "auc")
    direction = best["is_higher"].map({True: "higher in ", False: "lower in "}) + best["class"]
    remark = (
        f"Of {own['feature'].nunique()} named features, each alone, on unseen speakers. The best of so many is "
        "flattered."
    )
    cells = pd.DataFrame({"feature": best["feature"], "AUC": best["auc"], "on average": direction})
    yield Table("features", "The features that best tell the classes apart", cells, remark)
    strongest = own.iloc[own["correlation"].abs().argsort()[::-1]].groupby("method").head(_OF_A_METHOD)
    named = strongest["feature"] + strongest["correlation"].map(": {:+.2f}".format)
    followed = named.groupby(strongest["method"]).agg("; ".join).reindex(own["method"].unique())
    remark = (
        "Rank correlations, within each class, of a feature with the method's probabilities for unseen speakers. "
        "They show what its answers follow, whether or not it is given that feature."
    )
    cells = followed.rename(index=analysis.shown).rename("features").reset_index()
    yield Table("features-by-method", "The features that each method's answers follow", cells, remark)


def compute_time(analysis: Analysis) -> Table:
    results = analysis.results
    cells, trials = pd.concat([results.cells, results.models]), pd.concat([results.trials, results.model_trials])
    spent = costs(cells[cells["status"] != "pending"], trials)
    kinds = {"stages": "shared stages", "search": "search", "refits": "refits"}
    seconds = spent[list(kinds)].assign(total=spent[list(kinds)].sum(axis=1)).map("{:.1f}".format)
    table = spent.drop(columns=list(kinds)).join(seconds).rename(columns=kinds | {"failed": "failed trials"})
    remark = "Summed over the workers, with final models and controls. Extracting features is not counted."
    return Table("compute-time", "Seconds of work", table.reset_index(), remark)
