"""The numbers of Euchre's cards, calls and phases, for the kernels that are written for it."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.state import FIRST_CALL
from trickgym.envs.games.euchre.rules import TRICKS_TO_MAKE, Euchre, suit_under
from trickgym.envs.games.tuned import TunedState
from trickgym.envs.jit.bits import has, mask_of
from trickgym.envs.jit.compile import generic, implements, kernel
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.cards import SUITS

SEATS = Euchre.seats
HAND_SIZE = Euchre.hand_size
CARDS = tuple(map(str, Euchre.deck))
DECK = (1 << len(CARDS)) - 1
PASS, ORDER, CLUBS, DIAMONDS, HEARTS, SPADES, ALONE, TOGETHER = range(len(CARDS), len(CARDS) + len(Euchre.calls))

PHASES = ("round_one", "round_two", "discard", "alone", "defend_alone")
ROUND_ONE, ROUND_TWO, DISCARD, MAKER_ALONE, DEFENDER_ALONE = range(FIRST_CALL, FIRST_CALL + len(PHASES))
HANDS, CALLED, CALLED_FREELY, WENT_ALONE, EUCHRED = range(5)  # the counts of `count_behaviour`

SUIT_CARDS = np.array(  # [trump, suit]
    [
        [
            mask_of(number for number, card in enumerate(Euchre.deck) if suit_under(trump, card) == suit)
            for suit in SUITS
        ]
        for trump in SUITS
    ]
)


def left_bower(trump: int) -> str:
    return str(next(card for card in Euchre.deck if card.suit != suit_under(SUITS[trump], card)))


class EuchreState(TunedState):
    """With the fields of `Euchre`. A bool for each seat is one mask."""


@generic
def makers_margin(t: EuchreState, tricks: int) -> int:
    raise NotImplementedError


@kernel
def partner(seat: int) -> int:
    return seat ^ 2


@kernel
def team(seat: int) -> int:
    return seat & 1


@kernel
def left(seat: int) -> int:
    return (seat + 1) & 3


@kernel
def upcard_suit(t: EuchreState) -> int:
    return t.upcard & 3


@kernel
def team_tricks(t: EuchreState, seat: int) -> int:
    return t.won[seat] + t.won[partner(seat)]


@implements(rules.count_behaviour, EuchreState)
def _count_behaviour(t: EuchreState, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    if seat == t.maker:
        counts[CALLED] += 1
        counts[CALLED_FREELY] += not (t.stick_the_dealer and t.passes == 2 * SEATS - 1)
        counts[WENT_ALONE] += has(t.alone, seat)
        counts[EUCHRED] += team_tricks(t, seat) < TRICKS_TO_MAKE
