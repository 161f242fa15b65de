"""The rules of Euchre, as `seeds/euchre.md` states them."""

import functools

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.cards import SUIT_NAMES, SUITS, by_rank
from trickgym.envs.core.state import (
    FINISHED,
    FIRST_CALL,
    NO_SUIT,
    NOBODY,
    OVER,
    PLAYING,
    RUNNING,
    TRUNCATED,
    Actions,
    Cards,
    State,
)
from trickgym.envs.core.tricks import (
    bury,
    deal_cards,
    note,
    open_hand,
    play_card,
    playable,
    start_play,
    take_trick,
    take_up,
)
from trickgym.envs.jit.bits import first, has, index, mask_of
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Array, Small

SEATS = 4
HAND_SIZE = 5
TRICKS_TO_MAKE = 3
MOST_HANDS = 200
HIGHEST_TARGET = 50
CARDS = by_rank("9TJQKA")
DECK = (1 << len(CARDS)) - 1
CALLS = ("pass", "order", *SUIT_NAMES, "alone", "together")
PASS, ORDER, CLUBS, DIAMONDS, HEARTS, SPADES, ALONE, TOGETHER = range(len(CARDS), len(CARDS) + len(CALLS))
ANY_SUIT = mask_of((CLUBS, DIAMONDS, HEARTS, SPADES))

PHASES = ("round_one", "round_two", "discard", "alone", "defend_alone")
ROUND_ONE, ROUND_TWO, DISCARD, MAKER_ALONE, DEFENDER_ALONE = range(FIRST_CALL, FIRST_CALL + len(PHASES))
LONER_LEADS = ("left_of_dealer", "left_of_loner")
LEFT_OF_DEALER, LEFT_OF_LONER = range(2)
HANDS, CALLED, CALLED_FREELY, WENT_ALONE, EUCHRED = range(5)  # the counts of `count_behaviour`
_TWICE_ROUND = 1 | 1 << SEATS  # times a mask of seats, repeats it


def left_bower(trump: int) -> str:
    """The other jack of trump's colour. CDHS pairs the colours from the outside in."""
    return "J" + SUITS[3 - trump]


@functools.cache
def _ranking(trump: int, suit: int) -> list[int]:
    """A suit's cards, low to high."""
    right = "J" + SUITS[trump]
    left = left_bower(trump)
    plain = [name for name in CARDS if name[1] == SUITS[suit] and name not in (left, right)]
    return [CARDS.index(name) for name in ([*plain, left, right] if suit == trump else plain)]


def _suit_of(trump: int, card: int) -> int:
    return next(suit for suit in range(4) if card in _ranking(trump, suit))


def _stronger(trump: int, card: int) -> Cards:
    """The cards that take a trick from this one."""
    suit = _suit_of(trump, card)
    ranking = _ranking(trump, suit)
    higher = ranking[ranking.index(card) + 1 :]
    return mask_of(higher if suit == trump else higher + _ranking(trump, trump))


# Each is indexed by trump first.
SUIT_CARDS = np.array([[mask_of(_ranking(trump, suit)) for suit in range(4)] for trump in range(4)])
SUIT_OF = np.array([[_suit_of(trump, card) for card in range(len(CARDS))] for trump in range(4)], np.int8)
STRONGER = np.array([[_stronger(trump, card) for card in range(len(CARDS))] for trump in range(4)], np.int64)


class Euchre(State, seats=SEATS, moves=32):
    trump: Small
    maker: Small
    passes: Small  # over both rounds
    sitting_out: Small  # one bit for each seat, as are the next two
    alone: Small
    together: Small

    forced_alone: Small
    stick_the_dealer: Small
    discard_upcard: Small
    loner_lead: Small
    defend_alone: Small
    target: Small


@kernel
def partner(seat: int) -> int:
    return seat ^ 2


@kernel
def team(seat: int) -> int:
    return seat & 1


@kernel
def left(seat: int) -> int:
    return (seat + 1) & 3


@kernel
def upcard_suit(t: Euchre) -> int:
    return t.upcard & 3


@kernel
def next_active(t: Euchre, seat: int) -> int:
    """The first seat to the left that is not sitting out."""
    playing = ~(t.sitting_out * _TWICE_ROUND)
    return (seat + 1 + first(playing >> (seat + 1))) & 3


@kernel
def team_tricks(t: Euchre, seat: int) -> int:
    return t.won[seat] + t.won[partner(seat)]


@kernel
def is_stuck(t: Euchre) -> bool:
    """Seven passes have left the dealer with no right to pass."""
    return t.stick_the_dealer != 0 and t.passes == 2 * SEATS - 1


@kernel
def _ranking_suit(t: Euchre) -> int:
    """Until trump is made, any suit will do."""
    return t.trump & 3


@implements(rules.suit_of, Euchre)
def suit_of(t: Euchre, card: int) -> int:
    return index(SUIT_OF[_ranking_suit(t), card], 4)


@implements(rules.suit_cards, Euchre)
def suit_cards(t: Euchre, suit: int) -> Cards:
    return int(SUIT_CARDS[_ranking_suit(t), suit])


@implements(rules.stronger, Euchre)
def stronger(t: Euchre, card: int) -> Cards:
    return int(STRONGER[_ranking_suit(t), card])


@implements(rules.may_bury_upcard, Euchre)
def may_bury_upcard(t: Euchre) -> bool:
    return t.discard_upcard != 0


@implements(rules.shuffle, Euchre)
def shuffle(t: Euchre, key: int) -> None:
    deal_cards(t, key, DECK, SEATS, HAND_SIZE, True)


@implements(rules.begin, Euchre)
def begin(t: Euchre) -> None:
    open_hand(t, DECK, SEATS)
    t.trump = NO_SUIT
    t.maker = NOBODY
    t.passes = t.sitting_out = t.alone = t.together = 0


@implements(rules.legal, Euchre)
def legal(t: Euchre) -> Actions:
    if t.phase == PLAYING:
        return playable(t)
    if t.phase == ROUND_ONE:
        return 1 << PASS | 1 << ORDER
    if t.phase == ROUND_TWO:
        suits = ANY_SUIT & ~(1 << (CLUBS + upcard_suit(t)))
        return suits if is_stuck(t) else suits | 1 << PASS
    if t.phase == DISCARD:
        return t.hands[t.dealer] if t.discard_upcard else t.hands[t.dealer] & ~t.taken_up
    return 0 if t.phase == OVER else 1 << ALONE | 1 << TOGETHER


@implements(rules.apply, Euchre)
def apply(t: Euchre, action: int) -> None:
    note(t, action)
    if t.phase == PLAYING:
        _play(t, action)
    elif action == PASS:
        _pass(t)
    elif t.phase == ROUND_ONE:
        _order_up(t)
    elif t.phase == ROUND_TWO:
        t.trump = action - CLUBS
        t.maker = t.seat
        t.phase = MAKER_ALONE
    elif t.phase == DISCARD:
        bury(t, action)
        t.seat = t.maker
        t.phase = MAKER_ALONE
    else:
        _declare(t, action == ALONE)


@kernel
def _pass(t: Euchre) -> None:
    t.passes += 1
    t.seat = left(t.seat)
    if t.passes == SEATS:
        t.phase = ROUND_TWO
    elif t.passes == 2 * SEATS:
        t.phase = OVER


@kernel
def _order_up(t: Euchre) -> None:
    t.trump = upcard_suit(t)
    t.maker = t.seat
    if t.forced_alone and t.maker == partner(t.dealer):
        _declare(t, True)
    else:
        take_up(t, t.dealer, 1 << t.upcard)
        t.seat = t.dealer
        t.phase = DISCARD


@kernel
def _declare(t: Euchre, alone: bool) -> None:
    """The maker, or a defender against a lone maker, goes alone or not."""
    seat = t.seat
    t.alone |= alone << seat
    t.together |= (not alone) << seat
    t.sitting_out |= alone << partner(seat)
    t.active -= alone
    if t.defend_alone and seat == t.maker and alone:
        t.phase = DEFENDER_ALONE
        t.seat = left(seat)
    elif seat == left(t.maker) and not alone:
        t.seat = partner(seat)
    else:
        start_play(t, next_active(t, t.maker if t.loner_lead == LEFT_OF_LONER and t.alone else t.dealer))


@kernel
def _play(t: Euchre, card: int) -> None:
    suit = suit_of(t, card)
    if not play_card(t, card, suit, suit_cards(t, suit), stronger(t, card)):
        t.seat = next_active(t, t.seat)
    elif take_trick(t):
        made = team_tricks(t, t.maker)
        scorer = t.maker if made >= TRICKS_TO_MAKE else left(t.maker)
        t.points[scorer] = t.points[partner(scorer)] = abs(makers_margin(t, made))
        t.phase = OVER


@kernel
def makers_margin(t: Euchre, tricks: int) -> int:
    """The makers' points for this many tricks or, as a negative number, the defenders'."""
    if tricks == HAND_SIZE:
        return 4 if t.alone else 2
    if tricks >= TRICKS_TO_MAKE:
        return 1
    return -4 if t.alone & ~(1 << t.maker) else -2


@implements(rules.margin, Euchre)
def margin(t: Euchre, seat: int) -> float:
    return float(t.points[seat] - t.points[left(seat)])


@implements(rules.match_status, Euchre)
def match_status(t: Euchre) -> int:
    if max(t.scores[0], t.scores[1]) >= t.target:
        return FINISHED
    return TRUNCATED if t.hands_played >= MOST_HANDS else RUNNING


@implements(rules.count_behaviour, Euchre)
def count_behaviour(t: Euchre, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    if seat == t.maker:
        counts[CALLED] += 1
        counts[CALLED_FREELY] += not is_stuck(t)
        counts[WENT_ALONE] += has(t.alone, seat)
        counts[EUCHRED] += team_tricks(t, seat) < TRICKS_TO_MAKE
