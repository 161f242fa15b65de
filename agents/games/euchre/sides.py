"""Euchre as the solver sees it."""

from typing import Any

from trickgym.agents.games import generics
from trickgym.envs.games.euchre.rules import TRICKS_TO_MAKE
from trickgym.envs.games.euchre.state import HAND_SIZE, EuchreState, makers_margin, partner, team, team_tricks
from trickgym.envs.jit.compile import implements

_TRICKS_AT_RUNG = (0, TRICKS_TO_MAKE, HAND_SIZE)


def goals(t: Any) -> list[tuple[int, int]]:
    return [(False, tricks) for tricks in _TRICKS_AT_RUNG[1:]]


@implements(generics.sides, EuchreState)
def sides(t: EuchreState) -> tuple[int, int]:
    return 1 << t.maker | 1 << partner(t.maker), ~t.sitting_out & 15


@implements(generics.progress, EuchreState)
def progress(t: EuchreState, declarers: int, by_points: int) -> tuple[int, int]:
    return team_tricks(t, t.maker), HAND_SIZE - t.tricks


@implements(generics.margin_at, EuchreState)
def margin_at(t: EuchreState, seat: int, rung: int) -> int:
    margin = makers_margin(t, _TRICKS_AT_RUNG[rung])
    return margin if team(seat) == team(t.maker) else -margin
