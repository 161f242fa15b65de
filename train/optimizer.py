"""The optimisers. Their state is held as modules' buffers, so that it is saved and moved as the networks are."""

import torch
from torch import Tensor, nn

from trickgym.train.model import linear_layers

_MOMENTUM, _DECAY, _EPSILON = 0.9, 0.99, 1e-8
_REFRESH = 32  # steps between changes of SOAP's axes
_AXES_DECAY = 0.98


class Optimizer(nn.Module):
    steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("steps", torch.zeros(1, dtype=torch.int64))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the gradients, and clear them."""
        steps = int(self.steps.add_(1))
        self._follow(steps, rate * ((1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)))

    def _follow(self, steps: int, rate: float) -> None:
        raise NotImplementedError


def _take_gradient(weight: Tensor) -> Tensor:
    gradient, weight.grad = weight.grad, None
    assert gradient is not None
    return gradient


def _average(mean: Tensor, square: Tensor, gradient: Tensor) -> Tensor:
    """Fold a gradient into Adam's two averages, spoiling it. Returns the divisor for `mean`."""
    mean.lerp_(gradient, 1 - _MOMENTUM)
    return square.lerp_(gradient.square_(), 1 - _DECAY).sqrt().add_(_EPSILON)


class Adam(Optimizer):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._weights = list(network.parameters())
        for number, weight in enumerate(self._weights):
            self.register_buffer(f"mean_{number}", torch.zeros_like(weight))
            self.register_buffer(f"square_{number}", torch.zeros_like(weight))

    def _follow(self, steps: int, rate: float) -> None:
        for number, weight in enumerate(self._weights):
            mean, square = self.get_buffer(f"mean_{number}"), self.get_buffer(f"square_{number}")
            weight.addcdiv_(mean, _average(mean, square, _take_gradient(weight)), value=-rate)


class _Axes(nn.Module):
    """The principal axes of a gradient's rows."""

    moments: Tensor
    basis: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(size, size))
        self.register_buffer("basis", torch.eye(size))

    def observe(self, gradient: Tensor) -> None:
        self.moments.addmm_(gradient.T, gradient, beta=_AXES_DECAY, alpha=1 - _AXES_DECAY)

    def refresh(self) -> Tensor:
        """Returns the rotation from the old axes to the new."""
        basis: Tensor = torch.linalg.eigh(self.moments.double()).eigenvectors.float()  # singles can fail to converge
        turn = self.basis.T @ basis
        self.basis.copy_(basis)
        return turn


class _RotatedLayer(nn.Module):
    mean: Tensor
    square: Tensor

    def __init__(self, outputs: int, inputs: int) -> None:
        super().__init__()
        self.outputs, self.inputs = _Axes(outputs), _Axes(inputs)
        self.register_buffer("mean", torch.zeros(outputs, inputs))
        self.register_buffer("square", torch.zeros(outputs, inputs))

    def direction(self, gradient: Tensor, steps: int) -> Tensor:
        if steps % 2:  # the axes move slowly
            self.outputs.observe(gradient.T)
            self.inputs.observe(gradient)
        if steps % _REFRESH == 1:
            left, right = self.outputs.refresh().T, self.inputs.refresh()
            self.mean.copy_(left @ self.mean @ right)
            self.square.copy_(left.square() @ self.square @ right.square())
        left, right = self.outputs.basis, self.inputs.basis
        divisor = _average(self.mean, self.square, left.T @ gradient @ right)
        return left @ (self.mean / divisor) @ right.T


class Soap(Optimizer):
    """Adam along the principal axes of each layer's gradients (Vyas and others, 2024, arXiv:2409.11321).

    The features are strongly correlated bits, so Adam along their own axes learns the rarer patterns slowly.
    A bias counts as the weight of one more input.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        linear = linear_layers(network)
        self._pairs = [(layer, _RotatedLayer(layer.out_features, layer.in_features + 1)) for layer in linear]
        self.layers = nn.ModuleList(rotated for _, rotated in self._pairs)

    def _follow(self, steps: int, rate: float) -> None:
        for layer, rotated in self._pairs:
            gradient = torch.column_stack([_take_gradient(layer.weight), _take_gradient(layer.bias)])
            direction = rotated.direction(gradient, steps)
            layer.weight.add_(direction[:, :-1], alpha=-rate)
            layer.bias.add_(direction[:, -1], alpha=-rate)
