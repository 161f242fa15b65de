"""Sheepshead as a network sees it."""

import numpy as np

from trickgym.agents.games import generics, race
from trickgym.agents.games.encoding import in_order, lowest_bit, ranked, sort_three, when, words_for
from trickgym.agents.games.sheepshead import roles
from trickgym.agents.games.sheepshead.heuristic import known_partner
from trickgym.agents.games.sheepshead.roles import FAT, Suits
from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.layout import (
    FLAG,
    WORD,
    Layout,
    binary,
    clear,
    exactly,
    level,
    put,
    put_bits,
    put_in,
    thermometer,
)
from trickgym.envs.core.rules import stronger
from trickgym.envs.core.state import NOBODY, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import seat_at, unseen, voids_of
from trickgym.envs.games.sheepshead import calling
from trickgym.envs.games.sheepshead.calling import UNDER, WideSheepsheadState
from trickgym.envs.games.sheepshead.numbers import (
    ACES,
    CARDS,
    DECK,
    DECLARING,
    JACKS,
    KINGS,
    PARTNER_CARD,
    QUEENS,
    SEATS,
    SUIT_CARDS,
    SUIT_OF,
    TENS,
    TRUMP,
    TRUMPS,
    SheepsheadState,
    partner_of_picker,
    partners_card,
    pickers_take,
    points_in,
    share,
    stake,
    unseen_points,
)
from trickgym.envs.jit.bits import count, either, extract, first, has, last, one_hot
from trickgym.envs.jit.compile import implements, kernel, overridable
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of

_PLACES = len(CARDS)
_FAIL_LENGTH = 6
_TRUMP_LENGTH = 14
_TRAITS = _PLACES + 4  # the first output after those of the actions
_SOME_TRICKS = 3  # neither none nor all
_LED_TRUMP, _LED_FAIL, _FED_PICKER, _FED_OTHER, _STARVED_PICKER, _STARVED_OTHER, _TOPPED_PICKER = range(7)

LAYOUT = Layout()
_HAND = LAYOUT.field("hand", binary(_PLACES), "fail suits in canonical order, as in the next two")
_GONE = LAYOUT.field("gone", binary(_PLACES), "played, or buried by you")
_WINNERS = LAYOUT.field("winners", binary(_PLACES), "")
_TRUMP_RANKS = LAYOUT.field("trump_ranks", binary(_TRUMP_LENGTH), "yours, among live trumps")
_TRUMPS_HELD = LAYOUT.field("trumps_held", level(7), "")
_TRUMPS_OUT = LAYOUT.field("trumps_out", binary(12), "")
_FAIL_HELD = LAYOUT.field("fail_held", binary(9), "three for each suit")
_FAIL_OUT = LAYOUT.field("fail_out", binary(18), "six for each suit")
_THREATS = LAYOUT.field("threats", level(8), "cards out that would take the trick")
_FAIL_THREAT = LAYOUT.field("fail_threat", FLAG, "")
_LED = LAYOUT.field("led", binary(3), "nothing, fail or trump")
_TRUMPED = LAYOUT.field("trumped", FLAG, "")
_TO_PLAY = LAYOUT.field("to_play", binary(6), "")
_TRICKS = LAYOUT.field("tricks", binary(6), "")
_TRICK_POINTS = LAYOUT.field("trick_points", level(12), "in threes")
_PICKING_POINTS = LAYOUT.field("picking_points", level(18), "in fives, as far as known")
_OTHER_POINTS = LAYOUT.field("other_points", level(18), "")
_SWING = LAYOUT.field("swing", binary(8), "where each side stands if it takes this trick")
_PHASE = LAYOUT.field("phase", binary(6), "the last is the second bury")
_PASSES = LAYOUT.field("passes", binary(6), "")
_PICKING = LAYOUT.field("picking", FLAG, "you are on the picker's side")
_OPTIONS = LAYOUT.field("options", binary(6), "")
_VOIDS = LAYOUT.seat_field("voids", binary(4), "")
_ROLE = LAYOUT.seat_field("role", binary(3), "picker, holder of the jack, winning")
_SIGNS = LAYOUT.seat_field("signs", binary(7), "what its play says about its side")
_TRUMPS_PLAYED = LAYOUT.seat_field("trumps_played", level(4), "")
_POINTS = LAYOUT.seat_field("points", level(8), "a trick, then points in sevens")
_SHARED_BITS = LAYOUT.shared_bits
_SEAT_BITS = LAYOUT.seat_bits

# The wider layout's further features follow all of those, so a network for it can start from one without them.
CALLING = Layout()
CALLING.field("plain", binary(LAYOUT.size(SEATS)), "")
_RULE = CALLING.field("rule", binary(4), "of the partner, then whether cracking is allowed")
_LATER_PHASE = CALLING.field("phase", binary(4), "")
_CALLED_SUIT = CALLING.field("called_suit", binary(3), "in canonical order, until it has gone round")
_CALL = CALLING.field("call", binary(6), "an ace, under, a ten, or one of three jacks")
_UNDER = CALLING.field("under", binary(4), "held, in this trick, and to the picker a king or fat")
_CRACKED = CALLING.field("cracked", binary(SEATS), "by seat, as are the next two")
_DECLINED = CALLING.field("declined", binary(SEATS), "")
_NOT_PARTNER = CALLING.field("not_partner", binary(SEATS), "")
# Outputs. A call has one for each fail suit.
_FIRST_CALL = 60
_UNDER_OR_CRACK = 63

_ROLES_AT = words_for(CALLING.shared_bits)
_RACE_AT = _ROLES_AT + words_for(roles.LAYOUT.shared_bits)
FURTHER = _ROLES_AT * WORD + roles.LAYOUT.shared_bits, _RACE_AT * WORD + race.BITS
_SPREAD = 2.2  # of one seat's points


def sizes(game: Game) -> tuple[int, int]:
    wide = engine_of(game).state is WideSheepsheadState
    return CALLING.shared_bits if wide else LAYOUT.size(SEATS), SEATS * _PLACES + SEATS


@kernel
def _arranged(cards: Cards, suits: Suits) -> int:
    bits = cards & TRUMPS
    for place in range(3):
        bits |= extract(cards, SUIT_CARDS[suits[place]]) << (place * _FAIL_LENGTH)
    return bits


@kernel
def _standing(t: SheepsheadState, out: Cards, suit: int) -> int:
    own = extract(t.hands[t.seat], SUIT_CARDS[suit])
    live = extract(out, SUIT_CARDS[suit])
    return (suit == t.led_suit) << 24 | count(own) << 20 | own << 12 | live << 2 | suit


@kernel
def _read_signs(t: SheepsheadState, signs: Array) -> None:
    """Who led what, and who gave points to whose tricks."""
    clear(signs)
    winner = NOBODY
    beats = 0
    to_play = 0
    for move in range(calls_made(t), t.moves):
        seat = t.actors[move]
        card = t.history[move]
        leads = to_play == 0
        wins = has(beats, card) | (to_play == 0)
        gift = either(has(FAT, card), _FED_PICKER, _STARVED_PICKER) + (winner != t.taker)
        sign = either(wins, when(winner == t.taker, 1 << _TOPPED_PICKER), 1 << gift)
        signs[seat] |= either(leads, 1 << either(has(TRUMPS, card), _LED_TRUMP, _LED_FAIL), sign)
        winner = either(wins, seat, winner)
        beats = either(wins, stronger(t, card), beats)
        to_play = either(leads, SEATS, to_play) - 1


@kernel
def _reached(points: int) -> int:
    return (points >= 30) | (points >= 60) << 1 | (points > 60) << 2 | (points > 90) << 3


@implements(generics.encode, SheepsheadState)
def encode(t: SheepsheadState, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    seat = t.seat
    hand = t.hands[t.seat]
    out = unseen(t, t.seat, DECK)
    holder = known_partner(t)
    order = sort_three(_standing(t, out, 0), _standing(t, out, 1), _standing(t, out, 2))
    suits = (order[0] & 3, order[1] & 3, order[2] & 3)
    put(features, _HAND, _arranged(hand, suits))
    put(features, _GONE, _arranged(DECK & ~(hand | out), suits))
    put(features, _WINNERS, _arranged(actions & t.beats, suits))
    put(features, _TRUMP_RANKS, ranked(hand, (hand | out) & TRUMPS, _TRUMP_LENGTH))
    put(features, _TRUMPS_HELD, thermometer(count(hand & TRUMPS), _TRUMPS_HELD.width))
    put(features, _TRUMPS_OUT, exactly(count(out & TRUMPS), _TRUMPS_OUT.width))
    for place in range(3):
        suit = SUIT_CARDS[suits[place]]
        put_bits(features, _FAIL_HELD.start + 3 * place, 3, thermometer(count(hand & suit), 3))
        put_bits(features, _FAIL_OUT.start + 6 * place, 6, exactly(count(out & suit), 6))
    put(features, _THREATS, thermometer(count(out & t.beats & TRUMPS), _THREATS.width))
    put(features, _FAIL_THREAT, out & t.beats & ~TRUMPS != 0)
    put(features, _LED, 1 << ((t.trick != 0) + (t.led_suit == TRUMP)))
    put(features, _TRUMPED, t.trick & TRUMPS & ~t.led != 0)
    put(features, _TO_PLAY, 1 << t.to_play)
    put(features, _TRICKS, 1 << t.tricks)
    put(features, _PHASE, when(t.phase <= DECLARING, 1 << t.phase) | (count(t.hands[seat]) == 7) << 5)
    put(features, _PASSES, 1 << t.passes)
    picking = when(t.taker != NOBODY, one_hot(t.taker) | one_hot(holder))
    put(features, _PICKING, has(picking, seat))
    rules = 1 << t.all_pass | t.double_on_bump << 3 | (t.picker_safe_at & 1) << 4 | t.go_alone << 5
    put(features, _OPTIONS, rules)

    signs = stack(np.int64, SEATS)
    _read_signs(t, signs)
    picking_points = when(seat == t.taker, unseen_points(t, picking))
    other_points = 0
    for place in range(SEATS):
        other = seat_at(seat, place, SEATS)
        block = _SHARED_BITS + place * _SEAT_BITS
        voids = voids_of(t, other)
        points = t.points_taken[other]
        picking_points += when(has(picking, other), points)
        other_points += when(has(~picking, other), points)
        put_in(features, block, _VOIDS, in_order(voids, (suits[0], suits[1], suits[2], TRUMP)))
        winning = (other == t.winner) & (t.trick != 0)
        put_in(features, block, _ROLE, (other == t.taker) | (other == holder) << 1 | winning << 2)
        put_in(features, block, _SIGNS, signs[other])
        put_in(features, block, _TRUMPS_PLAYED, thermometer(count(t.played[other] & TRUMPS), _TRUMPS_PLAYED.width))
        put_in(features, block, _POINTS, when(t.won[other], thermometer(1 + points // 7, _POINTS.width)))
        if len(hidden):
            cards = t.hands[other] if place else t.undealt | t.buried
            put_bits(hidden, place * _PLACES, _PLACES, _arranged(cards, suits))
            put_bits(hidden, SEATS * _PLACES + place, 1, other == partner_of_picker(t))
    at_stake = points_in(t.trick)
    put(features, _TRICK_POINTS, thermometer((at_stake + 1) // 3, _TRICK_POINTS.width))
    put(features, _PICKING_POINTS, thermometer((picking_points - 1) // 5, _PICKING_POINTS.width))
    put(features, _OTHER_POINTS, thermometer(other_points // 5, _OTHER_POINTS.width))
    put(features, _SWING, _reached(picking_points + at_stake) | _reached(other_points + at_stake) << 4)
    if len(features) > _ROLES_AT:
        roles.encode(t, actions, out, holder, suits, signs, features[_ROLES_AT:])
    if len(features) > _RACE_AT and t.phase != PLAYING:  # a match bears on the calls far more than on the play
        race.encode(t, _SPREAD, features[_RACE_AT:])

    for choice in range(count(actions)):
        action = first(actions)
        actions &= actions - 1
        options[choice] = 1 << action
        if action < _PLACES:
            options[choice] = _arranged(1 << action, suits) | _traits(t, action, out)
        elif action >= calling.FIRST_CALLED:
            options[choice] = _call_option(action, suits)
    _encode_calls(t, suits, features)


@kernel
def _call_option(action: int, suits: Suits) -> int:
    if action >= UNDER:
        return 1 << _UNDER_OR_CRACK
    suit = int(SUIT_OF[calling.CALLED_BY[action - calling.FIRST_CALLED]])
    return 1 << (_FIRST_CALL + (suit == suits[1]) + 2 * (suit == suits[2]))


@overridable
def _encode_calls(t: SheepsheadState, suits: Suits, features: Array) -> None:
    pass


@implements(_encode_calls, WideSheepsheadState)
def _encode_wide(t: WideSheepsheadState, suits: Suits, features: Array) -> None:
    card = partners_card(t)
    under = when(t.seat == t.taker, calling.under_card(t))
    put(features, _RULE, 1 << t.partner_rule | t.crack << 3)
    put(features, _LATER_PHASE, 1 << t.phase >> calling.CALLING)
    if calling.awaits_lead(t):
        put(features, _CALLED_SUIT, in_order(1 << calling.called_suit(t), (suits[0], suits[1], suits[2], TRUMP)))
    jacks = (card & JACKS) >> (PARTNER_CARD + 1)
    put(features, _CALL, (card & ACES != 0) | t.is_under << 1 | (card & TENS != 0) << 2 | jacks << 3)
    where = t.is_under & ~has(t.gone, UNDER) | has(t.trick, UNDER) << 1
    put(features, _UNDER, where | (under & KINGS != 0) << 2 | (under & FAT != 0) << 3)
    for slot, seats in (
        (_CRACKED, t.cracked + 0),
        (_DECLINED, t.declined + 0),
        (_NOT_PARTNER, calling.not_partners(t)),
    ):
        put(features, slot, (seats | seats << SEATS) >> t.seat & ((1 << SEATS) - 1))


@kernel
def _traits(t: SheepsheadState, action: int, out: Cards) -> int:
    card = 1 << action
    whole_suit = int(SUIT_CARDS[SUIT_OF[action]])
    suit = t.hands[t.seat] & whole_suit
    above = count(out & whole_suit & -card)
    traits = (
        (card & TRUMPS != 0)
        | (card & FAT != 0) << 1
        | (card & KINGS != 0) << 2
        | (card & (QUEENS | JACKS) != 0) << 3
        | (card == suit) << 4
        | (count(suit) == 2) << 5
        | (card == lowest_bit(suit)) << 6
        | (action == last(suit)) << 7
        | (above == 0) << 8
    )
    if t.phase != PLAYING:
        return traits << _TRAITS
    in_play = (
        (card & t.beats != 0)
        | (card == lowest_bit(suit & t.beats)) << 1
        | (above == 1) << 2
        | (above == 2) << 3
        | (count(out & whole_suit) <= 1) << 4
        | (t.gone & whole_suit == 0) << 5
    )
    return (traits | in_play << 9) << (_TRAITS + 9)


@implements(generics.nearness, SheepsheadState)
def nearness(t: SheepsheadState, expected: int, made: int) -> float:
    return 0.0


@implements(generics.events, SheepsheadState)
def events(t: SheepsheadState, seat: int, trick_winner: int) -> int:
    picking = when(t.taker != NOBODY, one_hot(t.taker) | one_hot(partner_of_picker(t)))
    points = t.points[seat]
    side = either(picking, either(has(picking, seat), picking, ~picking), 1 << seat)
    big = picking != 0 and abs(points) > abs(share(t, seat, partner_of_picker(t)))
    return (
        (side & one_hot(trick_winner) != 0) | (points > 0) << 1 | (big & (points > 0)) << 2 | (big & (points < 0)) << 3
    )


def situations(game: Game, tables: Array, random: np.random.Generator) -> None:
    race.situations(tables, _SPREAD, random)


@implements(generics.smoothed_utility, SheepsheadState)
def smoothed_utility(t: SheepsheadState, seat: int, model: Array, tricks_left: int) -> float:
    """The mean over nearby totals of card points: from afar nobody can aim at 61 rather than 60."""
    if t.taker == NOBODY:
        return generics.utility(t, seat, model)
    partner = partner_of_picker(t)
    reach = max(tricks_left - 2, 0) ** 2
    points = pickers_take(t, partner)[1]
    total = 0
    for nearby in range(points - reach, points + reach + 1):
        total += stake(t, _SOME_TRICKS, nearby) - stake(t, _SOME_TRICKS, points)
    return generics.utility(t, seat, model) + share(t, seat, partner) * total / (2 * reach + 1)
