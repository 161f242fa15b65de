"""What the learner needs of the thing that it trains, and our own two networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.base import Agent
from trickgym.agents.games import PROFILES
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.networks.policy import Layers, Policy
from trickgym.train.experience import Experience, unpacked
from trickgym.train.optimizer import Adam, Muon, Optimizer, Soap, linear_layers
from trickgym.train.settings import Settings

SHARPNESS = 8.0  # logits for each standard deviation of the margin, when the teacher's values become a policy
ILLEGAL = -1e9


class Model(nn.Module, ABC):
    """Values are in standard deviations of the margin, which is `spread`."""

    reads_observations: bool

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.game = settings.played()
        self.spread = PROFILES[settings.game].spread

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def forward(self, batch: Experience) -> tuple[Tensor, Tensor]:
        """Each option's log-probability, and the position's value."""

    @abstractmethod
    def optimizers(self, kind: str) -> dict[str, Optimizer]:
        """By the name of the rate in `stages.Rates` that each one follows."""

    @abstractmethod
    def agent(self) -> Agent: ...

    def after_round(self, batch: Experience) -> None:
        """Bring up to date whatever is learned without gradients."""


def _perceptron(sizes: Sequence[int]) -> nn.Sequential:
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    with torch.no_grad():
        layers[-1].weight.mul_(0.1)
        layers[-1].bias.zero_()
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU(inplace=True))][:-1])


def _outputs(perceptron: nn.Sequential, x: Tensor) -> Tensor:
    """The hidden layers work in the precision of `x`. The last does not, since its rounding would show."""
    *hidden, last = linear_layers(perceptron)
    for layer in hidden:
        x = nn.functional.linear(x, layer.weight.to(x.dtype), layer.bias.to(x.dtype)).relu_()
    return nn.functional.linear(x.float(), last.weight, last.bias)


class ActorCritic(Model):
    """One policy for all seats, and a smaller critic that also sees the hidden cards."""

    reads_observations = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        profile = PROFILES[settings.game]
        self.inputs = profile.inputs(self.game, settings.further_features)
        self.hidden_size = profile.sizes(self.game)[1]
        self.choices = profile.most_choices
        self.precision: torch.dtype = getattr(torch, settings.precision)
        self.policy = _perceptron([self.inputs, *[settings.width] * settings.depth, OUTPUTS])
        self.critic = _perceptron([self.inputs + self.hidden_size, settings.critic_width, settings.critic_width, 1])

    def _bits(self, words: Tensor, count: int) -> Tensor:
        return unpacked(words, count, self.precision)

    def scores(self, batch: Experience, features: Tensor | None = None) -> Tensor:
        """Each option's score, in standard deviations of the margin: [rows, choices]."""
        outputs = _outputs(self.policy, self._bits(batch.inputs, self.inputs) if features is None else features)
        members = unpacked(batch.options, self.choices * OUTPUTS).view(-1, self.choices, OUTPUTS)
        return (outputs[:, None] @ members.mT)[:, 0]

    def log_policy(self, batch: Experience, features: Tensor | None = None) -> Tensor:
        return torch.where(batch.options != 0, SHARPNESS * self.scores(batch, features), ILLEGAL).log_softmax(1)

    def values(self, batch: Experience, features: Tensor | None = None) -> Tensor:
        features = self._bits(batch.inputs, self.inputs) if features is None else features
        return _outputs(self.critic, torch.cat([features, self._bits(batch.hidden, self.hidden_size)], 1))[:, 0]

    def forward(self, batch: Experience) -> tuple[Tensor, Tensor]:
        features = self._bits(batch.inputs, self.inputs)
        return self.log_policy(batch, features), self.values(batch, features)

    def optimizers(self, kind: str) -> dict[str, Optimizer]:
        if kind == "muon":
            return {
                name: Muon(network, linear_layers(network)[:-1], rest, self.precision)
                for name, network, rest in (("policy", self.policy, 1 / SHARPNESS), ("critic", self.critic, 1))
            }
        return {"policy": Soap(self.policy) if kind == "soap" else Adam(self.policy), "critic": Adam(self.critic)}

    def agent(self) -> Policy:
        return Policy(self.game, "the network", self.export())

    def export(self) -> Layers:
        """The policy as an agent takes it, giving logits."""
        layers = [
            (layer.weight.detach().cpu().numpy().copy(), layer.bias.detach().cpu().numpy().copy())
            for layer in linear_layers(self.policy)
        ]
        return [*layers[:-1], (layers[-1][0] * SHARPNESS, layers[-1][1] * SHARPNESS)]

    @torch.no_grad()
    def adopt(self, layers: Layers) -> None:
        """The reverse of `export`. Features that this layout lacks are dropped, and new ones begin with no weight."""
        (weight, bias), *rest = layers
        layers = [(np.pad(weight, ((0, 0), (0, self.inputs)))[:, : self.inputs], bias), *rest]
        for layer, (weight, bias) in zip(linear_layers(self.policy), layers, strict=True):
            scale = SHARPNESS if layer is self.policy[-1] else 1
            layer.load_state_dict({"weight": torch.tensor(weight / scale), "bias": torch.tensor(bias / scale)})
