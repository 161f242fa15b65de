"""Dealing uniformly among the deals that fit a view, in a game with a stock.

A deal has a *slot* for each card: each seat's first hand, and then the stock from the top. A card that was seen in a
hand must have had one of that seat's slots by then. A move that shows a hand to lack some cards bars them only from the
slots that it had at the time, so a seat that was void may not be after its next draw.

The slots are filled in a fixed order of steps. At each, a die is rolled that has as many faces as there could ever be
ways to take that step, and the deal is given up if there are fewer this time. So every finished deal is equally likely.
"""

from typing import Annotated

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, below, quick_word
from trickgym.envs.core.state import HIDDEN, MOST_CARDS_IN_A_DECK, NO_CARD, NOBODY, SEATS_IN_VOIDS, Cards, State
from trickgym.envs.jit.bits import count, first, has, low_bits, nth, one_hot
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, Record, Word

_ForEachCard = Annotated[Array, np.int64, MOST_CARDS_IN_A_DECK]


class Slots(Record):
    unknown: Word  # the cards whose slots the view does not give
    unseen: Word  # those of them that have been seen in no hand
    open: Annotated[Array, np.int64, SEATS_IN_VOIDS]  # each seat's slots whose cards it does not give
    barred: _ForEachCard  # the cards that each slot cannot have
    doubted: _ForEachCard  # and the same by the moves of one replay
    seen: Word  # how many of the steps place a card that was seen. The rest fill a slot that is left.
    card: _ForEachCard  # of each such step
    window: _ForEachCard  # the slots that it may have had
    faces: _ForEachCard  # of each step's die


@kernel
def _slots_after(t: State, drawn: int) -> int:
    """All that had reached a hand after so many draws."""
    return low_bits(len(t.hands) * t.hand_size + drawn)


@kernel
def survey_stock(s: Slots, view: State) -> None:
    s.unknown = low_bits(rules.about(view).cards)
    for seat in range(len(view.hands)):
        s.unknown &= ~view.dealt[seat]
        s.open[seat] = (1 << view.hand_size - count(view.dealt[seat])) - 1 << seat * view.hand_size
    for place in range(len(view.pile)):
        s.unknown &= ~one_hot(view.pile[place])
        if place < view.drawn and view.pile[place] == HIDDEN:
            s.open[view.drawn_by[place]] |= 1 << len(view.hands) * view.hand_size + place
    s.barred[:] = 0


@kernel
def doubt(s: Slots, t: State, seat: int, cards: Cards) -> None:
    """In a replay, note that a seat holds none of these now."""
    slots = s.open[seat] & _slots_after(t, t.drawn)
    while slots:
        s.doubted[first(slots)] |= cards
        slots &= slots - 1


@kernel
def _add_step(s: Slots, view: State, card: int, free: int) -> int:
    """For a card that was seen. Returns the oldest free slot that it may have had, or none."""
    step = s.seen
    slots = window = s.open[view.seen_in[card]] & _slots_after(view, view.seen_after[card])
    while slots:
        window ^= has(s.barred[first(slots)], card) << first(slots)
        slots &= slots - 1
    inside = 0
    for earlier in range(step):
        inside += s.window[earlier] & ~window == 0
    had = s.open[view.seen_in[card]] & _slots_after(view, view.seen_after[card])
    s.card[step] = card
    s.window[step] = window
    s.faces[step] = min(count(window) - inside, count(had & free))
    s.seen += 1
    s.unseen ^= 1 << card
    return 1 << first(window & free) if window & free else 0


@routine
def plan_steps(s: Slots, view: State) -> bool:
    """Make ready for `fill_slots`. Returns False if plainly no deal fits.

    The most cards are open to the slots that are left if those are the newest, so seen cards take the oldest here.
    """
    s.seen = 0
    s.unseen = s.unknown
    free = -1
    for drawn in range(view.drawn + 1):
        for card in range(len(view.seen_in)):
            if has(s.unknown, card) and view.seen_in[card] != NOBODY and view.seen_after[card] == drawn:
                slot = _add_step(s, view, card, free)
                if slot == 0:
                    return False
                free ^= slot
    step = s.seen
    for seat in range(len(view.hands)):
        left = count(s.unseen) - (step - s.seen)
        for held in range(count(s.open[seat] & free)):
            s.faces[step] = min(count(s.unseen & ~s.barred[nth(s.open[seat] & free, held)]), left) - held
            if s.faces[step] <= 0:
                return False
            step += 1
    return True


@routine
def fill_slots(s: Slots, t: State, key: int) -> bool:
    """Make a copy of the view into a table as it was dealt. Returns False if this try is given up."""
    cards = stack(np.int64, MOST_CARDS_IN_A_DECK)
    free = -1
    for step in range(s.seen):
        face = below(quick_word(key, step), s.faces[step])
        if face >= count(s.window[step] & free):
            return False
        slot = nth(s.window[step] & free, face)
        cards[slot] = s.card[step]
        free ^= 1 << slot
    step = s.seen
    left = s.unseen
    for seat in range(len(t.hands)):
        slots = s.open[seat] & free
        while slots:
            slot = first(slots)
            face = below(quick_word(key, step), s.faces[step])
            if face >= count(left & ~s.barred[slot]):
                return False
            cards[slot] = nth(left & ~s.barred[slot], face)
            left ^= 1 << cards[slot]
            slots &= slots - 1
            step += 1
    for seat in range(len(t.hands)):
        t.hands[seat] = t.dealt[seat]
        for held in range(t.hand_size - count(t.dealt[seat])):
            t.hands[seat] |= 1 << cards[seat * t.hand_size + held]
    for place in range(len(t.pile)):
        if t.pile[place] == HIDDEN and place < t.drawn:
            t.pile[place] = cards[len(t.hands) * t.hand_size + place]
        elif t.pile[place] == HIDDEN:
            t.pile[place] = any_of(quick_word(key, step + place), left)
            left ^= 1 << t.pile[place]
    t.upcard = t.pile[len(t.pile) - 1] if rules.about(t).upcard else NO_CARD
    return True


@kernel
def barred_from(s: Slots, t: State, seat: int) -> Cards:
    """The cards of a whole table that came to a seat in a slot from which they are barred."""
    cards: Cards = t.dealt[seat] & s.barred[seat * t.hand_size]
    for place in range(t.drawn):
        if t.drawn_by[place] == seat:
            cards |= 1 << t.pile[place] & s.barred[len(t.hands) * t.hand_size + place]
    return cards
