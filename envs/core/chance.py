"""Randomness without state: every draw is a hash of a key and a counter."""

import math
import secrets

import numpy as np

from trickgym.envs.core.state import Cards
from trickgym.envs.jit.bits import (
    as_word,
    count,
    high_product,
    low_product,
    nth,
    shift_down,
    unsigned_remainder,
    wrapping_add,
)
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.piles import Pile, left_in, pile_of, without_nth
from trickgym.envs.support.errors import whole_number

# The constants of SplitMix64 (Steele, Lea and Flood).
_STEP, _MIX_1, _MIX_2 = map(as_word, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
_WY_STEP, _WY_MIX = map(as_word, (0xA0761D6478BD642F, 0xE7037ED1A0B428DB))  # those of Wang Yi's wyrand
_FLOAT_BITS = 53
_ORDER_BITS = 56  # hold the number of ways to draw ten cards of 52 in order
_AT_ONCE = 9  # and nine of 64
SAMPLES, EVALUATION, SEARCH = range(2, 5)  # uses of a seed that are kept apart from the two of `episode.seed_table`
CHOOSE = np.array([[float(math.comb(n, k)) for k in range(65)] for n in range(65)])


def seed_word(seed: int | None) -> int:
    """A caller's seed as an int64. `None` takes one from the operating system."""
    return as_word(secrets.randbits(64) if seed is None else whole_number("seed", seed, 0, 2**64 - 1))


@kernel
def word(key: int, counter: int) -> int:
    """64 random bits, which can be the key of another stream."""
    z = wrapping_add(key, low_product(counter + 1, _STEP))
    z = low_product(z ^ shift_down(z, 30), _MIX_1)
    z = low_product(z ^ shift_down(z, 27), _MIX_2)
    return z ^ shift_down(z, 31)


@kernel
def seed_apart(seed: int, use: int, index: int) -> int:
    """A seed of its own for each thing of one `use`.

    Real tables take a run of streams from one seed. These are hashed one by one, so no seed gives a run of them.
    """
    return word(word(seed, use), index)


@kernel
def quick_word(key: int, counter: int) -> int:
    """64 random bits for half the work, given a key that is itself random. Moves use these, and deals do not."""
    z = wrapping_add(key, low_product(counter, _WY_STEP))
    return high_product(z, z ^ _WY_MIX) ^ low_product(z, z ^ _WY_MIX)


@kernel
def below(noise: int, bound: int) -> int:
    """A number from 0 to `bound - 1`."""
    return high_product(noise, bound)


@kernel
def fraction(noise: int) -> float:
    """A number from 0 up to 1."""
    return shift_down(noise, 64 - _FLOAT_BITS) / (1 << _FLOAT_BITS)


@kernel
def any_of(noise: int, mask: int) -> int:
    """The position of a random set bit."""
    return nth(mask, below(noise, count(mask)))


@kernel
def _biased_words(size: int, cards: int) -> int:
    orders = 1
    for bound in range(size, size - cards, -1):
        orders *= bound
    return unsigned_remainder(-orders, orders)


@kernel
def after_drawing(noise: int, pile: Pile, size: int, cards: int) -> Pile:
    """What is left of `size` cards once up to ten are drawn, exactly uniformly, by one random word.

    The word is read as a fraction, whose digits in the mixed base 52, 51, ... pick the cards. The few words
    that would favour some hands are rejected, as in Lemire's method.
    """
    while True:
        left = pile
        rest = noise
        for bound in range(size, size - cards, -1):
            left = without_nth(left, high_product(rest, bound))
            rest = low_product(rest, bound)
        if shift_down(rest, _ORDER_BITS) or rest >= _biased_words(size, cards):
            return left
        noise = word(noise, 0)


@kernel
def draw_many(noise: int, deck: Cards, cards: int) -> Cards:
    """Any number of cards, from a deck that has so many."""
    if cards == count(deck):
        return deck
    pile = pile_of(deck)
    for drawn in range(0, cards, _AT_ONCE):
        pile = after_drawing(word(noise, drawn), pile, count(deck) - drawn, min(cards - drawn, _AT_ONCE))
    return deck ^ left_in(pile)


@kernel
def quick_draw(noise: int, deck: Cards, cards: int) -> Cards:
    """The same for samples, which need not be those of a seeded deal."""
    size = count(deck)
    if cards == 0 or cards == size:
        return deck if cards else 0
    if cards > _AT_ONCE:
        return draw_many(noise, deck, cards)
    return deck ^ left_in(after_drawing(noise, pile_of(deck), size, cards))
