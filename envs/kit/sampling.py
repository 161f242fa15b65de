"""Redealing what a seat cannot see, uniformly, under rules that we have never seen.

We ask the rules. For each card played and each unseen card, could that move have been made had the seat held that card
too? With what was passed and shown, that gives each place the cards that it may have. A table counts the ways to fill
the places so, one card at a time, and a sample walks it. The sample is then undone to its deal and played again through
the rules, and is kept only if the seat would have seen just the same. So the limits only save time.
"""

from typing import Annotated, Any

import numpy as np

from trickgym.envs.core import rules, sampling
from trickgym.envs.core.chance import draw_many, fraction, quick_word, word
from trickgym.envs.core.hiding import calls_made, hide
from trickgym.envs.core.numbering import deck_of
from trickgym.envs.core.state import HIDDEN, MOST_CARDS_IN_A_DECK, NOBODY, OVER, PLAYING, SEATS_IN_VOIDS, Cards
from trickgym.envs.core.tricks import is_legal, make_move
from trickgym.envs.jit.bits import count, either, first, has, one_hot
from trickgym.envs.jit.compile import implements, kernel, routine
from trickgym.envs.jit.faults import fault
from trickgym.envs.jit.memory import assign, copy_of, require, stack, words_of
from trickgym.envs.jit.record import Array, Record, Word
from trickgym.envs.kit import hooks
from trickgym.envs.kit.exchanges import PUT_AWAY, KitState, cards_held
from trickgym.envs.kit.hiding import undo

# The places that are not hands.
BURIED, ON_THEIR_WAY, UNDEALT = range(SEATS_IN_VOIDS - 1, SEATS_IN_VOIDS + 2)
_PLACES = UNDEALT + 1
_PARTS = _PLACES + 1  # of a tally, at most
_MOST_TALLIES = 1 << 16
_MOST_TRIES = 2_000_000
_NO_DEAL = fault(
    "no deal could be found that fits a view. The rules may show a seat something that depends on hidden cards, or "
    "allow a move only with very rare ones; tg.check_game tells which"
)


class Sampler(Record):
    allowed: Annotated[Array, np.int64, _PLACES]  # the cards that each place may have
    sure: Annotated[Array, np.int64, _PLACES]  # those that can be nowhere else
    room: Annotated[Array, np.int64, _PLACES]  # for how many more
    ruled_out: Annotated[Array, np.int64, _PLACES]  # by the moves of one replay
    loose: Word  # the cards that are not sure

    # A tally is the room that is left in each bound place and, last, in all the others together.
    bound: Annotated[Array, np.int64, _PLACES]
    bound_places: Word
    free: Word  # the others, one bit each
    may_have: Annotated[Array, np.int64, _PARTS]
    limits: Annotated[Array, np.int64, _PARTS]
    strides: Annotated[Array, np.int64, _PARTS + 1]
    cards: Annotated[Array, np.int8, MOST_CARDS_IN_A_DECK]  # with room for `n` left, the next is number `n - 1`
    chances: Annotated[Array, np.float32, _MOST_TALLIES]  # that a free shuffle of the cards left would fit


_SAMPLER = Sampler.dtype


@implements(sampling.sampler_for, KitState)
def _sampler_for(t: KitState) -> Any:
    return _SAMPLER


@kernel
def _place_of(view: KitState, move: int) -> int:
    if view.goes_to[move] == PUT_AWAY:
        return BURIED
    return view.goes_to[move] if view.arrived[move] else ON_THEIR_WAY


@routine
def _confine(s: Sampler, view: KitState, cards: Cards, holder: int, since: int) -> None:
    """These cards were in a place after that many moves, so they are still there or have been moved on from it."""
    places = 1 << holder
    for move in range(since, calls_made(view)):
        if view.goes_to[move] != NOBODY and has(places, view.actors[move]):
            places |= 1 << _place_of(view, move)
    for place in range(_PLACES):
        s.allowed[place] &= either(has(places, place), -1, ~cards)


@kernel
def _survey(s: Sampler, view: KitState, seat: int) -> None:
    """Each place's room, and what passing and showing say of its cards."""
    lying = 0 if view.taken_up & one_hot(view.upcard) or hooks.about(view).upcard == hooks.THE_DEALERS else -1
    hidden = deck_of(view) & ~(view.hands[seat] | view.gone | view.buried | one_hot(view.upcard) & lying)
    for place in range(_PLACES):
        s.room[place] = s.sure[place] = 0
        s.allowed[place] = -1
    for other in range(len(view.hands)):
        s.room[other] = 0 if other == seat else cards_held(view, other) - count(view.hands[other])
        _confine(s, view, view.shown[other], other, view.shown_at)
    if view.taker == NOBODY or view.taken_up == one_hot(view.upcard):
        _confine(s, view, view.face_up, UNDEALT, 0)
    for move in range(calls_made(view)):
        if view.history[move] == HIDDEN and view.arrived[move] == 0:
            s.room[_place_of(view, move)] += 1
        elif view.history[move] != HIDDEN and view.goes_to[move] >= 0:
            card = 1 << view.history[move]
            if view.arrived[move]:
                _confine(s, view, card, view.goes_to[move], view.arrived[move])
            else:
                hidden &= ~card
    spare = count(hidden)
    for place in range(UNDEALT):
        require(s.room[place] >= 0, _NO_DEAL)
        spare -= s.room[place]
    require(spare >= 0, _NO_DEAL)
    s.room[UNDEALT] = spare
    s.loose = hidden


@routine
def _count_ways(s: Sampler) -> None:
    """Place the cards that can go to only one place. Then bind as many places as the table holds, tightest first."""
    once = twice = 0
    for place in range(_PLACES):
        s.allowed[place] &= either(s.room[place], -1, s.sure[place])
        twice |= once & s.allowed[place]
        once |= s.allowed[place]
    for place in range(_PLACES):
        sure = s.loose & s.allowed[place] & ~twice
        s.sure[place] |= sure
        s.room[place] -= count(sure)
        s.loose ^= sure
        require(s.room[place] >= 0, _NO_DEAL)
    s.free = (1 << _PLACES) - 1
    s.strides[0] = 1
    rest = count(s.loose)
    bound = 0
    while True:
        tightest = excluded = 0
        for place in range(_PLACES):
            size = s.strides[bound] * (s.room[place] + 1) * (rest - s.room[place] + 1)
            if has(s.free, place) and s.room[place] and size <= _MOST_TALLIES:  # noqa: SIM102
                if count(s.loose & ~s.allowed[place]) > excluded:
                    tightest = place
                    excluded = count(s.loose & ~s.allowed[place])
        s.limits[bound] = s.room[tightest] if excluded else rest
        s.may_have[bound] = s.allowed[tightest] if excluded else -1
        s.strides[bound + 1] = s.strides[bound] * (s.limits[bound] + 1)
        if excluded == 0:
            break
        s.bound[bound] = tightest
        s.free ^= 1 << tightest
        rest -= s.room[tightest]
        bound += 1
    s.bound_places = bound
    _fill(s)


@kernel
def _fill(s: Sampler) -> None:
    left = s.loose
    for number in range(count(s.loose)):
        s.cards[number] = first(left)
        left ^= 1 << first(left)
    room = stack(np.int64, _PARTS)
    room[:] = 0
    total = 0
    s.chances[0] = 1
    for tally in range(1, s.strides[s.bound_places + 1]):
        part = 0
        while room[part] == s.limits[part]:
            total -= room[part]
            room[part] = 0
            part += 1
        room[part] += 1
        total += 1
        chance = 0.0
        for part in range(s.bound_places + 1):
            chance += _weight(s, tally, part, room[part], s.cards[total - 1])
        s.chances[tally] = chance / total


@kernel
def _weight(s: Sampler, tally: int, part: int, room: int, card: int) -> float:
    """Of giving the next card to one part of a tally."""
    weight: float = s.chances[either(room, tally - s.strides[part], 0)] * (room * has(s.may_have[part], card))
    return weight


@routine
def _lay_out(s: Sampler, key: int, laid: Array) -> bool:
    """Share the cards among the places. One that was not bound may get a card that it cannot have."""
    room = stack(np.int64, _PARTS)
    left = s.loose
    for place in range(_PLACES):
        laid[place] = s.sure[place]
        room[place] = s.limits[place]
    room[_PLACES] = s.limits[_PLACES]
    tally = s.strides[s.bound_places + 1] - 1
    require(s.chances[tally] > 0, _NO_DEAL)
    for total in range(count(s.loose) if s.bound_places else 0, 0, -1):
        card = s.cards[total - 1]
        target = fraction(quick_word(key, total)) * s.chances[tally] * total
        chosen = 0
        for part in range(s.bound_places + 1):
            weight = _weight(s, tally, part, room[part], card)
            chosen = either((target >= 0) & (weight > 0), part, chosen)
            target -= weight
        room[chosen] -= 1
        tally -= s.strides[chosen]
        if chosen < s.bound_places:
            laid[s.bound[chosen]] |= 1 << card
            left ^= 1 << card
    for place in range(_PLACES):
        if has(s.free, place) and s.room[place]:
            cards = draw_many(word(key, -1 - place), left, s.room[place])
            if cards & ~s.allowed[place]:
                return False
            laid[place] |= cards
            left ^= cards
    return True


@routine
def _forbidding(t: KitState, card: int, beside: Cards, doubtful: Cards) -> Cards:
    """Those of the doubtful cards that, added to a hand one at a time, would have forbidden this one."""
    forbidding = 0
    while doubtful:
        extra = 1 << first(doubtful)
        doubtful ^= extra
        t.hands[t.seat] = beside | extra
        forbidding |= 0 if has(hooks.playable(t), card) else extra
    return forbidding


@kernel
def _question_the_rules(s: Sampler, t: KitState, view: KitState, card: int) -> None:
    """Rule out each card that would have forbidden this one, both by itself and beside all the cards that do not.

    A rule that more cards can loosen proves nothing, so the card must also be allowed with no doubtful ones.
    """
    seat = t.seat
    hand = t.hands[seat]
    sure = hand & (view.played[seat] | s.sure[seat] | rules.tokens(t))
    doubtful = s.loose & s.allowed[seat]
    if _forbidding(t, card, sure | doubtful, 1 << card) and not _forbidding(t, card, sure, 1 << card):
        alone = _forbidding(t, card, sure, doubtful)
        s.ruled_out[seat] |= _forbidding(t, card, sure | doubtful & ~alone, alone)
    t.hands[seat] = hand


@routine
def _try(s: Sampler, t: KitState, view: KitState, seat: int, key: int, is_questioning: bool) -> bool:
    """Make `t` a table that looks like the view. While questioning, its cards need not have been legal to play."""
    laid = stack(np.int64, _PLACES)
    if not _lay_out(s, key, laid):
        return False
    assign(t, view)
    for other in range(len(t.hands)):
        t.hands[other] |= laid[other]
    t.buried |= laid[BURIED]
    if not undo(t, laid[ON_THEIR_WAY], word(key, 0)):
        return False
    if view.hands_played > view.number:  # the hand is over, and is in the scores
        t.hands_played = view.number
        for other in range(len(t.hands)):
            t.scores[other] -= view.points[other]
    rules.begin(t)
    s.ruled_out[:] = 0
    for move in range(view.moves):
        action = t.history[move]
        if t.phase == OVER or t.seat != view.actors[move] or (t.phase == PLAYING) != (move >= calls_made(view)):
            return False
        if not (is_questioning and t.phase == PLAYING):
            if not is_legal(t, rules.legal(t), action):
                return False
        elif not has(t.hands[t.seat], action):
            return False
        elif s.room[t.seat]:
            _question_the_rules(s, t, view, action)
        make_move(t, action)
    t.hands_played = view.hands_played
    for other in range(len(t.hands)):
        t.scores[other] = view.scores[other]
    if view.phase == OVER:
        t.seat = view.seat  # a batch may have given it to the caller, to be paid
    seen = copy_of(t)
    hide(seen, seat)
    ours = words_of(seen)
    theirs = words_of(view)
    differences = 0
    for at in range(len(ours)):
        differences |= ours[at] ^ theirs[at]
    return differences == 0


@kernel
def _find(s: Sampler, t: KitState, view: KitState, seat: int, key: int, is_questioning: bool) -> None:
    tries = 0
    while not _try(s, t, view, seat, word(key, tries), is_questioning):
        tries += 1
        require(tries < _MOST_TRIES, _NO_DEAL)


@implements(sampling.prepare, Sampler)
def _prepare(s: Sampler, view: KitState, seat: int) -> bool:
    _survey(s, view, seat)
    _count_ways(s)
    if view.gone & ~view.played[seat]:
        _find(s, copy_of(view), view, seat, 0, True)
        for place in range(_PLACES):
            s.allowed[place] &= ~s.ruled_out[place]
        _count_ways(s)
    return True


@implements(sampling.redeal, Sampler)
def _redeal(s: Sampler, t: KitState, seat: int, key: int) -> None:
    view = copy_of(t)
    streams = t.stream, t.luck, t.deals
    view.stream = view.luck = view.deals = 0
    _find(s, t, view, seat, key, False)
    t.stream, t.luck, t.deals = streams


@kernel
def misplaced(t: KitState, seat: int) -> Cards:
    """The cards of the other hands that no sample of this seat's view would put there. There should be none."""
    s = stack(_SAMPLER, 1)[0]
    view = copy_of(t)
    hide(view, seat)
    sampling.prepare(s, view, seat)
    cards = 0
    for other in range(len(t.hands)):
        cards |= either(other == seat, 0, t.hands[other] & ~(s.allowed[other] | s.sure[other] | rules.tokens(t)))
    return cards
