"""PPO with a penalty for the distance from a slowly moving copy of the policy, beside plain PPO.

python train/examples/magnet.py --steps 300000
"""

import copy
from typing import Any

import torch
import typer
from torch import Tensor, nn

import trickgym as tg

GAME = tg.Game("scrunch", players=2, ranks=2, schedule=(2,), episode="hand")
SELF_PLAY: dict[str, Any] = {"teacher": 0, "coached": 0, "heuristic_tables": 0, "round_size": 4096, "batch_size": 512}


class Net(nn.Sequential):
    reads = ("features",)

    def __init__(self, game: tg.Game) -> None:
        super().__init__(nn.Linear(game.feature_size, 64), nn.ReLU(), nn.Linear(64, game.feature_actions))


class Magnet:
    """A `loss`: the KL divergence of the policy from a copy that moves `pace` of the way to it with each step."""

    def __init__(self, net: nn.Module, pull: float = 0.2, pace: float = 0.02) -> None:
        self.net = net
        self.slow = copy.deepcopy(net).requires_grad_(False)
        self.pull = pull
        self.pace = pace

    def __call__(self, batch: Any, logits: Tensor) -> Tensor:
        for slow, quick in zip(self.slow.parameters(), self.net.parameters(), strict=True):
            slow.lerp_(quick.detach(), self.pace)
        ours, its = (each.masked_fill(~batch.mask, -1e9).log_softmax(1) for each in (logits, self.slow(batch.features)))
        return self.pull * (ours.exp() * (ours - its)).sum(1).mean()


def exploitability(with_magnet: bool, steps: int, seed: int) -> float:
    torch.manual_seed(seed)
    net = Net(GAME)
    tg.learn(
        GAME, network=lambda _: net, loss=Magnet(net) if with_magnet else None, steps=steps, seed=seed, **SELF_PLAY
    )
    return tg.exploitability(GAME, tg.agent(net, GAME, temperature=1))


def main(steps: int = 300_000, seed: int = 0) -> None:
    for label, with_magnet in (("plain PPO", False), ("with the magnet", True)):
        print(f"{label}: {exploitability(with_magnet, steps, seed):.3f}")


if __name__ == "__main__":
    typer.run(main)
