"""The two modules that a run trains: a policy and a critic. Each may be ours or the caller's."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from trickgym.agents.base import WithProbabilities
from trickgym.agents.games import spread_of
from trickgym.agents.networks.inputs import Inputs, as_weights_are, name_of, reads_of
from trickgym.agents.networks.module import FromModule, in_eval_mode
from trickgym.agents.networks.perceptron import SHARPNESS, OurCritic, OurNetwork
from trickgym.agents.networks.policy import Policy
from trickgym.agents.networks.weights import copy_of, own_weights, state_of
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.game import Game
from trickgym.train.experience import Experience
from trickgym.train.optimizer import Adam, Muon, Optimizer, Soap, linear_layers
from trickgym.train.settings import Settings
from trickgym.train.sparse import skipping_zeros

Network: TypeAlias = Callable[[Game], Any]  # builds a module
ILLEGAL = -1e9
_NARROWEST_HIDDEN = 64  # more outputs than any game has actions


class Own(NamedTuple):
    """The parts of a run that a caller may bring."""

    network: Network | None = None
    critic_network: Network | None = None
    loss: Callable[[Experience, Any], Any] | None = None

    def threads_for_torch(self, settings: Settings) -> int:
        """Our own networks' layers are too small to share out, so the learner gives each thread some rows instead."""
        return 1 if self == Own() else settings.threads


class Output(NamedTuple):
    """Of the policy, for a batch."""

    whole: Any  # as the module gave it
    logits: Tensor  # ILLEGAL for an action that is
    values: Tensor | None


def _built(name: str, network: Network, game: Game) -> nn.Module:
    module = network(game)
    if not isinstance(module, nn.Module) or not any(weight.requires_grad for weight in module.parameters()):
        raise InputError(f"{name}(game) must give a torch module with weights to train, not {show(module)}")
    return module


def _one_for_each_row(values: object, rows: int) -> bool:
    return isinstance(values, Tensor) and values.is_floating_point() and values.shape in ((rows,), (rows, 1))


class Model:
    """PPO's ratio needs one function for collecting and for updating, so modules always run in eval mode, as they play.

    Running statistics, such as a BatchNorm's, move between rounds, unless their owner has put that part in eval mode.
    Values are in standard deviations of the margin, which is `spread`.
    """

    def __init__(self, settings: Settings, own: Own) -> None:
        self.game = game = settings.played()
        self.spread = spread_of(game)
        self.is_ours = own.network is None
        self._settings = settings
        self._made_by_its_class = isinstance(own.network, type)
        self.policy: nn.Module
        if own.network:
            self.policy = _built("network", own.network, game)
        else:
            self.policy = OurNetwork(game, settings.width, settings.depth, settings.feature_set)
        self.critic: nn.Module
        if own.critic_network:
            self.critic = _built("critic_network", own.critic_network, game)
        else:
            self.critic = OurCritic(game, settings.critic_width, settings.feature_set)
        self.reads = {self.policy: reads_of(self.policy), self.critic: reads_of(self.critic, is_critic=True)}
        if "standings" in self.reads[self.policy] and not settings.meets_matches:
            raise InputError(f"module {name_of(self.policy)} reads the standings, so it needs match_play=True")
        self.by_features = "features" in self.reads[self.policy]
        self.modules = nn.ModuleDict({"policy" if self.is_ours else "module": self.policy, "critic": self.critic})
        self._is_recurrent = any(isinstance(part, nn.RNNBase) for part in self.modules.modules())

    @property
    def device(self) -> torch.device:
        return as_weights_are(self.policy)[0]

    def experience(self, inputs: Inputs, **columns: Tensor) -> Experience:
        return Experience(inputs, self.by_features, self.device, **columns)

    def _call(self, module: nn.Module, batch: Experience) -> Any:
        """cuDNN's recurrent layers have no gradient in eval mode, so those do without it."""
        tensors = batch.inputs.for_module(module, self.reads[module])
        with in_eval_mode(module), skipping_zeros(self.device), contextlib.ExitStack() as stack:
            if self._is_recurrent:
                stack.enter_context(torch.backends.cudnn.flags(enabled=False))
            if self._settings.precision == "bfloat16":
                stack.enter_context(torch.autocast(self.device.type, torch.bfloat16))
            return module(*tensors)

    def output(self, batch: Experience) -> Output:
        whole = self._call(self.policy, batch)
        parts: list[Any] = [*whole, None] if isinstance(whole, tuple | list) else [whole, None]
        logits, values, *_ = parts
        if values is not None and not _one_for_each_row(values, len(batch)):
            raise InputError(
                f"module {name_of(self.policy)} must give logits, or (logits, values, ...) with one value for each row "
                "or None"
            )
        legal = torch.where(batch.mask, logits.float().clamp(min=ILLEGAL), ILLEGAL)
        return Output(whole, legal, None if values is None else values.float().reshape(-1))

    def values(self, batch: Experience) -> Tensor:
        values: Tensor = self._call(self.critic, batch)
        if not _one_for_each_row(values, len(batch)):
            given = f"shape {tuple(values.shape)}" if isinstance(values, Tensor) else f"a {type(values).__name__}"
            raise InputError(f"critic {name_of(self.critic)} must give one value for each row, not {given}")
        return values.float().reshape(-1)

    @torch.no_grad()
    def check(self, first: Experience, second: Experience) -> None:
        """Refuse modules that cannot be trained. The two batches share only their first row."""
        self.agent()  # checks the logits
        self.frozen()  # a module that cannot be copied or saved must fail now, and not when it has been trained
        state_of(self.modules)
        try:
            self.values(first)
        except (RuntimeError, TypeError, IndexError) as error:
            reads = ", ".join(self.reads[self.critic])
            raise InputError(
                f"critic {name_of(self.critic)} cannot take the {reads} of {self.game!r}: {error}"
            ) from error
        is_coarse = self._settings.precision == "bfloat16"
        rounding = max(1e-4, 8 * torch.finfo(torch.bfloat16 if is_coarse else as_weights_are(self.policy)[1]).eps)
        if not torch.allclose(self.output(first).logits[0], self.output(second).logits[0], rounding, rounding):
            raise InputError(
                f"in eval mode, module {name_of(self.policy)} gives logits that are random or depend on the other "
                "rows, and PPO cannot train that"
            )

    @torch.no_grad()
    def update_statistics(self, batch: Experience) -> None:
        for module, reads in self.reads.items():
            parts = [part for part in module.modules() if part.training and list(part.buffers(recurse=False))]
            if parts:
                with in_eval_mode(module):
                    for part in parts:
                        part.training = True
                    module(*batch.inputs.for_module(module, reads))

    def optimizers(self) -> dict[str, Optimizer]:
        """By the name of the rate in `stages.Rates` that each one follows."""
        kind = self._settings.optimizer
        if kind != "muon":
            return {"policy": Soap(self.policy) if kind == "soap" else Adam(self.policy), "critic": Adam(self.critic)}
        precision = getattr(torch, self._settings.precision)

        def muon(module: nn.Module, rest: float) -> Muon:
            layers = linear_layers(module)
            if isinstance(module, OurNetwork | OurCritic):
                return Muon(module, layers[:-1], rest, precision)
            return Muon(module, [layer for layer in layers if layer.out_features >= _NARROWEST_HIDDEN], 1, precision)

        return {"policy": muon(self.policy, 1 / SHARPNESS), "critic": muon(self.critic, 1)}

    def agent(self, temperature: float = 0, seed: int = 0) -> WithProbabilities:
        """Our own network has a quicker route: it is copied into the kernels."""
        if self.is_ours and isinstance(self.policy, OurNetwork):
            return Policy(self.game, "the network", self.policy.export(), seed, temperature)
        return FromModule(self.game, self.policy, seed, temperature)

    def frozen(self) -> WithProbabilities:
        """The policy as it is now, whatever becomes of the module."""
        if self.is_ours:
            return self.agent()
        agent = FromModule(self.game, copy_of(self.policy))
        agent.compiles_itself = self._made_by_its_class
        return agent

    def own_weights(self) -> dict[str, Tensor]:
        return own_weights(self.policy, self._made_by_its_class)
