"""The same for the wider layout, with called partners and cracking."""

import numpy as np

from trickgym.envs.core.state import Cards
from trickgym.envs.games.sheepshead import numbers as plain
from trickgym.envs.games.sheepshead.numbers import (
    CARDS,
    DECLARING,
    SEATS,
    SUIT_OF,
    SheepsheadState,
    partners_card,
    points_in,
)
from trickgym.envs.games.sheepshead.rules import CALLABLE, Sheepshead
from trickgym.envs.jit.bits import either, one_hot
from trickgym.envs.jit.compile import generic, implements, kernel

CALLS = Sheepshead.calls
FIRST_CALLED, UNDER, CRACK = (len(CARDS) + CALLS.index(name) for name in ("call_AC", "under", "crack"))
CALLED_BY = np.array([CARDS.index(card) for card in CALLABLE])  # for each action from FIRST_CALLED on

PHASES = (*plain.PHASES, "call", "under", "crack", "recrack")
CALLING, LAYING, CRACKING, RECRACKING = range(DECLARING + 1, DECLARING + 5)
JACK, CALL_UP, CALLED_ACE = range(3)


class WideSheepsheadState(SheepsheadState):
    """With every field of `Sheepshead`. An under card lies with the `buried` ones, and UNDER takes its place."""


@kernel
def called_suit(t: WideSheepsheadState) -> int:
    return int(SUIT_OF[t.called])


@generic
def awaits_lead(t: WideSheepsheadState) -> bool:
    raise NotImplementedError


@kernel
def under_card(t: WideSheepsheadState) -> Cards:
    """It was the move after the pick and the call. Another seat's view has none."""
    return t.buried & one_hot(t.history[t.passes + 2]) if t.is_under and t.phase != LAYING else 0


@implements(partners_card, WideSheepsheadState)
def _partners_card(t: WideSheepsheadState) -> Cards:
    return one_hot(t.called)


@implements(plain.unseen_points, WideSheepsheadState)
def _unseen_points(t: WideSheepsheadState, side: int) -> int:
    """The under card counts for whoever takes it."""
    return points_in(t.buried & ~either(side & one_hot(t.under_winner), 0, under_card(t)))


@kernel
def not_partners(t: WideSheepsheadState) -> int:
    """The seats that have shown that they lack the partner's card: by cracking, or on the called suit's first lead."""
    seats = either(t.alone, 0, t.cracked & ~one_hot(t.taker))
    if awaits_lead(t) and t.led_suit == called_suit(t):
        for seat in range(SEATS):
            seats |= (t.played[seat] & t.trick & ~partners_card(t) != 0) << seat
    return seats
