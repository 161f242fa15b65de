"""A trained network as an agent. It runs in the kernels, so it needs no torch."""

import functools
import os
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from trickgym.agents.base import Compiled, WithProbabilities, certain, check_temperature
from trickgym.agents.games import profile_of
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.networks import checkpoint, coarse, inference
from trickgym.agents.networks.inference import Layers
from trickgym.envs.batches.views import Views, threads_of, visible_records
from trickgym.envs.core import rules
from trickgym.envs.core.players import Player
from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.core.tricks import action_for
from trickgym.envs.jit.bits import count, nth
from trickgym.envs.jit.compile import Callback, Entry
from trickgym.envs.jit.memory import address_of, stack
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError, file_path, needing
from trickgym.envs.support.stored import State
from trickgym.envs.tables.engine import TABLES_FOR_A_THREAD
from trickgym.envs.tables.game import Game, engine_of

_WEIGHTS_IN_A_SLICE = 1 << 27  # a network's bytes times the hands in one compiled call, which then takes under 0.2 s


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


def file_for(path: object, name: str) -> Path:
    """Where to save: in a folder, under that name, unless the path is itself of a `.safetensors` file."""
    file = file_path("path", path)
    if file.suffix != ".safetensors" or file.is_dir():
        file /= name
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _saved_at(path: Path) -> checkpoint.Checkpoint:
    if (path / checkpoint.MODULE_FILE).is_file() and not (path / checkpoint.POLICY_FILE).exists():
        raise InputError(
            f"{path} holds the weights of a torch module: load {checkpoint.MODULE_FILE} into it, and give the module"
        )
    return checkpoint.load(path / checkpoint.POLICY_FILE if path.is_dir() else path)


def feature_set_of(game: Game, layers: Layers) -> int:
    """How many of the features a network reads, as an index into `Profile.inputs`; 0 if it fits none."""
    fitting = [(inputs,) for inputs in profile_of(game).inputs(game)]
    return fitting.index(layers[0][0].shape[1:]) if layers and layers[0][0].shape[1:] in fitting else 0


def _check_layers(name: str, game: Game, layers: Layers) -> None:
    """The kernels check no bounds, so every shape is checked here."""
    width = layers[0][1].size if layers else 0
    sizes = [profile_of(game).inputs(game)[feature_set_of(game, layers)], *[width] * (len(layers) - 1), OUTPUTS]
    shapes = [((outputs, inputs), (outputs,)) for inputs, outputs in pairwise(sizes)]
    fits = 2 <= len(layers) <= inference.MOST_LAYERS and width in range(
        inference.BLOCK, inference.MOST_WIDTH + 1, inference.BLOCK
    )
    if not fits or shapes != [(weight.shape, bias.shape) for weight, bias in layers]:
        raise InputError(f"{name} does not hold a network for {game!r}")
    if not all(np.isfinite(tensor).all() for layer in layers for tensor in layer):
        raise InputError(f"{name} has weights that are not finite")


@Entry
def _probabilities(tables: Array, address: int, temperature: float, out: Array, start: int, stop: int) -> None:
    chances = stack(np.float32, MOST_CHOICES)
    for i in range(start, stop):
        actions = rules.legal(tables[i])
        inference.score_actions(tables[i], actions, address, chances)
        inference.rule_out(tables[i], actions, actions, address, chances)
        inference.softmax(chances, count(actions), temperature)
        for choice in range(count(actions)):
            out[i, action_for(tables[i], nth(actions, choice))] = chances[choice]


class Policy(
    Compiled,
    WithProbabilities,
    keeps={"layers": "_layers", "temperature": "_temperature", "sensible": "_sensible"},
    derives=["_packed", "_coarse"],
):
    """Plays its best-scored action or, with a `temperature` above 0, draws one.

    If it is `sensible`, it never takes an action that plainly cannot pay.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        layers: Layers,
        seed: int | None = 0,
        temperature: float = 0,
        sensible: bool = False,
    ) -> None:
        super().__init__(game, name, seed)
        self._temperature = check_temperature(temperature)
        _check_layers(name, game, layers)
        self._layers = layers
        self._sensible = sensible

    @property
    def layers(self) -> Layers:
        return self._layers

    @staticmethod
    def game_of(path: Path) -> Game:
        """The game that a checkpoint, or a run, was trained for."""
        return _saved_at(path).game

    @classmethod
    def load(
        cls, path: Path, game: Game, seed: int | None = 0, temperature: float = 0, sensible: bool = False
    ) -> "Policy":
        """From a checkpoint, or the folder of a run."""
        saved = _saved_at(path)
        if saved.game.name != game.name:
            raise InputError(f"{path} plays {saved.game.name}, not {game.name}")
        if (trained_for := engine_of(saved.game).layout) != (wanted := engine_of(game).layout):
            raise InputError(
                f"{path} was trained for {trained_for} and cannot play with {wanted}, which changes the layout"
            )
        sensible = sensible or saved.notes.get("sensible") is True
        return cls(game, str(path), layers_of(saved.tensors), seed, temperature, sensible)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network to a folder, or to a file whose name ends in `.safetensors`. `tg.agent` opens either."""
        saved = checkpoint.Checkpoint(self.game, tensors_of(self._layers), {"sensible": self._sensible})
        checkpoint.save(file_for(path, checkpoint.POLICY_FILE), saved)

    def to_torch(self) -> Any:
        """A torch module with a copy of the weights, which plays as this does."""
        with needing("train"):
            from trickgym.agents.networks.perceptron import OurNetwork
        layers = self._layers
        feature_set = feature_set_of(self.game, layers)
        module = OurNetwork(self.game, len(layers[0][1]), len(layers) - 1, feature_set, self._sensible)
        module.adopt(layers)
        return module

    def chances_for(self, views: Views) -> Array:
        """At the network's temperature, or at 1 if that is 0."""
        runner = Runner()
        out = np.zeros((len(views), len(self.game.actions)), np.float32)
        player = self.as_player(runner)
        kernel = _probabilities[engine_of(self.game).state]
        work = functools.partial(kernel, visible_records(views), player.settings, self._temperature or 1.0, out)
        runner.run(work, len(views), threads_of(views), TABLES_FOR_A_THREAD)
        return out

    def exact_chances(self, views: Views) -> Array:
        return super().exact_chances(views) if self._temperature else certain(self.choose_for(views), views)

    def at_temperature(self, temperature: float, seed: int | None) -> "Policy":
        """Internal: another agent with the same network."""
        return Policy(self.game, self.name, self._layers, seed, temperature, self._sensible)

    def as_player(self, runner: Runner) -> Player:
        return self._player(runner, inference.choose, self._packed)

    def as_coarse_player(self, runner: Runner) -> Player:
        """Internal: for rollouts, which need speed more than they need the last digits, or to be `sensible`."""
        return self._player(runner, coarse.choose, self._coarse)

    def _player(self, runner: Runner, choose: Callback, packed: Array) -> Player:
        runner.at_most(max(_WEIGHTS_IN_A_SLICE // self._packed.size, 1))
        return Player(choose[engine_of(self.game).state], address_of(packed), (packed,))

    @functools.cached_property
    def _packed(self) -> Array:
        senseless = inference.senseless[engine_of(self.game).state] if self._sensible else 0
        return inference.pack(self._layers, self._temperature, senseless)

    @functools.cached_property
    def _coarse(self) -> Array:
        return inference.pack(self._layers, self._temperature, precision=coarse.PRECISION)

    def _restore(self, kept: State) -> None:
        super()._restore(kept)
        _check_layers(self.name, self.game, self._layers)


def trained(agent: object, role: str) -> Policy:
    """An agent that must be one of our networks to fill a role."""
    if not isinstance(agent, Policy):
        raise InputError(f"{role} must be policy or a checkpoint, not {getattr(agent, 'name', agent)}")
    return agent
