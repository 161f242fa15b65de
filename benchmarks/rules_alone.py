"""What the learner makes of a game's rules alone, at a table of the heuristic that it never met."""

from typing import Annotated, Any

import typer

from trickgym.agents.evaluation.duplicate import evaluate
from trickgym.agents.networks.policy import Policy
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of
from trickgym.train.learning import learn

_SEED = 31337  # of the matches, which no run trains on


def without_heuristic(game: Game) -> Game:
    if engine_of(game).definition.heuristic is None:
        raise InputError(f"{game.name} has no heuristic that is a method of its class")
    members = {"heuristic": None, "__module__": game.rules.__module__}  # rules may reach nothing of `benchmarks`
    return Game(type("RulesAlone", (game.rules,), members), **game.options)


def main(
    game: str,
    minutes: float = 10,
    steps: Annotated[int, typer.Option(help="In place of minutes.")] = 0,
    seed: int = 0,
    matches: int = 2000,
) -> None:
    """Train with the default settings, on one thread, and print the result and the player's behaviour."""
    usual = Game(game)
    budget: dict[str, Any] = {"steps": steps} if steps else {"minutes": minutes}
    trained = learn(without_heuristic(usual), seed=seed, **budget)
    result = evaluate(usual, Policy(usual, "rules alone", trained.layers), "heuristic", seed=_SEED, matches=matches)
    print(result, result.behaviour, sep="\n")


if __name__ == "__main__":
    typer.run(main)
