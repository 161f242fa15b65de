"""`policy` against `heuristic` under random options: `python -m trickgym.benchmarks.options`."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np
import typer

from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.games import profile_of
from trickgym.envs.games import SHIPPED
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of

_STAND_INS_SHARE = 0.1  # of the deals, since it is slow and far weaker


def random_games(seed: int) -> Iterator[Game]:
    """Each game in turn, with every option drawn evenly from its values."""
    random = np.random.default_rng(seed)
    for name in itertools.cycle(SHIPPED):
        options = engine_of(Game(name)).definition.options
        with contextlib.suppress(InputError):  # they may not fit together
            yield Game(
                name, **{option.name: option.values[int(random.integers(len(option.values)))] for option in options}
            )


def main(draws: int = 40, deals: int = 2000, seed: int = 0) -> None:
    """Print each margin, and how many are clearly below and above zero."""
    below = above = 0
    for game in itertools.islice(random_games(seed), draws):
        share = _STAND_INS_SHARE if profile_of(game).stands_in else 1
        result = evaluate(game, "policy", "heuristic", max(round(deals * share), 2), seed)
        below += result.mean < -result.ci95
        above += result.mean > result.ci95
        print(f"{result}: {game!r}", flush=True)
    print(f"Of {draws} draws, policy is clearly below the heuristic in {below}, and clearly above it in {above}.")


if __name__ == "__main__":
    typer.run(main)
