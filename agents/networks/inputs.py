"""What a torch module may read, worked out from tables as it is asked for. Agents and the learner both use this."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.games import generics, profile_of
from trickgym.agents.games.encoding import FEATURE_WORDS, HIDDEN_WORDS, OUTPUTS
from trickgym.agents.networks import inference
from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.packing import bits_of_tensor
from trickgym.envs.core import feature_loops, loops, rules, standings, view_loops
from trickgym.envs.core.layout import clear, expand_mask
from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.game import engine_of

COMPILED = "_orig_mod."  # what `torch.compile` puts before a name
SEEN = ("obs", "features", "history", "standings", "mask")
OF_OUR_NETWORKS = ("own_features", "further_features", "traits", "sensible")
HIDDEN = ("hidden", "own_hidden")


def unwrapped(module: nn.Module) -> nn.Module:
    """Without `torch.compile` or a data-parallel wrapper around it."""
    children = dict(module.named_children())
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(children["module"])
    compiled = children.get(COMPILED.removesuffix("."))
    return module if compiled is None else unwrapped(compiled)


def name_of(module: nn.Module) -> str:
    return type(unwrapped(module)).__name__


def reads_of(module: nn.Module, is_critic: bool = False) -> tuple[str, ...]:
    """The names of a module's inputs, if it may have them all."""
    reads = getattr(unwrapped(module), "reads", ("obs",))
    allowed = (*SEEN, "hidden") if is_critic else SEEN
    if not (isinstance(reads, tuple | list) and reads and all(isinstance(name, str) for name in reads)):
        raise InputError(f'module {name_of(module)}: reads must be a tuple such as ("features",), not {show(reads)}')
    for name in reads:
        if name in HIDDEN and not is_critic:
            raise InputError(f"module {name_of(module)} reads {name}, which a player never sees; only a critic may")
        if name not in (*allowed, *OF_OUR_NETWORKS, *HIDDEN):
            raise InputError(f"module {name_of(module)} reads {show(name)}; it may read {', '.join(allowed)}")
    return tuple(reads)


def as_weights_are(module: nn.Module) -> tuple[torch.device, torch.dtype]:
    """The device and the type of a module's first weights."""
    weights = itertools.chain(module.parameters(), module.buffers())
    like = next((weight for weight in weights if weight.is_floating_point()), torch.empty(0))
    return like.device, like.dtype


@Entry
def _encode(
    tables: Array, features_out: Array, traits_out: Array, hidden_out: Array, mask: Array, start: int, stop: int
) -> None:
    """A game's own features, packed."""
    features = stack(np.int64, FEATURE_WORDS)
    traits = stack(np.int64, MOST_CHOICES)
    hidden = stack(np.int64, HIDDEN_WORDS)
    for i in range(max(start, 0), stop):
        clear(features[: features_out.shape[1] + 1])
        clear(traits[: traits_out.shape[1]])
        clear(hidden)
        actions = rules.legal(tables[i])
        inference.encode(tables[i], actions, features[: features_out.shape[1]], traits, hidden)
        expand_mask(tables[i], actions, mask[i])
        for out, words in ((features_out[i], features), (traits_out[i], traits), (hidden_out[i], hidden)):
            for at in range(len(out)):
                out[at] = words[at]


@Entry
def _write_sensible(tables: Array, mask: Array, start: int, stop: int) -> None:
    for i in range(max(start, 0), stop):
        actions = rules.legal(tables[i])
        expand_mask(tables[i], actions & ~generics.senseless(tables[i], actions, actions), mask[i])


class Inputs:
    """For the seat to act at some tables, each of which has a move to make. `device` shows tensors.

    Cards and actions have the features' numbering for a module that reads the features, and their own for any other.
    """

    def __init__(self, device: Device, records: DeviceArray, threads: int = 1) -> None:
        self.device = device
        self.records = records
        self.threads = threads
        self._made: dict[tuple[str, bool], Tensor] = {}

    def __len__(self) -> int:
        return len(self.records)

    def get(self, name: str, features: bool, to: torch.device, dtype: torch.dtype = torch.float32) -> Tensor:
        """Floats of that type; but `history` is int64, and masks are bool."""
        if (name, features) not in self._made:
            self._make(name, features)
        made = self._made[name, features].to(to)
        if name == "history" or made.dtype == torch.bool:
            return made.long() if name == "history" else made
        floats = made.to(dtype)
        if name in OF_OUR_NETWORKS:  # the policy and the critic share these, and neither writes into them
            self._made[name, features] = floats
        return floats

    def for_module(self, module: nn.Module, reads: Sequence[str]) -> list[Tensor]:
        device, dtype = as_weights_are(module)
        return [self.get(name, "features" in reads, device, dtype) for name in reads]

    def to_actions(self, numbers: Tensor, features: bool) -> DeviceArray:
        """A module's choices, as the tables take them."""
        actions = self.device.actions(numbers, len(self))
        if features:
            self._run(feature_loops.to_actions, actions)
        return actions

    def _run(self, entry: Entry[..., None], *arguments: Any) -> None:
        self.device.run(entry, Runner(), len(self), self.threads, self.records, *arguments)

    def _rows(self, width: int, dtype: Any = np.int8) -> DeviceArray:
        return self.device.empty((len(self), width), dtype)

    def _make(self, name: str, features: bool) -> None:
        device = self.device
        engine = engine_of(device.game)
        none = device.empty((0,), np.int64)
        mask = self._rows(len(engine.actions), np.bool_)
        if name == "features" or (name == "mask" and features):
            made = {"features": self._rows(engine.feature_size), "mask": mask}
            self._run(feature_loops.show_features, none, none, *made.values())
        elif name == "obs":
            made = {"obs": self._rows(engine.observation_size)}
            self._run(loops.observe_turns, made["obs"])
        elif name == "mask":
            made = {"mask": mask}
            self._run(loops.write_legal, mask)
        elif name == "history":
            moves = self._rows(2 * engine.most_moves, np.int32)
            self._run(feature_loops.show_histories if features else view_loops.write_histories, moves)
            made = {"history": moves.reshape(len(self), engine.most_moves, 2)}
        elif name == "hidden":
            made = {"hidden": self._rows(engine.hidden_size)}
            entry = feature_loops.show_hidden if features else loops.observe_hidden_cards
            self._run(entry, none, len(engine.definition.deck), made["hidden"])
        elif name == "standings":
            made = {"standings": self._rows(standings.LAYOUT.size(engine.sides))}
            self._run(standings.show_standings, engine.sides, made["standings"])
        elif name == "sensible":  # on the processor, since it may sample deals
            sensible = np.empty(mask.shape, np.bool_)
            engine.run(_write_sensible, len(self), self.threads, device.fetch(self.records), sensible)
            made = {"sensible": device.load(sensible)}
        else:
            self._make_our_own(name == "further_features", features, mask)
            return
        self._made |= {(key, features): device.show(array) for key, array in made.items()}

    def _make_our_own(self, further: bool, features: bool, mask: DeviceArray) -> None:
        game = self.device.game
        profile = profile_of(game)
        own, hidden = profile.sizes(game)
        bits = profile.inputs(game)[-1 if further else 0], profile.most_choices * OUTPUTS, hidden
        packed = [self._rows(-(-size // OUTPUTS), np.int64) for size in bits]
        self._run(_encode, *packed, mask)
        everything, traits, unseen = (
            bits_of_tensor(self.device.show(words).view(torch.uint8), size)
            for words, size in zip(packed, bits, strict=True)
        )
        self._made |= {
            ("further_features" if further else "own_features", features): everything,
            ("own_features", features): everything[:, :own],
            ("traits", features): traits.view(len(self), profile.most_choices, OUTPUTS),
            ("own_hidden", features): unseen,
            ("mask", False): self.device.show(mask),
        }
