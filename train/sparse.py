"""Linear layers that skip their inputs' zeros. Calls of torch's `linear` are diverted, so no module is changed."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.forward_ad import unpack_dual
from torch.overrides import TorchFunctionMode

from trickgym.agents.networks.inference import BLOCK
from trickgym.agents.networks.products import add_product

_FEWEST_ROWS = 64
_DENSEST = 0.6  # beyond this share of entries that are not zero, torch's product is the quicker
_SAMPLED_ROWS = 16


def _is_sparse(matrix: Tensor) -> bool:
    sample = matrix[:: -(-len(matrix) // _SAMPLED_ROWS)]
    return int(sample.count_nonzero()) < _DENSEST * sample.numel()


def _is_ordinary(tensor: Tensor) -> bool:
    """Whether its numbers are all that there is to it. The kernel would drop a forward-mode gradient."""
    is_plain = type(tensor) in (Tensor, nn.Parameter) and tensor.layout == torch.strided and not tensor.is_nested
    return is_plain and tensor.is_cpu and tensor.dtype == torch.float32 and unpack_dual(tensor).tangent is None


def _product(left: Tensor, right: Tensor, is_sparse: bool, bias: Tensor | None = None) -> Tensor:
    if not is_sparse or right.shape[1] % BLOCK:
        return left @ right if bias is None else torch.addmm(bias, left, right)
    out = left.new_zeros(len(left), right.shape[1]) if bias is None else bias.repeat(len(left), 1)
    add_product(out.numpy(), left.numpy(force=True), right.contiguous().numpy(force=True), torch.get_num_threads())
    return out


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.is_sparse = _is_sparse(inputs)
        return _product(inputs, weight.T, context.is_sparse, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """The kernel has no gradient, so a gradient that is itself to be differentiated is left to torch."""
        inputs, weight = context.saved_tensors
        for_inputs, for_weight, for_bias = context.needs_input_grad
        is_last = not torch.is_grad_enabled() and _is_ordinary(gradient)
        return (
            _product(gradient, weight, is_last and _is_sparse(gradient)) if for_inputs else None,
            _product(inputs.T, gradient, is_last and context.is_sparse).T if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def _are_saved_tensors_hooked() -> bool:
    """As they are in an activation checkpoint. That runs a layer again later, and it must save the same ones."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("they are"):
            return False
    except RuntimeError:
        return True


def _is_transformed() -> bool:
    if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
        return True
    return torch.is_autocast_enabled("cpu") or _are_saved_tensors_hooked()


def _fits(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    if not (_is_ordinary(inputs) and _is_ordinary(weight) and inputs.ndim == weight.ndim == 2):
        return False
    has_plain_bias = bias is None or (_is_ordinary(bias) and bias.shape == weight.shape[:1])
    return has_plain_bias and len(inputs) >= _FEWEST_ROWS and inputs.shape[1] == weight.shape[1]


class _SkippingZeros(TorchFunctionMode):
    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is nn.functional.linear and len(args) == 3 and not _is_transformed() and _fits(*args):
            return _Linear.apply(*args)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


def skipping_zeros(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """Every torch call inside this passes through Python, so keep it close around the modules' forward passes."""
    return _SkippingZeros() if device.type == "cpu" else contextlib.nullcontext()
