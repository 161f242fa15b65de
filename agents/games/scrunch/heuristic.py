"""Scrunch as a sound club player plays it.

It counts the tricks that its hand is likely to take. It bids that many, and then plays the card that leaves the count
nearest to its bid, with the least doubt about it. It counts on less when the table is overbid, and spoils where it can.
"""

from collections.abc import Mapping
from typing import Annotated, TypeAlias

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.scrunch.odds import (
    DUCKING,
    LEVELS,
    MOST_AFTER,
    MOST_BELOW,
    MOST_OVERBID,
    RUFF,
    STANDINGS,
    SURE,
    TRUMP,
    TRYING,
    Odds,
    odds,
)
from trickgym.agents.games.suits import masters, runs_out
from trickgym.envs.core.cards import RANKS
from trickgym.envs.core.rules import stronger
from trickgym.envs.core.state import PLAYING, Actions, Cards
from trickgym.envs.core.tricks import seats_after, shown_out, unseen
from trickgym.envs.games.scrunch.numbers import BID_ZERO, CLUBS, DECK, PENALTY, ZERO, ScrunchState, suit_cards, suit_of
from trickgym.envs.games.scrunch.rules import MOST_CARDS
from trickgym.envs.jit.bits import count, either, first, has, index, last, prefer
from trickgym.envs.jit.compile import Callback, implements, kernel
from trickgym.envs.jit.memory import record_at
from trickgym.envs.jit.record import Array, Medium, packed
from trickgym.envs.tables.game import Game

_STRIDE = 4
_SIZES = MOST_CARDS + 1
_TRICK = 100  # expected tricks are counted in hundredths
_WILDLY_OVERBID = 3  # tricks; beyond this the bids say nothing about the cards
_CARD_BITS = 6

# In hundredths. A card's worth falls with each higher card that may be in another hand: `*_fall` says how fast.
# Those from `trump_low` on are for the play; see `odds`. The `ducking_*` ones are for a seat that wants no more tricks.
THRESHOLDS = {
    "trump_top": 130,
    "trump_floor": 32,
    "trump_fall": 45,
    "side_top": 86,
    "side_top_short": 2,
    "side_fall": 78,
    "lead_short": -12,
    "long_trump": 17,
    "others_bids": 25,
    "wild_bids": 365,
    "round_up": -8,
    "round_up_long": 34,
    "trump_low": 27,
    "trump_middle": 50,
    "side_late": 20,
    "side_early": 36,
    "side_drop": 100,
    "side_rise": 70,
    "ducking_trump_low": 32,
    "ducking_trump_middle": -3,
    "ducking_side_late": 10,
    "ducking_side_early": 23,
    "ducking_side_drop": 20,
    "ducking_side_rise": 40,
    "eager": 85,
    "forced": 28,
    "ruff": 40,
    "overruff": 10,
    "doubt_now": 50,
    "doubt_later": 165,
    "ducking_doubt_now": 10,
    "ducking_doubt_later": 10,
    "lead_trump": -15,
    "ducking_lead_trump": -20,
    "ruffing": 0,
    "ducking_ruffing": -10,
    "void": 20,
    "ducking_void": 5,
    "overbid": 40,
    "spoil": 20,
}


_ByAim: TypeAlias = Annotated[list[int], np.int32, 2]


class _Settings(Odds):
    worth: Annotated[Array, np.int16, MOST_CARDS + 1, 2, 2, len(RANKS)]  # [size, leads, is trump, cards above]
    round_up: Annotated[list[int], np.int32, MOST_CARDS + 1]
    share: Annotated[list[int], np.int32, MOST_CARDS + 1]  # one seat's average tricks
    long_trump: Medium
    others_bids: Medium  # taken off for each trick that the earlier bids claim above their share
    wild_bids: Medium  # a larger claim than this is not believed
    spoil: Medium  # a bonus for taking a trick from a seat that wants it, or leaving it to one that does not

    # These are by the seat's aim.
    doubt_now: _ByAim  # what doubt about this trick costs, beside a miss of one trick in the count
    doubt_later: _ByAim  # and doubt about the cards kept
    lead_trump: _ByAim  # a bonus, as are the next two
    ruffing: _ByAim
    void: _ByAim  # for the last card of a side suit, while there are trumps to use on it


_SETTINGS = _Settings.dtype


def settings(game: Game, thresholds: Mapping[str, int]) -> Array:
    k = {name: value / _TRICK for name, value in thresholds.items()}
    size = np.arange(MOST_CARDS + 1).reshape(-1, 1, 1)
    leads = np.arange(2).reshape(-1, 1)
    above = np.arange(len(RANKS))
    long = (size - 1) / (MOST_CARDS - 1)
    dealt = np.minimum(
        (game.num_seats - 1) * size / np.maximum(4 * game.options["ranks"] - 1 - size, 1), 0.95
    )  # an unseen card's chance
    trump = k["trump_floor"] + (k["trump_top"] - k["trump_floor"]) * (1 - dealt) ** (above * k["trump_fall"])
    crowd = (3 / (game.num_seats - 1)) ** 0.5  # more seats trump more side cards
    top = crowd * (k["side_top"] * long + (k["side_top_short"] + k["lead_short"] * leads) * (1 - long))
    worth = np.stack(np.broadcast_arrays(top * (1 - dealt) ** (above * k["side_fall"]), trump), axis=2)
    round_up = k["round_up"] * (1 - long) + k["round_up_long"] * long
    # One card is a plain bet: on lead that nothing beats it, and otherwise that it is the best trump.
    outranked = np.stack(np.broadcast_arrays(np.where(leads, above + game.options["ranks"] - 1, np.inf), above), axis=1)
    worth[1] = (1 - dealt[1]) ** outranked
    round_up[1] = 0.5
    by_aim = ("doubt_now", "doubt_later", "lead_trump", "ruffing", "void")
    return packed(
        _Settings,
        {
            **odds(game, k),
            **{name: [round(SURE * k[aim + name]) for aim in ("", "ducking_")] for name in by_aim},
            "worth": np.rint(_TRICK * worth),
            "round_up": np.rint(_TRICK * round_up).ravel(),
            "share": _TRICK * size.ravel() // game.num_seats,
            "long_trump": thresholds["long_trump"],
            "spoil": round(SURE * k["spoil"]),
            "others_bids": thresholds["others_bids"],
            "wild_bids": thresholds["wild_bids"],
        },
    )


@kernel
def _sensible(t: ScrunchState, actions: Actions) -> Actions:
    """No bid below the number of trumps that nobody can beat, since each of those must take a trick."""
    if t.phase == PLAYING:
        return actions
    sure = count(masters(t.hands[t.seat] & suit_cards(t.trump), unseen(t, t.seat, DECK), _STRIDE))
    return prefer(actions, -1 << (BID_ZERO + sure))


@implements(generics.senseless, ScrunchState)
def _senseless(t: ScrunchState, actions: Actions, asked: Actions) -> Actions:
    return asked & ~_sensible(t, actions)


@kernel
def _bid(t: ScrunchState, k: _Settings, actions: Actions) -> int:
    hand = t.hands[t.seat]
    size = t.hand_size
    leads = int(t.moves == 0)
    out = unseen(t, t.seat, DECK)
    expected = k.round_up[size] + k.long_trump * max(count(hand & suit_cards(t.trump)) - 2, 0)
    surplus = _TRICK * t.bid_total - t.moves * k.share[size]
    believable = t.bid_total <= size and surplus <= k.wild_bids
    expected -= k.others_bids * either(believable, surplus, 0) // _TRICK
    while hand:
        card = first(hand)
        hand &= hand - 1
        expected += k.worth[size, leads, int(suit_of(card) == t.trump), count(out & CLUBS << card)]
    bids = _sensible(t, actions) >> BID_ZERO
    bid = max(expected, 0) // _TRICK
    bid = min(max(bid, first(bids)), last(bids))
    if not has(bids, bid):  # hooked
        go_up = expected - bid * _TRICK > 2 * _TRICK // 3
        bid += 1 if go_up else -1
    return BID_ZERO + bid


@kernel
def _standing(card: int, out: Cards) -> int:
    """How many unseen cards of its suit are above a card and how many below, as `odds` numbers the pair."""
    above = count(out & CLUBS << card)
    below = count(out & suit_cards(suit_of(card))) - above
    return index(above * (MOST_BELOW + 1) + min(below, MOST_BELOW), STANDINGS)


@kernel
def _trumps_held(t: ScrunchState, out: Cards) -> Cards:
    """Those that another seat may hold."""
    return either(((1 << t.seats) - 1) & ~(shown_out(t, t.trump) | 1 << t.seat), out & suit_cards(t.trump), 0)


@kernel
def _claim(t: ScrunchState, cards: Cards, out: Cards, after: int) -> Cards:
    """The cards that take this trick, and leave a hand that takes all the others, however the rest lie."""
    trumps = suit_cards(t.trump)
    claims = 0
    theirs = _trumps_held(t, out)
    cards &= either(t.trick, t.beats, DECK)
    while cards:
        card = first(cards)
        cards &= cards - 1
        led = either(t.trick, t.led_suit, suit_of(card))
        threats = either(after & ~shown_out(t, led), suit_cards(led), 0) | either(
            after & ~shown_out(t, t.trump), trumps, 0
        )
        rest = t.hands[t.seat] ^ 1 << card
        drawn = (led == t.trump) & (t.trick == 0)
        runs = runs_out(masters(rest, out & ~trumps | theirs, _STRIDE), rest, trumps, count(theirs) - drawn)
        claims |= (runs and stronger(t, card) & out & threats == 0) << card
    return claims


@kernel
def _escape(t: ScrunchState, cards: Cards, after: int) -> Cards:
    """Of the last two cards, one that loses this trick and keeps a side suit that the next leader cannot lead."""
    hand = t.hands[t.seat]
    escapes = 0
    for card in (first(hand), last(hand)):
        kept = suit_of(first(hand ^ 1 << card))
        escapes |= ((kept != t.trump) & ((after | 1 << t.winner) & ~shown_out(t, kept) == 0)) << card
    return escapes & cards & ~t.beats


@kernel
def _play(t: ScrunchState, k: _Settings, cards: Cards) -> int:
    hand = t.hands[t.seat]
    out = unseen(t, t.seat, DECK)
    sure = count(hand & suit_cards(t.trump) & -(1 << (last(_trumps_held(t, out)) + 1)))
    need = _need(t, sure)
    after = seats_after(t, t.seats)
    eager = 0
    losing = cards & t.led & ~t.beats
    if either(need, 0, losing):  # nothing is better than the highest card that follows suit and loses
        return last(losing)
    certain = 0
    if need == count(hand):
        cards = prefer(cards, t.beats)
        certain = _claim(t, cards, out, after)
    elif (need == 0) & (count(hand) == 2) & (t.trick != 0):
        certain = _escape(t, cards, after)
    elif (need == sure) & (t.trick != 0):  # its best trumps will make the bid, whenever it plays them
        cards = prefer(cards, ~t.beats | t.led)
    if certain:
        return first(certain)
    overbid = -count(hand)
    for seat in range(t.seats):
        eager |= (t.bids[seat] != t.won[seat]) << seat
        overbid += max(t.bids[seat] - t.won[seat], 0)
    eager &= after
    aim = index(either(need, TRYING, DUCKING), 2)
    density = index(k.density[index(t.hand_size, _SIZES), index(t.tricks, _SIZES)], LEVELS)
    believed = either(overbid > _WILDLY_OVERBID, 0, min(max(overbid, -MOST_OVERBID), MOST_OVERBID))
    kept = k.later[density, aim, index(believed + MOST_OVERBID, 2 * MOST_OVERBID + 1)]
    played = k.now[density, min(count(eager), MOST_AFTER), min(count(after & ~eager), MOST_AFTER)]
    short = SURE * need
    while hand:
        short -= kept[int(suit_of(first(hand)) == t.trump), _standing(first(hand), out)]
        hand &= hand - 1

    ruffs = (t.trick != 0) & (t.led_suit != t.trump)
    spoil = either(t.trick, either(t.bids[t.winner] > t.won[t.winner], k.spoil, -k.spoil), 0)
    winning = either(t.trick, t.beats, DECK)
    trump_kind = index(either(ruffs, RUFF, TRUMP), 4)
    for_trump = SURE * either(t.trick, ruffs * k.ruffing[aim], k.lead_trump[aim])
    hand = t.hands[t.seat]
    least = 1 << 62
    for_void = either(hand & suit_cards(t.trump), SURE * k.void[aim], 0)
    while cards:
        card = first(cards)
        cards &= cards - 1
        standing = _standing(card, out)
        is_trump = int(suit_of(card) == t.trump)
        now = played[trump_kind * is_trump, standing] * has(winning, card)
        later = int(kept[is_trump, standing])
        doubt = k.doubt_now[aim] * now * (SURE - now) - k.doubt_later[aim] * later * (SURE - later)
        bare = 1 - min(count(hand & suit_cards(suit_of(card))) - 1, 1)
        miss = short + later - now
        bonus = either(is_trump, for_trump, for_void * bare)
        least = min(least, ((miss * miss - bonus - spoil * now) * SURE + doubt) << _CARD_BITS | card)
    return least & ((1 << _CARD_BITS) - 1)


@kernel
def _need(t: ScrunchState, sure: int) -> int:
    """The tricks to play for, given `sure` trumps that cannot lose. With its bid lost, a seat spoils the others'."""
    need = t.bids[t.seat] - t.won[t.seat]
    left = t.hand_size - t.tricks
    to_spoil = either(t.trick, t.bids[t.winner] > t.won[t.winner], t.bid_total > t.hand_size)
    breaks_a_bid = (t.trick != 0) & (t.bids[t.winner] == t.won[t.winner])  # which is worth more than a trick
    for_tricks = either(t.missed_bid == PENALTY, need > left, 1) & either(breaks_a_bid, 0, 1)
    return either((need >= sure) & (need <= left), need, left * either(t.missed_bid == ZERO, to_spoil, for_tricks))


@Callback
def choose(t: ScrunchState, actions: Actions, noise: int, address: int) -> int:
    k = record_at(address, _SETTINGS)
    return _play(t, k, actions) if t.phase == PLAYING else _bid(t, k, actions)
