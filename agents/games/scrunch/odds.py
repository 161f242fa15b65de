"""The odds that the heuristic plays by, worked out beforehand so that a move only looks them up.

A card is described by how many unseen cards of its suit are above and below it, and a hand by its *density*: the
chance that an unseen card is with a given seat.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from trickgym.envs.games.scrunch.rules import MOST_CARDS
from trickgym.envs.jit.record import Array, Record
from trickgym.envs.tables.game import Game

SURE = 127  # a chance of 1
# Larger counts are taken to be these.
MOST_ABOVE = 15
MOST_BELOW = 7
MOST_AFTER = 3
MOST_OVERBID = 2  # the most tricks by which a table is taken to be overbid, or underbid
TRYING, DUCKING = range(2)
STANDINGS = (MOST_ABOVE + 1) * (MOST_BELOW + 1)
SIDE, TRUMP, RUFF = range(3)  # the last is a trump played on a side suit
_DENSITIES = np.array([0.025, 0.05, 0.08, 0.11, 0.145, 0.18, 0.23, 0.3])
LEVELS = len(_DENSITIES)


class Odds(Record):
    density: Annotated[Array, np.int8, MOST_CARDS + 1, MOST_CARDS + 1]  # by hand size and tricks taken; an index below
    # That a card takes a trick if it is kept: by the seat's aim, how far the table is overbid, and SIDE or TRUMP.
    later: Annotated[Array, np.int8, LEVELS, 2, 2 * MOST_OVERBID + 1, 2, STANDINGS]
    # That it takes this one: by how many of the seats after it want tricks and how many do not, and its kind.
    now: Annotated[Array, np.int8, LEVELS, MOST_AFTER + 1, MOST_AFTER + 1, 3, STANDINGS]


def odds(game: Game, k: Mapping[str, float]) -> dict[str, Array]:
    """The fields of `Odds`. A chance is exactly 0 or 1 only where the cards make it so."""
    others = game.num_seats - 1
    size = np.arange(MOST_CARDS + 1)[:, None]
    taken = np.arange(MOST_CARDS + 1)
    density = (size - taken) / np.maximum(4 * game.options["ranks"] - 1 - size - others * taken, 1)
    dense = _DENSITIES[:, None, None]
    above = np.arange(MOST_ABOVE + 1)[:, None]
    below = np.arange(MOST_BELOW + 1)
    none_above, none_below = np.broadcast_arrays((1 - dense) ** above, (1 - dense) ** below)  # with one seat
    best = none_above**others
    early = np.sqrt(dense / _DENSITIES[-1])

    def later(aim: str) -> Array:
        trump = best + (1 - best) * (k[f"{aim}trump_low"] + k[f"{aim}trump_middle"] * none_above)
        top = (3 / others) ** 0.5 * (k[f"{aim}side_late"] * (1 - early) + k[f"{aim}side_early"] * early)
        side = top * none_above ** (others * k[f"{aim}side_drop"]) * (1 - none_below ** (others * k[f"{aim}side_rise"]))
        usual = np.stack([side, trump], axis=1).clip(0, 1)
        overbid = np.arange(-MOST_OVERBID, MOST_OVERBID + 1) * (0 if aim else k["overbid"])
        return np.stack([usual**power for power in np.exp(overbid)], axis=1)

    def now(eager: int, unwilling: int) -> Array:
        forced = (1 - none_above) * none_below ** k["forced"]  # it holds only higher cards of the suit
        follows = none_above ** (eager * k["eager"]) * (1 - forced) ** unwilling
        side = follows * (1 - k["ruff"] * none_above * none_below) ** eager
        return np.stack([side, follows, none_above ** (eager * k["overruff"])], axis=1)

    after = range(MOST_AFTER + 1)
    chances = {
        "later": np.stack([later(""), later("ducking_")], axis=1),
        "now": np.stack([np.stack([now(eager, unwilling) for unwilling in after], axis=1) for eager in after], axis=1),
    }
    rounded = {
        name: np.rint(c * SURE).clip(c > 0, SURE - (c != 1)).reshape(*c.shape[:-2], -1) for name, c in chances.items()
    }
    return rounded | {"density": np.abs(density[..., None] - _DENSITIES).argmin(axis=-1)}
