"""The rules of five-handed Sheepshead, as `seeds/sheepshead.md` states them. `calling` adds to them."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.cards import by_rank
from trickgym.envs.core.state import (
    FINISHED,
    FIRST_CALL,
    NOBODY,
    OVER,
    PLAYING,
    RUNNING,
    Actions,
    Cards,
    SmallBySeat,
    State,
)
from trickgym.envs.core.tricks import (
    bury,
    deal_cards,
    left_of,
    note,
    open_hand,
    play_card,
    playable,
    start_play,
    take_trick,
    take_up,
)
from trickgym.envs.jit.bits import count, index, mask_of, one_hot
from trickgym.envs.jit.compile import implements, kernel, overridable
from trickgym.envs.jit.record import Array, Medium, Small

SEATS = 5
HAND_SIZE = 6
MOST_HANDS = 1000
POINTS_TO_WIN = 61
POINTS_FOR_DOUBLE = 91
FAIL_CARDS = by_rank("789KTA", "CSH")
TRUMP_CARDS = ("7D", "8D", "9D", "KD", "TD", "AD", "JD", "JH", "JS", "JC", "QD", "QH", "QS", "QC")
CARDS = FAIL_CARDS + TRUMP_CARDS  # within a suit, a higher number is a higher card
DECK = (1 << len(CARDS)) - 1
CALLS = ("pass", "pick", "alone", "together")
PASS, PICK, ALONE, TOGETHER = range(len(CARDS), len(CARDS) + len(CALLS))
PARTNER_CARD = CARDS.index("JD")

SUITS = ("clubs", "spades", "hearts", "trump")
TRUMP = SUITS.index("trump")
SUIT_OF = np.array([card % TRUMP for card in range(len(FAIL_CARDS))] + [TRUMP] * len(TRUMP_CARDS), np.int8)
SUIT_CARDS = np.array([mask_of(np.flatnonzero(np.equal(SUIT_OF, suit)).tolist()) for suit in range(4)])
TRUMPS = int(SUIT_CARDS[TRUMP])
STRONGER = np.array([(SUIT_CARDS[suit] | TRUMPS) & -(2 << card) for card, suit in enumerate(SUIT_OF)])
ACES, TENS, KINGS, QUEENS, JACKS = (
    mask_of(card for card, name in enumerate(CARDS) if name[0] == rank) for rank in "ATKQJ"
)

PHASES = ("pick", "bury", "alone")
PICKING, BURYING, DECLARING = range(FIRST_CALL, FIRST_CALL + len(PHASES))
ALL_PASS = ("leaster", "dealer_picks", "doubler")
LEASTER, DEALER_PICKS, DOUBLER = range(3)
HANDS, PICKED, PICKED_FREELY, PICKER_WON, LEASTERS = range(5)  # the counts of `count_behaviour`


class Sheepshead(State, seats=SEATS, moves=40):
    """The picker is the `taker`. The partner is not stored, so erasing the cards erases that secret too."""

    passes: Small
    alone: Small  # the picker said so
    card_points: SmallBySeat  # in tricks, without the bury or the blind
    doublers: Medium

    match_hands: Medium
    all_pass: Small
    double_on_bump: Small
    picker_safe_at: Small
    go_alone: Small


@kernel
def points_in(cards: Cards) -> int:
    return (
        11 * count(cards & ACES)
        + 10 * count(cards & TENS)
        + 4 * count(cards & KINGS)
        + 3 * count(cards & QUEENS)
        + 2 * count(cards & JACKS)
    )


@overridable
def partners_card(t: Sheepshead) -> Cards:
    return 1 << PARTNER_CARD


@overridable
def unseen_points(t: Sheepshead, side: int) -> int:
    """The card points that lie face down for the picker's side, which is a mask of seats."""
    return points_in(t.buried)


@overridable
def doublings(t: Sheepshead) -> int:
    """How often the stake is doubled, win or lose."""
    return int(t.doublers > 0)


@kernel
def partner_of_picker(t: Sheepshead) -> int:
    """Whoever holds the partner's card or has played it, unless the picker is alone. It reads every hand."""
    partner = NOBODY
    for seat in range(SEATS):
        if (t.hands[seat] | t.played[seat]) & partners_card(t):
            partner = seat
    return NOBODY if t.alone or partner == t.taker else partner


@kernel
def must_pick(t: Sheepshead) -> bool:
    return t.all_pass == DEALER_PICKS and t.passes == SEATS - 1


@implements(rules.suit_of, Sheepshead)
def suit_of(t: Sheepshead, card: int) -> int:
    return index(SUIT_OF[card], 4)


@implements(rules.suit_cards, Sheepshead)
def suit_cards(t: Sheepshead, suit: int) -> Cards:
    return int(SUIT_CARDS[suit])


@implements(rules.stronger, Sheepshead)
def stronger(t: Sheepshead, card: int) -> Cards:
    return int(STRONGER[card])


@implements(rules.may_bury_upcard, Sheepshead)
def may_bury_upcard(t: Sheepshead) -> bool:
    return False


@implements(rules.shuffle, Sheepshead)
def shuffle(t: Sheepshead, key: int) -> None:
    if t.hands_played == 0:
        t.doublers = 0
    deal_cards(t, key, DECK, SEATS, HAND_SIZE, False)


@implements(rules.begin, Sheepshead)
def begin(t: Sheepshead) -> None:
    open_hand(t, DECK, SEATS)
    t.passes = t.alone = 0
    for seat in range(SEATS):
        t.card_points[seat] = 0


@implements(rules.legal, Sheepshead)
def legal(t: Sheepshead) -> Actions:
    if t.phase == PLAYING:
        return playable(t)
    if t.phase == PICKING:
        return 1 << PICK if must_pick(t) else 1 << PICK | 1 << PASS
    if t.phase == BURYING:
        return t.hands[t.seat]
    return 0 if t.phase == OVER else 1 << ALONE | 1 << TOGETHER


@implements(rules.apply, Sheepshead)
def apply(t: Sheepshead, action: int) -> None:
    note(t, action)
    if t.phase == PLAYING:
        _play(t, action)
    elif action == PASS:
        _pass(t)
    elif action == PICK:
        take_up(t, t.seat, t.undealt)
        t.phase = BURYING
    elif t.phase == BURYING:
        bury(t, action)
        if t.to_bury == 0:
            t.phase = DECLARING
            if not t.go_alone:
                start_play(t, left_of(t.dealer, SEATS))
    else:
        t.alone = action == ALONE
        start_play(t, left_of(t.dealer, SEATS))


@kernel
def _pass(t: Sheepshead) -> None:
    t.passes += 1
    t.seat = left_of(t.seat, SEATS)
    if t.passes == SEATS:
        if t.all_pass == DOUBLER:
            t.doublers += 1
            t.phase = OVER
        else:
            start_play(t, t.seat)


@kernel
def _play(t: Sheepshead, card: int) -> None:
    suit = rules.suit_of(t, card)
    if not play_card(t, card, suit, rules.suit_cards(t, suit), rules.stronger(t, card)):
        t.seat = left_of(t.seat, SEATS)
        return
    t.card_points[index(t.winner, SEATS)] += points_in(t.trick)
    if take_trick(t):
        t.phase = OVER
        if t.taker == NOBODY:
            _score_leaster(t)
        else:
            _score_picked(t)


@kernel
def stake(t: Sheepshead, tricks: int, points: int) -> int:
    """What each opponent pays a picker's side that took these tricks and, with the bury, these points."""
    if tricks == HAND_SIZE:
        units = 3
    elif tricks == 0:
        units = -3
    elif points >= POINTS_TO_WIN:
        units = 1 + (points >= POINTS_FOR_DOUBLE)
    else:
        units = -1 - (points < t.picker_safe_at)
    if units < 0 and t.double_on_bump:
        units *= 2
    return units << doublings(t)


@kernel
def share(seat: int, picker: int, partner: int) -> int:
    """How many stakes a seat collects."""
    if seat == picker:
        return 4 if partner == NOBODY else 2
    return 1 if seat == partner else -1


@kernel
def pickers_take(t: Sheepshead, partner: int) -> tuple[int, int]:
    """The tricks and the card points of the picker's side."""
    picker = t.taker
    tricks = t.won[picker]
    points = t.card_points[picker] + unseen_points(t, 1 << picker | one_hot(partner))
    if partner != NOBODY:
        tricks += t.won[partner]
        points += t.card_points[partner]
    return tricks, points


@kernel
def _score_picked(t: Sheepshead) -> None:
    picker = t.taker
    partner = partner_of_picker(t)
    tricks, points = pickers_take(t, partner)
    paid = stake(t, tricks, points)
    for seat in range(SEATS):
        t.points[seat] = paid * share(seat, picker, partner)
    t.doublers = max(t.doublers - 1, 0)


@kernel
def _score_leaster(t: Sheepshead) -> None:
    fewest = 1000
    winner = NOBODY
    for seat in range(SEATS):
        points = t.card_points[seat] + (points_in(t.undealt) if seat == t.winner else 0)
        if t.won[seat] and points <= fewest:
            winner = seat if points < fewest else NOBODY
            fewest = points
    if winner != NOBODY:
        for seat in range(SEATS):
            t.points[seat] = SEATS - 1 if seat == winner else -1


@implements(rules.margin, Sheepshead)
def margin(t: Sheepshead, seat: int) -> float:
    return float(t.points[seat])


@implements(rules.match_status, Sheepshead)
def match_status(t: Sheepshead) -> int:
    return FINISHED if t.hands_played >= t.match_hands else RUNNING


@implements(rules.count_behaviour, Sheepshead)
def count_behaviour(t: Sheepshead, seat: int, counts: Array) -> None:
    counts[HANDS] += 1
    counts[LEASTERS] += t.taker == NOBODY and t.all_pass == LEASTER
    if seat == t.taker:
        counts[PICKED] += 1
        counts[PICKED_FREELY] += not must_pick(t)
        counts[PICKER_WON] += t.points[seat] > 0
