"""A sequence model on the moves of a hand, with a head that predicts who holds each hidden card.

python train/examples/beliefs.py GAME --hands 100000
"""

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from torch import Tensor, nn

import trickgym as tg

BATCH = 512
RATE = 3e-3
KEPT = 0.25  # of the positions; those of one hand are much alike
WORLDS = 256


class Reader(nn.Module):
    """Reads the viewer's cards and the moves so far. It gives logits for the next move, and for each card's holder."""

    def __init__(self, game: tg.Game, width: int = 64) -> None:
        super().__init__()
        self.game = game
        self.unseen = game.fields["unseen"]
        self.held = game.fields["hand"]
        self.cards = self.held.stop - self.held.start
        self.kinds = len(game.actions) + 2
        self.moves = nn.Embedding((game.num_seats + 1) * self.kinds, width)
        self.reader = nn.GRU(width, width, batch_first=True)
        self.body = nn.Sequential(nn.Linear(2 * width + 2 * self.cards, 4 * width), nn.ReLU())
        self.next_move = nn.Linear(4 * width, len(game.actions))
        self.holders = nn.Linear(4 * width, (game.num_seats - 1) * self.cards)

    def forward(self, obs: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        made = history[..., 0] >= 0
        moves = history[:, : max(int(made.sum(1).max()), 1)].long()
        read = self.reader(self.moves((moves[..., 0] + 1) * self.kinds + moves[..., 1] + 2))[0]
        latest = read[range(len(read)), (made.sum(1) - 1).clamp(0)]
        every = (read * made[:, : read.shape[1], None]).sum(1)
        hidden = self.body(torch.cat([latest, every / 8, obs[:, self.held].float(), obs[:, self.unseen].float()], 1))
        return self.next_move(hidden), self.holders(hidden).view(len(obs), -1, self.cards)

    @torch.no_grad()
    def act_many(self, views: tg.Views) -> Tensor:
        """This method makes the model an agent."""
        logits = self(torch.from_numpy(views.obs), torch.from_numpy(views.history()))[0]
        return torch.where(torch.from_numpy(views.mask), logits, -torch.inf).argmax(1)


def hands_in(game: tg.Game, hidden: NDArray[np.int8]) -> Tensor:
    """[rows, other seats, cards]: whether that seat holds that card."""
    return torch.from_numpy(np.stack([hidden[:, place] for place in game.hidden_fields["hands"]], 1)).bool()


def surprise(logits: Tensor, hands: Tensor) -> Tensor:
    """[rows]: the mean log loss over the cards that other seats hold."""
    return -torch.where(hands, logits.log_softmax(1), 0).sum((1, 2)) / hands.sum((1, 2)).clamp(1)


def train(model: Reader, hands: int) -> None:
    optimizer = torch.optim.Adam(model.parameters(), RATE)
    for chunk in tg.dataset(model.game, "heuristic", hands, hidden=True, history=True):
        optimizer.param_groups[0]["lr"] = RATE * (1 - chunk.hand[0] / hands)
        obs, mask, action, history = map(torch.from_numpy, (chunk.obs, chunk.mask, chunk.action, chunk.history))
        held = hands_in(model.game, chunk.hidden)
        for rows in torch.randperm(len(obs))[: int(KEPT * len(obs))].split(BATCH):
            moves, holders = model(obs[rows], history[rows])
            loss = nn.functional.cross_entropy(moves.masked_fill(~mask[rows], -1e9), action[rows])
            optimizer.zero_grad()
            (loss + 4 * surprise(holders, held[rows]).mean()).backward()
            optimizer.step()


@torch.no_grad()
def test(model: Reader, positions: int) -> None:
    """On one position from each of many fresh tables, at any point in the hand."""
    game = model.game
    batch = tg.Batch(model.game, positions, seed=0)
    heuristic = tg.agent("heuristic", game)
    waits = np.random.default_rng(0).integers(0, 200, positions)
    batch.reset()
    sample = batch.copy()
    for move in range(200):
        sample[waits == move] = batch[waits == move]
        batch.step(heuristic.act(batch.views()))
    views = sample.views()
    held = hands_in(game, sample.hidden())

    # A seat could hold a card if it does so in some deal that fits the view.
    could_hold = hands_in(game, views.worlds(WORLDS).hidden()).view(positions, WORLDS, *held.shape[1:]).any(1) | held
    uniform = torch.where(could_hold, 0.0, -1e9)
    belief = model(torch.from_numpy(views.obs), torch.from_numpy(views.history()))[1] + uniform
    guessed = surprise(uniform, held)
    believed = surprise(belief, held)
    for label, losses in (("uniform guess", guessed), ("belief head", believed), ("gain", guessed - believed)):
        print(f"{label}: {losses.mean():.4f} ± {1.96 * losses.std() / positions**0.5:.4f} nats a card")


def main(name: str, hands: int = 100_000, positions: int = 4000) -> None:
    torch.manual_seed(0)
    model = Reader(tg.Game(name, episode="hand"))
    train(model, hands)
    test(model, positions)
    print("as a player, against the heuristic:", tg.evaluate(model.game, model, "heuristic", positions))


if __name__ == "__main__":
    typer.run(main)
