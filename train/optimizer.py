"""Muon for the hidden layers' weights, Adam for the rest.

torch's own Muon works in bfloat16, which most processors only emulate.
"""

import torch
from torch import Tensor, nn

_QUINTIC = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients for the Newton-Schulz iteration
_ITERATIONS, _MOMENTUM, _DECAY = 4, 0.9, 0.99


def _orthogonalised(matrix: Tensor) -> Tensor:
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    a, b, c = _QUINTIC
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Optimizer(nn.Module):
    """Its state is a module's buffers, so that it is saved and moved as the networks are."""

    def __init__(self, network: nn.Module, muon: bool) -> None:
        super().__init__()
        self.weights = list(network.parameters())
        self.hidden = [muon and weight.ndim == 2 and weight is not self.weights[-2] for weight in self.weights]
        self.register_buffer("steps", torch.zeros(1))
        for number, weight in enumerate(self.weights):
            self.register_buffer(f"mean_{number}", torch.zeros_like(weight))
            if not self.hidden[number]:
                self.register_buffer(f"square_{number}", torch.zeros_like(weight))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the gradients, and clear them."""
        steps = self.get_buffer("steps").add_(1).item()
        for number, weight in enumerate(self.weights):
            gradient, weight.grad = weight.grad, None
            assert gradient is not None
            mean = self.get_buffer(f"mean_{number}").lerp_(gradient, 1 - _MOMENTUM)
            if self.hidden[number]:
                size = 0.2 * max(weight.shape) ** 0.5  # makes the step about as large as Adam's
                weight.sub_(_orthogonalised(gradient.lerp_(mean, _MOMENTUM)), alpha=rate * size)
            else:
                square = self.get_buffer(f"square_{number}").lerp_(gradient.square(), 1 - _DECAY)
                unbiased = (1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
                weight.addcdiv_(mean, square.sqrt().add_(1e-8), value=-rate * unbiased)
