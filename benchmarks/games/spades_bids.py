"""How an agent's bids in Spades turn out, at a table of its own."""

import numpy as np
import typer

from trickgym.agents.evaluation.arena import play_episodes
from trickgym.agents.specs import agents_for
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.core.chance import seed_word
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of


def outcomes(agent: str, hands: int, seed: int) -> dict[str, Array]:
    """For each figure, what it is the mean of. The hands are single, and start from no score."""
    game = Game("spades", episode="hand")
    tables = engine_of(game).new_tables(hands, seed_word(seed))
    play_episodes(Lineup(game, agents_for(agent, game, game.num_seats), device_for(game, None)), tables, 1)
    bids, tricks = tables["own_bid"].astype(int), tables["won"].astype(int)
    over = (tricks - bids).reshape(hands, 2, 2).sum(axis=1)
    return {
        "bids that are nil": (bids == 0).mean(axis=1),
        "nils made": tricks[bids == 0] == 0,
        "contracts made": (over >= 0).mean(axis=1),
        "a team's bags in a hand": np.maximum(over, 0).mean(axis=1),
    }


def main(agent: str, hands: int = 50_000, seed: int = 0) -> None:
    """Print each figure with its 95% interval."""
    for name, values in outcomes(agent, hands, seed).items():
        figure = f"{values.mean():.4f} ± {1.96 * values.std() / len(values) ** 0.5:.4f}" if len(values) else "none"
        print(f"{name}: {figure}")


if __name__ == "__main__":
    typer.run(main)
