"""The features: a position as a seat sees it, in the numbering of `numbering`. One encoder serves every game."""

import functools
import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from trickgym.envs.core import hints, rules
from trickgym.envs.core.layout import (
    FLAG,
    WORD,
    Coding,
    Field,
    Layout,
    Sizes,
    Slot,
    clear,
    exactly,
    expand,
    level,
    one_of,
    put,
    put_bits,
    set_of,
    thermometer,
)
from trickgym.envs.core.numbering import (
    END_BITS,
    SUIT_BITS,
    Numbering,
    by_rank,
    deck_of,
    elsewhere,
    numbered_ranks,
    others_by_rank,
    run_of,
    suit_at,
)
from trickgym.envs.core.state import (
    MOST_ENTRIES,
    MOST_SUITS,
    PLAYING,
    SEATS_IN_VOIDS,
    State,
)
from trickgym.envs.core.tricks import hand_before, move_of_card, places_from, seat_at, shown_out, tricks_left, winner_of
from trickgym.envs.jit.bits import count, either, extract, has, index, mask_of, shift_down
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array

VERSION = 1
MOST_FEATURES = 2048
_PLACES = ("trump", "a", "b", "c", "d")
_ABSENT = Slot(0, 0)
_WORDS = MOST_FEATURES // WORD + 2
_OBSERVATION_WORDS = MOST_ENTRIES // WORD + 2
_FIRST_SEAT = mask_of(range(0, MOST_SUITS * SEATS_IN_VOIDS, SEATS_IN_VOIDS))  # among the voids
_HELD = 5  # the most cards of a suit that are counted
_OUT = 8
_STEPS = 20  # in all of a deck's card points, so that of 120, passing 30, 60 or 90 sets a bit
_LEVEL_AIMS = 5  # where `surplus` has its bit when the seats want just the tricks that are left


class Window(NamedTuple):
    """Bits of the observation that are kept: those under `mask`, in the word that begins at `start`."""

    start: int
    mask: int
    to: int


class Slots(NamedTuple):
    """One game's layout of features, as a constant for the encoder. A field that it lacks has no width."""

    cards: int
    places: int  # for suits
    ends: int  # as in an `Order`, where suits keep their lengths
    kinds: int  # as its suits, but by suit: a number that suits share if the rules treat them alike
    step: int  # of card points
    sizes: Sizes
    observed: Sizes
    kept: tuple[Window, ...]
    kept_by_seat: tuple[Window, ...]

    hand: Slot
    unseen: Slot
    winners: Slot
    hand_by_rank: Slot
    unseen_by_rank: Slot
    named: Slot
    held: Slot
    out: Slot
    suit_led: Slot
    to_play: Slot
    tricks_left: Slot
    threats: Slot
    voids: Slot
    trumps_played: Slot

    trumps_if: Slot
    kind: Slot
    known: Slot

    rich: Slot
    hand_points: Slot
    trick_points: Slot
    our_points: Slot
    their_points: Slot
    points: Slot
    friend: Slot
    foe: Slot
    led_trump: Slot
    led_other: Slot
    gave_taker: Slot
    gave_others: Slot

    surplus: Slot
    needs: Slot
    spare: Slot


def _for_each_suit(places: int, coding: Coding) -> Coding:
    def read(bits: int) -> list[object]:
        return [coding.read(bits >> place * coding.width & (1 << coding.width) - 1) for place in range(places)]

    return Coding(places * coding.width, f"{coding.name}, for each suit", read)


def _keep(fields: Sequence[Field], to: int) -> tuple[Window, ...]:
    """The windows that copy these fields of an observation, one after another from bit `to`."""
    bits = [field.slot.start + bit for field in fields for bit in range(field.slot.width)]
    windows = []
    while bits:
        inside = [bit - bits[0] for bit in bits if bit - bits[0] < WORD - 1]
        windows.append(Window(bits[0], mask_of(inside), to))
        to += len(inside)
        bits = bits[len(inside) :]
    return tuple(windows)


def _packed(numbers: Iterable[int], bits: int) -> int:
    return sum(number << bits * place for place, number in enumerate(numbers))


def declare_features(
    observation: Layout,
    suit_sizes: Sequence[int],
    *,
    calls_trump: bool = False,
    points: int = 0,
    aims: bool = False,
    knows: bool = False,
    kinds: Sequence[int] = (),
    most_tricks: int = 10,
    keep: Collection[str] = (),
    without: Collection[str] = (),
) -> tuple[Layout, Slots]:
    """`suit_sizes` has trump's, then the others' from the longest. The switches say which of the `hints` a game has.

    `points` are all of the deck's card points. `kinds` tells suits apart, where the rules do.

    The observation's flags, thermometers and one-hots are kept as they are, unless they name a card or a suit, or are
    listed in `without`. So are any fields in `keep`.
    """
    layout = Layout()
    shared, by_seat = layout.field, layout.seat_field
    places = _PLACES[: len(suit_sizes)]
    for_each_suit = functools.partial(_for_each_suit, len(places))
    step = max(points // _STEPS, 1)
    names = [f"{place}{rank}" for place, size in zip(places, suit_sizes, strict=True) for rank in range(size, 0, -1)]
    cards = set_of(names)
    slots = {
        "hand": shared("hand", cards, "your cards"),
        "unseen": shared("unseen", cards, "the other live cards"),
        "winners": shared("winners", cards, "your cards that beat the trick so far"),
        "hand_by_rank": shared("hand_by_rank", cards, "your cards, ranked in the whole suit"),
        "unseen_by_rank": shared("unseen_by_rank", cards, "the other live cards, likewise"),
        "named": shared("named", one_of(names), "the card turned up or called, likewise"),
        "held": shared("held", for_each_suit(level(_HELD)), "how many you hold"),
        "out": shared("out", for_each_suit(level(_OUT)), "how many others are live"),
        "suit_led": shared("suit_led", one_of(places), "the suit led to this trick"),
        "to_play": shared("to_play", one_of(range(1, 8)), "the seats yet to play to it"),
        "tricks_left": shared("tricks_left", one_of(range(1, most_tricks + 1)), "this one included"),
        "threats": shared("threats", level(9), "the other live cards that beat the trick so far"),
        "voids": by_seat("voids", set_of(places), "the suits that it has failed to follow"),
        "trumps_played": by_seat("trumps_played", level(4), "the trumps that it has played"),
    }
    if calls_trump:
        trumps = for_each_suit(set_of(names[: suit_sizes[0]]))
        slots["trumps_if"] = shared("trumps_if", trumps, "during the calls, your trumps if that suit were trump")
    if any(kinds):
        meaning = "which of the suits that the rules tell apart it is, counted in the order of the observation's"
        slots["kind"] = shared("kind", for_each_suit(one_of(range(max(kinds) + 1))), meaning)
    if knows:
        slots["known"] = shared("known", cards, "the other live cards that you passed, or that were shown")
    if points:
        in_steps = f"in steps of {step}"
        slots |= {
            "rich": shared("rich", cards, "the live cards that are worth most points"),
            "hand_points": shared("hand_points", level(8), f"the card points that you hold, {in_steps}"),
            "trick_points": shared("trick_points", level(10), f"those in this trick, in steps of {max(step // 2, 1)}"),
            "our_points": shared("our_points", level(16), f"those that you know your side to have, {in_steps}"),
            "their_points": shared("their_points", level(16), "the same for the seats known to be against you"),
            "points": by_seat("points", level(8), f"the card points in its tricks, {in_steps}"),
            "friend": by_seat("friend", FLAG, "you know that it is on your side"),
            "foe": by_seat("foe", FLAG, "you know that it is not"),
            "led_trump": by_seat("led_trump", FLAG, "it has led a trump"),
            "led_other": by_seat("led_other", FLAG, "it has led another suit"),
            "gave_taker": by_seat("gave_taker", level(2), "its rich cards in tricks of the seat that took up cards"),
            "gave_others": by_seat("gave_others", level(2), "its rich cards in other tricks"),
        }
    if aims:
        surplus = one_of(range(-_LEVEL_AIMS, _LEVEL_AIMS + 1))
        slots |= {
            "surplus": shared("surplus", surplus, "the tricks that the seats can still want, less those left"),
            "needs": by_seat("needs", level(8), "2 more than the tricks that it needs; 1 if it has too many"),
            "spare": by_seat("spare", level(4), "3 less the tricks that it can afford to lose"),
        }

    def is_kept(field: Field) -> bool:
        is_plain = field.coding.name in ("flag", "thermometer", "one-hot") and not field.coding.names_cards
        return field.name in keep or (is_plain and field.name not in (*without, "reward"))

    kept = list(filter(is_kept, observation.shared))
    kept_by_seat = list(filter(is_kept, observation.by_seat))
    windows = _keep(kept, layout.shared_bits), _keep(kept_by_seat, layout.seat_bits)
    for declare, fields in ((shared, kept), (by_seat, kept_by_seat)):
        for field in fields:
            declare(field.name, field.coding, field.meaning)
    ends = _packed(itertools.accumulate(suit_sizes), END_BITS)
    about = len(names), len(places), ends, _packed(kinds, SUIT_BITS), step, layout.sizes, observation.sizes, *windows
    return layout, Slots._make([*about, *(slots.get(name, _ABSENT) for name in Slots._fields[len(about) :])])


@kernel
def _level(slot: Slot, value: int) -> int:
    """A thermometer, moved to its place in a seat's block."""
    return thermometer(value, slot.width) << slot.start


@kernel
def _steps(points: int, step: int) -> int:
    return index(max(points, 0) + step - 1, 1 << 15) // step


@kernel
def _kept_bits(observed: Array, start: int, window: Window) -> int:
    at = index(start + window.start, MOST_ENTRIES)
    offset = at & (WORD - 1)
    return extract(
        shift_down(observed[at >> 6], offset) | observed[(at >> 6) + 1] << 1 << WORD - 1 - offset, window.mask
    )


@kernel
def _put_anywhere(words: Array, start: int, bits: int) -> None:
    """Up to 63 bits, with no branch on where they start."""
    at = index(start, MOST_FEATURES)
    words[at >> 6] |= bits << (at & WORD - 1)
    words[(at >> 6) + 1] |= bits >> 1 >> WORD - 1 - (at & WORD - 1)


@kernel
def _put_cards(words: Array, t: State, seat: int, numbering: Numbering) -> None:
    at = hints.slots(t)
    order = numbering.order
    holder = hand_before(t, seat)
    own = by_rank(t, order, t.hands[holder])
    others = others_by_rank(t, numbering, seat, holder, own)
    hand = numbered_ranks(numbering, own)
    put(words, at.hand, hand)
    put(words, at.unseen, numbered_ranks(numbering, others) if rules.about(t).twins else numbering.numbers & ~hand)
    put(words, at.winners, numbered_ranks(numbering, own & by_rank(t, order, t.beats)))
    put(words, at.hand_by_rank, own)
    put(words, at.unseen_by_rank, others)
    put(words, at.named, by_rank(t, order, hints.named_card(t)))
    held = out = led = 0
    for place in range(at.places):
        held |= thermometer(count(own & run_of(order, place)), _HELD) << place * _HELD
        out |= thermometer(count(others & run_of(order, place)), _OUT) << place * _OUT
        led |= (suit_at(order, place) == t.led_suit) << place
    put(words, at.held, held)
    put(words, at.out, out)
    put(words, at.suit_led, led)
    if at.kind.width:
        kinds = 0
        for place in range(at.places):
            kind = at.kinds >> SUIT_BITS * suit_at(order, place) & (1 << SUIT_BITS) - 1
            kinds |= 1 << place * (at.kind.width // at.places) + kind
        put(words, at.kind, kinds)
    if at.known.width:
        known = (rules.known(t, seat) & elsewhere(t, seat) | t.hands[seat]) & ~t.hands[holder]
        put(words, at.known, numbered_ranks(numbering, by_rank(t, order, known)))
    if at.trumps_if.width:
        trumps = 0
        for place in range(at.places):
            suit = suit_at(order, place)
            trumps |= hints.ranked(t, t.hands[seat], suit, suit) << place * (at.trumps_if.width // at.places)
        put(words, at.trumps_if, either(t.phase > PLAYING, trumps, 0))
    put(words, at.to_play, either(t.phase == PLAYING, 1 << t.to_play >> 1, 0) & (1 << at.to_play.width) - 1)
    put(words, at.tricks_left, 1 << tricks_left(t) >> 1)
    put(words, at.threats, thermometer(count(elsewhere(t, seat) & t.beats), at.threats.width))


@kernel
def _tricks_so_far(t: State) -> tuple[int, int, int]:
    """The seats that have led a trump, those that have led another suit, and the cards that the taker has won."""
    trumps = hints.trumps(t)
    led_trump = led_other = takers = 0
    for number in range(1, t.tricks + (t.trick != 0) + 1):
        lead = move_of_card(t, (number - 1) * t.active)
        is_trump = has(trumps, t.history[lead])
        led_trump |= is_trump << t.actors[lead]
        led_other |= (1 - is_trump) << t.actors[lead]
        cards = t.gone
        for digit in range(len(t.trick_digits)):
            cards &= either(has(number, digit), t.trick_digits[digit], ~t.trick_digits[digit])
        takers |= either(winner_of(t, number - 1) == t.taker, cards, 0)
    return led_trump, led_other, takers


@kernel
def _put_points(words: Array, blocks: Array, t: State, seat: int, numbering: Numbering) -> None:
    at = hints.slots(t)
    rich = hints.rich_cards(t)
    friends, foes = hints.known_sides(t, seat)
    led_trump, led_other, takers = _tricks_so_far(t)
    ours = either(seat == t.taker, hints.card_points(t, t.buried), 0)
    theirs = 0
    for other in range(t.seats):
        points = hints.points_taken(t, other)
        given = t.played[other] & rich & ~t.trick
        ours += either(has(friends, other), points, 0)
        theirs += either(has(foes, other), points, 0)
        blocks[other] |= (
            _level(at.points, _steps(points, at.step))
            | _level(at.friend, has(friends, other))
            | _level(at.foe, has(foes, other))
            | _level(at.led_trump, has(led_trump, other))
            | _level(at.led_other, has(led_other, other))
            | _level(at.gave_taker, count(given & takers))
            | _level(at.gave_others, count(given & ~takers))
        )
    put(words, at.rich, numbered_ranks(numbering, by_rank(t, numbering.order, rich) & numbering.live))
    in_trick = hints.card_points(t, t.trick & deck_of(t))
    put(words, at.trick_points, thermometer(_steps(in_trick, max(at.step // 2, 1)), at.trick_points.width))
    held = hints.card_points(t, t.hands[seat] & deck_of(t))
    for slot, points in ((at.hand_points, held), (at.our_points, ours), (at.their_points, theirs)):
        put(words, slot, thermometer(_steps(points, at.step), slot.width))


@kernel
def _put_aims(words: Array, blocks: Array, t: State) -> None:
    at = hints.slots(t)
    left = tricks_left(t)
    wanted = 0
    for other in range(t.seats):
        has_aim = hints.aim(t, other) != hints.NO_AIM
        needs = hints.aim(t, other) - t.won[other]
        wanted += either(has_aim and needs <= left, max(needs, 0), 0)
        blocks[other] |= either(has_aim, _level(at.needs, max(needs + 2, 1)) | _level(at.spare, 3 - left + needs), 0)
    put(words, at.surplus, exactly(wanted - left + _LEVEL_AIMS, at.surplus.width))


@kernel
def write_features(t: State, seat: int, numbering: Numbering, out: Array) -> None:
    at = hints.slots(t)
    words = stack(np.int64, _WORDS)
    observed = stack(np.int64, _OBSERVATION_WORDS)
    blocks = stack(np.int64, SEATS_IN_VOIDS)
    most_seats = len(t.hands)
    clear(words[: (at.sizes.shared + most_seats * at.sizes.seat >> 6) + 2])
    clear(observed[: (at.observed.shared + most_seats * at.observed.seat >> 6) + 2])
    clear(blocks)
    rules.observe(t, seat, observed)
    _put_cards(words, t, seat, numbering)
    if at.rich.width:
        _put_points(words, blocks, t, seat, numbering)
    if at.surplus.width:
        _put_aims(words, blocks, t)
    for window in at.kept:
        put_bits(words, window.to, count(window.mask), _kept_bits(observed, 0, window))

    trumps = hints.trumps(t)
    voids = 0
    for place in range(at.places):
        voids |= shown_out(t, suit_at(numbering.order, place)) << place * SEATS_IN_VOIDS
    seats = index(t.seats, SEATS_IN_VOIDS + 1)
    for place in range(seats):
        other = index(seat_at(hand_before(t, seat), place, seats), SEATS_IN_VOIDS)
        observed_place = places_from(seat, other, seats) if len(t.played_by) else place
        block = blocks[other] | _level(at.trumps_played, count(t.played[other] & trumps))
        block |= extract(voids >> other, _FIRST_SEAT) << at.voids.start
        start = at.sizes.shared + place * at.sizes.seat
        is_narrow = at.sizes.seat < WORD
        for window in at.kept_by_seat:
            kept = _kept_bits(observed, at.observed.shared + observed_place * at.observed.seat, window)
            if is_narrow:
                block |= kept << window.to
            else:
                _put_anywhere(words, start + window.to, kept)
        _put_anywhere(words, start, block)
    expand(words, at.sizes.shared + seats * at.sizes.seat, out)
