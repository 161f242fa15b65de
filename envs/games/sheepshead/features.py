"""What Sheepshead tells the encoder of features."""

import numpy as np

from trickgym.envs.core import hints
from trickgym.envs.core.features import Slots, declare_features
from trickgym.envs.core.state import Actions, Cards
from trickgym.envs.games.sheepshead import observation
from trickgym.envs.games.sheepshead.calling import CALLED_BY, FIRST_CALLED, UNDER, WideSheepsheadState, under_card
from trickgym.envs.games.sheepshead.numbers import (
    SEATS,
    SUIT_OF,
    TRUMP,
    SheepsheadState,
    partners_card,
    points_in,
)
from trickgym.envs.games.tuned import first_suit
from trickgym.envs.jit.bits import either, has, mask_of
from trickgym.envs.jit.compile import implements

FEATURES, _SLOTS = declare_features(observation.LAYOUT, (14, 6, 6, 6), points=120, without=["episode"])
WIDE_FEATURES, _WIDE_SLOTS = declare_features(observation.WIDE_LAYOUT, (14, 6, 6, 6), points=120, without=["episode"])
_CALLS_NAMING = np.array([mask_of(np.flatnonzero(SUIT_OF[CALLED_BY] == suit).tolist()) for suit in range(4)])
_EVERYONE = (1 << SEATS) - 1


@implements(hints.slots, SheepsheadState)
def _slots(t: SheepsheadState) -> Slots:
    return _SLOTS


@implements(hints.slots, WideSheepsheadState)
def _wide_slots(t: WideSheepsheadState) -> Slots:
    return _WIDE_SLOTS


@implements(first_suit, SheepsheadState)
def _first_suit(t: SheepsheadState) -> int:
    return TRUMP


@implements(hints.named_card, SheepsheadState)
def _named_card(t: SheepsheadState) -> Cards:
    return partners_card(t)


@implements(hints.calls_naming, WideSheepsheadState)
def _calls_naming(t: WideSheepsheadState, suit: int) -> Actions:
    return int(_CALLS_NAMING[suit]) << FIRST_CALLED


@implements(hints.card_points, WideSheepsheadState)
def _wide_card_points(t: WideSheepsheadState, cards: Cards) -> int:
    return points_in(cards | either(has(cards, UNDER), under_card(t), 0))


@implements(hints.points_taken, SheepsheadState)
def _points_taken(t: SheepsheadState, seat: int) -> int:
    return t.points_taken[seat]


@implements(hints.known_sides, SheepsheadState)
def _known_sides(t: SheepsheadState, seat: int) -> tuple[int, int]:
    """Until the partner is known, a defender knows only the picker, and the picker knows nobody."""
    own = 1 << seat
    if t.taker < 0:
        return own, _EVERYONE & ~own
    card = partners_card(t)
    holders = either((t.hands[seat] | either(seat == t.taker, t.buried, 0)) & card, own, 0)
    for other in range(SEATS):
        holders |= either(t.played[other] & card, 1 << other, 0)
    if not (holders or t.alone):
        return own, 1 << t.taker & ~own
    pickers = 1 << t.taker | either(t.alone, 0, holders)
    ours = either(pickers & own, pickers, _EVERYONE & ~pickers)
    return ours, _EVERYONE & ~ours
