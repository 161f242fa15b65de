"""What Euchre tells the encoder of features."""

import numpy as np

from trickgym.envs.core import hints
from trickgym.envs.core.cards import SUITS
from trickgym.envs.core.features import Slots, declare_features
from trickgym.envs.core.state import Actions, Cards
from trickgym.envs.games.euchre import observation
from trickgym.envs.games.euchre.numbers import CARDS, CLUBS, SUIT_CARDS, EuchreState, left_bower, upcard_suit
from trickgym.envs.games.tuned import first_suit
from trickgym.envs.jit.bits import either, extract, has
from trickgym.envs.jit.compile import implements

FEATURES, _SLOTS = declare_features(observation.LAYOUT, (7, 6, 6, 5), calls_trump=True)
_LEFT = np.array([CARDS.index(left_bower(trump)) for trump in range(4)])
_RIGHT = np.array([CARDS.index("J" + suit) for suit in SUITS])
_BELOW_BOWERS = SUIT_CARDS & ~(1 << _LEFT | 1 << _RIGHT)[:, None]


@implements(hints.slots, EuchreState)
def _slots(t: EuchreState) -> Slots:
    return _SLOTS


@implements(first_suit, EuchreState)
def _first_suit(t: EuchreState) -> int:
    return either(t.trump < 0, upcard_suit(t), t.trump)


@implements(hints.ranked, EuchreState)
def _ranked(t: EuchreState, cards: Cards, trump: int, suit: int) -> int:
    bowers = has(cards, _LEFT[trump]) << 5 | has(cards, _RIGHT[trump]) << 6
    return extract(cards, _BELOW_BOWERS[trump, suit]) | either(suit == trump, bowers, 0)


@implements(hints.calls_naming, EuchreState)
def _calls_naming(t: EuchreState, suit: int) -> Actions:
    return 1 << CLUBS + suit
