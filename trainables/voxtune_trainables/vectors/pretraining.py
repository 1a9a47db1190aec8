"""Methods that start from a stack which has learnt without labels, from the pool or from the budget alone."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voxtune.method import (
    Arrays,
    Context,
    Fixed,
    Floats,
    Labelled,
    Params,
    Space,
    Stage,
    Unlabelled,
    from_arrays,
    to_arrays,
)
from voxtune_trainables.margins import MOST_SAMPLES
from voxtune_trainables.vectors.base import VectorClassifier, VectorMethod
from voxtune_trainables.vectors.kernels import SVM, Machine
from voxtune_trainables.vectors.scaling import Scaling
from voxtune_trainables.vectors.stack import Stack, layer_widths

STACK: Space = {"units": Fixed(0, above=-1), "iterations": Fixed(1000, above=0)}
PRETRAINING: Space = {**STACK, "depth": Fixed(2, above=0), "unlabelled": Fixed(True)}
_STAGE = Stage(over="pool", params=(*STACK, "depth"))
_USUAL_SVM = {"c": 1.0, "gamma_scale": 1.0}


class Pretrained(VectorMethod):
    source = "Li et al. 2020, table 8"
    stage = _STAGE

    @classmethod
    def stage_for(cls, params: Params) -> Stage:
        return _STAGE if params["unlabelled"] else replace(_STAGE, over="budget")

    @abstractmethod
    def layer(self, values: Floats, units: int, iterations: int, rng: np.random.Generator) -> Floats:
        """Train one layer's weights, (units, inputs + 1), on values in [0, 1]."""

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        scaling = Scaling.of(samples.values(), "unit")
        values = scaling(samples.values())
        train = partial(self.layer, iterations=params["iterations"], rng=np.random.default_rng(context.seed))
        stack = Stack.grown(values, layer_widths(params["units"], values.shape[1], params["depth"]), train)
        of_codes = Scaling.of(stack(values), "standard")
        return to_arrays(scaling, "scaling.") | to_arrays(stack, "stack.") | to_arrays(of_codes, "of_codes.")


@dataclass(frozen=True)
class FittedOnCodes(VectorClassifier):
    stack: Stack
    of_codes: Scaling
    machine: Machine

    def log_odds(self, values: Floats) -> Floats:
        return self.machine.margins(self.of_codes(self.stack(values)))


class SvmOnCodes(Pretrained):
    """An RBF SVM on the last layer's standardised output."""

    classifier = FittedOnCodes
    space = {**SVM, **PRETRAINING}
    presets = {"published": {**_USUAL_SVM, "unlabelled": False}, "published-transfer": _USUAL_SVM}
    most_samples = MOST_SAMPLES
    leans = False

    def learn(
        self, scaling: Scaling, values: Floats, labelled: Labelled, params: Params, context: Context
    ) -> FittedOnCodes:
        stack = from_arrays(Stack, context.prepared, "stack.")
        of_codes = from_arrays(Scaling, context.prepared, "of_codes.")
        machine = Machine.fit(of_codes(stack(values)), labelled, params, context.seed)
        return FittedOnCodes(scaling, stack, of_codes, machine)
