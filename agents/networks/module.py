"""A torch module as an agent: what it `reads` in, and logits out. Only using one imports torch."""

import contextlib
import inspect
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from trickgym.agents.base import in_play
from trickgym.agents.networks.checkpoint import MODULE_FILE
from trickgym.agents.networks.policy import file_for
from trickgym.agents.supplied import FromFunction, FromLogits
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.views import Views, feature_numbers, threads_of, views_of, visible_records
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, require
from trickgym.envs.tables.game import Game, engine_of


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


def first_positions(game: Game, count: int) -> Array:
    """Records to try a module on."""
    tables = engine_of(game).new_tables(count, 0)
    engine_of(game).open_episodes(tables)
    return tables


class FromModule(FromLogits, keeps={"player": "_module"}):
    """It follows the module, so it changes if that trains on. The module plays in eval mode, on its own device."""

    compiles_itself = False  # whether the module's class has any compiled parts that the module has

    def __init__(self, game: Game, module: Any, seed: int | None = 0, temperature: float = 0) -> None:
        from trickgym.agents.networks.inputs import name_of, reads_of

        super().__init__(game, name_of(module), seed, temperature)
        self._module = module
        sizes = {"obs": f"{game.observation_size} observations", "features": f"{game.feature_size} features"}
        wanted = " and ".join(sizes.get(name, name) for name in reads_of(module))
        try:
            self.logits(views_of(game, first_positions(game, 2)))
        except (RuntimeError, TypeError, IndexError, AttributeError) as error:
            raise InputError(f"module {self.name} cannot take the {wanted} of {game!r}: {error}") from error

    @property
    def module(self) -> Any:
        return self._module

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the module's weights to a folder's `module.safetensors`, or to a file whose name ends likewise."""
        from trickgym.agents.networks.weights import own_weights, write_weights

        weights = own_weights(self._module, self.compiles_itself)
        write_weights(file_for(path, MODULE_FILE), weights)

    def inputs(self, views: Views) -> tuple[Any, ...]:
        """The tensors that the module reads for these views, each of which must have a move to make."""
        if not isinstance(views, Views):
            raise InputError(f"inputs takes batch.views(), not a {type(views).__name__}")
        playing, _ = in_play(self, views)
        if not playing.all():
            raise InputError(f"the hand is over in row {playing.argmin()}")
        return self._inputs(views)

    def _inputs(self, views: Views) -> tuple[Any, ...]:
        from trickgym.agents.networks.inputs import Inputs, reads_of

        inputs = Inputs(device_for(views.game, "cpu"), visible_records(views), threads_of(views))
        return tuple(inputs.for_module(self._module, reads_of(self._module)))

    def logits(self, views: Views) -> Array:
        from trickgym.agents.networks.inputs import reads_of

        torch = require("torch", "train")
        with in_eval_mode(self._module), torch.no_grad():
            output = self._module(*self._inputs(views))
        logits = output[0] if isinstance(output, tuple | list) else output
        shape = (len(views), len(self.game.actions))
        if not (isinstance(logits, torch.Tensor) and logits.is_floating_point() and logits.shape == shape):
            given = (
                f"{logits.dtype} of shape {tuple(logits.shape)}" if hasattr(logits, "shape") else type(logits).__name__
            )
            raise InputError(
                f"module {self.name} must give float logits of shape {shape} for {self.game!r}, not {given}"
            )
        array: Array = logits.float().numpy(force=True)
        return np.take_along_axis(array, feature_numbers(views), 1) if "features" in reads_of(self._module) else array


def _signature(function: Any) -> inspect.Signature:
    """From Python 3.14 the default evaluates annotations, which may name what only a type checker imports."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    return inspect.signature(function)


def from_module(game: Game, module: Any, seed: int | None, temperature: float) -> FromModule | FromFunction:
    """One that gives no logits for observations alone, but takes a mask too, is a function of `(obs, mask)`."""
    try:
        return FromModule(game, module, seed, temperature)
    except InputError as refusal:
        try:
            _signature(module.forward).bind("obs", "mask")
        except (TypeError, ValueError):
            raise refusal from refusal.__cause__
        if temperature != 0 or hasattr(module, "reads"):
            raise
        return FromFunction(game, type(module).__name__, module)
