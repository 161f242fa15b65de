"""What lets the solver prune a hand of Sheepshead: only a side's total counts, and more is never worse."""

from trickgym.agents.games import generics
from trickgym.envs.core import hints, rules
from trickgym.envs.games.sheepshead.numbers import (
    DECK,
    HAND_SIZE,
    SEATS,
    SheepsheadState,
    partner_of_picker,
    pickers_take,
    share,
    stake,
)
from trickgym.envs.jit.compile import implements


@implements(generics.margin_bounds, SheepsheadState)
def _margin_bounds(t: SheepsheadState, seat: int) -> tuple[int, int]:
    partner = partner_of_picker(t)
    tricks, points = pickers_take(t, partner)
    in_play = hints.card_points(t, (DECK & ~t.buried | rules.tokens(t)) & ~t.gone)
    with_none = stake(t, tricks, points) * share(t, seat, partner)
    with_all = stake(t, tricks + HAND_SIZE - t.tricks, points + in_play) * share(t, seat, partner)
    return min(with_none, with_all), max(with_none, with_all)


@implements(generics.pool_takings, SheepsheadState)
def _pool_takings(t: SheepsheadState) -> None:
    tricks, points = pickers_take(t, partner_of_picker(t))
    for seat in range(SEATS):
        t.won[seat] = t.points_taken[seat] = 0
    t.won[0], t.points_taken[0] = tricks, points
