"""The study's protocol, as a paragraph for a paper."""

from collections.abc import Iterator, Mapping
from typing import Any

from voxtune.data.people import MATCHED_YEARS
from voxtune.reporting.score_tables import matched_by
from voxtune.results.analysis import Analysis
from voxtune.results.points import Evaluated

_FOLDS = {"loso": "leave-one-speaker-out cross-validation", "given": "cross-validation on predefined folds"}


def protocol_paragraph(analysis: Analysis, dataset: Evaluated) -> str:
    return " ".join(sentence for part in (_data, _folds, _fits, _scores) for sentence in part(analysis, dataset))


def _data(analysis: Analysis, dataset: Evaluated) -> Iterator[str]:
    study, facts = analysis.results.study, dataset.facts
    if audit := analysis.results.audits.get(facts.source):
        classes = _listed([f"{n['speakers']} {name}" for name, n in audit.overview.classes.items()])
        if sum(n["speakers"] for n in audit.overview.classes.values()) > audit.overview.speakers:
            classes += ", counting a speaker in each class that they have recordings of"
        voices = "synthetic speakers" if study["datasets"][facts.source]["synthetic"] else "speakers"
        yield f"The data were {audit.overview.recordings} recordings of {audit.overview.speakers} {voices} ({classes})."
        if skipped := study["provenance"]["datasets"][facts.source].get("skipped_rows"):
            yield f"A further {skipped} could not be used, and {'were' if skipped > 1 else 'was'} left out."
    if study["protocol"].get("matched"):
        yield (
            f"Speakers were matched across classes by {' and '.join(dataset.known)}"
            + f", to within {MATCHED_YEARS} years." * ("age" in dataset.known)
            + "." * ("age" not in dataset.known)
        )
    if bandwidth := study["provenance"]["datasets"][facts.source].get("bandwidth_hz"):
        yield f"All audio was limited to {bandwidth:.0f} Hz."


def _folds(analysis: Analysis, dataset: Evaluated) -> Iterator[str]:
    study = analysis.results.study
    protocol: Mapping[str, Any] = study["protocol"]
    folds, repeated = protocol.get("folds"), f", repeated {protocol['repeats']} times" * (protocol["repeats"] > 1)
    if training := study["datasets"][dataset.facts.source].get("train_on"):
        yield f"Models were trained on another corpus, {training}, and tested on all these speakers{repeated}."
    else:
        scheme = _FOLDS.get(str(folds)) or (
            f"class-stratified {folds}-fold cross-validation"
            if folds
            else f"a class-stratified hold-out of {protocol['holdout']:.0%}"
        )
        together = ", with each matched set left out together" * bool(
            protocol.get("matched") and folds != "given" and dataset.facts.split == "speaker"
        )
        yield f"Methods were evaluated by {scheme}{together}{repeated}."
    if dataset.facts.split == "segment":
        yield (
            "Segments were split at random, so the same speakers occur in training and test, and the scores do not "
            "hold for new speakers."
        )
    else:
        yield (
            "No recording of a test speaker was used for training, scaling, calibration or model selection, with or "
            "without its label."
        )
    balance = (
        "as class-balanced as the fold allowed"
        if protocol["budget_balance"] == "balanced"
        else "drawn at the classes' prevalence"
    )
    if list(dataset.labelled) != ["all"]:
        yield (
            f"The label budgets, in training {dataset.unit}, were {_listed(list(dataset.labelled))}. Within each fold "
            f"they were nested, and {balance}."
        )
    yield "All methods had the same folds and labels."


def _fits(analysis: Analysis, dataset: Evaluated) -> Iterator[str]:
    results = analysis.results
    search, trials = results.study["search"], results.trials
    searched = trials["method"][(trials["dataset"] == dataset.name) & (trials["trial"] > 0)].unique().tolist()
    if searched:
        yield (
            f"The hyperparameters of {_listed(searched)} were chosen in each fold and at each budget from "
            f"{search['trials']} trials (the defaults, then Optuna's TPE sampler), on up to {search['inner_folds']} "
            "inner folds cut from the labelled data alone; the defaults were kept unless beaten by one standard "
            "error, and the choice was refitted on the whole budget."
        )
    if len(searched) < len(dataset.methods):
        yield f"{'The other methods' if searched else 'Methods'} ran with fixed hyperparameters."
    if whole := [method for method in dataset.methods if method in results.per_session]:
        yield f"{_listed(whole)} predicted from a whole session."


def _scores(analysis: Analysis, dataset: Evaluated) -> Iterator[str]:
    yield (
        "The primary measure was the unweighted average recall (UAR) per recording, at equal class priors, pooled over "
        "folds and averaged over repeats. The variance behind each 95% interval was that under resampling of speakers "
        "(infinitesimal jackknife) plus that between folds over their effective number, with Student's t. "
        "Differences between methods were paired by speaker and fold, and tested with Holm's correction."
    )
    if dataset.facts.no_audio is not None and dataset.known:
        yield f"A logistic regression on {' and '.join(dataset.known)} served as a baseline without audio."
    if dataset.known:
        yield f"A matched AUC counted only pairs of speakers {matched_by(dataset)}."
    if permutations := analysis.results.study["protocol"].get("permutations"):
        yield (
            f"As a control, the largest budget was run again on {permutations} permutations of the labels among "
            "speakers."
        )
    yield f"The software was voxtune {analysis.results.study['provenance']['versions']['voxtune']}."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
