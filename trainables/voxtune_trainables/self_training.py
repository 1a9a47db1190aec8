from dataclasses import replace

import numpy as np

from voxtune.method import Context, Floats, Integer, Ints, Labelled, LogUniform, Params, Share, Unlabelled
from voxtune_trainables.margins import against_the_rest, probabilities
from voxtune_trainables.probe import FittedProbe, Probe
from voxtune_trainables.vectors.base import scaling_of, strangers
from voxtune_trainables.vectors.dense import affine
from voxtune_trainables.vectors.ridge import fit_ridge, solve_ridge, speaker_weights, view_shares

_MOST_GUESSED = 4000  # rows of the pool; a fit's time is cubic in them


class SelfTraining(Probe):
    """A probe that takes its surest answers on the pool as further labels, and is fitted again."""

    source = "Yarowsky 1995"
    space = {
        **Probe.space,
        "share": Share(0.1, 1, default=0.5),
        "weight": LogUniform(0.03, 3, default=0.5),
        "rounds": Integer(1, 5, default=2),
    }
    uses_pool = True
    twin = "probe"

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedProbe:
        scaling = scaling_of(context)
        shares = view_shares(context.widths, scaling.columns)
        others = strangers(pool, labelled, _MOST_GUESSED, context.seed)
        known, unknown = (scaling(samples.values()) * shares for samples in (labelled, others))
        plain = ridge = fit_ridge(known, labelled, params["alpha"])
        weights = speaker_weights(labelled)
        for done in range(params["rounds"] if len(others) else 0):
            guesses = probabilities(affine(unknown, ridge.calibrated(labelled)))
            chosen, labels = _surest(guesses, params["share"] * (done + 1) / params["rounds"])
            if not len(chosen):
                break
            # All the guesses together weigh `weight` times as much as the labels, and alike in each class.
            guessed = np.full(len(chosen), params["weight"] * weights.sum() / len(chosen))
            targets = 2.0 * against_the_rest(np.append(labelled.labels, labels)) - 1
            group = np.append(labelled.group, -1 - chosen)
            refitted = solve_ridge(
                np.vstack([known, unknown[chosen]]), targets, np.append(weights, guessed), group, params["alpha"]
            )
            ridge = replace(refitted, unseen=_as_sure_as(plain.unseen, refitted.unseen[: len(labelled)]))
        return FittedProbe.of(scaling, shares, ridge, labelled)


def _surest(guesses: Floats, share: float) -> tuple[Ints, Ints]:
    """Rows and their classes: equally many of each, so that no class can take over."""
    predicted, n_classes = guesses.argmax(axis=1), guesses.shape[1]
    count = min(round(share * len(guesses) / n_classes), np.bincount(predicted, minlength=n_classes).min())
    ranked = [
        np.argsort(-np.where(predicted == label, guesses[:, label], 0), kind="stable") for label in range(n_classes)
    ]
    return np.concatenate([rows[:count] for rows in ranked]), np.repeat(np.arange(n_classes), count)


def _as_sure_as(honest: Floats, flattered: Floats) -> Floats:
    """The honest scores, on the scale of the others. A left-out speaker's label lives on in the guesses."""
    standard = (honest - honest.mean(axis=0)) / (honest.std(axis=0) + 1e-12)
    return np.asarray(flattered.mean(axis=0) + flattered.std(axis=0) * standard)
