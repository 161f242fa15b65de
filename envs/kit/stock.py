"""The kernels that `Rules` and `flow` move the cards of a stock with. They keep the log that `core.drawing` reads."""

from trickgym.envs.core.state import MOST_SUITS, NO_CARD, NOBODY, SEATS_IN_VOIDS, Cards, State
from trickgym.envs.jit.bits import first, mask_of, one_hot
from trickgym.envs.jit.compile import kernel

_EVERY_SUIT = mask_of(range(0, MOST_SUITS * SEATS_IN_VOIDS, SEATS_IN_VOIDS))  # among the first seat's voids


@kernel
def lay_out(t: State) -> None:
    t.stock = len(t.pile)
    t.drawn = 0
    t.face_up = one_hot(t.upcard)
    for seat in range(len(t.dealt)):
        t.dealt[seat] = t.hands[seat]
    for place in range(len(t.pile)):
        t.drawn_by[place] = NOBODY
    for card in range(len(t.seen_in)):
        t.seen_in[card] = NOBODY
        t.seen_after[card] = 0


@kernel
def cards_left(t: State) -> int:
    return t.stock


@kernel
def top(t: State) -> int:
    return t.upcard if t.stock == 1 and t.upcard != NO_CARD else t.pile[t.drawn]


@kernel
def turn_up_top(t: State) -> int:
    if top(t) != t.upcard:
        t.face_up |= 1 << top(t)
    return top(t)


@kernel
def draw(t: State, seat: int) -> None:
    card = 1 << top(t)
    t.drawn_by[t.drawn] = seat
    t.drawn += 1
    t.stock -= 1
    t.hands[seat] |= card
    t.undealt &= ~card
    t.shown[seat] |= card & (t.face_up | one_hot(t.upcard))
    t.voids &= ~(_EVERY_SUIT << seat)


@kernel
def close(t: State) -> None:
    t.stock = 0


@kernel
def note_sight(t: State, seat: int, cards: Cards) -> None:
    """The table sees these in a seat's hand."""
    cards = cards & ~t.face_up if len(t.seen_in) else 0
    while cards:
        card = first(cards)
        cards ^= 1 << card
        if t.seen_in[card] == NOBODY:
            t.seen_in[card] = seat
            t.seen_after[card] = t.drawn


@kernel
def swap_upcard(t: State, card: Cards) -> None:
    note_sight(t, t.seat, card)
    t.hands[t.seat] ^= card | 1 << t.upcard
    t.shown[t.seat] = t.shown[t.seat] & ~card | 1 << t.upcard
    t.upcard = first(card)
