"""One sparse autoencoder (Li et al. 2020, equations 3 and 4)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voxtune.method import Floats
from voxtune_trainables.vectors import dense

_LR = 0.01
_LEAST_ACTIVITY = 1e-6


@dataclass(frozen=True)
class Penalties:
    """Table 5's values. The loss, for hidden outputs H with a mean activity per unit, is

        sum over rows of |x - x'|^2 + decay (|W1|^2 + |W2|^2)
        + sparsity_weight (sum over units of KL(sparsity, activity) + mean over rows of |H|_1)

    Equation 4 averages the first term and sums the last, and then every unit dies.
    Equation 3's two groups are no parameter, since their L1 norms add up to that of all the units.
    """

    decay: float = 0.007
    sparsity_weight: float = 4.0
    sparsity: float = 0.01


def gradients(weights: list[Floats], inputs: Floats, hidden: Floats, penalties: Penalties) -> list[Floats]:
    """Of the encoder and the decoder. `inputs` and the scratch `hidden` are (columns + 1, rows), with ones last."""
    (encoder, decoder), units, target = weights, hidden[:-1], penalties.sparsity
    dense.squash(np.matmul(encoder, inputs, out=units))
    rebuilt = dense.squash(decoder @ hidden)
    at_output = dense.through_sigmoid(rebuilt - inputs[:-1], rebuilt)  # half of it
    activity = (units @ inputs[-1] / units.shape[1]).clip(_LEAST_ACTIVITY, 1 - _LEAST_ACTIVITY)
    slope = (1 - target) / (1 - activity) - target / activity + 1  # of the KL and L1 terms
    at_units = 2 * decoder[:, :-1].T @ at_output
    at_units += (penalties.sparsity_weight / units.shape[1] * slope)[:, None]
    dense.through_sigmoid(at_units, units)
    own = [at_units @ inputs.T, 2 * (at_output @ hidden.T)]
    return [dense.decayed(gradient, matrix, penalties.decay) for gradient, matrix in zip(own, weights, strict=True)]


def train(values: Floats, units: int, penalties: Penalties, iterations: int, rng: np.random.Generator) -> list[Floats]:
    """The encoder's and the decoder's weights, for (rows, columns) in [0, 1]."""
    inputs = dense.with_ones(np.ascontiguousarray(values.T, np.float32))
    hidden = np.ones((units + 1, len(values)), np.float32)
    start = [dense.initial(units, values.shape[1], rng), dense.initial(values.shape[1], units, rng)]
    return dense.adam(partial(gradients, inputs=inputs, hidden=hidden, penalties=penalties), start, iterations, _LR)
