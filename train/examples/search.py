"""Search in Python over sampled deals, with a torch module as its rollout player.

python train/examples/search.py GAME --deals 1000
"""

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from torch import nn

import trickgym as tg

VIEWS_AT_ONCE = 128


def imitator(game: tg.Game, hands: int) -> nn.Module:
    """A small module that has learned the heuristic's moves. Any module from observations to logits would do."""
    module = nn.Sequential(nn.Linear(game.observation_size, 128), nn.ReLU(), nn.Linear(128, len(game.actions)))
    optimizer = torch.optim.Adam(module.parameters(), 3e-3)
    for chunk in tg.dataset(game, "heuristic", hands):
        choices = chunk.mask.sum(axis=1) > 1
        obs, mask, action = (torch.from_numpy(column[choices]) for column in (chunk.obs, chunk.mask, chunk.action))
        for rows in torch.randperm(len(obs)).split(512):
            optimizer.zero_grad()
            nn.functional.cross_entropy(
                module(obs[rows].float()).masked_fill(~mask[rows], -1e9), action[rows]
            ).backward()
            optimizer.step()
    return module


class Search:
    """Tries every legal action in the same sampled deals, and lets `rollout` finish each hand."""

    def __init__(self, rollout: tg.Agent, worlds: int) -> None:
        self.rollout = rollout
        self.worlds = worlds
        self.seed = 0

    def act_many(self, views: tg.Views) -> NDArray[np.int64]:
        return np.concatenate(
            [self.choose(views[at : at + VIEWS_AT_ONCE]) for at in range(0, len(views), VIEWS_AT_ONCE)]
        )

    def choose(self, views: tg.Views) -> NDArray[np.int64]:
        self.seed += 1
        rows, actions = np.nonzero(views.mask)  # a pair for each legal action of each view
        worlds = views.worlds(self.worlds, self.seed)
        trials = worlds[(rows[:, None] * self.worlds + np.arange(self.worlds)).ravel()]
        trials.step(actions.repeat(self.worlds))
        margins = trials.play_out(self.rollout)[np.arange(len(trials)), views.seat[rows].repeat(self.worlds)]

        # Leave the rollout player's own choice only for a gain that is larger than its standard error.
        outcomes = np.zeros((*views.mask.shape, self.worlds))
        usual = self.rollout.act(views)
        outcomes[rows, actions] = margins.reshape(-1, self.worlds)
        gains = outcomes - outcomes[np.arange(len(views)), usual][:, None]
        sure = np.where(views.mask, gains.mean(axis=2) - gains.std(axis=2) / self.worlds**0.5, -np.inf)
        return np.array(np.where(sure.max(axis=1) > 0, sure.argmax(axis=1), usual))


def main(name: str, hands: int = 100_000, worlds: int = 32, deals: int = 1000) -> None:
    torch.manual_seed(0)
    game = tg.Game(name, episode="hand")
    rollout = tg.agent(imitator(game, hands), game)
    print("the module, against the heuristic:", tg.evaluate(game, rollout, "heuristic", deals))
    print("the search, against the module:", tg.evaluate(game, Search(rollout, worlds), rollout, deals))


if __name__ == "__main__":
    typer.run(main)
