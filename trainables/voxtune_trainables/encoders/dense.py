"""The matrix products that are nearly all of an encoder's work."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dense(nn.Module):
    """A frozen `nn.Linear` that on a CPU multiplies in NumPy's BLAS. torch's is MKL, a fifth slower on AMD."""

    weight: Tensor  # (out, in), stored column by column
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.register_buffer("weight", weight.T.contiguous().T)
        self.register_buffer("bias", bias)

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu:
            return functional.linear(values, self.weight, self.bias)
        product = torch.from_numpy(values.numpy() @ self.weight.numpy().T)
        return product if self.bias is None else product.add_(self.bias)


def replace_linear_layers(model: nn.Module) -> None:
    for name, child in model.named_children():
        if isinstance(child, nn.Linear):
            setattr(model, name, Dense(child.weight, child.bias))
        else:
            replace_linear_layers(child)


@contextmanager
def cores_left_to_numpy() -> Iterator[None]:
    """torch's threads spin after each small step, on the cores that NumPy's need for the next product."""
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(n_threads)
