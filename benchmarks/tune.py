"""Tune a heuristic's thresholds: `python -m trickgym.benchmarks.tune GAME`.

One threshold at a time is nudged, and the change is kept if it beats the current player in duplicate play. With
`--judge AGENT` it is kept if its moves do better in a fixed set of positions, each played out at a table of that agent.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import typer

from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.evaluation.intervals import half_width
from trickgym.agents.games import PROFILES
from trickgym.agents.heuristic import Heuristic
from trickgym.envs.batches.batch import Batch, records_of
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game

FIRST_SEED = 1 << 40  # tuning uses `evaluate` too, so it keeps far from the seeds of published figures


Gain: TypeAlias = Callable[[Game, dict[str, int], dict[str, int]], bool]  # whether a trial beats the best so far


def _by_play(deals: int) -> Gain:
    seeds = itertools.count(FIRST_SEED)

    def gains(game: Game, trial: dict[str, int], best: dict[str, int]) -> bool:
        result = evaluate(game, Heuristic(game, trial), Heuristic(game, best), deals, next(seeds))
        return result.mean > result.ci95 / 2

    return gains


def _judged(game: Game, judge: str, deals: int) -> tuple[Array, Array]:
    """The records of the heuristic's choices at a table of the judge, and each action's margin in the true deal."""
    seats = [None, *[judge] * (game.num_seats - 1)]
    batch = Batch(game.replace(episode="hand"), deals, FIRST_SEED, skip_forced=True, seats=seats, restart=False)
    step = batch.reset()
    records = []
    margins = []
    while (choosing := step.mask.sum(axis=1) > 1).any():
        rows, actions = np.nonzero(step.mask & choosing[:, None])
        trials = batch[rows]
        margin = np.zeros(step.mask.shape, np.float32)
        after = trials.step(actions)
        margin[rows, actions] = np.where(
            after.hand_over, after.rewards[:, 0], trials.play_out(["heuristic", *seats[1:]])[:, 0]
        )
        records.append(records_of(batch)[choosing])
        margins.append(margin[choosing])
        step = batch.step(Heuristic(game).act(batch.views()))
    return np.concatenate(records, dtype=records[0].dtype), np.concatenate(margins)


def _by_judge(judge: str, deals: int) -> Gain:
    judged = functools.cache(functools.partial(_judged, judge=judge, deals=deals))

    @functools.lru_cache(maxsize=4)
    def outcomes(game: Game, *thresholds: tuple[str, int]) -> Array:
        records, margins = judged(game)
        return np.asarray(margins[np.arange(len(records)), Heuristic(game, dict(thresholds)).choose_at(records)])

    def gains(game: Game, trial: dict[str, int], best: dict[str, int]) -> bool:
        differences = outcomes(game, *trial.items()) - outcomes(game, *best.items())
        return bool(differences.mean() > half_width(differences) / 8)

    return gains


def improvements(name: str, deals: int, rounds: int, judge: str = "") -> Iterator[dict[str, int]]:
    """The thresholds after each round."""
    best = dict(PROFILES[name].thresholds)
    gains = _by_judge(judge, deals) if judge else _by_play(deals)
    for number in range(rounds):
        for key in best:
            game = Game(name, **PROFILES[name].tuned_under.get(key, {}))
            step = max(1, min(max(abs(best[key]) // 3, 10), 30) // (1 + number // 2))
            for change in (step, -step):
                before = best[key]
                while gains(game, trial := best | {key: best[key] + change}, best):
                    best = trial
                if best[key] != before:
                    break
        yield best


def main(game: str, deals: int = 100_000, rounds: int = 5, judge: str = "") -> None:
    """Print the thresholds after each round, to be copied into the game's heuristic."""
    for thresholds in improvements(Game(game).name, deals, rounds, judge):
        print(thresholds, flush=True)


if __name__ == "__main__":
    typer.run(main)
