"""A torch module as an agent: float observations in, and logits out."""

import contextlib
import inspect
import itertools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from trickgym.agents.supplied import FromFunction, FromLogits
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, require
from trickgym.envs.tables.game import Game


def is_module(spec: object) -> bool:
    """Whoever made a module has imported torch, so this does not."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(spec, torch.nn.Module)


@contextlib.contextmanager
def in_eval_mode(module: Any) -> Iterator[None]:
    """Each part gets its own mode back afterwards. `module.train()` would thaw one that its owner froze."""
    training = [part for part in module.modules() if part.training]
    try:
        for part in training:
            part.training = False
        yield
    finally:
        for part in training:
            part.training = True


def as_input(module: Any, obs: Any) -> Any:
    """A tensor of observations, with the device and the type of the module's first weights."""
    weights = itertools.chain(module.parameters(), module.buffers())
    like = next((weight for weight in weights if weight.is_floating_point()), None)
    return obs.float() if like is None else obs.to(like.device, like.dtype)


class FromModule(FromLogits, keeps={"player": "_module"}):
    """It follows the module, so it changes if that trains on. The module plays in eval mode, on its own device."""

    def __init__(self, game: Game, module: Any, seed: int | None = 0, temperature: float = 0) -> None:
        super().__init__(game, type(module).__name__, seed, temperature)
        self._module = module
        try:
            self.logits(np.zeros((2, game.observation_size), np.int8))
        except (RuntimeError, TypeError, IndexError, AttributeError) as error:
            wanted = f"the {game.observation_size} observations of {game!r}"
            raise InputError(f"module {self.name} cannot take {wanted}: {error}") from error

    def logits(self, obs: Array) -> Array:
        torch = require("torch", "train")
        module = self._module
        with in_eval_mode(module), torch.no_grad():
            output = module(as_input(module, torch.from_numpy(obs)))
        logits = output[0] if isinstance(output, tuple | list) else output
        shape = (len(obs), len(self.game.actions))
        if not (isinstance(logits, torch.Tensor) and logits.is_floating_point() and logits.shape == shape):
            given = (
                f"{logits.dtype} of shape {tuple(logits.shape)}" if hasattr(logits, "shape") else type(logits).__name__
            )
            raise InputError(
                f"module {self.name} must give float logits of shape {shape} for {self.game!r}, not {given}"
            )
        return np.asarray(logits.detach().float().cpu().numpy())


def from_module(game: Game, module: Any, seed: int | None, temperature: float) -> FromModule | FromFunction:
    """One that gives no logits for observations alone, but takes a mask too, is a function of `(obs, mask)`."""
    try:
        return FromModule(game, module, seed, temperature)
    except InputError as refusal:
        try:
            inspect.signature(module.forward).bind("obs", "mask")
        except (TypeError, ValueError):
            raise refusal from refusal.__cause__
        if temperature != 0:
            raise
        return FromFunction(game, type(module).__name__, module)
