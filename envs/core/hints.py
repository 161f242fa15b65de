"""What a game tells the encoder of features.

Each may read only what every seat can see or, given a `seat`, what that one can.
"""

from typing import Any

from trickgym.envs.core import rules, twins
from trickgym.envs.core.state import Actions, Cards, State
from trickgym.envs.jit.bits import extract, first, low_bits, one_hot
from trickgym.envs.jit.compile import generic, kernel, overridable

NO_AIM = -1


@generic
def slots(t: State) -> Any:
    """The constant that `features.declare_features` gave."""
    raise NotImplementedError


@generic
def trumps(t: State) -> Cards:
    raise NotImplementedError


@overridable
def ranked(t: State, cards: Cards, trump: int, suit: int) -> int:
    """Those of `cards` that are of a suit, or would be under that trump, packed with the suit's lowest in bit 0."""
    whole = rules.suit_cards(t, suit) & low_bits(rules.about(t).cards)
    cards = twins.counted(t, cards)
    if rules.about(t).is_in_order:
        return extract(cards, whole)
    ranks = 0
    left = cards & whole
    while left:
        ranks |= 1 << rules.place_in_suit(t, first(left)) + (first(left) & rules.about(t).twins)
        left ^= 1 << first(left)
    return ranks


@overridable
def named_card(t: State) -> Cards:
    """The one card, if any, that has been shown or named to the table."""
    return top_card(t) or one_hot(t.upcard)


@kernel
def top_card(t: State) -> Cards:
    """That of a stock, if it lies face up."""
    return t.face_up & one_hot(t.pile[t.drawn]) & ~one_hot(t.pile[len(t.pile) - 1]) if len(t.pile) and t.stock else 0


@overridable
def calls_naming(t: State, suit: int) -> Actions:
    """The calls that name a suit, or a card of it."""
    return 0


@generic
def card_points(t: State, cards: Cards) -> int:
    """A token may count as the card that it stands for, so the encoder leaves tokens out."""
    raise NotImplementedError


@kernel
def rich_cards(t: State) -> Cards:
    """Those that hold most of the card points."""
    return rules.about(t).rich


@overridable
def points_taken(t: State, seat: int) -> int:
    """The card points that everyone has seen a seat take."""
    return card_points(t, t.taken[seat]) if len(t.taken) else 0


@overridable
def known_sides(t: State, seat: int) -> tuple[int, int]:
    """The seats that `seat` knows to be with it, itself included, and those that it knows to be against it."""
    teams = rules.about(t).teams
    friends = 1 << seat
    for other in range(len(t.hands) if teams else 0):
        friends |= ((other - seat) % teams == 0) << other
    return friends, low_bits(len(t.hands)) & ~friends


@overridable
def aim(t: State, seat: int) -> int:
    """The exact number of tricks that a seat has said that it will take."""
    return NO_AIM
