"""The compiled entry points that find whole hands to fit one that is partly known.

`dealt` has the cards that each place is known to have been dealt, and `moves` has HIDDEN for an unknown card.
"""

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, draw_many, word
from trickgym.envs.core.hiding import PLACES, calls_made, hide
from trickgym.envs.core.sampling import SAMPLER, can_prepare, find
from trickgym.envs.core.state import HIDDEN, NOBODY, OVER, PLAYING, PUT_AWAY, Cards, State
from trickgym.envs.core.tricks import is_legal, make_move
from trickgym.envs.jit.bits import count, has, low_bits, one_hot, prefer
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import assign, stack
from trickgym.envs.jit.record import Array

_MOST_TRIES = 200_000


@kernel
def _swapped(cards: Cards, both: Cards) -> Cards:
    return cards ^ both if count(cards & both) == 1 else cards


@kernel
def _bring(t: State, card: int, known: Cards, noise: int) -> bool:
    """Put a card in the hand of the seat to act, by changing it with one there. Returns False if it is out of reach."""
    if has(t.hands[t.seat], card):
        return True
    hand = t.hands[t.seat] & ~rules.tokens(t)
    reach = t.undealt | t.buried
    for seat in range(len(t.hands)):
        reach |= t.hands[seat] & ~rules.tokens(t)
    if hand == 0 or not has(reach, card):
        return False
    other = any_of(noise, prefer(hand, ~known))
    both = 1 << card | 1 << other
    for seat in range(len(t.hands)):
        t.hands[seat] = _swapped(t.hands[seat], both)
    t.buried = _swapped(t.buried, both)
    t.undealt = _swapped(t.undealt, both)
    for move in range(calls_made(t)):
        if t.goes_to[move] == PUT_AWAY and t.history[move] == card:
            t.history[move] = other
    return True


@kernel
def _follow(t: State, action: int, known: Cards, noise: int) -> bool:
    """Make a move. A call must be legal, but any card will do."""
    choices = rules.legal(t)
    if t.phase == OVER or rules.first_action(t) or choices & t.hands[t.seat] == 0:
        fits = is_legal(t, choices, action)
    elif action == HIDDEN:
        fits = t.phase != PLAYING
        action = any_of(noise, choices)
    else:
        fits = action < 64 and _bring(t, action, known, noise)
    if fits:
        make_move(t, action)
    return fits


@Entry
def follow_hands(first: Array, dealt: Array, moves: Array, views: Array, fits: Array) -> None:
    """Make the moves after many deals like the `first`, to see what an onlooker might have seen.

    Each view keeps the cards of the secret moves that are known. Not every one is of a hand that can be played.
    """
    known = one_hot(first[0].upcard)
    for place in range(PLACES):
        known |= dealt[place]
    for i in range(len(views)):
        assign(views[i], first[0])
        t = views[i]
        left = low_bits(rules.about(t).cards) & rules.deck(t) & ~known
        for seat in range(len(t.hands)):
            t.hands[seat] = dealt[seat] | draw_many(word(i, seat), left, t.hand_size - count(dealt[seat]))
            left &= ~t.hands[seat]
        rules.begin(t)
        fits[i] = True
        for move in range(len(moves)):
            fits[i] = fits[i] and _follow(t, moves[move], known, word(i, -1 - move))
        hide(t, NOBODY)
        for move in range(calls_made(t)):
            t.history[move] = moves[move]
            t.buried |= one_hot(moves[move]) if t.goes_to[move] == PUT_AWAY else 0


@Entry
def complete_hands(views: Array, dealt: Array, seed: int, worlds: Array) -> bool:
    """Fill `worlds` with hands that fit the one onlooker's view, if any are found."""
    sampler = stack(SAMPLER, 1)[0]
    for place in range(PLACES):
        sampler.dealt[place] = dealt[place]
    if not can_prepare(sampler, views[0], NOBODY, _MOST_TRIES):
        return False
    for i in range(len(worlds)):
        if not find(sampler, worlds[i], views[0], NOBODY, word(seed, i), _MOST_TRIES * (1 if i == 0 else 100), False):
            return False
    return True
