"""Self-play PPO with a plain torch module on the observation.

python train/examples/self_play.py GAME --rounds 200
"""

from pathlib import Path

import torch
import typer
from torch import Tensor, nn

import trickgym as tg

TABLES = 1024
WINDOW = 32
BATCH = 1024
RATE = 1e-3
CLIP = 0.2
ENTROPY = 0.02


class Network(nn.Module):
    """From observations to (logits, values). `tg.agent` takes the first of those."""

    def __init__(self, game: tg.Game, width: int = 256) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(game.observation_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.logits = nn.Linear(width, len(game.actions))
        self.value = nn.Linear(width, 1)

    def forward(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(obs)
        return self.logits(hidden), self.value(hidden)[:, 0]


def forward(network: Network, obs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of each action, and the value."""
    logits, values = network(obs.float())
    return logits.masked_fill(~mask, -1e9).log_softmax(1), values


@torch.no_grad()
def collect(batch: tg.Batch, network: Network, coached_tables: int, spread: float) -> list[Tensor]:
    """Play `WINDOW` decisions at every table. At the first `coached_tables`, the heuristic makes the calls.

    While card play is bad, passing is right, and a policy that always passes never learns to play as the bidder.
    At a coached table somebody does bid, and the network is also shown the calls that were made.
    """
    game = batch.game
    step = batch.current()
    rows = []
    coach = tg.agent("heuristic", game)
    playing = game.fields["phase"].start + 1  # phases: over, play, then calls
    for _ in range(WINDOW):
        obs = torch.from_numpy(step.obs)
        mask = torch.from_numpy(step.mask)
        seat = torch.from_numpy(step.seat)
        log_policy, values = forward(network, obs, mask)
        actions = torch.multinomial(log_policy.exp(), 1)[:, 0]
        coached = (torch.arange(TABLES) < coached_tables) & (obs[:, playing] == 0)
        actions[coached] = torch.from_numpy(coach.act(batch.views()[coached.numpy()]))
        step = batch.step(actions.numpy())
        rewards = torch.from_numpy(step.rewards) / spread
        done = torch.from_numpy(step.done)
        rows.append((obs, mask, actions, log_policy[range(TABLES), actions], coached, values, seat, rewards, done))
    *decisions, values, seat, rewards, done = (torch.stack(column) for column in zip(*rows, strict=True))
    advantages, known = tg.advantages(seat, rewards, done, values, gae_lambda=0.8)
    return [column[known] for column in (*decisions, values, advantages)]


def update(network: Network, optimizer: torch.optim.Optimizer, columns: list[Tensor]) -> None:
    for rows in torch.randperm(len(columns[0])).tensor_split(len(columns[0]) // BATCH):
        obs, mask, actions, log_before, coached, values_before, advantages = (column[rows] for column in columns)
        log_policy, values = forward(network, obs, mask)
        log_chosen = log_policy.gather(1, actions[:, None])[:, 0]
        ratio = torch.where(coached, 0, log_chosen - log_before).exp()
        surrogate = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        entropy = -(log_policy.exp() * log_policy).sum(1)
        objective = torch.where(coached, 0.5 * log_chosen, surrogate + ENTROPY * entropy)
        optimizer.zero_grad()
        (0.5 * (values - values_before - advantages).square() - objective).mean().backward()
        optimizer.step()


def main(name: str, rounds: int = 200, coaching: float = 0.5, deals: int = 10_000, out: Path | None = None) -> None:
    """`coaching` is the share of tables that are coached at first. It falls to none by three quarters of the way."""
    torch.manual_seed(0)
    game = tg.Game(name, episode="hand")
    batch = tg.Batch(game, TABLES, skip_forced=True)
    network = Network(game)
    optimizer = torch.optim.Adam(network.parameters(), RATE, fused=True)
    spread = float(next(tg.dataset(game)).returns.std())  # of a hand's margin, to keep values near 1
    print("before:", tg.evaluate(game, network, "heuristic", deals))

    batch.reset()
    for number in range(rounds):
        progress = number / rounds
        optimizer.param_groups[0]["lr"] = RATE * min(1, 2 - 2 * progress)
        coached_tables = int(TABLES * coaching * max(1 - progress / 0.75, 0))
        update(network, optimizer, collect(batch, network, coached_tables, spread))

    result = tg.evaluate(game, network, "heuristic", deals)
    print(f"after {rounds * TABLES * WINDOW:,} decisions:", result, result.behaviour)
    if out:
        torch.save(network.state_dict(), out)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # Adam's averages for unused inputs would decay into very slow numbers
    typer.run(main)
