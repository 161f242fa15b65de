"""Sharing cards uniformly among places, each of which has room for so many and may have only some.

A table counts the ways to fill the places, one card at a time, and a sample walks it. The cards that can go anywhere
come last, and are simply shuffled.
"""

from typing import Annotated

import numpy as np

from trickgym.envs.core.chance import fraction, quick_draw, quick_word
from trickgym.envs.core.hiding import PLACES
from trickgym.envs.core.state import MOST_CARDS_IN_A_DECK, Cards
from trickgym.envs.jit.bits import count, either, first, has, index
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, Record, Word

MOST_LENGTHS = 32
_PARTS = PLACES + 1  # of a tally, at most
_MOST_TALLIES = 1 << 16
_ANY = -1


class Shares(Record):
    # What is asked for.
    loose: Word  # the cards to share
    allowed: Annotated[Array, np.int64, PLACES]  # those that each place may have
    room: Annotated[Array, np.int64, PLACES]  # for how many
    sure: Annotated[Array, np.int64, PLACES]  # those that it has already
    lengths: Word  # how many of these there are: a place has exactly so many of some cards, with its sure ones
    length_place: Annotated[Array, np.int64, MOST_LENGTHS]
    length_cards: Annotated[Array, np.int64, MOST_LENGTHS]
    length: Annotated[Array, np.int64, MOST_LENGTHS]

    # A tally is the room that is left in each bound place and, last, in all the free ones together.
    bound: Annotated[Array, np.int64, PLACES]
    bound_places: Word
    free: Word  # one bit for each that has room
    may_have: Annotated[Array, np.int64, _PARTS]
    limits: Annotated[Array, np.int64, _PARTS]
    floors: Annotated[Array, np.int64, _PARTS]  # the room that is sure to be left for the cards that go anywhere
    strides: Annotated[Array, np.int64, _PARTS + 1]
    anywhere: Word  # the cards that no bound place tells apart
    cards: Annotated[Array, np.int8, MOST_CARDS_IN_A_DECK]  # with room for `n` left, the next is number `n - 1`
    open_to: Annotated[Array, np.int16, MOST_CARDS_IN_A_DECK]  # the parts that may have each of those
    due: Annotated[Array, np.int8, MOST_CARDS_IN_A_DECK + 1, _PARTS]  # the room that each part must have left then
    chances: Annotated[Array, np.float32, _MOST_TALLIES]  # that a free shuffle of the cards left would fit


@kernel
def _place_sure_cards(s: Shares) -> bool:
    """Those that can go to only one place."""
    once = twice = 0
    for place in range(PLACES):
        s.allowed[place] &= either(s.room[place], -1, s.sure[place])
        twice |= once & s.allowed[place]
        once |= s.allowed[place]
    fits = s.loose & ~once == 0
    for place in range(PLACES):
        sure = s.loose & s.allowed[place] & ~twice
        s.sure[place] |= sure
        s.room[place] -= count(sure)
        s.loose ^= sure
        fits &= s.room[place] >= 0
    return fits


@kernel
def _bind_places(s: Shares) -> None:
    """As many as the table holds, tightest first."""
    tightness = stack(np.int64, PLACES)
    s.free = 0
    for place in range(PLACES):
        tightness[place] = count(s.loose & ~s.allowed[place])
        s.free |= (s.room[place] > 0) << place
    for fact in range(s.lengths):
        tightness[s.length_place[fact]] += MOST_CARDS_IN_A_DECK
    size = 1
    rest = count(s.loose)
    bound = 0
    while True:
        tightest = most = 0
        for place in range(PLACES):
            is_held = size * (s.room[place] + 1) * (rest - s.room[place] + 1) <= _MOST_TALLIES
            if has(s.free, place) and is_held and tightness[place] > most:
                tightest = place
                most = tightness[place]
        s.limits[bound] = s.room[tightest] if most else rest
        s.may_have[bound] = s.allowed[tightest] if most else -1
        size *= s.limits[bound] + 1
        if most == 0:
            break
        s.bound[bound] = tightest
        s.free ^= 1 << tightest
        rest -= s.room[tightest]
        bound += 1
    s.bound_places = bound


@kernel
def _list_cards(s: Shares, left: Cards, cards: Cards) -> Cards:
    """Let these be the next to be placed, of those that are left. Returns the rest."""
    cards &= left
    while cards:
        parts = 0
        for part in range(s.bound_places + 1):
            parts |= has(s.may_have[part], first(cards)) << part
        s.cards[count(left) - 1] = first(cards)
        s.open_to[count(left) - 1] = parts
        left ^= 1 << first(cards)
        cards &= cards - 1
    return left


@kernel
def _order_cards(s: Shares) -> None:
    """Those of known lengths come first, a set at a time, so that a place's room after each is known too."""
    left = s.loose
    if s.lengths:
        s.due[:] = _ANY
        for part in range(s.bound_places):
            s.due[count(left), part] = s.limits[part]
    for fact in range(s.lengths):
        cards = s.length_cards[fact] & s.loose
        if cards and cards & ~left == 0:
            before = count(left)
            left = _list_cards(s, left, cards)
            for alike in range(s.lengths):
                for part in range(s.bound_places):
                    place = s.bound[part]
                    is_its_own = s.length_place[alike] == place and s.length_cards[alike] & s.loose == cards
                    room = s.due[before, part] - s.length[alike] + count(s.length_cards[alike] & s.sure[place])
                    if is_its_own and 0 <= room <= s.due[before, part]:
                        s.due[count(left), part] = room
    for part in range(s.bound_places):
        left = _list_cards(s, left, ~s.may_have[part])
    s.anywhere = left


@kernel
def _weight(s: Shares, tally: int, part: int, room: int) -> float:
    """Of giving the next card to one part of a tally, which may have it."""
    may = room > s.floors[part]
    weight: float = s.chances[index(either(may, tally - s.strides[part], 0), _MOST_TALLIES)] * (room * may)
    return weight


@kernel
def _fill_table(s: Shares) -> None:
    room = stack(np.int64, _PARTS)
    total = -1
    s.strides[0] = 1
    for part in range(s.bound_places + 1):
        most = min(s.limits[part], count(s.may_have[part] & s.loose & ~s.anywhere))
        room[part] = s.floors[part] = s.limits[part] - most
        s.strides[part + 1] = s.strides[part] * (most + 1)
        total += room[part]
    room[0] -= 1
    s.chances[0] = 0
    shuffled = count(s.anywhere)
    for tally in range(s.strides[s.bound_places + 1]):
        part = 0
        while room[part] == s.limits[part]:
            total -= room[part] - s.floors[part]
            room[part] = s.floors[part]
            part += 1
        room[part] += 1
        total += 1
        chance = 1.0
        if total > shuffled:
            chance = 0.0
            for part in range(s.bound_places + 1):
                chance += _weight(s, tally, part, room[part]) * has(s.open_to[total - 1], part)
            chance /= total
        for part in range(s.bound_places if s.lengths else 0):
            chance *= s.due[total, part] == _ANY or s.due[total, part] == room[part]
        s.chances[tally] = chance


@routine
def count_ways(s: Shares) -> bool:
    """Make ready for `share`. Returns False if the cards plainly cannot be shared so."""
    if not _place_sure_cards(s):
        return False
    _bind_places(s)
    _order_cards(s)
    _fill_table(s)
    fits: bool = s.chances[s.strides[s.bound_places + 1] - 1] > 0
    return fits


@kernel
def _walk(s: Shares, key: int, room: Array, taken: Array) -> None:
    """Give each part its share of the cards that cannot go just anywhere."""
    tally = s.strides[s.bound_places + 1] - 1
    for total in range(count(s.loose), count(s.anywhere), -1):
        card = s.cards[total - 1]
        target = fraction(quick_word(key, total)) * s.chances[tally] * total
        chosen = 0
        parts = s.open_to[index(total - 1, MOST_CARDS_IN_A_DECK)]
        while parts:
            part = index(first(parts), _PARTS)
            parts &= parts - 1
            weight = _weight(s, tally, part, room[part])
            chosen = either((target >= 0) & (weight > 0), part, chosen)
            target -= weight
        chosen = index(chosen, _PARTS)
        room[chosen] -= 1
        tally -= s.strides[chosen]
        taken[chosen] |= 1 << card


@routine
def share(s: Shares, key: int, laid: Array) -> bool:
    """Write each place's cards. Returns False if one that was not bound has got a card that it cannot have."""
    room = stack(np.int64, _PARTS)
    taken = stack(np.int64, _PARTS)
    for place in range(PLACES):
        laid[place] = s.sure[place]
    for part in range(s.bound_places + 1):
        room[part] = s.limits[part]
        taken[part] = 0
    _walk(s, key, room, taken)
    left = s.anywhere
    for part in range(s.bound_places):
        cards = quick_draw(quick_word(key, -1 - part), left, room[part])
        laid[s.bound[part]] |= taken[part] | cards
        left ^= cards
    left |= taken[s.bound_places]
    places = s.free
    while places:
        place = first(places)
        places &= places - 1
        cards = quick_draw(quick_word(key, -1 - _PARTS - place), left, s.room[place])
        if cards & ~s.allowed[place]:
            return False
        laid[place] |= cards
        left ^= cards
    return True
