"""Adam, with its state held as a module's buffers, so that it is saved and moved as the networks are."""

import torch
from torch import nn

_MOMENTUM, _DECAY, _EPSILON = 0.9, 0.99, 1e-8


class Adam(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._weights = list(network.parameters())
        self.register_buffer("steps", torch.zeros(1, dtype=torch.int64))
        for number, weight in enumerate(self._weights):
            self.register_buffer(f"mean_{number}", torch.zeros_like(weight))
            self.register_buffer(f"square_{number}", torch.zeros_like(weight))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the gradients, and clear them."""
        steps = self.get_buffer("steps").add_(1).item()
        unbiased = (1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
        for number, weight in enumerate(self._weights):
            gradient, weight.grad = weight.grad, None
            assert gradient is not None
            mean = self.get_buffer(f"mean_{number}").lerp_(gradient, 1 - _MOMENTUM)
            square = self.get_buffer(f"square_{number}").lerp_(gradient.square_(), 1 - _DECAY)
            weight.addcdiv_(mean, square.sqrt().add_(_EPSILON), value=-rate * unbiased)
