"""The optimisers. Their state is held as modules' buffers, so that it is saved and moved as the networks are."""

from collections.abc import Mapping, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

_MOMENTUM = 0.9
_DECAY = 0.99
_EPSILON = 1e-8
_OBSERVE = 4  # steps between the gradients that SOAP takes its axes from
_REFRESH = 64  # and between changes of those axes
_AXES_DECAY = 0.98
_MOST_AXES = 2048
_MUON_RATE = 10.0  # times Adam's
_MUON_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.01
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5
_WARM_UP = 100  # steps


def linear_layers(network: nn.Module) -> list[nn.Linear]:
    """Those that train a weight of their own. One that is worked out, as under `weight_norm`, is left to Adam."""
    layers = (layer for layer in network.modules() if isinstance(layer, nn.Linear))
    by_weight = {id(layer.weight): layer for layer in layers if isinstance(layer.weight, nn.Parameter)}
    return [layer for layer in by_weight.values() if layer.weight.requires_grad]


class Optimizer(nn.Module):
    steps: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("steps", torch.zeros(1, dtype=torch.int64))
        self._steps = 0  # the same, since reading the buffer would wait for a GPU
        self._halves: list[Tensor] = []
        self.masters = nn.ParameterList()

    def _to_follow(self, weight: Tensor) -> Tensor:
        """A weight of 16 bits would round small steps away, so those are taken by a master copy of 32."""
        if weight.element_size() > 2:
            return weight
        self._halves.append(weight)
        self.masters.append(nn.Parameter(weight.detach().float()))
        master: Tensor = self.masters[-1]
        return master

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the gradients, and clear them."""
        self._steps = (self._steps or int(self.steps)) + 1
        self.steps.add_(1)
        pairs = [pair for pair in zip(self._halves, self.masters, strict=True) if pair[0].grad is not None]
        for weight, master in pairs:
            master.grad = _take_gradient(weight).float()
        self._follow(self._steps, rate)
        for weight, master in pairs:
            weight.copy_(master)

    def _follow(self, steps: int, rate: float) -> None:
        raise NotImplementedError


def _corrected(rate: float, steps: int) -> float:
    """For Adam's averages having begun at zero."""
    return float(rate * ((1 - _DECAY**steps) ** 0.5 / (1 - _MOMENTUM**steps)))


def _take_gradient(weight: Tensor) -> Tensor:
    gradient = weight.grad
    weight.grad = None
    assert gradient is not None
    return gradient


class Adam(Optimizer):
    """torch's, for all the weights but those `without`."""

    def __init__(self, network: nn.Module, without: Sequence[Tensor] = ()) -> None:
        super().__init__()
        weights = [weight for weight in network.parameters() if not any(weight is other for other in without)]
        self._weights = list(map(self._to_follow, weights))
        for number, weight in enumerate(self._weights):
            self.register_buffer(f"mean_{number}", torch.zeros_like(weight))
            self.register_buffer(f"square_{number}", torch.zeros_like(weight))

    def _follow(self, steps: int, rate: float) -> None:
        used = [number for number, weight in enumerate(self._weights) if weight.grad is not None]
        weights = [self._weights[number] for number in used]
        adam(
            weights,
            list(map(_take_gradient, weights)),
            [self.get_buffer(f"mean_{number}") for number in used],
            [self.get_buffer(f"square_{number}") for number in used],
            [],
            [torch.tensor(steps - 1.0) for _ in used],
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=_DECAY,
            lr=rate,
            weight_decay=0,
            eps=_EPSILON,
            maximize=False,
        )


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with singular values near 1, by Newton and Schulz's iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x: Tensor
    x = matrix / (matrix.norm() + 1e-12)
    (linear, cubic, quintic) = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(Adam):
    """The hidden layers step along their orthogonalised momentum (Jordan and others, 2024), and the rest by Adam.

    It is only matrix products, so it never waits for a GPU. Adam's rate is multiplied by `rest`.
    """

    def __init__(
        self, network: nn.Module, hidden: Sequence[nn.Linear], rest: float = 1.0, precision: torch.dtype = torch.float32
    ) -> None:
        super().__init__(network, [layer.weight for layer in hidden])
        self._matrices = [self._to_follow(layer.weight) for layer in hidden]
        self._rest = rest
        self._precision = precision
        for number, weight in enumerate(self._matrices):
            self.register_buffer(f"momentum_{number}", torch.zeros_like(weight))

    def _follow(self, steps: int, rate: float) -> None:
        rate *= min(1, steps / _WARM_UP)
        super()._follow(steps, rate * self._rest)
        for number, weight in enumerate(self._matrices):
            if weight.grad is not None:
                gradient = _take_gradient(weight)
                momentum = self.get_buffer(f"momentum_{number}").lerp_(gradient, 1 - _MUON_MOMENTUM)
                direction = _orthogonalised(gradient.lerp_(momentum, _MUON_MOMENTUM).to(self._precision)).float()
                weight.sub_(direction.add_(weight, alpha=_WEIGHT_DECAY), alpha=_MUON_RATE * rate)


class _RotatedLayer(nn.Module):
    """Adam's averages for one layer, along the principal axes of its gradients' rows."""

    moments: Tensor
    basis: Tensor
    mean: Tensor
    square: Tensor

    def __init__(self, outputs: int, inputs: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(inputs, inputs))
        self.register_buffer("basis", torch.eye(inputs))
        self.register_buffer("mean", torch.zeros(outputs, inputs))
        self.register_buffer("square", torch.zeros(outputs, inputs))

    def _find_axes(self) -> None:
        # Singles can fail to converge, and Apple's GPUs have no doubles, so this is done on the processor.
        moments = self.moments.cpu().double().nan_to_num(0, 0, 0)  # the learner reports those at the round's end
        basis = torch.linalg.eigh(moments).eigenvectors.float().to(self.basis.device)
        turn = self.basis.T @ basis
        self.basis.copy_(basis)
        self.mean.copy_(self.mean @ turn)
        self.square.copy_(self.square @ turn.square())

    def direction(self, gradient: Tensor, steps: int) -> Tensor:
        """The axes move quickly at first, and then slowly."""
        earlier = steps - 1
        if earlier % _OBSERVE == 0:
            self.moments.addmm_(gradient.T, gradient, beta=_AXES_DECAY, alpha=1 - _AXES_DECAY)
            if earlier % _REFRESH == 0 or earlier.bit_count() == 1:
                self._find_axes()
        rotated = gradient @ self.basis
        self.mean.lerp_(rotated, 1 - _MOMENTUM)
        self.square.lerp_(rotated.square_(), 1 - _DECAY)
        return (self.mean / self.square.sqrt().add_(_EPSILON)) @ self.basis.T


def one_sided(saved: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The state of a run of 0.1.0 or 0.2.0, whose SOAP also turned each layer's outputs, with those turned back."""
    state = dict(saved)
    for name in saved:
        if name.startswith("policy_optimizer.") and name.endswith(".outputs.basis"):
            layer = name.removesuffix("outputs.basis")
            turn = state.pop(name)
            del state[layer + "outputs.moments"]
            state[layer + "mean"] = turn @ state[layer + "mean"]
            state[layer + "square"] = turn.square() @ state[layer + "square"]
            state |= {layer + part: state.pop(f"{layer}inputs.{part}") for part in ("moments", "basis")}
    return state


class Soap(Adam):
    """Adam along the principal axes of each layer's inputs: the one-sided SOAP of Vyas and others, arXiv:2409.11321.

    The features are strongly correlated bits, so Adam along their own axes learns the rarer patterns slowly.
    A bias counts as the weight of one more input. Whatever is not a linear layer of modest size is left to Adam.
    """

    def __init__(self, network: nn.Module) -> None:
        linear = [layer for layer in linear_layers(network) if max(layer.weight.shape) <= _MOST_AXES]
        groups = [
            [part for part in (layer.weight, layer.bias) if part is not None and part.requires_grad] for layer in linear
        ]
        super().__init__(network, [part for group in groups for part in group])
        self._groups = [list(map(self._to_follow, group)) for group in groups]
        self.layers = nn.ModuleList(
            _RotatedLayer(len(group[0]), group[0].shape[1] + len(group) - 1) for group in groups
        )

    def _follow(self, steps: int, rate: float) -> None:
        super()._follow(steps, rate)
        for (weight, *bias), rotated in zip(self._groups, self.layers, strict=True):
            parts = [weight, *bias]
            gradients = [torch.zeros_like(part) if part.grad is None else _take_gradient(part) for part in parts]
            direction = cast(_RotatedLayer, rotated).direction(torch.column_stack(gradients).float(), steps)
            for part, change in zip(parts, (direction[:, : weight.shape[1]], direction[:, -1]), strict=False):
                part.add_(change, alpha=-_corrected(rate, steps))
