"""How an agent's bids in Spades turn out at a table of its own, and how often it throws a nil away."""

import numpy as np
import typer

from trickgym.agents.evaluation.arena import play_episodes
from trickgym.agents.specs import agents_for
from trickgym.envs.batches.batch import Batch, device_for
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.views import visible_records
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import PLAYING
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of


def outcomes(agent: str, hands: int, seed: int) -> dict[str, Array]:
    """For each figure, what it is the mean of. The hands are single, and start from no score."""
    game = Game("spades", episode="hand")
    tables = engine_of(game).new_tables(hands, seed_word(seed))
    play_episodes(Lineup(game, agents_for(agent, game, game.num_seats), device_for(game, None)), tables, 1)
    bids, tricks = tables["bid"].astype(int), tables["won"].astype(int)
    over = (tricks - bids).reshape(hands, 2, 2).sum(axis=1)
    return {
        "bids that are nil": (bids == 0).mean(axis=1),
        "nils made": tricks[bids == 0] == 0,
        "contracts made": (over >= 0).mean(axis=1),
        "a team's bags in a hand": np.maximum(over, 0).mean(axis=1),
    }


def nil_blunders(agent: str, hands: int, seed: int) -> dict[str, Array]:
    """For each kind, whether the agent made it at each chance. The seat is last to play, and the nil unbroken."""
    game = Game("spades", episode="hand")
    (player,) = agents_for(agent, game, 1)
    batch = Batch(game, hands, seed, skip_forced=True, restart=False)
    step = batch.reset()
    own, partners = [], []
    while step.mask.any():
        views = batch.views()
        t = visible_records(views)
        actions = player.act(views)
        rows, seat, partner = np.arange(hands), t["seat"], (t["seat"] + 2) % 4
        wins = t["beats"][:, None] >> np.arange(len(game.actions)).clip(max=63) & 1 == 1
        has_a_say = (
            (t["phase"] == PLAYING) & (t["to_play"] == 1) & (views.mask & wins).any(1) & (views.mask & ~wins).any(1)
        )
        is_nil = (t["bid"] == 0) & (t["won"] == 0)
        own.append(wins[rows, actions][has_a_say & is_nil[rows, seat] & (t["winner"] != partner)])
        partners.append(
            ~wins[rows, actions][has_a_say & is_nil[rows, partner] & ~is_nil[rows, seat] & (t["winner"] == partner)]
        )
        step = batch.step(actions)
    return {
        "takes a trick on its own nil": np.concatenate(own),
        "leaves one to its partner's": np.concatenate(partners),
    }


def main(agent: str, hands: int = 50_000, seed: int = 0) -> None:
    """Print each figure with its 95% interval."""
    for name, values in outcomes(agent, hands, seed).items():
        figure = f"{values.mean():.4f} ± {1.96 * values.std() / len(values) ** 0.5:.4f}" if len(values) else "none"
        print(f"{name}: {figure}")
    for name, made in nil_blunders(agent, hands, seed).items():
        print(f"{name}: {made.sum():,} of {len(made):,} times that it had the choice")


if __name__ == "__main__":
    typer.run(main)
