"""Any scikit-learn classifier as a method for any vector."""

import ast
import importlib.metadata
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from voxtune.method import Context, Fixed, Floats, Free, Labelled, Mask, Method, Params
from voxtune_trainables.margins import CALIBRATION_FOLDS
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod, odds_of
from voxtune_trainables.vectors.scaling import Scaling

_FILE = "estimator.skops"
_TRUSTED = ("sklearn", "numpy", "scipy", "_loss")  # the last holds scikit-learn's compiled losses
_OURS = {"random_state", "n_jobs", "cv", "decision_function_shape"}
_SPLIT_SPEAKERS = {"early_stopping", "probability", "n_iter_no_change"}  # they validate on the training speakers
_LEAST_SHARE = 1e-3  # a tree's certainty is no infinite odds


@dataclass(frozen=True)
class FittedEstimator(VectorClassifier):
    _estimator: Any = None
    package: ClassVar[str] = ""  # a further one whose types it may load

    def log_odds(self, values: Floats) -> Floats:
        if hasattr(self._estimator, "predict_proba"):
            return odds_of(self._estimator.predict_proba(values).clip(_LEAST_SHARE))
        if hasattr(self._estimator, "decision_function"):
            return np.asarray(self._estimator.decision_function(values)).reshape(len(values), -1)
        return odds_of(_LEAST_SHARE + (self._estimator.predict(values)[:, None] == self._estimator.classes_))

    def save(self, folder: Path) -> None:
        import skops.io

        super().save(folder)
        skops.io.dump(self._estimator, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        import skops.io

        types = skops.io.get_untrusted_types(file=folder / _FILE)
        trusted = [name for name in types if name.partition(".")[0] in (*_TRUSTED, cls.package)]
        return replace(super().load(folder), _estimator=skops.io.load(folder / _FILE, trusted))


class Adapted(VectorMethod):
    estimator: ClassVar[Any]
    classifier: ClassVar[type[FittedEstimator]]
    pool_is_alike = True

    def folds_to_calibrate(self, labelled: Labelled, context: Context) -> list[Mask]:
        """One speaker fewer in a class can be enough to make an unknown learner lean to the other."""
        if "cv" in self.estimator().get_params():  # it tunes itself, so each fold's scores are on another scale
            return super().folds_to_calibrate(labelled, context)
        return labelled.folds(CALIBRATION_FOLDS, seed=0)

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedEstimator:
        estimator = self.estimator()
        usual = estimator.get_params(deep=False)
        given = {name: params[name] for name in usual.keys() & params.keys()}
        # Compared as text, since 1 and 1.0 may mean different things.
        settings = {name: _argument(v) for name, v in given.items() if repr(v) != repr(_written(usual[name]))}
        held = labelled.folds(CALIBRATION_FOLDS, context.seed) or [np.zeros(len(labelled), bool)]
        folds = [(np.flatnonzero(~mask), np.flatnonzero(mask if mask.any() else ~mask)) for mask in held]
        ours = {"random_state": context.seed, "cv": folds, "early_stopping": False}
        estimator.set_params(**settings, **{name: value for name, value in ours.items() if name in usual})
        is_weighted = has_fit_parameter(estimator, "sample_weight") and "class_weight" not in settings
        estimator.fit(values, labelled.labels, **({"sample_weight": labelled.weights} if is_weighted else {}))
        return self.classifier(scaling, estimator)


def adapt(kind: Any) -> type[Method] | None:
    if not issubclass(kind, BaseEstimator):
        return None
    try:
        if not is_classifier(example := kind()):
            return None
    except TypeError, AttributeError:  # it needs other estimators, which a study cannot spell
        return None
    usual = example.get_params(deep=False)
    space = {name: Free(_written(usual[name])) for name in usual if name not in _OURS | _SPLIT_SPEAKERS}
    scaling = "unit" if get_tags(example).input_tags.positive_only else "standard"
    package = kind.__module__.partition(".")[0]
    declared = {
        # A user's own estimator then counts as this method's source, and travels with it.
        "__module__": __name__ if _is_library(package) else kind.__module__,
        "estimator": kind,
        "classifier": type(FittedEstimator.__name__, (FittedEstimator,), {"package": package}),
        "space": {**space, "scaling": Fixed(scaling, among=("standard", "ranks", "unit"))},
    }
    return type(f"Adapted{kind.__name__}", (Adapted,), declared)


def _written(value: object) -> bool | int | float | str:
    is_plain = isinstance(value, bool | int | str) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else repr(value)  # type: ignore[return-value]


def _argument(value: object) -> object:
    return ast.literal_eval(value) if isinstance(value, str) and (value == "None" or value.startswith("(")) else value


def _is_library(package: str) -> bool:
    """Installed from an index, so that its version says what it does."""
    if package == "sklearn":
        return True
    found = list(map(importlib.metadata.distribution, importlib.metadata.packages_distributions().get(package, [])))
    return bool(found) and all(own.read_text("INSTALLER") and not own.read_text("direct_url.json") for own in found)
