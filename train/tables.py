"""The tables that the learner sits at: their options, their scores and who else is there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trickgym.agents.games import PROFILES
from trickgym.envs.core.players import OUTSIDE, Player
from trickgym.envs.game import Game, engine_of
from trickgym.envs.jit.record import Array

_STARTS, _LINEUPS, _VARIANTS = 1024, 256, 64
_MOST_VALUES = 3  # options with more, such as the length of a match, do not bear on one hand


class Guest(NamedTuple):
    player: Player
    share: float  # of the tables
    surrounds: bool = False  # the learner keeps one side, rather than a random number of them


def variants(game: Game, random: np.random.Generator) -> Array:
    """Blank records of single hands: first under the game's options, then under random ones of its layout."""
    options = [option for option in engine_of(game).definition.options if len(option.values) <= _MOST_VALUES]
    changes = [{o.name: o.values[int(random.integers(len(o.values)))] for o in options} for _ in range(_VARIANTS)]
    games = [game.replace(episode="hand", **change) for change in [{}, *changes]]
    return np.concatenate([engine_of(variant).blank for variant in games], dtype=engine_of(game).blank.dtype)


def starts(game: Game, blanks: Array, vary: float, random: np.random.Generator) -> Array:
    """Records for hands to start from, a share `vary` of them under the random options of `blanks`."""
    tables: Array = blanks[random.integers(1, len(blanks), _STARTS) * (random.random(_STARTS) < vary)]
    if situations := PROFILES[game.name].situations:
        situations(tables, random)
    return tables


def lineups(game: Game, guests: Sequence[Guest], random: np.random.Generator) -> Array:
    """[lineups, seats, 2]. Each guest sits in its share of them, and the learner has the other seats."""
    sides = engine_of(game).sides
    seated = np.full((_LINEUPS, game.num_seats, 2), OUTSIDE, np.int64)
    row = 0
    for guest, share, surrounds in guests:
        for lineup in seated[row : row + round(share * _LINEUPS)]:
            theirs = random.permutation(sides) >= (1 if surrounds else random.integers(1, sides))
            lineup[np.resize(theirs, game.num_seats)] = guest.addresses
            row += 1
    return seated
