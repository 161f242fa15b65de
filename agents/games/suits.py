"""Questions about suits, answered for all of them at once.

They suit decks laid out rank by rank, in which the next card of a suit is `stride` bits up.
"""

from trickgym.envs.core.state import Cards
from trickgym.envs.jit.bits import count
from trickgym.envs.jit.compile import kernel


@kernel
def under(cards: Cards, stride: int) -> Cards:
    """Every card that ranks below one of these in its suit."""
    cards >>= stride
    for doubling in range(4):
        cards |= cards >> (stride << doubling)
    return cards


@kernel
def over(cards: Cards, stride: int) -> Cards:
    """Every card that ranks above one of these in its suit, and bits beyond the deck."""
    cards <<= stride
    for doubling in range(4):
        cards |= cards << (stride << doubling)
    return cards


@kernel
def whole_suits(cards: Cards, stride: int) -> Cards:
    """Every card in the suits of these."""
    return cards | under(cards, stride) | over(cards, stride)


@kernel
def singletons(cards: Cards, stride: int) -> Cards:
    return cards & ~under(cards, stride) & ~over(cards, stride)


@kernel
def masters(cards: Cards, out: Cards, stride: int) -> Cards:
    """Those of `cards` that no card still `out` beats in their suit."""
    return cards & ~under(out, stride)


@kernel
def runs_out(best: Cards, hand: Cards, trumps: Cards, trumps_out: int) -> bool:
    """Whether a hand on lead takes every trick: its `best` trumps draw those out, and its side cards are all `best`."""
    return hand & ~trumps & ~best == 0 and (count(best & trumps) >= trumps_out or hand == best & trumps)
