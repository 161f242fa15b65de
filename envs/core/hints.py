"""What a game tells the encoder of features. Only `slots` is required, and `trump` for the usual order of suits.

Each may read only what every seat can see or, given a `seat`, what that one can.
"""

from typing import Any

from trickgym.envs.core import rules
from trickgym.envs.core.state import Actions, Cards
from trickgym.envs.jit.bits import extract, one_hot
from trickgym.envs.jit.compile import generic, overridable

NO_AIM = -1


@generic
def slots(t: Any) -> Any:
    """The constant that `features.declare_features` gave."""
    raise NotImplementedError


@generic
def trump(t: Any) -> int:
    """The suit that comes first: trump or, until that is made, the likeliest to be."""
    raise NotImplementedError


@overridable
def trumps(t: Any) -> Cards:
    return rules.suit_cards(t, trump(t))


@overridable
def ranked(t: Any, cards: Cards, trump: int, suit: int) -> int:
    """Those of `cards` that would be of a suit under that trump, packed with the suit's lowest in bit 0."""
    return extract(cards, rules.suit_cards(t, suit) & ~rules.tokens(t))


@overridable
def named_card(t: Any) -> Cards:
    """The one card, if any, that has been shown or named to the table."""
    return one_hot(t.upcard)


@overridable
def calls_naming(t: Any, suit: int) -> Actions:
    """The calls that name a suit, or a card of it."""
    return 0


@overridable
def card_points(t: Any, cards: Cards) -> int:
    """A token counts as the card that it stands for, so the encoder leaves tokens out."""
    return 0


@overridable
def rich_cards(t: Any) -> Cards:
    """Those that hold most of the card points."""
    return 0


@overridable
def points_taken(t: Any, seat: int) -> int:
    """The card points that everyone has seen a seat take."""
    return 0


@overridable
def known_sides(t: Any, seat: int) -> tuple[int, int]:
    """The seats that `seat` knows to be with it, itself included, and those that it knows to be against it."""
    return 1 << seat, 0


@overridable
def aim(t: Any, seat: int) -> int:
    """The exact number of tricks that a seat has said that it will take."""
    return NO_AIM
