"""The torch side of the networks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.games import PROFILES
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.networks.policy import Layers
from trickgym.envs.jit.record import Array
from trickgym.train.settings import Settings

SHARPNESS = 8.0  # logits for each standard deviation of the margin, when the teacher's values become a policy
ILLEGAL = -1e9


def _perceptron(sizes: Sequence[int]) -> nn.Sequential:
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
    with torch.no_grad():
        layers[-1].weight.mul_(0.1)
        layers[-1].bias.zero_()
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU(inplace=True))][:-1])


def linear_layers(network: nn.Module) -> list[nn.Linear]:
    return [layer for layer in network.modules() if isinstance(layer, nn.Linear)]


class ActorCritic(nn.Module):
    """One policy for all seats, and a smaller critic that also sees the hidden cards."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        profile = PROFILES[settings.game]
        self.inputs, self.peeks = profile.sizes(settings.played())
        self.choices, self.spread = profile.most_choices, profile.spread
        self.policy = _perceptron([self.inputs, *[settings.width] * settings.depth, OUTPUTS])
        self.critic = _perceptron([self.inputs + self.peeks, settings.critic_width, settings.critic_width, 1])

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.policy[0].weight.device)  # type: ignore[arg-type]

    def _bits(self, words: Array, count: int) -> Array:
        return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, count=count, bitorder="little")

    def scores(self, samples: Array) -> tuple[Tensor, Tensor]:
        """Each option's score, in standard deviations of the margin, and which are legal: [samples, choices]."""
        outputs = self.policy(self.tensor(self._bits(samples["features"], self.inputs)).float())
        options = samples["options"][:, : self.choices]
        members = self.tensor(self._bits(options, self.choices * OUTPUTS)).view(-1, self.choices, OUTPUTS)
        return (members.float() * outputs[:, None]).sum(2), self.tensor(options != 0)

    def log_policy(self, samples: Array) -> Tensor:
        scores, legal = self.scores(samples)
        return torch.where(legal, SHARPNESS * scores, ILLEGAL).log_softmax(1)

    def values(self, samples: Array) -> Tensor:
        """In standard deviations of the margin."""
        bits = np.hstack([self._bits(samples["features"], self.inputs), self._bits(samples["peek"], self.peeks)])
        values: Tensor = self.critic(self.tensor(bits).float()).squeeze(1)
        return values

    def export(self) -> Layers:
        """The policy as an agent takes it, giving logits."""
        layers = [
            (layer.weight.detach().cpu().numpy().copy(), layer.bias.detach().cpu().numpy().copy())
            for layer in linear_layers(self.policy)
        ]
        return [*layers[:-1], (layers[-1][0] * SHARPNESS, layers[-1][1] * SHARPNESS)]

    @torch.no_grad()
    def adopt(self, layers: Layers) -> None:
        """The reverse of `export`."""
        for layer, (weight, bias) in zip(linear_layers(self.policy), layers, strict=True):
            scale = SHARPNESS if layer is self.policy[-1] else 1
            layer.load_state_dict({"weight": torch.tensor(weight / scale), "bias": torch.tensor(bias / scale)})
