"""The compiled entry points that find whole hands to fit one that is partly known.

`dealt` has the cards that each place is known to have been dealt, and `moves` and a stock have HIDDEN
for an unknown card.
"""

from trickgym.envs.core import counters, rules, twins
from trickgym.envs.core.chance import any_of, draw_many, word
from trickgym.envs.core.hiding import PLACES, calls_made, erase_unseen
from trickgym.envs.core.sampling import SAMPLER, can_prepare, find
from trickgym.envs.core.state import HIDDEN, MOST_CHOICES, NOBODY, OVER, PLAYING, PUT_AWAY, Cards, State
from trickgym.envs.core.tricks import is_dummy, is_legal, make_move, turn_of, wants_a_call
from trickgym.envs.jit.bits import count, first, low_bits, one_hot, prefer
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import assign, copy_of, stack
from trickgym.envs.jit.record import Array

_MOST_TRIES = 200_000


@kernel
def _swapped(cards: Cards, both: Cards) -> Cards:
    return cards ^ both if count(cards & both) == 1 else cards


@kernel
def _bring(t: State, card: int, known: Cards, noise: int) -> bool:
    """Put a card in the hand whose turn it is, by changing it with one there. Returns False if it is out of reach."""
    copies = twins.with_twins(t, 1 << card)
    if t.hands[turn_of(t)] & copies:
        return True
    hand = t.hands[turn_of(t)] & ~rules.tokens(t)
    reach = t.undealt | t.buried
    for seat in range(len(t.hands)):
        reach |= t.hands[seat] & ~rules.tokens(t)
    if hand == 0 or reach & copies == 0:
        return False
    card = first(prefer(reach & copies, ~known))
    other = any_of(noise, prefer(hand, ~(known | rules.known(t, t.seat))))
    both = 1 << card | 1 << other
    for seat in range(len(t.hands)):
        t.hands[seat] = _swapped(t.hands[seat], both)
        if is_dummy(t, seat):
            t.shown[seat] = _swapped(t.shown[seat], both)
    t.buried = _swapped(t.buried, both)
    t.undealt = _swapped(t.undealt, both)
    for move in range(calls_made(t)):
        if t.goes_to[move] == PUT_AWAY and t.history[move] == card:
            t.history[move] = other
    for place in range(len(t.pile)):
        t.pile[place] = first(_swapped(1 << t.pile[place], both))
    return True


@kernel
def _follow(t: State, number: int, known: Cards, noise: int) -> bool:
    """Make a move. A call must be legal, but any card will do."""
    choices = rules.legal(t)
    if t.phase == OVER or wants_a_call(t, choices):
        fits = is_legal(t, choices, twins.action_of_move(t, number))
    elif number == HIDDEN:
        fits = t.phase != PLAYING
        number = any_of(noise, choices)
    else:
        fits = number < MOST_CHOICES and _bring(t, number, known, noise)
    if fits:
        make_move(t, twins.action_of_move(t, number))
    return fits


@kernel
def _deal_around(t: State, dealt: Array, known: Cards, key: int) -> None:
    left = low_bits(rules.about(t).cards) & rules.deck(t) & ~known
    for seat in range(len(t.hands)):
        t.hands[seat] = dealt[seat] | draw_many(word(key, seat), left, t.hand_size - count(dealt[seat]))
        left &= ~t.hands[seat]
    for place in range(len(t.pile)):
        if t.pile[place] == HIDDEN:
            t.pile[place] = any_of(word(word(key, counters.STOCK), place), left)
            left ^= 1 << t.pile[place]


@Entry
def follow_hands(start: Array, dealt: Array, moves: Array, views: Array, fits: Array) -> None:
    """Make the moves after many deals like that at the `start`, to see what an onlooker might have seen.

    Each view keeps what is known of the secret moves and of a stock, and the numbers that `dealt` gives twins. Not
    every one is of a hand that can be played.
    """
    known = one_hot(start[0].upcard)
    for place in range(PLACES):
        known |= dealt[place]
    for place in range(len(start[0].pile)):
        known |= one_hot(start[0].pile[place])
    for i in range(len(views)):
        whole = copy_of(start[0])
        _deal_around(whole, dealt, known, i)
        rules.begin(whole)
        fits[i] = True
        for move in range(len(moves)):
            fits[i] = fits[i] and _follow(whole, moves[move], known, word(i, -1 - move))
        assign(views[i], whole)
        t = views[i]
        erase_unseen(t, NOBODY)
        for move in range(calls_made(t)):
            if moves[move] != HIDDEN:
                is_other_copy = rules.about(t).twins and whole.history[move] == moves[move] ^ 1
                t.history[move] = moves[move] ^ is_other_copy
                t.buried |= one_hot(t.history[move]) if t.goes_to[move] == PUT_AWAY else 0
        if rules.about(t).twins:
            twins.renumber(t, known)
        for seat in range(len(t.dealt)):
            t.dealt[seat] = dealt[seat]
        for place in range(len(t.pile)):
            t.pile[place] = t.pile[place] if start[0].pile[place] == HIDDEN else start[0].pile[place]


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
