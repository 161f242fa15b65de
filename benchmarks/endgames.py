"""The search for thrown hands: endgames in which an agent's card does worse than another in every redeal."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
import typer

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.envs.batches.batch import Batch
from trickgym.envs.batches.views import Views, visible_records
from trickgym.envs.core.state import PLAYING
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.view import View

_REDEALS = (6, 50, 500)  # each round looks only at what the one before it left


class Throw(NamedTuple):
    view: View
    played: str
    better: str


def endgames(game: Game, agent: Agent, hands: int, cards: int, seed: int) -> Iterator[Views]:
    """The agent's choices among its last `cards` cards, in hands that it plays against itself."""
    batch = Batch(game.replace(episode="hand"), hands, seed, skip_forced=True, restart=False)
    step = batch.reset()
    while step.mask.any():
        views = batch.views()
        t = visible_records(views)
        yield views[np.flatnonzero((t["phase"] == PLAYING) & (t["hand_size"] - t["tricks"] <= cards))]
        step = batch.step(agent.act(views))


def _margins(views: Views, actions: Array, agent: Agent, redeals: int) -> Array:
    worlds = views.worlds(redeals, redeals)
    worlds.step(actions.repeat(redeals))
    margins: Array = worlds.play_out(agent)[np.arange(len(worlds)), views.seat.repeat(redeals)]
    return margins.reshape(-1, redeals)


def throws_in(views: Views, agent: Agent, finisher: Agent) -> list[Throw]:
    """The `finisher` plays the rest of each redeal, in every seat."""
    chosen = agent.act(views)
    rows, others = np.nonzero(views.mask & (np.arange(len(views.game.actions)) != chosen[:, None]))
    for redeals in _REDEALS:
        if len(rows):
            made, other = (_margins(views[rows], actions, finisher, redeals) for actions in (chosen[rows], others))
            is_worse = (made < other).all(axis=1)
            rows, others = rows[is_worse], others[is_worse]
    names = views.game.actions
    better = dict(zip(rows.tolist(), others.tolist(), strict=True))
    return [Throw(views[row], names[chosen[row]], names[other]) for row, other in better.items()]


def throws(game: Game, agent: Agent, hands: int, cards: int = 3, seed: int = 0) -> tuple[list[Throw], int]:
    """Those found, and the number of endgames searched."""
    searched = [views for views in endgames(game, agent, hands, cards, seed) if len(views)]
    return [throw for views in searched for throw in throws_in(views, agent, agent)], sum(map(len, searched))


def main(
    game: str,
    agent: str,
    hands: int = 10_000,
    cards: Annotated[int, typer.Option(help="The most that the seat holds.")] = 3,
    seed: int = 0,
    shown: int = 5,
) -> None:
    found, searched = throws(Game(game), specs.agent(agent, game), hands, cards, seed)
    for view, played, better in found[:shown]:
        print(f"{view}\nIt plays {played}, and {better} does better in each of {_REDEALS[-1]} redeals.\n")
    print(f"{agent} throws {len(found):,} of {searched:,} endgames of {game}.")


if __name__ == "__main__":
    typer.run(main)
