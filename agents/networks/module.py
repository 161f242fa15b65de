"""A torch module as an agent: float observations in, and logits out."""

import inspect
import itertools
import sys
from typing import Any

import numpy as np

from trickgym.agents.supplied import FromFunction, FromLogits
from trickgym.envs.errors import InputError, require
from trickgym.envs.game import Game
from trickgym.envs.jit.record import Array


def is_module(spec: object) -> bool:
    """Whoever made a module has imported torch, so this does not."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(spec, torch.nn.Module)


class FromModule(FromLogits):
    """It follows the module, so it changes if that trains on. The module plays in eval mode, on its own device."""

    def __init__(self, game: Game, module: Any) -> None:
        super().__init__(game, type(module).__name__)
        self._module = module
        try:
            self.logits(np.zeros((2, game.observation_size), np.int8))
        except (RuntimeError, TypeError, IndexError, AttributeError) as error:
            wanted = f"the {game.observation_size} observations of {game!r}"
            raise InputError(f"module {self.name} cannot take {wanted}: {error}") from error

    def logits(self, obs: Array) -> Array:
        torch, module = require("torch", "train"), self._module
        weights = (t for t in itertools.chain(module.parameters(), module.buffers()) if t.is_floating_point())
        like, training = next(weights, torch.empty(0)), [part for part in module.modules() if part.training]
        try:
            for part in training:
                part.training = False
            with torch.no_grad():
                output = module(torch.from_numpy(obs).to(like.device, like.dtype))
        finally:
            for part in training:
                part.training = True
        logits, shape = output[0] if isinstance(output, tuple | list) else output, (len(obs), len(self.game.actions))
        if not (isinstance(logits, torch.Tensor) and logits.is_floating_point() and logits.shape == shape):
            given = (
                f"{logits.dtype} of shape {tuple(logits.shape)}" if hasattr(logits, "shape") else type(logits).__name__
            )
            raise InputError(
                f"module {self.name} must give float logits of shape {shape} for {self.game!r}, not {given}"
            )
        return np.asarray(logits.detach().float().cpu().numpy())


def from_module(game: Game, module: Any) -> FromModule | FromFunction:
    """One that gives no logits for observations alone, but takes a mask too, is a function of `(obs, mask)`."""
    try:
        return FromModule(game, module)
    except InputError as refusal:
        try:
            inspect.signature(module.forward).bind("obs", "mask")
        except (TypeError, ValueError):
            raise refusal from refusal.__cause__
        return FromFunction(game, type(module).__name__, module)
