"""Our networks as torch modules: the one that plays, and the critic that helps it learn."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.agents.games import profile_of
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.networks.inference import SENSELESS, Layers
from trickgym.envs.tables.game import Game

SHARPNESS = 8.0  # logits for each standard deviation of the margin, when a teacher's values become a policy


class _Perceptron(nn.Sequential):
    def __init__(self, sizes: Sequence[int]) -> None:
        layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
        with torch.no_grad():
            layers[-1].weight.mul_(0.1)
            layers[-1].bias.zero_()
        super().__init__(*[part for layer in layers for part in (layer, nn.ReLU(inplace=True))][:-1])

    @property
    def layers(self) -> list[nn.Linear]:
        return [part for part in self if isinstance(part, nn.Linear)]

    def outputs(self, x: Tensor) -> Tensor:
        """The last layer keeps its own precision under autocast, since its rounding would show."""
        last = self.layers[-1]
        for part in list(self)[:-1]:
            x = part(x)
        if x.dtype != last.weight.dtype:
            with torch.autocast(x.device.type, enabled=False):
                return last.forward(x.to(last.weight.dtype))
        return last.forward(x)


class OurNetwork(_Perceptron):
    """It reads a game's own features. A legal action's logit is the sum of the outputs that its traits name.

    `feature_set` is an index into `Profile.inputs`. One that is `sensible` rules out actions that cannot pay.
    """

    def __init__(self, game: Game, width: int, depth: int, feature_set: int = 0, sensible: bool = False) -> None:
        super().__init__([profile_of(game).inputs(game)[feature_set], *[width] * depth, OUTPUTS])
        reads = "further_features" if feature_set else "own_features", "traits", "mask"
        self.reads = (*reads, "sensible") if sensible else reads

    def forward(self, features: Tensor, traits: Tensor, mask: Tensor, sensible: Tensor | None = None) -> Tensor:  # type: ignore[override]
        """`traits` is [rows, most choices, outputs], for the legal actions in order."""
        scores = SHARPNESS * self._scores(self.outputs(features[:, : self.layers[0].in_features]), traits)
        logits = scores.gather(1, (mask.long().cumsum(1) - 1).clamp(min=0))
        return logits if sensible is None else logits.masked_fill(~sensible, SENSELESS)

    @staticmethod
    def _scores(outputs: Tensor, traits: Tensor) -> Tensor:
        if torch.is_autocast_enabled(outputs.device.type):  # a matrix product would be rounded
            return (traits * outputs[:, None]).sum(2)
        return (outputs[:, None] @ traits.transpose(1, 2))[:, 0]

    def export(self) -> Layers:
        """The layers as a `Policy` takes them, giving logits."""
        *hidden, last = [
            (layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy()) for layer in self.layers
        ]
        return [*hidden, (last[0] * SHARPNESS, last[1] * SHARPNESS)]

    def adopt(self, layers: Layers) -> None:
        """The reverse. Features that this layout lacks are dropped, and new ones begin with no weight."""
        (weight, bias), *hidden, last = layers
        inputs = self.layers[0].in_features
        first = np.pad(weight, ((0, 0), (0, inputs)))[:, :inputs], bias
        scaled = [first, *hidden, (last[0] / SHARPNESS, last[1] / SHARPNESS)]
        for layer, (weight, bias) in zip(self.layers, scaled, strict=True):
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


class OurCritic(_Perceptron):
    """It also sees the hidden cards."""

    def __init__(self, game: Game, width: int, feature_set: int = 0) -> None:
        profile = profile_of(game)
        super().__init__([profile.inputs(game)[feature_set] + profile.sizes(game)[1], width, width, 1])
        self.reads = "further_features" if feature_set else "own_features", "own_hidden"

    def forward(self, features: Tensor, hidden: Tensor) -> Tensor:  # type: ignore[override]
        return self.outputs(torch.cat([features[:, : self.layers[0].in_features - hidden.shape[1]], hidden], 1))
