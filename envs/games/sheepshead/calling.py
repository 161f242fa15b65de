"""Called partners and cracking: the rules that the wider layout adds to those in `rules`."""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.clues import Clues, state_clues
from trickgym.envs.core.state import NO_CARD, NOBODY, PLAYING, Actions, Cards, MediumBySeat
from trickgym.envs.core.tricks import bury, left_of, note, playable, start_play
from trickgym.envs.games.sheepshead import rules as plain
from trickgym.envs.games.sheepshead.rules import (
    ACES,
    ALONE,
    BURYING,
    CARDS,
    DECLARING,
    JACKS,
    PARTNER_CARD,
    PASS,
    PICK,
    SEATS,
    SUIT_CARDS,
    SUIT_OF,
    TENS,
    TOGETHER,
    TRUMP,
    TRUMPS,
    Sheepshead,
    partners_card,
    points_in,
)
from trickgym.envs.jit.bits import count, either, has, one_hot, prefer
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.record import Small

CALLABLE = ("AC", "AH", "AS", "TC", "TH", "TS", "JH", "JS", "JC")
CALLS = (*plain.CALLS, *(f"call_{card}" for card in CALLABLE), "under", "crack")
FIRST_CALLED, UNDER, CRACK = (len(CARDS) + CALLS.index(name) for name in ("call_AC", "under", "crack"))
CALLED_BY = np.array([CARDS.index(card) for card in CALLABLE])  # for each action from FIRST_CALLED on

PHASES = (*plain.PHASES, "call", "under", "crack", "recrack")
CALLING, LAYING, CRACKING, RECRACKING = range(DECLARING + 1, DECLARING + 5)
PARTNER_RULES = ("jack", "call_up", "called_ace")
JACK, CALL_UP, CALLED_ACE = range(3)
FAIL_ACES = ACES & ~TRUMPS
FAIL_TENS = TENS & ~TRUMPS


class WideSheepshead(Sheepshead, seats=SEATS, moves=40):
    """An under card lies with the `buried` ones, and the action UNDER takes its place in the picker's hand."""

    points: MediumBySeat  # with every doubling, they pass a byte
    called: Small  # the partner's card
    is_under: Small
    under_winner: Small  # the seat that took the under card
    cracked: Small  # one bit for each seat, as is the next
    declined: Small  # passed when asked to crack

    partner_rule: Small
    crack: Small


@kernel
def called_suit(t: WideSheepshead) -> int:
    return int(SUIT_OF[t.called])


@kernel
def ten_called(t: WideSheepshead) -> bool:
    return partners_card(t) & FAIL_TENS != 0


@kernel
def awaits_lead(t: WideSheepshead) -> bool:
    """Whether an ace or a ten is called, and its suit has not been led before this trick."""
    return partners_card(t) & ~TRUMPS & ~(t.gone & ~t.trick) != 0


@kernel
def under_card(t: WideSheepshead) -> Cards:
    """It was the move after the pick and the call. Another seat's view has none."""
    return t.buried & one_hot(t.history[t.passes + 2]) if t.is_under and t.phase != LAYING else 0


@implements(partners_card, WideSheepshead)
def _partners_card(t: WideSheepshead) -> Cards:
    return one_hot(t.called)


@implements(plain.unseen_points, WideSheepshead)
def _unseen_points(t: WideSheepshead, side: int) -> int:
    """The under card counts for whoever takes it."""
    return points_in(t.buried & ~either(side & one_hot(t.under_winner), 0, under_card(t)))


@implements(plain.doublings, WideSheepshead)
def _doublings(t: WideSheepshead) -> int:
    return (t.doublers > 0) + count(t.cracked)


@implements(rules.tokens, WideSheepshead)
def _tokens(t: WideSheepshead) -> Cards:
    return 1 << UNDER


@implements(rules.suit_of, WideSheepshead)
def _suit_of(t: WideSheepshead, card: int) -> int:
    return plain.suit_of(t, either(card == UNDER, t.called, card))


@implements(rules.suit_cards, WideSheepshead)
def _suit_cards(t: WideSheepshead, suit: int) -> Cards:
    cards = plain.suit_cards(t, suit)
    return cards | (t.is_under & (cards & partners_card(t) != 0)) << UNDER


@implements(rules.stronger, WideSheepshead)
def _stronger(t: WideSheepshead, card: int) -> Cards:
    """The under card is the lowest of the called suit. A called ten beats its ace, which it always meets."""
    if card == UNDER:
        return plain.suit_cards(t, called_suit(t)) | TRUMPS
    if ten_called(t) and has(SUIT_CARDS[called_suit(t)] & (ACES | TENS), card):
        return TRUMPS | partners_card(t) & ~(1 << card)
    return plain.stronger(t, card)


@implements(rules.begin, WideSheepshead)
def _begin(t: WideSheepshead) -> None:
    for seat in range(SEATS):
        t.hands[seat] &= ~(1 << UNDER)
    plain.begin(t)
    t.called = NO_CARD if t.partner_rule == CALLED_ACE else PARTNER_CARD
    t.is_under = t.cracked = t.declined = 0
    t.under_winner = NOBODY


@kernel
def _aces_beside(cards: Cards) -> Cards:
    """The aces that these cards lack, of the fail suits that they have."""
    aces = 0
    for suit in range(TRUMP):
        aces |= either(cards & SUIT_CARDS[suit], ACES & SUIT_CARDS[suit], 0)
    return aces & ~cards


@kernel
def _may_call(t: WideSheepshead) -> Actions:
    eight = t.hands[t.seat] | t.buried
    if t.partner_rule == CALLED_ACE:
        cards = _aces_beside(eight) or FAIL_ACES & ~eight or FAIL_TENS & ~eight
        calls = 1 << ALONE
    else:
        missing = JACKS & ~eight
        cards = missing & -missing  # the lowest of them; JD itself has no call
        calls = 1 << TOGETHER | t.go_alone << ALONE
    for number in range(len(CALLED_BY)):
        calls |= has(cards, CALLED_BY[number]) << (FIRST_CALLED + number)
    return calls


@kernel
def hold_card(t: WideSheepshead) -> Cards:
    """The card that the seat to act must keep for the called suit's first lead, if it has one."""
    if not awaits_lead(t):
        return 0
    suit = t.hands[t.seat] & rules.suit_cards(t, called_suit(t))
    pickers = either(ten_called(t), suit & ACES, either(count(suit) == 1, suit, 0))
    return either(t.seat == t.taker, pickers, suit & partners_card(t))


@kernel
def _playable(t: WideSheepshead) -> Cards:
    cards = playable(t)
    held = hold_card(t)
    if not awaits_lead(t):
        return cards
    if t.trick == 0:  # of the called suit, only that card may be led
        return cards & ~either(held, rules.suit_cards(t, called_suit(t)), 0) | held
    return prefer(cards, either(t.led_suit == called_suit(t), held, ~held))


@implements(rules.legal, WideSheepshead)
def _legal(t: WideSheepshead) -> Actions:
    if t.phase == PLAYING:
        return _playable(t)
    if t.phase == CALLING:
        return _may_call(t)
    if t.phase == LAYING or t.phase == BURYING:
        return t.hands[t.seat] & ~hold_card(t)
    if t.phase == CRACKING and t.hands[t.seat] & partners_card(t) and not t.alone:
        return 1 << PASS
    return 1 << PASS | 1 << CRACK if t.phase >= CRACKING else plain.legal(t)


@implements(rules.apply, WideSheepshead)
def _apply(t: WideSheepshead, action: int) -> None:
    if t.phase < BURYING:  # the picking and the play
        if t.is_under and t.to_play == 1 and has(t.trick | 1 << action, UNDER):
            t.under_winner = either(has(t.beats, action), t.seat, t.winner)
        plain.apply(t, action)
        if action == PICK and t.partner_rule == CALLED_ACE:
            t.phase = CALLING
        return
    note(t, action)
    if t.phase == LAYING:
        t.hands[t.seat] ^= 1 << action | 1 << UNDER
        t.buried = 1 << action
        t.phase = BURYING
    elif t.phase == BURYING:
        _bury(t, action)
    elif t.phase >= CRACKING:
        _crack(t, action == CRACK)
    else:
        _call(t, action)


@kernel
def _bury(t: WideSheepshead, card: int) -> None:
    bury(t, card)
    if t.to_bury:
        return
    if t.partner_rule == CALL_UP:
        t.phase = CALLING
    elif t.partner_rule == JACK and t.go_alone:
        t.phase = DECLARING
    else:
        _ask_next(t)


@kernel
def _call(t: WideSheepshead, action: int) -> None:
    t.alone = action == ALONE
    if action >= FIRST_CALLED:
        t.called = CALLED_BY[action - FIRST_CALLED]
    if t.partner_rule == CALLED_ACE:
        t.is_under = not t.alone and t.hands[t.seat] & SUIT_CARDS[called_suit(t)] == 0
        t.phase = LAYING if t.is_under else BURYING
    else:
        _ask_next(t)


@kernel
def _ask_next(t: WideSheepshead) -> None:
    """The seats from the picker's left to the dealer had no chance to pick, and so may crack."""
    if t.crack and t.seat != t.dealer:
        t.phase = CRACKING
        t.seat = left_of(t.seat, SEATS)
    else:
        start_play(t, left_of(t.dealer, SEATS))


@kernel
def _crack(t: WideSheepshead, cracks: bool) -> None:
    t.cracked |= cracks << t.seat
    t.declined |= (not cracks) << t.seat
    if t.phase == RECRACKING:
        start_play(t, left_of(t.dealer, SEATS))
    elif cracks:
        t.phase = RECRACKING
        t.seat = t.taker
    else:
        _ask_next(t)


@kernel
def not_partners(t: WideSheepshead) -> int:
    """The seats that have shown that they lack the partner's card: by cracking, or on the called suit's first lead."""
    seats = either(t.alone, 0, t.cracked & ~one_hot(t.taker))
    if awaits_lead(t) and t.led_suit == called_suit(t):
        for seat in range(SEATS):
            seats |= (t.played[seat] & t.trick & ~partners_card(t) != 0) << seat
    return seats


@implements(state_clues, WideSheepshead)
def _state_clues(t: WideSheepshead, clues: Clues) -> None:
    named = t.called != NO_CARD and t.called != PARTNER_CARD  # the picker has said that it lacks the card
    ruled_out = not_partners(t) | either(named, one_hot(t.taker), 0)
    clues.card = either(ruled_out, partners_card(t), 0)
    clues.holders = ~ruled_out
    clues.put_away = not named
    if named and t.partner_rule == CALL_UP:
        clues.owns = JACKS & (partners_card(t) - 1)
    elif t.is_under:
        clues.heads = FAIL_ACES
    elif ten_called(t):
        clues.owns = FAIL_ACES
        clues.keeps = ACES & SUIT_CARDS[called_suit(t)]
    elif awaits_lead(t) and t.hand_size > count(t.played[t.taker]) and not has(not_partners(t), t.taker):
        clues.keeps_one_of = SUIT_CARDS[called_suit(t)]
