"""The kernels that a game supplies to the agents, and what they share.

A network does not read the observation. It reads features in which equivalent positions look alike: suits
are put in a canonical order, and cards are ranked among those still live. Each legal action is described
by a set of the network's 64 outputs, one for the action itself and one for each of its traits, and its
score is their sum. So what is learned about "the lowest winner" or "a singleton" serves every card.
"""

from typing import Any

from trickgym.envs.core.bits import count, either, extract, has
from trickgym.envs.core.compile import generic, kernel
from trickgym.envs.core.state import Actions, Array, Cards

FEATURE_WORDS, PEEK_WORDS, OUTPUTS, MOST_CHOICES = 10, 6, 64, 11


@generic
def encode(t: Any, actions: Actions, features: Array, options: Array, peek: Array) -> None:
    """Describe a decision to a network. The arrays are of words, and `features` and `peek` start clear.

    `options` gets the outputs of each legal action, in order. `peek`, unless empty, gets the hidden cards,
    for a critic.
    """


@generic
def utility(t: Any, seat: int) -> float:
    """What a finished hand, not yet added to the scores, is worth to `seat`, on the scale of its margin."""
    raise NotImplementedError


@generic
def nearness(t: Any, expected: int, made: int) -> float:
    """From 0 to 1: how nearly a call that was made is the one expected."""
    raise NotImplementedError


# The next four are for the solver, and only games of two sides supply them.


@generic
def sides(t: Any) -> tuple[int, int]:
    """The declarers' seats, and all the seats in play, as masks."""
    raise NotImplementedError


@generic
def card_points(t: Any, cards: Cards) -> int:
    raise NotImplementedError


@generic
def progress(t: Any, declarers: int, by_points: int) -> tuple[int, int]:
    """The card points or tricks that the declarers have, and those still to be won."""
    raise NotImplementedError


@generic
def margin_at(t: Any, seat: int, rung: int) -> int:
    """A seat's margin if the declarers reach that many of `Kit.goals`."""
    raise NotImplementedError


@kernel
def ranked(cards: Cards, live: Cards, width: int) -> int:
    """`cards` among the `live` ones of a suit, packed so that the best live card is the top of `width` bits."""
    return extract(cards, live) << (width - count(live))


@kernel
def exactly(value: int, width: int) -> int:
    """One bit of `width`; the first and last also stand for anything beyond them."""
    return 1 << min(max(value, 0), width - 1)


@kernel
def sort_three(a: int, b: int, c: int) -> tuple[int, int, int]:
    """Largest first."""
    top, bottom = max(a, b, c), min(a, b, c)
    return top, a ^ b ^ c ^ top ^ bottom, bottom


@kernel
def in_order(suit_mask: int, suits: tuple[int, int, int, int]) -> int:
    """One bit for each suit, moved to that suit's place among `suits`."""
    bits = 0
    for place in range(4):
        bits |= has(suit_mask, suits[place]) << place
    return bits


@kernel
def lowest_bit(cards: Cards) -> Cards:
    return cards & -cards


@kernel
def when(condition: int, value: int) -> int:
    return either(condition, value, 0)
