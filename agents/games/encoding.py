"""What the games' features share.

A network does not read the observation. It reads features in which equivalent positions look alike: suits
are put in a canonical order, and cards are ranked among those still live. Each legal action is described
by a set of the network's 64 outputs, one for the action itself and one for each of its traits, and its
score is their sum. So what is learned about "the lowest winner" or "a singleton" serves every card.
"""

from trickgym.envs.core.features import MOST_FEATURES
from trickgym.envs.core.layout import WORD
from trickgym.envs.core.state import Cards
from trickgym.envs.jit.bits import count, either, extract, has
from trickgym.envs.jit.compile import kernel

FEATURE_WORDS = MOST_FEATURES // WORD
HIDDEN_WORDS = 7
OUTPUTS = 64
MOST_EVENTS = 5


def words_for(bits: int) -> int:
    """Further features begin at a whole word, which a network without them never reads."""
    return -(-bits // WORD)


@kernel
def ranked(cards: Cards, live: Cards, width: int) -> int:
    """`cards` among the `live` ones of a suit, packed so that the best live card is the top of `width` bits."""
    return extract(cards, live) << (width - count(live))


@kernel
def sort_three(a: int, b: int, c: int) -> tuple[int, int, int]:
    """Largest first."""
    top = max(a, b, c)
    bottom = min(a, b, c)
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
