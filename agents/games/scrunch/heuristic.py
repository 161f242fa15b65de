"""Scrunch as a sound club player plays it."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from trickgym.agents.games.suits import masters, singletons, under
from trickgym.envs.core.cards import RANKS
from trickgym.envs.core.state import PLAYING, Actions, Cards
from trickgym.envs.core.tricks import seats_after, shown_out, unseen
from trickgym.envs.game import Game
from trickgym.envs.games.scrunch.rules import (
    BID_ZERO,
    CARDS,
    CLUBS,
    DECK,
    MOST_CARDS,
    PENALTY,
    TRICKS,
    Scrunch,
    suit_cards,
    suit_of,
)
from trickgym.envs.jit.bits import count, either, first, has, last, prefer
from trickgym.envs.jit.compile import Callback, kernel
from trickgym.envs.jit.memory import record_at
from trickgym.envs.jit.record import Array, Medium, Record, packed

_STRIDE = 4
_TRICK = 100  # expected tricks are counted in hundredths
_HONOURS = DECK & -(1 << CARDS.index("QC"))

# In hundredths. A card's worth falls with each higher card that may be in another hand: `*_fall` says how fast.
THRESHOLDS = {
    "trump_top": 130,
    "trump_floor": 40,
    "trump_fall": 45,
    "side_top": 72,
    "side_top_short": -6,
    "side_fall": 93,
    "lead_short": 30,
    "long_trump": 40,
    "others_bids": 25,
    "wild_bids": 200,
    "round_up": 7,
    "round_up_long": 34,
}


class _Settings(Record):
    worth: Annotated[Array, np.int16, MOST_CARDS + 1, 2, 2, len(RANKS)]  # [size, leads, is trump, cards above]
    round_up: Annotated[list[int], np.int32, MOST_CARDS + 1]
    share: Annotated[list[int], np.int32, MOST_CARDS + 1]  # one seat's average tricks
    long_trump: Medium
    others_bids: Medium  # taken off for each trick that the earlier bids claim above their share
    wild_bids: Medium  # a larger claim than this is not believed


_SETTINGS = _Settings.dtype


def settings(game: Game, thresholds: Mapping[str, int]) -> Array:
    k = {name: value / _TRICK for name, value in thresholds.items()}
    size = np.arange(MOST_CARDS + 1).reshape(-1, 1, 1)
    leads, above = np.arange(2).reshape(-1, 1), np.arange(len(RANKS))
    long = (size - 1) / (MOST_CARDS - 1)
    dealt = np.minimum((game.num_seats - 1) * size / (len(CARDS) - 1 - size), 0.95)  # an unseen card's chance
    trump = k["trump_floor"] + (k["trump_top"] - k["trump_floor"]) * (1 - dealt) ** (above * k["trump_fall"])
    crowd = (3 / (game.num_seats - 1)) ** 0.5  # more seats trump more side cards
    top = crowd * (k["side_top"] * long + (k["side_top_short"] + k["lead_short"] * leads) * (1 - long))
    worth = np.stack(np.broadcast_arrays(top * (1 - dealt) ** (above * k["side_fall"]), trump), axis=2)
    round_up = k["round_up"] * (1 - long) + k["round_up_long"] * long
    return packed(
        _Settings,
        {
            "worth": np.rint(_TRICK * worth),
            "round_up": np.rint(_TRICK * round_up).ravel(),
            "share": _TRICK * size.ravel() // game.num_seats,
            "long_trump": thresholds["long_trump"],
            "others_bids": thresholds["others_bids"],
            "wild_bids": thresholds["wild_bids"],
        },
    )


@kernel
def _bid(t: Scrunch, k: _Settings, actions: Actions) -> int:
    hand, size, leads = t.hands[t.seat], t.hand_size, int(t.moves == 0)
    out = unseen(t, t.seat, DECK)
    expected = k.round_up[size] + k.long_trump * max(count(hand & suit_cards(t.trump)) - 2, 0)
    surplus = _TRICK * t.bid_total - t.moves * k.share[size]
    believable = t.bid_total <= size and surplus <= k.wild_bids
    expected -= k.others_bids * either(believable, surplus, 0) // _TRICK
    while hand:
        card = first(hand)
        hand &= hand - 1
        expected += k.worth[size, leads, int(suit_of(card) == t.trump), count(out & CLUBS << card)]
    bid = min(max(expected, 0) // _TRICK, size)
    if not has(actions, BID_ZERO + bid):  # hooked
        go_up = bid == 0 or (bid < size and expected - bid * _TRICK > 2 * _TRICK // 3)
        bid += 1 if go_up else -1
    return BID_ZERO + bid


@kernel
def _lead(t: Scrunch, cards: Cards, out: Cards, need: int) -> int:
    trumps = cards & suit_cards(t.trump)
    side, others = cards ^ trumps, ((1 << t.seats) - 1) ^ (1 << t.seat)
    may_trump = either(out & suit_cards(t.trump), others & ~shown_out(t, t.trump), 0)
    trumped = 0
    for suit in range(4):
        trumped |= either(shown_out(t, suit) & may_trump, suit_cards(suit), 0)
    losers = prefer(prefer(cards, side), under(out, _STRIDE) | trumped)
    low = first(prefer(losers, trumped))
    top = masters(cards, out, _STRIDE)
    safe = side & ~trumped
    high = last(prefer(prefer(cards, safe), top))
    high = either((top & safe == 0) & (top & trumps != 0) & (need > 1), last(trumps), high)
    high = either(count(trumps) >= 2 * count(side) + 1, last(trumps), high)
    covered = count(trumps & (top | _HONOURS)) >= need  # the bid is in hand: get rid of the other winners
    return either((need == 0) | covered & (side != 0), low, high)


@kernel
def _follow(t: Scrunch, cards: Cards, out: Cards, need: int) -> int:
    hand, trump_cards = t.hands[t.seat], suit_cards(t.trump)
    winning, losing = cards & t.beats, cards & ~t.beats
    after, is_last = seats_after(t, t.seats), t.to_play == 1
    top = masters(hand, out, _STRIDE)
    sure = count(hand & trump_cards & (top | _HONOURS))
    likely = count(hand & (trump_cards | top))

    shed = last(prefer(losing, trump_cards))
    duck = either(losing, shed, either(is_last, last(winning), first(winning)))
    spare = prefer(losing, ~trump_cards)
    throw = first(prefer(spare, either(hand & trump_cards, singletons(hand, _STRIDE) & ~_HONOURS, 0)))
    throw = either(likely > need, last(prefer(spare, either(sure >= need, DECK, ~top))), throw)
    throw = either(sure > need, shed, throw)
    contested = (cards & t.led != 0) & (after & ~shown_out(t, t.led_suit) != 0)
    take = either(contested | (need == 1) & (likely > 1), last(winning), first(winning))
    wait = (losing != 0) & (count(hand & trump_cards & top & ~winning) >= need)
    return either((need == 0) | wait, duck, either(winning, take, throw))


@kernel
def _need(t: Scrunch) -> int:
    """The tricks to play for. With its own bid lost, a seat plays to spoil the others'."""
    need, left = t.bids[t.seat] - t.won[t.seat], t.hand_size - t.tricks
    if 0 <= need <= left:
        return need
    if t.missed_bid == TRICKS or t.missed_bid == PENALTY:
        return left if t.missed_bid == TRICKS or need > 0 else 0
    if t.trick:
        return left if t.bids[t.winner] > t.won[t.winner] else 0
    return left if t.bid_total > t.hand_size else 0


@Callback
def choose(t: Scrunch, actions: Actions, noise: int, address: int) -> int:
    if t.phase != PLAYING:
        return _bid(t, record_at(address, _SETTINGS), actions)
    out, need = unseen(t, t.seat, DECK), _need(t)
    return _follow(t, actions, out, need) if t.trick else _lead(t, actions, out, need)
