"""A small transformer over the moves of a hand, with a second head that predicts who holds each hidden card.

python train/examples/transformer.py GAME --steps 500000
"""

from typing import Any

import torch
import typer
from torch import Tensor, nn

import trickgym as tg

BELIEF_WEIGHT = 0.1


class Transformer(nn.Module):
    """The features ask a question of the moves so far, and the answer joins them."""

    reads = ("features", "history")

    def __init__(self, game: tg.Game, width: int = 128, token: int = 16) -> None:
        super().__init__()
        self.others = game.num_seats - 1
        cards = game.hidden_size // (game.num_seats + 1)
        self.position = nn.Sequential(nn.Linear(game.feature_size, width), nn.ReLU())
        self.question = nn.Linear(width, token)
        self.seats = nn.Embedding(game.num_seats + 1, token)
        self.moves = nn.Embedding(game.feature_actions + 2, token)
        self.places = nn.Embedding(64, token)
        self.reader = nn.TransformerDecoderLayer(token, 2, 2 * token, dropout=0, batch_first=True)
        self.body = nn.Sequential(nn.Linear(width + token, width), nn.ReLU())
        self.logits = nn.Linear(width, game.feature_actions)
        self.holders = nn.Linear(width, self.others * cards)

    def forward(self, features: Tensor, history: Tensor) -> tuple[Tensor, None, Tensor]:
        """Logits, no values, and [rows, other seats, cards] logits of who holds each card."""
        position = self.position(features)
        tokens = self.seats(history[..., 0] + 1) + self.moves(history[..., 1] + 2)
        tokens = tokens + self.places.weight[: history.shape[1]]
        answer = self.reader(self.question(position)[:, None], tokens)[:, 0]
        hidden = self.body(torch.cat([position, answer], 1))
        return self.logits(hidden), None, self.holders(hidden).unflatten(1, (self.others, -1))


def surprise(holders: Tensor, hidden: Tensor) -> Tensor:
    """[rows]: the mean log loss over the cards that other seats hold."""
    held = hidden[:, : holders[0].numel()].view_as(holders)
    return -(held * holders.log_softmax(1)).sum((1, 2)) / held.sum((1, 2)).clamp(1)


def belief_loss(batch: Any, output: tuple[Tensor, None, Tensor]) -> Tensor:
    return BELIEF_WEIGHT * surprise(output[2], batch.hidden).mean()


@torch.no_grad()
def test(agent: Any, hands: int) -> None:
    """On the heuristic's positions in fresh deals. The interval is over hands."""
    gains = []
    for chunk in tg.dataset(agent.game, hands=hands, seed=1, hidden=True, history=True, features=True):
        features, history, hidden, hand = map(torch.from_numpy, (chunk.obs, chunk.history, chunk.hidden, chunk.hand))
        holders = agent.module(features.float(), history.long())[2]
        gain = surprise(torch.zeros_like(holders), hidden) - surprise(holders, hidden)
        gains += [part.mean() for part in gain.split(hand.unique_consecutive(return_counts=True)[1].tolist())]
    each = torch.stack(gains)
    print(f"gain over a uniform guess: {each.mean():.4f} ± {1.96 * each.std() / len(each) ** 0.5:.4f} nats a card")


def main(name: str, steps: int = 500_000, deals: int = 2000) -> None:
    agent = tg.learn(name, network=Transformer, loss=belief_loss, steps=steps)
    test(agent, deals)
    print("as a player, against the heuristic:", tg.evaluate(name, agent, "heuristic", deals))


if __name__ == "__main__":
    typer.run(main)
