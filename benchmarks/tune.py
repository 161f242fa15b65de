"""Tune a heuristic's thresholds by self-play: `python -m trickgym.benchmarks.tune GAME`.

One threshold at a time is nudged, and the change is kept if it beats the current player in duplicate play.
"""

import itertools
from collections.abc import Iterator

import typer

from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.games import PROFILES
from trickgym.agents.heuristic import Heuristic
from trickgym.envs.game import Game

FIRST_SEED = 1 << 40  # far from the seeds that published figures use
# Options under which a threshold comes into play, where the defaults never use it.
_NEEDS = {
    ("euchre", "bower_up_for"): {"forced_alone": False},
    ("euchre", "order_1"): {"forced_alone": False},
    ("euchre", "defend_alone"): {"defend_alone": True},
    ("sheepshead", "bump"): {"double_on_bump": True},
    ("sheepshead", "alone"): {"go_alone": True},
    ("sheepshead", "alone_on_eight"): {"partner": "called_ace"},
    ("sheepshead", "call_up"): {"partner": "call_up"},
    ("sheepshead", "crack"): {"partner": "called_ace", "crack": True},
    ("sheepshead", "recrack"): {"partner": "called_ace", "crack": True},
}


def improvements(name: str, deals: int, rounds: int) -> Iterator[dict[str, int]]:
    """The thresholds after each round."""
    best, seeds = dict(PROFILES[name].thresholds), itertools.count(FIRST_SEED)
    for number in range(rounds):
        for key in best:
            game = Game(name, **_NEEDS.get((name, key), {}))
            step = max(1, min(abs(best[key]) // 3, 30) // (1 + number // 2))
            for change in (step, -step):
                before = best[key]
                while True:
                    trial = best | {key: best[key] + change}
                    result = evaluate(game, Heuristic(game, trial), Heuristic(game, best), deals, next(seeds))
                    if result.mean <= result.ci95 / 2:
                        break
                    best = trial
                if best[key] != before:
                    break
        yield best


def main(game: str, deals: int = 100_000, rounds: int = 5) -> None:
    """Print the thresholds after each round, to be copied into the game's heuristic."""
    for thresholds in improvements(Game(game).name, deals, rounds):
        print(thresholds, flush=True)


if __name__ == "__main__":
    typer.run(main)
