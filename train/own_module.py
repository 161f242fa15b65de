"""A caller's torch module, as the learner trains it."""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from trickgym.agents.base import Agent
from trickgym.agents.networks.module import FromModule, as_input, in_eval_mode
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.game import Game
from trickgym.train.experience import Experience
from trickgym.train.model import ILLEGAL, Model
from trickgym.train.optimizer import Adam, Muon, Optimizer, linear_layers
from trickgym.train.settings import Settings

COMPILED = "_orig_mod."  # what `torch.compile` puts before a name
_NARROWEST_HIDDEN = 64  # more outputs than any game has actions
_PROBES = 4  # rows


def _unwrapped(module: nn.Module) -> nn.Module:
    """Without `torch.compile` or a data-parallel wrapper around it."""
    children = dict(module.named_children())
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(children["module"])
    compiled = children.get(COMPILED.removesuffix("."))
    return module if compiled is None else _unwrapped(compiled)


class CallersModule(Model):
    """A module from observations to (logits, values).

    PPO's ratio needs one function for collecting and for updating, so both run it in eval mode, as it will play.
    Running statistics, such as a BatchNorm's, move between rounds, unless their owner has put that part in eval mode.
    """

    reads_observations = True

    def __init__(self, settings: Settings, network: Callable[[Game], Any]) -> None:
        super().__init__(settings)
        module = network(self.game)
        if not isinstance(module, nn.Module) or not any(weight.requires_grad for weight in module.parameters()):
            raise InputError(f"network(game) must give a torch module with weights to train, not {show(module)}")
        self.module = module
        self._made_by_its_class = isinstance(network, type)
        self._is_recurrent = any(isinstance(part, nn.RNNBase) for part in module.modules())
        self.agent()  # checks the logits
        self._check_outputs()

    @torch.no_grad()
    def _check_outputs(self) -> None:
        name = type(_unwrapped(self.module)).__name__
        rows = torch.rand(2 * _PROBES, self.game.observation_size, generator=torch.Generator().manual_seed(0)).round()
        first = self._outputs(rows[:_PROBES])
        values = first[1] if isinstance(first, tuple | list) and len(first) > 1 else None
        if not isinstance(values, Tensor) or values.shape not in ((_PROBES,), (_PROBES, 1)):
            raise InputError(f"module {name} must give (logits, values), with one value for each row")
        again = self._outputs(torch.cat([rows[:1], rows[_PROBES + 1 :]]))
        rounding = max(1e-4, 8 * torch.finfo(first[0].dtype).eps)
        if not torch.allclose(first[0][0], again[0][0], rtol=rounding, atol=rounding):
            raise InputError(
                f"in eval mode, module {name} gives logits that are random or depend on the other rows, "
                "and PPO cannot train that"
            )

    def _outputs(self, obs: Tensor) -> Any:
        """cuDNN's recurrent layers have no gradient in eval mode, so those do without it."""
        with in_eval_mode(self.module), contextlib.ExitStack() as stack:
            if self._is_recurrent:
                stack.enter_context(torch.backends.cudnn.flags(enabled=False))
            return self.module(as_input(self.module, obs))

    def forward(self, batch: Experience) -> tuple[Tensor, Tensor]:
        logits, values, *_ = self._outputs(batch.inputs)
        return torch.where(batch.options, logits.float(), ILLEGAL).log_softmax(1), values.float().reshape(-1)

    @torch.no_grad()
    def after_round(self, batch: Experience) -> None:
        parts = [part for part in self.module.modules() if part.training and list(part.buffers(recurse=False))]
        if parts:
            with in_eval_mode(self.module):
                for part in parts:
                    part.training = True
                self.module(as_input(self.module, batch.inputs))

    def optimizers(self, kind: str) -> dict[str, Optimizer]:
        """A layer whose weight is worked out from others, as under `weight_norm`, is left to Adam."""
        layers = [layer for layer in linear_layers(self.module) if isinstance(layer.weight, nn.Parameter)]
        layers = [layer for layer in layers if layer.weight.requires_grad]
        hidden = [layer for layer in layers if layer.out_features >= _NARROWEST_HIDDEN]
        return {"policy": Muon(self.module, hidden) if kind == "muon" else Adam(self.module)}

    def agent(self) -> Agent:
        agent = FromModule(self.game, self.module)
        agent.name = type(_unwrapped(self.module)).__name__
        return agent

    def own_weights(self) -> dict[str, Tensor]:
        """Copies, named as the caller's class names them. It has a compiled part only if it compiled that itself."""
        weights = _unwrapped(self.module).state_dict()
        return {
            name if self._made_by_its_class else name.replace(COMPILED, ""): weight.cpu().contiguous().clone()
            for name, weight in weights.items()
        }
