"""The 1-D CNN's net and its training, on the CPU."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from voxtune.method import Context, Floats, Labelled, Params
from voxtune_trainables.nets.devices import seeded


def _net(width: int, n_classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Unflatten(1, (1, width)),
        nn.Conv1d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv1d(16, 32, 3, padding=1),
        nn.MaxPool1d(2, ceil_mode=True),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(32 * -(-width // 2), n_classes),
    )


def train(values: Floats, labelled: Labelled, params: Params, context: Context) -> Floats:
    """The net's weights, end to end. Its batches draw the classes alike."""
    inputs, labels = torch.tensor(values, dtype=torch.float32), torch.tensor(labelled.labels)
    shape, rng = (params["iterations"], params["batch_size"]), np.random.default_rng(context.seed)
    with seeded(replace(context, gpus=0)):
        net = _net(values.shape[1], labelled.n_classes)
        optimiser = torch.optim.Adam(net.parameters(), params["lr"], fused=True)
        for batch in torch.tensor(rng.choice(len(values), shape, p=labelled.weights / len(values))):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(net(inputs[batch]), labels[batch]))
            optimiser.step()
    return parameters_to_vector(net.parameters()).detach().numpy()


def predict(weights: Floats, n_classes: int, values: Floats) -> Floats:
    """Row by row, since a convolution's rounding depends on the size of its batch."""
    with torch.random.fork_rng([]), torch.no_grad():
        net = _net(values.shape[1], n_classes).eval()
        vector_to_parameters(torch.tensor(weights), net.parameters())
        return np.concatenate([net(torch.tensor(row[None], dtype=torch.float32)).double().softmax(1) for row in values])
