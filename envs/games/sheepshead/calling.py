"""The wider record, for called partners and cracking, and what its moves prove."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.clues import Clues, state_clues
from trickgym.envs.core.state import NO_CARD, Cards, MediumBySeat
from trickgym.envs.games.sheepshead import state as plain
from trickgym.envs.games.sheepshead.rules import CALLABLE, Sheepshead
from trickgym.envs.games.sheepshead.state import (
    ACES,
    CARDS,
    DECLARING,
    JACKS,
    PARTNER_CARD,
    SEATS,
    SUIT_CARDS,
    SUIT_OF,
    TENS,
    TRUMPS,
    SheepsheadState,
    partners_card,
    points_in,
)
from trickgym.envs.jit.bits import count, either, has, one_hot
from trickgym.envs.jit.compile import generic, implements, kernel
from trickgym.envs.jit.record import Small
from trickgym.envs.kit.compiling import compile_onto

CALLS = Sheepshead.calls
FIRST_CALLED, UNDER, CRACK = (len(CARDS) + CALLS.index(name) for name in ("call_AC", "under", "crack"))
CALLED_BY = np.array([CARDS.index(card) for card in CALLABLE])  # for each action from FIRST_CALLED on

PHASES = (*plain.PHASES, "call", "under", "crack", "recrack")
CALLING, LAYING, CRACKING, RECRACKING = range(DECLARING + 1, DECLARING + 5)
JACK, CALL_UP, CALLED_ACE = range(3)
FAIL_ACES = ACES & ~TRUMPS
FAIL_TENS = TENS & ~TRUMPS


class WideSheepsheadState(SheepsheadState, seats=SEATS, moves=40):
    """An under card lies with the `buried` ones, and the action UNDER takes its place in the picker's hand."""

    points: MediumBySeat  # with every doubling, they pass a byte
    called: Small  # the partner's card
    is_under: Small
    under_winner: Small  # the seat that took the under card
    cracked: Small  # one bit for each seat, as is the next
    declined: Small  # passed when asked to crack

    partner_rule: Small
    crack: Small


@kernel
def called_suit(t: WideSheepsheadState) -> int:
    return int(SUIT_OF[t.called])


@kernel
def ten_called(t: WideSheepsheadState) -> bool:
    return partners_card(t) & FAIL_TENS != 0


@generic
def awaits_lead(t: WideSheepsheadState) -> bool:
    raise NotImplementedError


compile_onto(
    Sheepshead,
    WideSheepsheadState,
    plain.FOR_AGENTS | {awaits_lead: Sheepshead.awaits_lead},
    points_taken="card_points",
)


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


@implements(rules.tokens, WideSheepsheadState)
def _tokens(t: WideSheepsheadState) -> Cards:
    return 1 << UNDER


@kernel
def not_partners(t: WideSheepsheadState) -> int:
    """The seats that have shown that they lack the partner's card: by cracking, or on the called suit's first lead."""
    seats = either(t.alone, 0, t.cracked & ~one_hot(t.taker))
    if awaits_lead(t) and t.led_suit == called_suit(t):
        for seat in range(SEATS):
            seats |= (t.played[seat] & t.trick & ~partners_card(t) != 0) << seat
    return seats


@implements(state_clues, WideSheepsheadState)
def _state_clues(t: WideSheepsheadState, clues: Clues) -> None:
    named = t.called != NO_CARD and t.called != PARTNER_CARD  # the picker has said that it lacks the card
    ruled_out = not_partners(t) | either(named, one_hot(t.taker), 0)
    clues.card = either(ruled_out, partners_card(t), 0)
    clues.holders = ~ruled_out
    clues.put_away = not named
    if named and t.partner_rule == CALL_UP:
        clues.owns = JACKS & (partners_card(t) - 1)
    elif t.is_under:
        clues.heads = FAIL_ACES
    elif ten_called(t):
        clues.owns = FAIL_ACES
        clues.keeps = ACES & SUIT_CARDS[called_suit(t)]
    elif awaits_lead(t) and t.hand_size > count(t.played[t.taker]) and not has(not_partners(t), t.taker):
        clues.keeps_one_of = SUIT_CARDS[called_suit(t)]
