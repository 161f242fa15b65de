"""Redealing what a seat cannot see, uniformly among the deals that fit its view.

We ask the rules. For each card played and each unseen card, could that move have been made had the seat held that card
too? With what was passed and shown, that gives each place the cards that it may have, and `shares` deals within those
or, with a stock, `drawing` does. In a *plain* game the moves prove no more than that. In any other, a sample is played
again from its deal, and is kept only if the seat would have seen just the same.

A view may also show more than its seat sees: cards in other hands, and the cards of hidden moves.
"""

from typing import Annotated

import numpy as np

from trickgym.envs.core import rules, twins
from trickgym.envs.core.chance import any_of, quick_draw, quick_word, word
from trickgym.envs.core.drawing import Slots, barred_from, doubt, fill_slots, plan_steps, survey_stock
from trickgym.envs.core.hiding import (
    BURIED,
    ON_THEIR_WAY,
    PLACES,
    UNDEALT,
    arrival_of,
    calls_made,
    forget_lengths,
    hide,
    is_play,
    is_secret,
    looks_like,
    place_of,
    undo,
)
from trickgym.envs.core.shares import Shares, count_ways, share
from trickgym.envs.core.state import HIDDEN, MOST_CHOICES, NOBODY, OVER, PLAYING, Cards, State
from trickgym.envs.core.tricks import is_legal, turn_of
from trickgym.envs.jit.bits import count, either, first, has, index, low_bits, one_hot
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.faults import fault
from trickgym.envs.jit.memory import assign, copy_of, require, stack
from trickgym.envs.jit.record import Array, Word

_MOST_TRIES = 2_000_000
_NO_DEAL = fault(
    "no deal could be found that fits a view. The rules may show a seat something that depends on hidden cards, or "
    "allow a move only with very rare ones; tg.check_game tells which"
)


class Sampler(Shares, Slots):
    dealt: Annotated[Array, np.int64, PLACES]  # the cards that each place is known to have been dealt
    ruled_out: Annotated[Array, np.int64, PLACES]  # by the moves of one replay
    replays: Word  # whether samples must be played again


SAMPLER = Sampler.dtype


@kernel
def cards_held(t: State, seat: int) -> int:
    """How many cards a seat holds, tokens included, which everyone can count."""
    held = t.hand_size - count(t.played[seat]) + (t.to_bury if seat == t.taker else 0)
    for move in range(min(t.moves, len(t.arrived))):
        if t.goes_to[move] >= 0:
            held += int(t.goes_to[move] == seat and t.arrived[move] != 0) - int(t.actors[move] == seat)
    for place in range(min(t.drawn, len(t.pile))):
        held += t.drawn_by[place] == seat
    return held


@routine
def _confine(s: Sampler, view: State, cards: Cards, holder: int, since: int) -> None:
    """These cards were in a place after that many moves, so they are still there or have been moved on from it."""
    places = 1 << holder
    for move in range(since, calls_made(view)):
        if view.goes_to[move] != NOBODY and has(places, view.actors[move]):
            if view.history[move] == HIDDEN:
                places |= 1 << place_of(view, move)
            else:
                cards &= ~(1 << view.history[move])
    for place in range(PLACES):
        s.allowed[place] &= either(has(places, place), -1, ~cards)


@kernel
def _confine_known_cards(s: Sampler, view: State) -> None:
    """Those that were shown, taken up or passed in plain sight, or whose deal is known."""
    for seat in range(len(view.hands)):
        if s.dealt[seat]:
            _confine(s, view, s.dealt[seat], seat, 0)
        if len(view.shown) and view.shown[seat]:
            _confine(s, view, view.shown[seat], seat, view.shown_at)
    kitty = view.face_up | s.dealt[UNDEALT]
    if view.taker != NOBODY and view.taken_up == one_hot(view.upcard) != 0:
        _confine(s, view, view.taken_up, view.taker, view.taken_at)
    elif view.taker != NOBODY and kitty:
        _confine(s, view, kitty, view.taker, view.taken_at)
        kitty = 0
    if kitty:
        _confine(s, view, kitty, UNDEALT, 0)
    for move in range(min(view.moves, len(view.arrived))):
        if view.history[move] != HIDDEN and view.arrived[move]:
            _confine(s, view, 1 << view.history[move], view.goes_to[move], view.arrived[move])


@kernel
def _survey(s: Sampler, view: State) -> bool:
    """The cards to deal, and each place's room."""
    lying = 0 if view.taken_up & one_hot(view.upcard) or rules.about(view).upcard == rules.THE_DEALERS else -1
    s.loose = low_bits(rules.about(view).cards) & rules.deck(view)
    s.loose &= ~(view.gone | view.buried | one_hot(view.upcard) & lying)
    for place in range(PLACES):
        s.room[place] = s.sure[place] = 0
        s.allowed[place] = -1
    for seat in range(len(view.hands)):
        s.room[seat] = cards_held(view, seat) - count(view.hands[seat])
        s.loose &= ~view.hands[seat]
    for move in range(calls_made(view)):
        if view.goes_to[move] != NOBODY and arrival_of(view, move) == 0:
            s.room[place_of(view, move)] += view.history[move] == HIDDEN
            s.loose &= ~one_hot(view.history[move])
    s.lengths = view.told if len(view.told_seat) else 0
    for fact in range(s.lengths):
        seat = view.told_seat[fact]
        s.length_place[fact] = seat
        s.length_cards[fact] = view.told_cards[fact]
        s.length[fact] = view.told_count[fact] - count(view.told_cards[fact] & (view.played[seat] | view.hands[seat]))
    _confine_known_cards(s, view)
    s.room[UNDEALT] = count(s.loose)
    fits = True
    for place in range(UNDEALT):
        s.room[UNDEALT] -= s.room[place]
        fits &= s.room[place] >= 0 and s.room[UNDEALT] >= 0
    return fits


@routine
def _forbidding(t: State, card: int, beside: Cards, doubtful: Cards) -> Cards:
    """Those of the doubtful cards that, added to a hand one at a time, would have forbidden this one."""
    forbidding = 0
    while doubtful:
        extra = 1 << first(doubtful)
        doubtful ^= extra
        t.hands[turn_of(t)] = beside | extra
        forbidding |= 0 if has(rules.playable(t), card) else extra
    return forbidding


@kernel
def _ruled_out_by(t: State, card: int, sure: Cards, doubtful: Cards) -> Cards:
    """Each card that would have forbidden this one, both by itself and beside all the cards that do not.

    A rule that more cards can loosen proves nothing, so the card must also be allowed with no doubtful ones.
    """
    hand = t.hands[turn_of(t)]
    cards = 0
    if _forbidding(t, card, sure | doubtful, 1 << card) and not _forbidding(t, card, sure, 1 << card):
        alone = _forbidding(t, card, sure, doubtful)
        cards = _forbidding(t, card, sure | doubtful & ~alone, alone)
    t.hands[turn_of(t)] = hand
    return cards


@kernel
def _question_a_card(s: Sampler, t: State, view: State, card: int) -> None:
    seat = turn_of(t)
    if len(t.pile) and s.open[seat]:
        doubtful = s.unknown & ~(t.gone | rules.known(t, seat) | 1 << card)
        doubt(s, t, seat, _ruled_out_by(t, card, t.hands[seat] & ~doubtful, doubtful))
    elif len(t.pile) == 0 and s.room[seat]:
        sure = t.hands[seat] & (view.played[seat] | view.hands[seat] | s.sure[seat])
        s.ruled_out[seat] |= _ruled_out_by(t, card, sure, s.loose & s.allowed[seat] & ~s.ruled_out[seat])


@kernel
def _question_a_discard(s: Sampler, t: State) -> None:
    """In a plain game, rule out the cards that could not have been put away, if all such moves agree on those."""
    hand = t.hands[t.seat]
    t.hands[t.seat] = hand | s.loose
    barred = s.loose & ~rules.legal(t)
    t.hands[t.seat] = hand
    if t.buried == 0:
        s.ruled_out[BURIED] = barred
    s.replays |= s.ruled_out[BURIED] != barred
    s.ruled_out[BURIED] &= barred


@kernel
def _lay_out(t: State, laid: Array) -> None:
    for seat in range(len(t.hands)):
        t.hands[seat] |= laid[seat]
    t.buried |= laid[BURIED]
    t.undealt = laid[UNDEALT]


@kernel
def _deal_afresh(s: Sampler, t: State, view: State, key: int) -> bool:
    """Make `t` a table as it may have been dealt, with a card for each hidden move."""
    assign(t, view)
    if len(view.pile):
        return fill_slots(s, t, key)
    laid = stack(np.int64, PLACES)
    if not share(s, key, laid):
        return False
    _lay_out(t, laid)
    return undo(t, laid[ON_THEIR_WAY], s.dealt[:], word(key, 0))


@kernel
def _is_counted_twice(s: Sampler, t: State, view: State, card: int) -> bool:
    """Whether the seat could as well have moved its other copy. If it could in every sample, that changes nothing."""
    copies = twins.copies_to_move(t, turn_of(t), card)
    return count(copies) == 2 and (copies & s.loose != 0 or view.taker != NOBODY or len(view.given) > 0)


@routine
def _replayed(s: Sampler, t: State, view: State, seat: int, key: int, is_questioning: bool) -> bool:
    """Make `t` a table with the view's moves. While questioning, its cards need not have been legal to play."""
    if not _deal_afresh(s, t, view, key):
        return False
    if view.hands_played > view.number:  # the hand is over, and is in the scores
        t.hands_played = view.number
        for other in range(len(t.hands)):
            t.scores[other] -= view.points[other]
    rules.begin(t)
    if is_questioning:
        s.ruled_out[:] = s.doubted[:] = 0
    for move in range(view.moves):
        number = t.history[move]
        if t.phase == OVER or turn_of(t) != view.actors[move] or (t.phase == PLAYING) != is_play(view, move):
            return False
        if not (is_questioning and t.phase == PLAYING):
            if not is_legal(t, rules.legal(t), twins.action_of_move(t, number)):
                return False
            if is_questioning and rules.about(t).is_plain and t.to_play == 0 and is_secret(view, move, seat):
                _question_a_discard(s, t)
        elif not has(t.hands[turn_of(t)], number):
            return False
        else:
            _question_a_card(s, t, view, number)
        is_twin = rules.about(t).twins and number < rules.about(t).cards and not is_questioning
        if is_twin and turn_of(t) != seat and _is_counted_twice(s, t, view, number) and quick_word(key, -99 - move) < 0:
            return False
        rules.apply(t, index(number - rules.first_action(t), MOST_CHOICES))
        if rules.about(t).twins and t.history[move] != number:
            return False
    t.hands_played = view.hands_played
    for other in range(len(t.hands)):
        t.scores[other] = view.scores[other]
    if view.told == 0:  # as in any view that 0.3.0 stored
        forget_lengths(t)
    if view.phase == OVER:
        t.seat = view.seat  # a batch may have given it to the caller, to be paid
    return True


@routine
def find(s: Sampler, t: State, view: State, seat: int, key: int, tries: int, is_questioning: bool) -> bool:
    """Make `t` a table that looks like the view, if that can be done in so many tries."""
    seen = copy_of(view)
    hide(seen, seat)
    for number in range(tries):
        if _replayed(s, t, view, seat, word(key, number), is_questioning) and looks_like(t, seen, seat):
            return True
    return False


@kernel
def _can_prepare_stock(s: Sampler, view: State, seat: int, tries: int) -> bool:
    survey_stock(s, view)
    if not (plan_steps(s, view) and find(s, copy_of(view), view, seat, 0, tries, True)):
        return False
    for slot in range(rules.about(view).cards):
        s.barred[slot] = s.doubted[slot]
    return plan_steps(s, view)


@routine
def can_prepare(s: Sampler, view: State, seat: int, tries: int) -> bool:
    """`prepare`, once `s.dealt` is filled in. Returns False if no deal seems to fit."""
    s.replays = not rules.about(view).is_plain or view.phase == OVER
    if len(view.pile):
        return _can_prepare_stock(s, view, seat, tries)
    if not (_survey(s, view) and count_ways(s)):
        return False
    if view.gone == 0 and s.room[BURIED] == 0:
        return True
    if not find(s, copy_of(view), view, seat, 0, tries, True):
        return False
    for place in range(PLACES):
        s.allowed[place] &= ~s.ruled_out[place]
    return count_ways(s)


@kernel
def prepare(s: Sampler, view: State, seat: int) -> None:
    """Work out, once for a view, what every sample of it needs."""
    s.dealt[:] = 0
    require(can_prepare(s, view, seat, _MOST_TRIES), _NO_DEAL)


@kernel
def _name_discards(t: State, key: int) -> None:
    """Give another seat's hidden moves their cards. Any that it has had may have come from a face-down kitty."""
    if t.taken_up == 0:
        t.taken_up = quick_draw(quick_word(key, -1), t.hands[t.taker] | t.played[t.taker] | t.buried, t.taken_count)
    unnamed = t.buried
    move = t.taken_at
    while unnamed:
        if t.history[move] == HIDDEN:
            t.history[move] = any_of(quick_word(key, move), unnamed)
            unnamed ^= 1 << t.history[move]
        move += 1


@kernel
def redeal(s: Sampler, t: State, seat: int, key: int) -> None:
    """Fill in a copy of the view that `s` was prepared for."""
    if s.replays:
        require(find(s, t, copy_of(t), seat, key, _MOST_TRIES, False), _NO_DEAL)
        return
    laid = stack(np.int64, PLACES)
    tries = 0
    while not share(s, key, laid):
        key = word(key, tries)
        tries += 1
        require(tries < _MOST_TRIES, _NO_DEAL)
    _lay_out(t, laid)
    if t.taker != NOBODY and t.taker != seat:
        _name_discards(t, quick_word(key, 0))


@kernel
def misplaced(t: State, seat: int) -> Cards:
    """The cards of the other hands that no sample of this seat's view would put there. There should be none."""
    s = stack(SAMPLER, 1)[0]
    view = copy_of(t)
    hide(view, seat)
    prepare(s, view, seat)
    cards = 0
    for other in range(len(t.hands)):
        if len(t.pile):
            cards |= barred_from(s, t, other)
        elif other != seat:
            may_hold = s.allowed[other] | s.sure[other] | view.hands[other]
            cards |= t.hands[other] & ~twins.with_twins(t, may_hold)
    return cards
