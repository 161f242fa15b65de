"""Matches that a game's heuristic plays against itself, which show the scale of its scores and their worth."""

import functools
from typing import NamedTuple

import numpy as np

from trickgym.agents.games.profile import Profile
from trickgym.agents.games.stand_in import habits_of
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.players import play_on
from trickgym.envs.core.state import RUNNING
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import address_of, assign
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.tables.game import Game, engine_of

_TABLES = 256
_SLOW_TABLES = 12  # of a stand-in's
_FEWEST_HANDS = 16  # at each
_MOST_HANDS = 64


class Hands(NamedTuple):
    ended: Array  # the record of each, before it was added to the scores
    settled: Array  # and after
    margins: Array  # [hands, seats]


@Entry
def _play_a_hand(tables: Array, lineup: Array, ended: Array, margins: Array) -> None:
    for i in range(len(tables)):
        deal_next(tables[i])
        play_on(tables[i], lineup)
        assign(ended[i], tables[i])
        settle(tables[i], margins[i])


def hands_of(game: Game, profile: Profile) -> Hands:
    return _played(game.replace(episode="match", reward="margin"), profile)


@functools.lru_cache(maxsize=16)
def _played(game: Game, profile: Profile) -> Hands:
    """It goes on until most tables have seen the end of a match, if that comes soon enough.

    A stand-in is restrained. Two that are partners outbid each other without end, since neither heeds the other.
    """
    engine = engine_of(game)
    settings = habits_of(game, restrained=True) if profile.stands_in else profile.settings(game, profile.thresholds)
    lineup = np.tile([profile.heuristic[engine.state], address_of(settings)], (game.num_seats, 1))
    tables = engine.new_tables(_SLOW_TABLES if profile.stands_in else _TABLES, 0)
    has_ended = np.zeros(len(tables), np.bool_)
    rounds: list[Hands] = []
    while len(rounds) < (_FEWEST_HANDS if has_ended.mean() > 0.5 else _MOST_HANDS):
        ended, margins = np.empty_like(tables), np.zeros((len(tables), game.num_seats), np.float32)
        _play_a_hand[engine.state](tables, lineup, ended, margins)
        rounds.append(Hands(ended, copied(tables), margins))
        has_ended |= tables["status"] != RUNNING
    return Hands(*(np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*rounds, strict=True)))
