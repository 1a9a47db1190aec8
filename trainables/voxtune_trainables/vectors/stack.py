"""A stack of sigmoid layers: built one layer at a time without labels, and fine-tuned with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from voxtune.method import Floats, Ints
from voxtune_trainables.vectors import dense

_NARROW_INPUT = 64


def layer_widths(first: int, n_features: int, n_layers: int) -> list[int]:
    """Each is half the one before. A `first` of 0 is 32 for up to 64 features, and 128 for more."""
    first = first or (32 if n_features <= _NARROW_INPUT else 128)
    return [max(1, first // 2**layer) for layer in range(n_layers)]


@dataclass(frozen=True)
class Stack:
    """Each layer takes its picks among the columns of [the previous layer's output, the original features]."""

    shapes: Ints  # (layers, 2) of each layer's weights
    picks: Ints  # the layers', end to end
    weights: Floats  # likewise

    @classmethod
    def grown(
        cls,
        values: Floats,
        widths: Sequence[int],
        train: Callable[[Floats, int], Floats],
        pick: Callable[[Floats, int], Ints] = lambda joined, count: np.arange(count),
    ) -> Stack:
        """`train` gives the weights of a layer of some width. `pick` chooses as many columns as the previous had."""
        hidden, picks = values[:, :0], []
        layers: list[Floats] = []
        for width in widths:
            joined = np.hstack([hidden, values])
            picks.append(pick(joined, hidden.shape[1]) if layers else np.arange(values.shape[1]))
            layers.append(train(joined[:, picks[-1]], width))
            hidden = expit(dense.affine(joined[:, picks[-1]], layers[-1]))
        return cls(np.array([layer.shape for layer in layers], int), np.concatenate(picks), _joined(layers))

    @property
    def layer_weights(self) -> list[Floats]:
        return dense.split(self.weights, self.shapes.tolist())

    @property
    def layer_picks(self) -> list[Ints]:
        return np.split(self.picks, np.cumsum(self.shapes[:, 1] - 1))[:-1]

    def __call__(self, values: Floats) -> Floats:
        """(n, width) the last layer's output."""
        hidden = values[:, :0]
        for picks, weights in zip(self.layer_picks, self.layer_weights, strict=True):
            hidden = expit(dense.affine(np.hstack([hidden, values]).take(picks, axis=1), weights))
        return hidden

    def tuned(
        self, values: Floats, labels: Ints, decay: float, iterations: int, lr: float, rng: np.random.Generator
    ) -> tuple[Stack, Floats]:
        """The stack and a softmax head's weights after training both, with the classes weighted alike."""
        counts = np.bincount(labels)
        weighted = (np.eye(len(counts)) * len(labels) / len(counts) / counts)[labels]
        original, targets = (np.ascontiguousarray(array.T, np.float32) for array in (values, weighted))
        gradients = partial(tuning_gradients, picks=self.layer_picks, original=original, targets=targets, decay=decay)
        start = [*self.layer_weights, dense.initial(len(counts), self.shapes[-1, 0], rng)]
        *layers, head = dense.adam(gradients, start, iterations, lr)
        return replace(self, weights=_joined(layers)), head


def tuning_gradients(
    weights: list[Floats], picks: list[Ints], original: Floats, targets: Floats, decay: float
) -> list[Floats]:
    """Of the summed cross-entropy plus weight decay. `targets` (classes, rows) holds each row's weight at its class."""
    inputs, outputs = [], [original[:0]]
    for own, layer in zip(picks, weights[:-1], strict=True):
        inputs.append(dense.with_ones(np.concatenate([outputs[-1], original])[own]))
        outputs.append(dense.squash(layer @ inputs[-1]))
    inputs.append(dense.with_ones(outputs[-1]))
    at_sums: Floats = softmax(weights[-1] @ inputs[-1], axis=0) * targets.sum(axis=0) - targets
    gradients = []
    for number, own in reversed(list(enumerate([*picks, np.arange(len(outputs[-1]))]))):
        gradients.append(dense.decayed(at_sums @ inputs[number].T, weights[number], decay))
        below = outputs[number]
        is_hidden, at_below = own < len(below), np.zeros_like(below)
        at_below[own[is_hidden]] = weights[number][:, :-1][:, is_hidden].T @ at_sums
        at_sums = dense.through_sigmoid(at_below, below)
    return gradients[::-1]


def _joined(layers: list[Floats]) -> Floats:
    return np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
