"""A deck that has each card twice.

The two copies have neighbouring numbers, so sets of cards work as in any deck. Which copy is which must never show:

- They are one action. A word of legal moves has the first copy's bit, whichever is held.
- Of two copies in a hand, the one that others know of is played first, so that it says nothing of the other.
- An observation has only how many of each card are in a set, and a view numbers the copies as they were first seen.
"""

from typing import Any

from trickgym.envs.core import rules
from trickgym.envs.core.state import Actions, Cards, State
from trickgym.envs.jit.bits import either, extract, first, has, low_bits, one_hot, prefer, shift_down
from trickgym.envs.jit.compile import kernel

FIRST_COPIES = 0x5555555555555555


@kernel
def firsts(cards: Cards) -> Cards:
    """The first copy of each of these."""
    return (cards | cards >> 1) & FIRST_COPIES


@kernel
def pairs(cards: Cards) -> Cards:
    """Both copies of each."""
    return firsts(cards) | firsts(cards) << 1


@kernel
def with_twins(t: State, cards: Cards) -> Cards:
    """`pairs`, in a game that has them. The kernels that take a table do nothing in any other."""
    return pairs(cards) if rules.about(t).twins else cards


@kernel
def counted(t: State, cards: Any) -> Any:
    """The first copy's bit for one or more, and the second's for both. It takes a set, or lanes of them."""
    return firsts(cards) | (cards & cards >> 1 & FIRST_COPIES) << 1 if rules.about(t).twins else cards


@kernel
def action_of_move(t: State, move: int) -> int:
    """From a number of the history."""
    if not rules.about(t).twins:
        return move
    return either(move < rules.about(t).cards, move >> 1, move - rules.about(t).cards // 2)


@kernel
def move_of_action(t: State, action: int) -> int:
    """A number that is out of range stays so."""
    return action + min(max(action, 0), rules.about(t).cards // 2) if rules.about(t).twins else action


@kernel
def as_actions(t: State, choices: Actions) -> int:
    """A word of legal moves, with a bit for each action from that of choice 0."""
    cards = rules.about(t).cards
    if not rules.about(t).twins or rules.first_action(t):
        return choices
    return extract(choices, FIRST_COPIES & low_bits(cards)) | shift_down(choices, cards - 1) >> 1 << cards // 2


@kernel
def _known_to_others(t: State, seat: int, cards: Cards) -> Cards:
    """Those that most seats know this one to hold."""
    if len(t.shown):
        cards = prefer(cards, t.shown[seat])
    return prefer(cards, t.received[seat]) if len(t.received) else cards


@kernel
def copies_to_move(t: State, seat: int, card: int) -> Cards:
    """Those of a seat's copies of a card that go first. Where that is both, nobody can tell them apart."""
    return prefer(_known_to_others(t, seat, t.hands[seat] & pairs(1 << card)), t.taken_up)


@kernel
def copy_to_move(t: State, card: int) -> int:
    """For the seat to act. It is the very one that was asked for, if that may go."""
    copies = copies_to_move(t, t.seat, card)
    return card if has(copies, card) or copies == 0 else card ^ 1


@kernel
def keep_the_known_copy(t: State) -> None:
    """Put the other away instead of the card just chosen, or its play would show that the seat had both."""
    card = t.history[t.moves - 1]
    both = pairs(1 << card)
    if t.hands[t.seat] & both == both and _known_to_others(t, t.seat, both) != both:
        t.history[t.moves - 1] = card ^ 1


@kernel
def can_give(t: State, seat: int) -> bool:
    """Whether the card just chosen can go to a seat, and leave no third seat able to tell its copies apart."""
    known = t.received[t.seat] & ~t.given[seat] | (t.shown[t.seat] if len(t.shown) else 0)
    givers = 0
    for other in range(len(t.hands)):
        givers |= has(t.gave_to[other], seat) << other
    return not has(known, t.history[t.moves - 1]) and givers & ~(1 << t.seat) == 0


@kernel
def swapped(cards: Cards, swaps: Cards) -> Cards:
    """With the two copies changed round, of each card whose first is among the `swaps`."""
    differ = (cards ^ cards >> 1) & swaps
    return cards ^ differ ^ differ << 1


@kernel
def put_first(cards: Cards, swaps: Cards, alike: Cards) -> tuple[Cards, Cards]:
    """Of the pairs that are `alike` so far, let a copy that is alone in this set be the first."""
    differ = (cards ^ cards >> 1) & alike
    return swaps | differ & ~cards, alike ^ differ


@kernel
def _swaps_in(view: State) -> Cards:
    swaps, alike = 0, FIRST_COPIES
    for move in range(view.moves):
        is_card = view.history[move] < rules.about(view).cards
        swaps, alike = put_first(either(is_card, one_hot(view.history[move]), 0), swaps, alike)
    for seat in range(len(view.shown)):
        swaps, alike = put_first(view.shown[seat], swaps, alike)
    for seat in range(len(view.hands)):
        swaps, alike = put_first(view.hands[seat], swaps, alike)
    for seat in range(len(view.received)):
        swaps, alike = put_first(view.received[seat], swaps, alike)
    swaps, alike = put_first(view.face_up, swaps, alike)
    return put_first(view.taken_up, swaps, alike)[0]


@kernel
def renumber(view: State, kept: Cards) -> None:
    """So that two views differ only if they would with the copies unmarked. The `kept` cards keep their numbers."""
    swaps = _swaps_in(view) & ~firsts(kept)
    for move in range(view.moves):
        if 0 <= view.history[move] < rules.about(view).cards:
            view.history[move] = first(swapped(1 << view.history[move], swaps))
    for seat in range(len(view.hands)):
        view.hands[seat] = swapped(view.hands[seat], swaps)
        view.played[seat] = swapped(view.played[seat], swaps)
    for seat in range(len(view.taken)):
        view.taken[seat] = swapped(view.taken[seat], swaps)
    for seat in range(len(view.given)):
        view.given[seat] = swapped(view.given[seat], swaps)
        view.received[seat] = swapped(view.received[seat], swaps)
    for seat in range(len(view.shown)):
        view.shown[seat] = swapped(view.shown[seat], swaps)
    for digit in range(len(view.trick_digits)):
        view.trick_digits[digit] = swapped(view.trick_digits[digit], swaps)
    view.trick = swapped(view.trick, swaps)
    view.gone = swapped(view.gone, swaps)
    view.buried = swapped(view.buried, swaps)
    view.taken_up = swapped(view.taken_up, swaps)
    view.face_up = swapped(view.face_up, swaps)


@kernel
def latest_first(t: State) -> Cards:
    """The swaps after which each card's first copy has the higher number of trick."""
    swaps, alike = 0, FIRST_COPIES
    for digit in range(len(t.trick_digits) - 1 if rules.about(t).twins else -1, -1, -1):
        swaps, alike = put_first(t.trick_digits[digit], swaps, alike)
    return swaps
