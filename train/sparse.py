"""Linear layers that skip their inputs' zeros. Any module's own layers take this route while it learns."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from trickgym.agents.networks.inference import BLOCK
from trickgym.agents.networks.products import add_product

_FEWEST_ROWS = 64
_DENSEST = 0.6  # beyond this share of entries that are not zero, torch's product is the quicker
_SAMPLED_ROWS = 16


def _is_sparse(matrix: Tensor) -> bool:
    sample = matrix[:: -(-len(matrix) // _SAMPLED_ROWS)]
    return int(sample.count_nonzero()) < _DENSEST * sample.numel()


def _product(left: Tensor, right: Tensor, is_sparse: bool, bias: Tensor | None = None) -> Tensor:
    """The kernel has no gradient, so a gradient that is itself to be differentiated is left to torch."""
    if not is_sparse or right.shape[1] % BLOCK or torch.is_grad_enabled():
        return left @ right if bias is None else torch.addmm(bias, left, right)
    out = left.new_zeros(len(left), right.shape[1]) if bias is None else bias.repeat(len(left), 1)
    matrices = out.numpy(), left.numpy(force=True), right.contiguous().numpy(force=True)
    add_product(*matrices, torch.get_num_threads())
    return out


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.is_sparse = _is_sparse(inputs)
        return _product(inputs, weight.T, context.is_sparse, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        for_inputs, for_weight, for_bias = context.needs_input_grad
        return (
            _product(gradient, weight, _is_sparse(gradient)) if for_inputs else None,
            _product(inputs.T, gradient, context.is_sparse).T if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def _is_ordinary(matrix: Tensor) -> bool:
    is_plain = type(matrix) in (Tensor, nn.Parameter) and matrix.layout == torch.strided
    return is_plain and matrix.is_cpu and matrix.dtype == torch.float32 and matrix.ndim == 2


class SparseLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
            return super().forward(input)
        fits = _is_ordinary(input) and _is_ordinary(self.weight) and input.shape[1] == self.weight.shape[1]
        if not fits or len(input) < _FEWEST_ROWS or torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        return _Linear.apply(input, self.weight, self.bias)  # type: ignore[no-any-return, no-untyped-call]


@contextlib.contextmanager
def skipping_zeros(module: nn.Module) -> Iterator[None]:
    layers = [layer for layer in module.modules() if type(layer) is nn.Linear]
    try:
        for layer in layers:
            layer.__class__ = SparseLinear
        yield
    finally:
        for layer in layers:
            layer.__class__ = nn.Linear
