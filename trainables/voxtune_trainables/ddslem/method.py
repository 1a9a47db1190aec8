"""The four stages as a method of a study."""

from dataclasses import dataclass

import numpy as np

from voxtune.method import (
    AcousticStatistics,
    Array,
    Arrays,
    Context,
    Fixed,
    Floats,
    Ints,
    Labelled,
    LogUniform,
    Mask,
    Method,
    Params,
    Share,
    Space,
    Stage,
    Unlabelled,
    from_arrays,
    to_arrays,
)
from voxtune_trainables.margins import LOG_ODDS_AT_MARGIN, MOST_SAMPLES
from voxtune_trainables.vectors.base import VectorClassifier, at_equal_priors, calibration_folds, training_parts
from voxtune_trainables.vectors.kernels import SVM, Machine
from voxtune_trainables.vectors.pretraining import STACK
from voxtune_trainables.vectors.scaling import Scaling
from voxtune_trainables.vectors.sparse_layer import Penalties
from voxtune_trainables.vectors.stack import Stack

# Not searched by default: every setting of these costs an autoencoder in every inner fold.
_AUTOENCODER: Space = {
    **STACK,
    "tuning_iterations": Fixed(200, above=-1),
    "decay": Fixed(Penalties.decay, above=0),
    "sparsity_weight": Fixed(Penalties.sparsity_weight, above=0),
    "sparsity": Fixed(Penalties.sparsity, above=0, below=1),
}
_STAGE = Stage(over="labelled", params=(*_AUTOENCODER, "calibrate"))
_PUBLISHED: Params = {"alpha": 0.01, "shrink": 0.5, "c": 1.0, "gamma_scale": 1.0, "calibrate": False}
_ONE_SVM: Params = {"layers": 1, "bags": 1}
_NO_STACK = Stack(np.zeros((0, 2), int), np.zeros(0, int), np.zeros(0))


@dataclass(frozen=True)
class FittedDdslem(VectorClassifier):
    stack: Stack
    selected: Ints  # among [original, deep]
    machine: Machine

    def log_odds(self, values: Floats) -> Floats:
        return LOG_ODDS_AT_MARGIN * self.machine.margins(
            np.hstack([values, self.stack(values)]).take(self.selected, axis=1)
        )


class Ddslem(Method):
    """Deep double-side learning ensemble: an autoencoder's features, L1 selection, and SVMs on clustered samples."""

    source = "Li et al. 2020"
    features = AcousticStatistics()
    any_vector = True
    classifier = FittedDdslem
    space = {
        **_AUTOENCODER,
        "columns": Fixed("fused", among=("fused", "deep", "original")),
        "select": Fixed(True),
        "alpha": LogUniform(1e-3, 0.1, default=0.01),
        "selected": Fixed(0, above=-1),
        "layers": Fixed(3, above=0),
        "shrink": Share(0.25, 0.75, default=0.5),
        "bags": Fixed(10, above=0),
        **SVM,
        "calibrate": Fixed(True),
    }
    presets = {
        "published": _PUBLISHED,
        "control-1": {**_PUBLISHED, "layers": 1},
        "control-2": {**_PUBLISHED, **_ONE_SVM, "columns": "deep", "select": False},
        "control-3": {**_PUBLISHED, **_ONE_SVM},
        "control-4": {**_PUBLISHED, "columns": "original", "select": False},
    }
    stage = _STAGE
    most_samples = MOST_SAMPLES

    @classmethod
    def stage_for(cls, params: Params) -> Stage | None:
        return None if params["columns"] == "original" else _STAGE

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        from voxtune_trainables.ddslem.autoencoder import EmbeddedSparseAutoencoder

        assert isinstance(samples, Labelled)
        encoder = EmbeddedSparseAutoencoder(**{name: params[name] for name in _AUTOENCODER}, random_state=context.seed)
        arrays: dict[str, Array] = {}
        for number, part in enumerate(training_parts(samples, _folds(samples, params, context))):
            arrays |= to_arrays(encoder.fit(_scaled(part)[1], part.labels).stack_, f"{number}.")
        return arrays

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedDdslem:
        def learn(number: int, part: Labelled) -> FittedDdslem:
            stack = from_arrays(Stack, context.prepared, f"{number}.") if context.prepared else _NO_STACK
            return _later_stages(stack, part, params, context.seed)

        return at_equal_priors(learn, labelled, _folds(labelled, params, context))


def _folds(labelled: Labelled, params: Params, context: Context) -> list[Mask]:
    return calibration_folds(labelled, context.imbalance) if params["calibrate"] else []


def _scaled(labelled: Labelled) -> tuple[Scaling, Floats]:
    scaling = Scaling.of(labelled.values(), "unit")
    return scaling, scaling(labelled.values())


def _later_stages(stack: Stack, labelled: Labelled, params: Params, seed: int) -> FittedDdslem:
    from voxtune_trainables.ddslem.clustering import IterativeMeansClustering
    from voxtune_trainables.ddslem.ensemble import BaggedSvmEnsemble
    from voxtune_trainables.ddslem.selection import L1Selector

    scaling, original = _scaled(labelled)
    values = np.hstack([original, stack(original)])
    selected = np.arange(original.shape[1] if params["columns"] == "deep" else 0, values.shape[1])
    if params["select"] or params["selected"]:
        selector = L1Selector(params["alpha"], count=params["selected"], random_state=seed)
        selected = selected[selector.fit(values[:, selected], labelled.labels).support_]
    clustering = IterativeMeansClustering(params["layers"], params["shrink"], params["gamma_scale"])
    ensemble = BaggedSvmEnsemble(clustering, params["bags"], params["c"], params["gamma_scale"], seed)
    return FittedDdslem(scaling, stack, selected, ensemble.fit(values[:, selected], labelled.labels).machine_)
