"""Sheepshead as a sound club player plays it."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from trickgym.agents.games.sheepshead.ending import better_of_two
from trickgym.agents.games.suits import masters, singletons, under, whole_suits
from trickgym.envs.core.hiding import calls_made
from trickgym.envs.core.state import NOBODY, PLAYING, Actions, Cards
from trickgym.envs.core.tricks import seats_after, shown_out, unseen
from trickgym.envs.games.sheepshead import calling
from trickgym.envs.games.sheepshead.calling import WideSheepsheadState
from trickgym.envs.games.sheepshead.numbers import (
    ACES,
    ALONE,
    BURYING,
    CARDS,
    DECK,
    JACKS,
    KINGS,
    PARTNER_CARD,
    PASS,
    PICK,
    PICKING,
    QUEENS,
    SEATS,
    SUIT_CARDS,
    SUIT_OF,
    TENS,
    TOGETHER,
    TRUMP,
    TRUMPS,
    SheepsheadState,
    partners_card,
    points_in,
)
from trickgym.envs.jit.bits import count, either, first, has, last, one_hot, prefer
from trickgym.envs.jit.compile import Callback, implements, kernel, overridable
from trickgym.envs.jit.memory import record_at
from trickgym.envs.jit.record import Array, Medium, Record, packed
from trickgym.envs.tables.game import Game

_STRIDE = 3
_FAIL = DECK & ~TRUMPS
_FAT = ACES | TENS
_POWER = QUEENS | JACKS
_WORTHLESS = DECK & ~(_FAT | KINGS | _POWER)
_TOP_QUEEN = CARDS.index("QC")
_EVERYONE = (1 << SEATS) - 1
_ONE_OF_EACH_SUIT = (1 << _STRIDE) - 1

# A hand's strength is a sum of the first group. `pick_N` is the strength needed after N passes.
# Self-play alone drives the late ones towards zero, since its passes show that the last seats are strong. That
# fails against players who pass good hands, so they are held up.
THRESHOLDS = {
    "trump": 85,
    "queen": 101,
    "top_queen": 20,
    "jack": 18,
    "fat": 35,
    "fail_suit": 2,
    "partner_card": 220,
    "pick_0": 340,
    "pick_1": 330,
    "pick_2": 310,
    "pick_3": 290,
    "pick_4": 270,
    "bump": 160,
    "alone": 790,
    "alone_on_eight": 1000,
    "call_up": 700,
    "crack": 480,
    "recrack": 640,
    "bury_void": 80,
    "bury_ace": 70,
    "safe_threats": 0,
    "worth_a_queen": 19,
    "cheap_leaster": 12,
}


class _Settings(Record):
    trump: Medium
    queen: Medium
    top_queen: Medium
    jack: Medium
    fat: Medium  # an ace or a ten
    fail_suit: Medium  # taken off for each one held
    partner_card: Medium  # taken off, since its holder picks alone
    to_pick: Annotated[list[int], np.int32, SEATS]
    bump: Medium  # more is needed when a loss is doubled
    alone: Medium
    alone_on_eight: Medium  # before the bury, rather than call an ace
    call_up: Medium  # a stronger hand keeps JD, and plays alone unannounced
    crack: Medium
    recrack: Medium
    bury_void: Medium  # in tenths of a card point, as is the next
    bury_ace: Medium  # taken off, since an ace may win a trick
    safe_threats: Medium  # a friend's trump is safe while no more than this many higher ones are out
    worth_a_queen: Medium  # card points in a trick
    cheap_leaster: Medium  # card points worth taking for one's first trick


_SETTINGS = _Settings.dtype


def settings(game: Game, thresholds: Mapping[str, int]) -> Array:
    rest = dict(thresholds)
    to_pick = [rest.pop(f"pick_{passes}") for passes in range(SEATS)]
    return packed(_Settings, {**rest, "to_pick": to_pick})


@kernel
def _strength(k: _Settings, cards: Cards) -> int:
    fail = cards & _FAIL
    return (
        k.trump * count(cards & TRUMPS)
        + k.queen * count(cards & QUEENS)
        + k.top_queen * has(cards, _TOP_QUEEN)
        + k.jack * count(cards & JACKS)
        + k.fat * count(cards & _FAT)
        - k.fail_suit * count((fail | under(fail, _STRIDE)) & _ONE_OF_EACH_SUIT)
    )


@kernel
def _bury(t: SheepsheadState, k: _Settings, cards: Cards) -> int:
    """Bury points and short fail suits; trump only when there is nothing else."""
    room = t.to_bury
    best = -1_000_000
    choice = _richest(cards)
    fail = cards & _FAIL
    while fail:
        card = first(fail)
        fail &= fail - 1
        length = count(cards & SUIT_CARDS[SUIT_OF[card]])
        worth = 10 * points_in(1 << card) - k.bury_ace * has(ACES, card) - length
        worth += either(length <= room, k.bury_void >> (length - 1), 0)
        choice = either(worth > best, card, choice)
        best = max(best, worth)
    return choice


@kernel
def _richest(cards: Cards) -> int:
    """The card to give a trick that our side takes: points, but not a queen or jack."""
    return first(prefer(prefer(cards, _FAT), KINGS & _FAIL))


@kernel
def _poorest(t: SheepsheadState, cards: Cards) -> int:
    """The card to throw on a lost trick."""
    cards = prefer(prefer(cards, ~(_FAT | QUEENS)), _FAIL)
    cards = prefer(prefer(cards, _WORTHLESS), singletons(t.hands[t.seat] & _FAIL, _STRIDE))
    return first(prefer(cards, ~(_FAT & TRUMPS)))


@kernel
def known_partner(t: SheepsheadState) -> int:
    """The seat that the seat to act knows to have been dealt the partner's card; it may be the picker."""
    own = t.hands[t.seat] | either(t.seat == t.taker, t.buried, 0)
    holder = either(own & partners_card(t), t.seat, NOBODY)
    for seat in range(SEATS):
        holder = either(t.played[seat] & partners_card(t), seat, holder)
    return either(t.alone, t.taker, holder)


@kernel
def _picking_side(t: SheepsheadState) -> int:
    """The seats taken to be on the picker's side. Until the partner shows, whoever leads trump is suspected."""
    partner = known_partner(t)
    if partner == NOBODY:
        for lead in range(calls_made(t), t.moves, SEATS):
            leader = t.actors[lead]
            suspect = has(TRUMPS, t.history[lead]) & (leader != t.taker) & (leader != t.seat)
            partner = either(
                suspect & (partner == NOBODY) & ~has(shown_out(t, TRUMP) | _cleared(t), leader), leader, partner
            )
    return 1 << t.taker | one_hot(partner)


@kernel
def _is_sweeping(t: SheepsheadState, foes: int) -> bool:
    """Whether the foes have no trick. Taking them all pays more than points do."""
    theirs = 0
    for seat in range(SEATS):
        theirs += has(foes, seat) * t.won[seat]
    return theirs == 0


@kernel
def _lead(t: SheepsheadState, cards: Cards, out: Cards, picking: int, foes: int) -> int:
    trumps = cards & TRUMPS
    fail = cards & _FAIL
    their_trumps = either(foes & ~shown_out(t, TRUMP), out & TRUMPS, 0)
    winners = masters(fail, out & _FAIL, _STRIDE)
    fresh = ~whole_suits(t.gone & _FAIL, _STRIDE)
    has_top = last(trumps) > last(their_trumps)
    if fail == 0 or (picking and trumps and their_trumps):
        return either(has_top | (t.seat != t.taker) & picking, last(prefer(trumps, ~_FAT)), _poorest(t, trumps))
    if fail & _awaited(t) and not picking:  # it finds the partner, and a friend may trump the ace
        return first(fail & _awaited(t))
    fail = prefer(fail, ~_awaited(t))
    winners &= fail & either(their_trumps, fresh, DECK)
    return either(winners, last(winners), first(prefer(prefer(fail, ~_FAT), fresh)))


@kernel
def _follow(t: SheepsheadState, k: _Settings, cards: Cards, out: Cards, foes: int) -> int:
    after = seats_after(t, SEATS)
    foes_after = after & foes
    winning = cards & t.beats
    fail_led = t.led_suit != TRUMP
    threats = out & t.beats
    # A fail suit usually goes round once, except past a picker, who has buried to be void.
    may_trump = shown_out(t, t.led_suit) | 1 << t.taker | either(count(out & t.led) <= 2, _EVERYONE, 0)
    trumpers = foes_after & ~shown_out(t, TRUMP) & either(fail_led, may_trump, _EVERYONE)
    trumpers = either(out & TRUMPS, trumpers, 0)
    holds = (trumpers == 0) | (count(threats & TRUMPS) <= k.safe_threats)
    holds &= (foes_after == 0) | ((threats & t.led & _FAIL) == 0)
    friend_winning = has(foes, t.winner) == 0
    if friend_winning & holds:
        return _richest(cards)
    if winning == 0:
        picker_will_take = has(after & ~foes, t.taker) & (count(threats & TRUMPS) > 3)
        return either(picker_will_take, _richest(cards), _poorest(t, cards))
    if winning & _FAIL:
        master = masters(winning, out & _FAIL, _STRIDE)
        return either((foes_after == 0) | (master != 0) & (trumpers == 0), last(winning), _poorest(t, cards))
    losers = cards & under(out & _FAIL, _STRIDE) & _FAIL
    can_wait = (count(cards) <= 3) & (last(out & TRUMPS) < first(cards & TRUMPS)) & (losers != 0)
    can_wait &= count(cards & _FAIL) == 1
    if (
        can_wait
        and not _is_sweeping(t, foes)
        and points_in(t.trick) * count(out) < (SEATS - t.to_play) * points_in(out)
    ):
        return _poorest(t, losers)  # the best trumps can have any of the last tricks, and this one is poorer than most
    if trumpers == 0:
        cheap = first(prefer(winning, _FAT))
        return either(has(QUEENS, cheap) & (points_in(t.trick) == 0) & ~friend_winning, _poorest(t, cards), cheap)
    sure = winning & -(1 << (last(out & TRUMPS) + 1))
    power = prefer(winning, _POWER)
    rich = points_in(t.trick) >= k.worth_a_queen
    trying = either(rich, last(winning), either(friend_winning, _poorest(t, cards), first(power)))
    return either((sure != 0) & (rich | ~fail_led), first(sure), trying)


@kernel
def _leaster(t: SheepsheadState, k: _Settings, cards: Cards, out: Cards) -> int:
    """Take one cheap trick, then shed points and high cards on the others'."""
    needs_trick = t.won[t.seat] == 0
    if t.trick == 0:
        return first(prefer(prefer(cards, ~_FAT), either(count(out & TRUMPS) > 2, _WORTHLESS & TRUMPS, _FAIL)))
    winning = cards & t.beats
    losing = cards & ~t.beats
    cheap = points_in(t.trick) + 4 * (t.to_play - 1) <= k.cheap_leaster + 2 * t.tricks
    if losing == 0 or (needs_trick and cheap and winning & ~_FAT):
        lean = prefer(winning, ~_FAT)
        return either(needs_trick | (t.to_play == 1), last(lean), first(lean))
    keep = either(needs_trick, 1 << last(t.hands[t.seat]), 0)
    return last(prefer(prefer(losing, ~keep), _FAT))


@Callback
def choose(t: SheepsheadState, actions: Actions, noise: int, address: int) -> int:
    k = record_at(address, _SETTINGS)
    if t.phase == PLAYING:
        out = unseen(t, t.seat, DECK)
        if t.taker == NOBODY:
            return _leaster(t, k, actions, out)
        actions &= DECK  # it does not choose to lead an under card
        side = _picking_side(t)
        picking = has(side, t.seat)
        foes = either(picking, _EVERYONE & ~side, side)
        if t.trick == 0:
            return _lead(t, actions, out, picking, foes)
        usual = _follow(t, k, actions, out, foes)
        if count(t.hands[t.seat]) == count(actions) == 2 and not _is_sweeping(t, foes):
            return better_of_two(t, usual, out, foes)
        return usual
    if t.phase == BURYING:
        return _bury(t, k, actions)
    if t.phase == PICKING:
        strength = _strength(k, t.hands[t.seat]) - k.partner_card * (t.hands[t.seat] & _lonely_card(t) != 0)
        return either(strength >= k.to_pick[t.passes] + k.bump * t.double_on_bump, PICK, PASS)
    return _later_call(t, k, actions)


@kernel
def _declare(t: SheepsheadState, k: _Settings) -> int:
    secretly_alone = has(t.hands[t.seat] | t.buried, PARTNER_CARD)
    return either(_strength(k, t.hands[t.seat]) >= k.alone and not secretly_alone, ALONE, TOGETHER)


# What differs when partners are called, or the stake can be cracked.


@overridable
def _lonely_card(t: SheepsheadState) -> Cards:
    """The card that leaves a picker without a partner."""
    return 1 << PARTNER_CARD


@overridable
def _cleared(t: SheepsheadState) -> int:
    """The seats that cannot be the partner."""
    return 0


@overridable
def _awaited(t: SheepsheadState) -> Cards:
    """The called suit, until it is led."""
    return 0


@overridable
def _later_call(t: SheepsheadState, k: _Settings, actions: Actions) -> int:
    return _declare(t, k)


@implements(_lonely_card, WideSheepsheadState)
def _lonely_card_if_any(t: WideSheepsheadState) -> Cards:
    return (t.partner_rule == calling.JACK) << PARTNER_CARD


@implements(_cleared, WideSheepsheadState)
def _cleared_by_the_rules(t: WideSheepsheadState) -> int:
    return calling.not_partners(t)


@implements(_awaited, WideSheepsheadState)
def _called_suit(t: WideSheepsheadState) -> Cards:
    return int(SUIT_CARDS[calling.called_suit(t)]) if calling.awaits_lead(t) else 0


@implements(_later_call, WideSheepsheadState)
def _call_or_crack(t: WideSheepsheadState, k: _Settings, actions: Actions) -> int:
    hand = t.hands[t.seat]
    calls = actions >> calling.FIRST_CALLED
    strength = _strength(k, hand)
    if t.phase == calling.LAYING:
        return first(prefer(prefer(actions, ~_POWER), _WORTHLESS))
    if t.phase >= calling.CRACKING:
        alone = t.alone | ((hand | t.buried) & partners_card(t) != 0) if t.seat == t.taker else 0
        needed = k.crack if t.phase == calling.CRACKING else k.alone if alone else k.recrack
        return either(strength >= needed, calling.CRACK, PASS)
    if t.partner_rule == calling.CALLED_ACE:
        return ALONE if strength >= k.alone_on_eight else _shortest_call(hand, calls)
    if calls and strength < k.call_up:
        return calling.FIRST_CALLED + first(calls)
    return _declare(t, k) if has(actions, ALONE) else TOGETHER


@kernel
def _shortest_call(hand: Cards, calls: int) -> int:
    """The fewer of a suit the picker holds, the likelier the others are to follow it."""
    choice = ALONE
    shortest = len(CARDS)
    while calls:
        length = count(hand & SUIT_CARDS[SUIT_OF[calling.CALLED_BY[first(calls)]]])
        choice = either(length < shortest, calling.FIRST_CALLED + first(calls), choice)
        shortest = min(shortest, length)
        calls &= calls - 1
    return choice
