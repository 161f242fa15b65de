"""Sheepshead as the solver sees it: everyone knows the partner."""

from typing import Any

from trickgym.agents.games import generics
from trickgym.envs.core import hints, rules
from trickgym.envs.core.state import NOBODY
from trickgym.envs.games.sheepshead.rules import POINTS_FOR_DOUBLE, POINTS_TO_WIN
from trickgym.envs.games.sheepshead.state import (
    DECK,
    HAND_SIZE,
    SEATS,
    SheepsheadState,
    partner_of_picker,
    share,
    stake,
    unseen_points,
)
from trickgym.envs.jit.bits import has, one_hot
from trickgym.envs.jit.compile import implements


def goals(t: Any) -> list[tuple[int, int]] | None:
    """Each implies the one before: no bury is worth 30, and every trick is worth at least 98."""
    points = (int(t.picker_safe_at), POINTS_TO_WIN, POINTS_FOR_DOUBLE)
    return None if t.taker == NOBODY else [(False, 1), *((True, goal) for goal in points), (False, HAND_SIZE)]


@implements(generics.sides, SheepsheadState)
def sides(t: SheepsheadState) -> tuple[int, int]:
    return 1 << t.taker | one_hot(partner_of_picker(t)), (1 << SEATS) - 1


@implements(generics.progress, SheepsheadState)
def progress(t: SheepsheadState, declarers: int, by_points: int) -> tuple[int, int]:
    won = unseen_points(t, declarers) * by_points
    for seat in range(SEATS):
        won += has(declarers, seat) * (t.card_points[seat] if by_points else t.won[seat])
    in_play = (DECK & ~t.buried | rules.tokens(t)) & ~t.gone | t.trick
    return won, hints.card_points(t, in_play) if by_points else HAND_SIZE - t.tricks


@implements(generics.margin_at, SheepsheadState)
def margin_at(t: SheepsheadState, seat: int, rung: int) -> int:
    tricks = (0, 1, 1, 1, 1, HAND_SIZE)[rung]
    points = (0, 0, t.picker_safe_at + 0, POINTS_TO_WIN, POINTS_FOR_DOUBLE, POINTS_FOR_DOUBLE)[rung]
    return stake(t, tricks, points) * share(t, seat, partner_of_picker(t))
