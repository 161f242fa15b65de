"""What a seat cannot see: erasing it, and undoing a hand to its deal."""

import numpy as np

from trickgym.envs.core import rules, twins
from trickgym.envs.core.chance import any_of, word
from trickgym.envs.core.state import HIDDEN, NO_CARD, NOBODY, PUT_AWAY, SEATS_IN_VOIDS, Cards, State
from trickgym.envs.core.tricks import dealt_to, is_dummy, move_of_card, places_from
from trickgym.envs.jit.bits import count, has, one_hot, prefer
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.memory import copy_of, stack, words_of
from trickgym.envs.jit.record import Array

# Where a card can be, if not in a hand.
BURIED, ON_THEIR_WAY, UNDEALT = range(SEATS_IN_VOIDS - 1, SEATS_IN_VOIDS + 2)
PLACES = UNDEALT + 1
# In a written history.
PADDING = -1
UNSEEN = -2


@kernel
def calls_made(t: State) -> int:
    """How many moves came before the first lead."""
    return t.moves if len(t.played_at) and t.gone == 0 else move_of_card(t, 0)


@kernel
def is_play(t: State, move: int) -> bool:
    """Whether that move was a card to a trick."""
    return move >= calls_made(t) and (len(t.played_at) == 0 or t.history[move] < rules.about(t).cards)


@kernel
def arrival_of(t: State, move: int) -> int:
    """How many moves had been made when that one's card was picked up, or 0."""
    return t.arrived[move] if len(t.arrived) else 0


@kernel
def place_of(t: State, move: int) -> int:
    """Where that move's card went."""
    if t.goes_to[move] == PUT_AWAY:
        return BURIED
    return t.goes_to[move] if arrival_of(t, move) else ON_THEIR_WAY


@kernel
def is_secret(t: State, move: int, seat: int) -> bool:
    """Whether another seat chose a card unseen, at a move before the play."""
    return t.goes_to[move] != NOBODY and t.actors[move] != seat


@kernel
def forget_lengths(t: State) -> None:
    """Those that have been announced."""
    t.told = 0
    for fact in range(len(t.told_seat)):
        t.told_seat[fact] = t.told_count[fact] = t.told_cards[fact] = 0


@kernel
def _hide_stock(t: State, seat: int) -> None:
    for other in range(len(t.dealt)):
        t.dealt[other] *= other == seat
    for place in range(len(t.pile)):
        card = t.pile[place]
        was_turned = card != HIDDEN and has(t.face_up, card) != 0 and t.seen_in[card] == NOBODY
        if not was_turned and (place >= t.drawn or t.drawn_by[place] != seat):
            t.pile[place] = HIDDEN


@kernel
def erase_unseen(t: State, seat: int) -> None:
    for other in range(len(t.hands)):
        if other != seat:
            t.hands[other] &= -1 if is_dummy(t, other) else rules.tokens(t)
            if len(t.given):
                t.given[other] = t.received[other] = 0
    for other in range(len(t.face_down)):
        t.face_down[other] = 0
    _hide_stock(t, seat)
    t.stream = t.luck = t.deals = t.undealt = 0
    for move in range(calls_made(t)):
        if is_secret(t, move, seat):
            t.history[move] = HIDDEN
    if seat != t.taker:
        t.buried = 0
        t.taken_up &= t.face_up | one_hot(t.upcard)
    rules.hide_fields(t, seat)
    moves = t.moves
    for move in range(len(t.history)):  # later ones are left over from earlier hands
        t.history[move] *= move < moves
        t.actors[move] *= move < moves


@kernel
def hide(t: State, seat: int) -> None:
    """Turn a table into the view of one seat or, for NOBODY, of an onlooker."""
    erase_unseen(t, seat)
    if rules.about(t).twins:
        twins.renumber(t, 0)


@kernel
def looks_like(t: State, view: State, seat: int) -> bool:
    seen = copy_of(t)
    hide(seen, seat)
    ours = words_of(seen)
    theirs = words_of(view)
    differences = 0
    for at in range(len(ours)):
        differences |= ours[at] ^ theirs[at]
    return differences == 0


@kernel
def write_history(t: State, seat: int, out: Array) -> None:
    """Write the hand's moves as `seat` saw them: pairs of the mover, counted from `seat`, and the action."""
    for entry in range(len(out)):
        out[entry] = PADDING
    for move in range(t.moves):
        out[2 * move] = places_from(seat, t.actors[move], len(t.hands))
        out[2 * move + 1] = twins.action_of_move(t, t.history[move])
    for move in range(calls_made(t)):
        if is_secret(t, move, seat):
            out[2 * move + 1] = UNSEEN


@kernel
def _take_back(t: State, seat: int, cards: Cards) -> bool:
    holds = t.hands[seat] & cards == cards
    t.hands[seat] &= ~cards
    return holds


@kernel
def _any_from(cards: Cards, dealt: Array, seat: int, origin: int, noise: int) -> int:
    """One of a seat's cards that may have come from another place."""
    return any_of(noise, prefer(prefer(cards, ~dealt[seat]), dealt[origin]))


@kernel
def _undo_arrivals(t: State, dealt: Array, moves: int, key: int) -> bool:
    """Take back what came into hands after that many moves: first the cards that are known, then any others."""
    fits = True
    has_taken = t.taker != NOBODY and t.taken_at == moves
    if has_taken:
        fits = _take_back(t, t.taker, t.taken_up)
    for is_hidden in (False, True):
        for move in range(moves if len(t.arrived) else 0):
            seat = t.goes_to[move]
            if t.arrived[move] == moves and (t.history[move] == HIDDEN) == is_hidden:
                if is_hidden:
                    cards = t.hands[seat] & (t.received[seat] or -1)
                    if cards == 0:
                        return False
                    t.history[move] = _any_from(cards, dealt, seat, t.actors[move], word(key, move))
                fits &= _take_back(t, seat, 1 << t.history[move])
    if has_taken:
        for card in range(count(t.taken_up), t.taken_count):
            if t.hands[t.taker] == 0:
                return False
            t.hands[t.taker] ^= 1 << _any_from(t.hands[t.taker], dealt, t.taker, UNDEALT, word(key, -1 - card))
    return fits


@routine
def undo(t: State, on_their_way: Cards, dealt: Array, key: int) -> bool:
    """Walk back to the deal. A hidden move becomes a random card of those that lie where it went.

    `on_their_way` are the hidden cards that are given and not picked up. `dealt` has the cards that each place is known
    to have been dealt. Returns False if a card is misplaced.
    """
    buried = t.buried
    for move in range(calls_made(t)):
        if t.goes_to[move] != NOBODY and t.history[move] != HIDDEN:
            buried &= ~(1 << t.history[move])
    for seat in range(len(t.hands)):
        t.hands[seat] = (dealt_to(t, seat) | t.played[seat]) & ~rules.tokens(t)
    for moves in range(calls_made(t), -1, -1):
        if not _undo_arrivals(t, dealt, moves, word(key, moves)):
            return False
        move = moves - 1
        if move >= 0 and t.goes_to[move] != NOBODY:
            if t.history[move] == HIDDEN:
                heap = buried if t.goes_to[move] == PUT_AWAY else on_their_way
                t.history[move] = any_of(word(key, -moves), prefer(heap, dealt[t.actors[move]]))
            card = 1 << t.history[move]
            buried &= ~card
            on_their_way &= ~card
            t.hands[t.actors[move]] |= card
    for seat in range(len(t.hands)):
        if dealt[seat] & ~t.hands[seat] or dealt[UNDEALT] & t.hands[seat]:
            return False
    return rules.about(t).upcard != rules.THE_DEALERS or has(t.hands[t.dealer], t.upcard) != 0


@kernel
def undeal(t: State) -> None:
    """Give every seat of a whole table back the cards that it was dealt."""
    if len(t.pile):
        for seat in range(len(t.hands)):
            t.hands[seat] = t.dealt[seat]
        t.upcard = t.pile[len(t.pile) - 1] if rules.about(t).upcard else NO_CARD
        return
    if len(t.given):
        nothing = stack(np.int64, PLACES)
        nothing[:] = 0
        undo(t, 0, nothing, 0)
        return
    for seat in range(len(t.hands)):
        t.hands[seat] = (dealt_to(t, seat) | t.played[seat]) & ~rules.tokens(t)
    if t.taker != NOBODY:
        t.hands[t.taker] = (t.hands[t.taker] | t.buried) & ~t.taken_up


@kernel
def rewind(t: State) -> None:
    """Go back to the deal. The history's entries stay in place, to be played again."""
    undeal(t)
    rules.begin(t)
