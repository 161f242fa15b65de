"""The numbers of Sheepshead's cards, calls and phases, for the kernels that are written for it."""

from typing import Any

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.state import FIRST_CALL, NOBODY, Cards
from trickgym.envs.games.sheepshead.rules import Sheepshead
from trickgym.envs.games.tuned import TunedState
from trickgym.envs.jit.bits import count, mask_of, one_hot
from trickgym.envs.jit.compile import generic, implements, kernel, overridable
from trickgym.envs.jit.record import Array

SEATS = Sheepshead.seats
HAND_SIZE = Sheepshead.hand_size
CARDS = tuple(map(str, Sheepshead.deck))  # within a suit, a higher number is a higher card
FAIL_CARDS = CARDS[: CARDS.index("7D")]
TRUMP_CARDS = CARDS[len(FAIL_CARDS) :]
DECK = (1 << len(CARDS)) - 1
CALLS = Sheepshead.calls[:4]
PASS, PICK, ALONE, TOGETHER = range(len(CARDS), len(CARDS) + len(CALLS))
PARTNER_CARD = CARDS.index("JD")

SUITS = ("clubs", "spades", "hearts", "trump")
TRUMP = SUITS.index("trump")
SUIT_OF = np.array([card % TRUMP for card in range(len(FAIL_CARDS))] + [TRUMP] * len(TRUMP_CARDS), np.int8)
SUIT_CARDS = np.array([mask_of(np.flatnonzero(np.equal(SUIT_OF, suit)).tolist()) for suit in range(4)])
TRUMPS = int(SUIT_CARDS[TRUMP])
ACES, TENS, KINGS, QUEENS, JACKS = (
    mask_of(card for card, name in enumerate(CARDS) if name[0] == rank) for rank in "ATKQJ"
)

PHASES = ("pick", "bury", "alone")
PICKING, BURYING, DECLARING = range(FIRST_CALL, FIRST_CALL + len(PHASES))
LEASTER, DEALER_PICKS, DOUBLER = range(3)
HANDS, PICKED, PICKED_FREELY, PICKER_WON, LEASTERS = range(5)  # the counts of `count_behaviour`


class SheepsheadState(TunedState):
    """With the fields of `Sheepshead`, but for those of calling. The picker is the `taker`."""


@kernel
def points_in(cards: Cards) -> int:
    return (
        11 * count(cards & ACES)
        + 10 * count(cards & TENS)
        + 4 * count(cards & KINGS)
        + 3 * count(cards & QUEENS)
        + 2 * count(cards & JACKS)
    )


@overridable
def partners_card(t: SheepsheadState) -> Cards:
    return 1 << PARTNER_CARD


@overridable
def unseen_points(t: SheepsheadState, side: int) -> int:
    """The card points that lie face down for the picker's side, which is a mask of seats."""
    return points_in(t.buried)


@generic
def partner_of_picker(t: SheepsheadState) -> int:
    """It reads every hand."""
    raise NotImplementedError


@generic
def stake(t: SheepsheadState, tricks: int, points: int) -> int:
    raise NotImplementedError


@generic
def share(t: SheepsheadState, seat: int, partner: int) -> int:
    raise NotImplementedError


def _partner(game: Sheepshead) -> Any:
    partner = game.pickers_partner()
    return NOBODY if partner is None else partner


def _share(game: Sheepshead, seat: int, partner: int) -> int:
    return game.share(seat, None) if partner == NOBODY else game.share(seat, partner)


FOR_AGENTS = {partner_of_picker: _partner, stake: Sheepshead.stake, share: _share}


@kernel
def pickers_take(t: SheepsheadState, partner: int) -> tuple[int, int]:
    """The tricks and the card points of the picker's side."""
    picker = t.taker
    tricks = t.won[picker]
    points = t.points_taken[picker] + unseen_points(t, 1 << picker | one_hot(partner))
    if partner != NOBODY:
        tricks += t.won[partner]
        points += t.points_taken[partner]
    return tricks, points


@implements(rules.count_behaviour, SheepsheadState)
def count_behaviour(t: SheepsheadState, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    counts[LEASTERS] += t.taker == NOBODY and t.all_pass == LEASTER
    if seat == t.taker:
        counts[PICKED] += 1
        counts[PICKED_FREELY] += not (t.all_pass == DEALER_PICKS and t.passes == SEATS - 1)
        counts[PICKER_WON] += t.points[seat] > 0
