"""What a hand's moves prove about the hidden cards, beyond the voids. A game states it, and the sampler obeys it."""

from typing import Any

from trickgym.envs.core import rules
from trickgym.envs.core.chance import CHOOSE, draw, word
from trickgym.envs.core.state import SUITS_IN_A_DECK, Cards, State
from trickgym.envs.core.tricks import voids_of
from trickgym.envs.jit.bits import count, has, one_hot
from trickgym.envs.jit.compile import kernel, overridable
from trickgym.envs.jit.record import Record, Word


class Clues(Record):
    """Every field but `holders` and `put_away` is a set of cards. The taker *owns* its hand and what it put away."""

    card: Word  # one card that is in a hand or was put away, and cannot be just anywhere
    holders: Word  # the seats that may hold it
    put_away: Word  # whether it may have been put away

    owns: Word  # the taker owned all of these
    keeps: Word  # it did not put these away
    keeps_one_of: Word  # a suit that it holds now
    heads: Word  # if it owned any card of their suits, it owned these

    lacks: Word  # from `narrow`: suits that it owns none of
    void: Word  # and those that it holds none of


CLUES = Clues.dtype


@overridable
def state_clues(t: Any, clues: Clues) -> None:
    """Fill in what everyone knows. An upcard that was taken up is in that hand, or is its discard."""
    clues.card = t.taken_up & one_hot(t.upcard)
    clues.holders = one_hot(t.taker)
    clues.put_away = rules.may_bury_upcard(t)


@kernel
def read_clues(t: State, clues: Clues) -> None:
    clues.card = clues.holders = clues.put_away = 0
    clues.owns = clues.keeps = clues.keeps_one_of = clues.heads = clues.lacks = clues.void = 0
    state_clues(t, clues)


@kernel
def narrow(clues: Clues, view: State, pool: Cards) -> bool:
    """Restate the clues about the taker in terms of the cards to be dealt. Returns whether any is left."""
    shown = view.played[view.taker] & ~rules.tokens(view)
    for suit in range(SUITS_IN_A_DECK):
        cards = rules.suit_cards(view, suit)
        head = clues.heads & cards
        if head and shown & cards:
            clues.owns |= head
        elif head & ~pool:
            clues.lacks |= cards
        clues.void |= cards & -has(voids_of(view, view.taker), suit)
    clues.owns = (clues.owns | clues.keeps) & pool
    clues.keeps &= pool
    clues.heads &= pool
    return (clues.owns | clues.heads | (clues.keeps_one_of | clues.lacks) & pool) != 0


@kernel
def _surely_owned(clues: Clues, suit: Cards, owned: int) -> Cards:
    return (clues.owns | (clues.heads if owned else 0)) & suit


@kernel
def holdings(clues: Clues, suit: Cards, owned: int, kept: int) -> float:
    """The ways for the taker to own that many of a suit's unseen cards, and to have `kept` of them in its hand."""
    sure = count(_surely_owned(clues, suit, owned))
    keeps = count(clues.keeps & suit)
    if owned < sure or not keeps <= kept <= owned or (owned and clues.lacks & suit):
        return 0.0
    if suit & (clues.void if kept else clues.keeps_one_of):
        return 0.0
    ways: float = CHOOSE[count(suit) - sure, owned - sure] * CHOOSE[owned - keeps, kept - keeps]
    return ways


@kernel
def draw_holding(clues: Clues, suit: Cards, owned: int, kept: int, key: int) -> tuple[Cards, Cards]:
    """One of those ways, at random: the cards in the hand, and those put away."""
    sure = _surely_owned(clues, suit, owned)
    keeps = clues.keeps & suit
    cards = sure | draw(word(key, 0), suit & ~sure, owned - count(sure))
    hand = keeps | draw(word(key, 1), cards & ~keeps, kept - count(keeps))
    return hand, cards & ~hand
