"""A trained network as an agent. It runs in the kernels, so it needs no torch."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from trickgym.agents import checkpoint, network
from trickgym.agents.base import Compiled
from trickgym.agents.knowledge import MOST_CHOICES, OUTPUTS
from trickgym.agents.registry import KITS
from trickgym.envs.core import rules
from trickgym.envs.core.bits import count
from trickgym.envs.core.compile import Entry
from trickgym.envs.core.errors import InputError
from trickgym.envs.core.memory import address_of
from trickgym.envs.core.players import Player
from trickgym.envs.core.state import Array
from trickgym.envs.game import Game
from trickgym.envs.view import View

Layers = Sequence[tuple[Array, Array]]  # each one's weight, [outputs, inputs], and bias


def tensors_of(layers: Layers, prefix: str = "policy") -> dict[str, Array]:
    return {
        f"{prefix}.{number}.{part}": tensor
        for number, layer in enumerate(layers)
        for part, tensor in zip(("weight", "bias"), layer, strict=True)
    }


def layers_of(tensors: Mapping[str, Array], prefix: str = "policy") -> Layers:
    layers: list[tuple[Array, Array]] = []
    while (name := f"{prefix}.{len(layers)}") + ".weight" in tensors and name + ".bias" in tensors:
        layers.append((tensors[name + ".weight"], tensors[name + ".bias"]))
    return layers


def _check_layers(name: str, game: Game, layers: Layers) -> None:
    """The kernels check no bounds, so every shape is checked here."""
    width = layers[0][1].size if layers else 0
    sizes = [KITS[game.name].sizes(game)[0], *[width] * (len(layers) - 1), OUTPUTS]
    shapes = [((outputs, inputs), (outputs,)) for inputs, outputs in pairwise(sizes)]
    fits = 2 <= len(layers) <= network.MOST_LAYERS and width in range(
        network.BLOCK, network.MOST_WIDTH + 1, network.BLOCK
    )
    if not fits or shapes != [(weight.shape, bias.shape) for weight, bias in layers]:
        raise InputError(f"{name} does not hold a network for {game!r}")
    if not all(np.isfinite(tensor).all() for layer in layers for tensor in layer):
        raise InputError(f"{name} has weights that are not finite")


@Entry
def _probabilities(tables: Array, address: int, temperature: float, out: Array) -> None:
    actions = rules.legal(tables[0])
    network.score_actions(tables[0], actions, address, out)
    network.softmax(out, count(actions), temperature)


class Policy(Compiled):
    """Plays its best-scored action or, with a `temperature` above 0, draws one."""

    def __init__(self, game: Game, name: str, layers: Layers, seed: int | None = 0, temperature: float = 0) -> None:
        super().__init__(game, name, seed)
        if not 0 <= temperature < math.inf:
            raise InputError(f"temperature must be 0 or more, not {temperature}")
        _check_layers(name, game, layers)
        self._layers, self._temperature = layers, float(temperature)
        self._packed = network.pack(layers, temperature)

    @classmethod
    def load(cls, path: Path, game: Game, seed: int | None = 0, temperature: float = 0) -> "Policy":
        """From a checkpoint, or the folder of a run."""
        saved = checkpoint.load(path / checkpoint.POLICY_FILE if path.is_dir() else path)
        if saved.game.name != game.name:
            raise InputError(f"{path} plays {saved.game.name}, not {game.name}")
        if saved.game.num_seats != game.num_seats:
            raise InputError(
                f"{path} was trained for {saved.game.num_seats} players and cannot play with {game.num_seats}, "
                "which changes the layout"
            )
        return cls(game, str(path), layers_of(saved.tensors), seed, temperature)

    def probabilities(self, view: View) -> dict[str, float]:
        """The network's probability for each legal action: at its temperature, or at 1 if that is 0."""
        self._check_view(view)
        out = np.empty(MOST_CHOICES, np.float32)
        _probabilities[self.game._spec.state](view._tables, address_of(self._packed), self._temperature or 1.0, out)
        return dict(zip(view.legal_actions(), out.tolist(), strict=False))

    def _player(self) -> Player:
        return Player(network.choose[self.game._spec.state], address_of(self._packed))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy of the packed array would lose its alignment."""
        vars(self).update(state)
        self._packed = network.pack(self._layers, self._temperature)
