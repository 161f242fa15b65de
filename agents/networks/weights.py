"""A torch module's state: as a copy of the module, as tensors, and as a file."""

import copy
import json
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from trickgym.agents.networks.inputs import COMPILED, unwrapped
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.support.files import write_whole

AS_TEXT = ".json"  # ends the name of extra state that is not a tensor, and is kept as the bytes of its JSON
EXTRA = "_extra_state"  # ends torch's name for what `get_extra_state` gives
_COLLECTIONS: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set, "dict": dict}


class _Detaching(TorchFunctionMode):
    """torch refuses to copy a tensor that was computed, such as a weight under `weight_norm` or a kept activation."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def copy_of(module: nn.Module) -> nn.Module:
    """One that training the module leaves alone. An attribute that has no copy, such as an open log, is shared."""
    module = unwrapped(module)
    parts = {id(part): part for part in module.modules()}
    shared = {}
    with _Detaching():
        for part in parts.values():
            for name in vars(part).keys() - {"_parameters", "_buffers", "_modules"}:
                value = vars(part)[name]
                try:
                    copy.deepcopy(value, dict(parts))
                except (TypeError, RuntimeError, pickle.PicklingError):
                    shared[id(value)] = value
        return copy.deepcopy(module, shared)


def _encoded(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Tensor):
        return ["tensor", [str(value.dtype).removeprefix("torch."), value.shape, value.flatten().tolist()]]
    if type(value) in _COLLECTIONS.values():
        return [type(value).__name__, list(map(_encoded, value.items() if isinstance(value, dict) else value))]
    raise InputError(
        "a module's extra state is saved without pickle, so it may hold only tensors, numbers, text, None, "
        f"and lists, tuples, sets and dicts of those; not {show(value)}"
    )


def _decoded(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "tensor":
        dtype, shape, numbers = content
        return torch.tensor(numbers, dtype=getattr(torch, dtype)).reshape(shape)
    return _COLLECTIONS[kind](map(_decoded, content))


def state_of(module: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    """Its `state_dict`, with nothing but tensors in it."""
    state = {}
    for name, value in module.state_dict(prefix=prefix).items():
        if isinstance(value, Tensor):
            state[name] = value.detach()
        else:
            state[name + AS_TEXT] = torch.frombuffer(bytearray(json.dumps(_encoded(value)), "ascii"), dtype=torch.uint8)
    return state


def load_state(module: nn.Module, state: Mapping[str, Tensor]) -> None:
    """The reverse. A module may give extra state and have no way to take it back."""
    values = {
        name.removesuffix(AS_TEXT): _decoded(json.loads(tensor.numpy().tobytes())) if name.endswith(AS_TEXT) else tensor
        for name, tensor in state.items()
    }
    for name, part in module.named_modules(remove_duplicate=False):
        if type(part).set_extra_state is nn.Module.set_extra_state:
            values.pop(f"{name}.{EXTRA}".lstrip("."), None)
    module.load_state_dict(values)


def own_weights(module: nn.Module, compiles_itself: bool) -> dict[str, Tensor]:
    """Copies, named as the caller's class names them. It has a compiled part only if it compiled that itself."""
    return {
        name if compiles_itself else name.replace(COMPILED, ""): weight.cpu().contiguous().clone()
        for name, weight in state_of(unwrapped(module)).items()
    }


def write_weights(path: Path, weights: dict[str, Tensor]) -> None:
    write_whole(path, safetensors.torch.save(weights))
