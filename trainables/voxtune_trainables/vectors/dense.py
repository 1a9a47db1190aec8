"""Small dense nets in NumPy, on which an autograd library would spend most of its time in overhead.

Training takes the whole batch, as (columns, rows), so that every pass runs along memory.
A layer's weights are (units, inputs + 1), with the biases last.
"""

from collections.abc import Callable, Sequence

import numpy as np

from voxtune.method import Floats

_BETAS = (0.9, 0.999)
_EPSILON = 1e-8


def affine(values: Floats, weights: Floats) -> Floats:
    """(n, units) from (n, inputs), for predictions: einsum rounds a row the same in any batch, and BLAS does not."""
    slopes = np.ascontiguousarray(weights[:, :-1], np.float64)
    return np.asarray(np.einsum("ni,ui->nu", np.ascontiguousarray(values, np.float64), slopes) + weights[:, -1])


def with_ones(columns: Floats) -> Floats:
    """A further row of ones, which the biases multiply."""
    return np.concatenate([columns, np.ones((1, columns.shape[1]), columns.dtype)])


def squash(sums: Floats) -> Floats:
    """The logistic function, in place. NumPy's tanh is vectorised and never overflows."""
    sums *= 0.5
    np.tanh(sums, out=sums)
    sums *= 0.5
    sums += 0.5
    return sums


def through_sigmoid(gradient: Floats, outputs: Floats) -> Floats:
    """Take a gradient back through `squash`, in place."""
    gradient *= outputs
    gradient *= 1 - outputs
    return gradient


def decayed(gradient: Floats, weights: Floats, decay: float) -> Floats:
    """Add the gradient of `decay` times the squared weights, in place. The biases go free."""
    gradient[:, :-1] += 2 * decay * weights[:, :-1]
    return gradient


def initial(units: int, inputs: int, rng: np.random.Generator) -> Floats:
    """Glorot's uniform weights, and no bias."""
    return np.pad(np.sqrt(6 / (units + inputs)) * rng.uniform(-1, 1, (units, inputs)), ((0, 0), (0, 1)))


def split(flat: Floats, shapes: Sequence[tuple[int, ...]]) -> list[Floats]:
    """Views of matrices that lie end to end."""
    ends = np.cumsum([rows * columns for rows, columns in shapes], dtype=int)
    return [part.reshape(shape) for part, shape in zip(np.split(flat, ends)[:-1], shapes, strict=True)]


def adam(
    gradients: Callable[[list[Floats]], list[Floats]], start: list[Floats], iterations: int, lr: float
) -> list[Floats]:
    """Descend from `start`, in float32."""
    flat = np.concatenate([weights.ravel() for weights in start], dtype=np.float32)
    weights = split(flat, [own.shape for own in start])
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    for step in range(1, iterations + 1):
        gradient = np.concatenate([own.ravel() for own in gradients(weights)])
        mean += (1 - _BETAS[0]) * (gradient - mean)
        square += (1 - _BETAS[1]) * (gradient * gradient - square)
        flat -= lr * (1 - _BETAS[1] ** step) ** 0.5 / (1 - _BETAS[0] ** step) * mean / (np.sqrt(square) + _EPSILON)
    return weights
