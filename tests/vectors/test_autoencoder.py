"""Stage 1 of ddslem against Li et al.'s equations 1 to 4, written literally for autograd."""

from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.special import expit

from support.tables import voices
from voxtune_trainables.ddslem import EmbeddedSparseAutoencoder
from voxtune_trainables.ddslem.autoencoder import most_energetic
from voxtune_trainables.vectors import dense, sparse_layer
from voxtune_trainables.vectors.scaling import Scaling
from voxtune_trainables.vectors.stack import tuning_gradients

RNG = np.random.default_rng(0)
X = RNG.random((7, 5))


def tensors(*shapes):
    return [torch.tensor(RNG.normal(size=shape), requires_grad=True) for shape in shapes]


def layer(inputs, weights):
    return inputs @ weights[:, :-1].T + weights[:, -1]


def assert_gradients(ours, weights):
    for own, theirs in zip(ours, weights, strict=True):
        np.testing.assert_allclose(own, theirs.grad, rtol=1e-9, atol=1e-12)


def test_a_layers_gradient_is_that_of_equations_3_and_4():
    encoder, decoder = weights = tensors((4, 6), (5, 5))
    hidden = layer(torch.tensor(X), encoder).sigmoid()
    error = (layer(hidden, decoder).sigmoid() - torch.tensor(X)).square().sum()
    activity = hidden.mean(0)
    divergence = (0.01 * (0.01 / activity).log() + 0.99 * (0.99 / (1 - activity)).log()).sum()
    groups = (hidden[:, :2].abs().sum() + hidden[:, 2:].abs().sum()) / len(X)
    (error + 0.007 * sum(w[:, :-1].square().sum() for w in weights) + 4 * (divergence + groups)).backward()
    arrays = [w.detach().numpy() for w in weights]
    ours = sparse_layer.gradients(arrays, dense.with_ones(X.T), np.ones((5, 7)), sparse_layer.Penalties())
    assert_gradients(ours, weights)


def test_fine_tuning_reaches_every_layer_through_the_embedded_units():
    picks = [np.arange(5), np.array([0, 2, 4, 7]), np.array([1, 2, 5])]
    weights, labels, row_weights = tensors((4, 6), (3, 5), (2, 4), (3, 3)), np.arange(7) % 3, RNG.random(7)
    hidden = torch.zeros(7, 0)
    for own, matrix in zip(picks, weights, strict=False):
        hidden = layer(torch.hstack([hidden, torch.tensor(X)])[:, own], matrix).sigmoid()
    losses = torch.nn.functional.cross_entropy(layer(hidden, weights[-1]), torch.tensor(labels), reduction="none")
    (losses @ torch.tensor(row_weights) + 0.007 * sum(w[:, :-1].square().sum() for w in weights)).backward()
    targets = np.eye(3)[labels].T * row_weights
    assert_gradients(tuning_gradients([w.detach().numpy() for w in weights], picks, X.T, targets, 0.007), weights)


def test_adam_takes_torchs_steps():
    (theirs,) = tensors((2, 3))
    (ours,) = dense.adam(lambda weights: [4 * weights[0] ** 3], [theirs.detach().numpy().copy()], 30, 0.01)
    optimiser = torch.optim.Adam([theirs], 0.01)
    for _ in range(30):
        optimiser.zero_grad()
        (theirs**4).sum().backward()
        optimiser.step()
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-4)


def test_the_embedded_unit_maximises_equation_2():
    def trace(columns):
        g = np.eye(5)[:, columns]
        return np.trace(g.T @ X.T @ X @ g)

    assert tuple(most_energetic(X, 3)) == max(combinations(range(5), 3), key=trace)


@pytest.fixture(scope="module")
def data():
    table = voices(60, 10, 8)
    values = table.iloc[:, 2:].to_numpy()
    return Scaling.of(values, "unit")(values), table["label"].to_numpy()


def test_the_deep_features_follow_equation_1_through_three_layers(data):
    values, labels = data
    encoder = EmbeddedSparseAutoencoder(iterations=50, tuning_iterations=0, random_state=0).fit(values, labels)
    first, *later = encoder.stack_.layer_weights
    hidden = expit(layer(values, first))
    for weights in later:
        joined = np.hstack([hidden, values])
        hidden = expit(layer(joined[:, most_energetic(joined, hidden.shape[1])], weights))
    assert encoder.stack_.shapes.tolist() == [[32, 9], [16, 33], [8, 17]]
    np.testing.assert_allclose(encoder.transform(values), hidden)


def test_a_layer_reconstructs_before_any_fine_tuning_with_living_and_sparser_units(data):
    values, _ = data

    def trained(**penalties):
        encoder, decoder = sparse_layer.train(values, 16, sparse_layer.Penalties(**penalties), 1000, RNG)
        hidden = expit(layer(values, encoder))
        return hidden, 1 - ((expit(layer(hidden, decoder)) - values) ** 2).mean() / values.var(axis=0).mean()

    hidden, explained = trained()
    assert explained > 0.9
    assert (hidden.std(axis=0) > 0.01).sum() >= values.shape[1]
    assert hidden.mean() < trained(sparsity_weight=0)[0].mean() / 2


def test_fine_tuning_learns_the_labels(data):
    values, labels = data
    encoder = EmbeddedSparseAutoencoder(iterations=100, random_state=0).fit(values, labels)
    assert (encoder.classes_[layer(encoder.transform(values), encoder.head_).argmax(axis=1)] == labels).mean() > 0.9
