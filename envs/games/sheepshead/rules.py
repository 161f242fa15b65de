"""The rules of five-handed Sheepshead, as `seeds/sheepshead.md` states them."""

from typing import Any

from trickgym.envs.games.sheepshead.explanation import explain
from trickgym.envs.games.sheepshead.wording import SheepsheadWording
from trickgym.envs.kit.cards import CLUBS, DIAMONDS, HEARTS, SPADES, TRUMPS, Card, Cards, Suit, cards, deck
from trickgym.envs.kit.fields import BySeat, Seat, option, public
from trickgym.envs.kit.rules import Rules

MOST_HANDS = 1000
CARD_POINTS = {"A": 11, "T": 10, "K": 4, "Q": 3, "J": 2}
ALL_PASS = ("leaster", "dealer_picks", "doubler")
PARTNER_RULES = ("jack", "call_up", "called_ace")
CALLABLE = ("AC", "AH", "AS", "TC", "TH", "TS", "JH", "JS", "JC")
FAIL_SUITS = (CLUBS, SPADES, HEARTS)
ALWAYS_TRUMP = DIAMONDS | cards("J Q")
FAIL_ACES = cards("A") - DIAMONDS
FAIL_TENS = cards("T") - DIAMONDS
_NO_TRICK = 1000  # in place of a seat's points in a leaster


class Sheepshead(Rules):
    """One player picks up the blind, and with a secret partner needs 61 of the 120 card points."""

    seats = 5
    hand_size = 6
    zero_sum = True
    deck = deck("789KTA", "CSH") + deck("789KTA", "D") + deck("JQ", "DHSC")  # each suit from low to high
    suits = (*FAIL_SUITS, TRUMPS)
    trump = None
    card_points = {cards(rank): points for rank, points in CARD_POINTS.items()}  # noqa: RUF012
    calls = ("pass", "pick", "alone", "together", *(f"call_{card}" for card in CALLABLE), "under", "crack")
    tokens = ("under",)  # it is held and played in place of a card laid face down
    most_calls = 10
    most_hands = MOST_HANDS
    points_to_win = 61
    points_for_double = 91
    wording = SheepsheadWording

    match_hands: int = option(10, "how many make a match", range(1, MOST_HANDS + 1), name="hands")
    all_pass: str = option(
        "leaster",
        "when nobody picks: a leaster, in which the fewest points win; a forced pick; or a doubled hand later. "
        "Good players nearly always pick, so they rarely reach any of these",
        ALL_PASS,
    )
    double_on_bump: bool = option(False, "a picker who loses pays double")
    picker_safe_at: int = option(30, "the points that save the picker's side from a double loss", range(30, 32))
    go_alone: bool = option(False, "the picker may choose to have no partner")
    partner_rule: str = option(
        "jack",
        "the holder of the jack of diamonds; a higher jack if the picker has it; or a called ace",
        PARTNER_RULES,
        name="partner",
    )
    crack: bool = option(False, "a player who had no chance to pick may double the stake")

    passes: int = public(range(6), "before the pick")
    alone: bool = public("the picker said so")
    points_taken: BySeat[int] = public(range(121), "the card points in its tricks")
    doublers: int = public(range(MOST_HANDS + 1), "the doublers that are up", kept=True)
    called: Card = public("the partner's card", start="JD")
    is_under: bool = public("the call was under")
    under_winner: Seat = public("it took the under card")
    cracked: BySeat[bool] = public("it cracked, or cracked again")
    declined: BySeat[bool] = public("it passed when asked to")

    def suit_of(self, card: Card) -> Suit | None:
        if card == "under":
            return self.called.suit if self.is_under else None
        return TRUMPS if card in ALWAYS_TRUMP else card.suit

    def rank_of(self, card: Card) -> int:
        """The under card is the lowest of its suit. A called ten beats its ace, which it always meets."""
        if card == "under":
            return -1
        return len(self.deck) if card == self.called and card in FAIL_TENS else int(self.deck.index(card))

    def begin(self) -> None:
        if self.partner_rule == "called_ace":
            self.called = None  # type: ignore[assignment]

    def may_pick(self) -> list[str]:
        """The dealer must pick."""
        return ["pick"] if self.all_pass == "dealer_picks" and self.seat == self.dealer else ["pass", "pick"]

    def on_pick(self, call: str) -> None:
        """Pick up the blind, or pass."""
        if call == "pick":
            self.take_kitty(self.seat)
            self.ask(self.seat, "call" if self.partner_rule == "called_ace" else "bury")
            return
        self.passes += 1
        self.ask(self.left_of(self.seat), "pick")
        if self.passes == self.seats and self.all_pass == "doubler":
            self.end_hand()
        elif self.passes == self.seats:
            self.lead(self.seat)

    def may_bury(self) -> Cards:
        """The hold card cannot be buried."""
        return self.hand - self.hold_card()

    def on_bury(self, card: Card) -> None:
        """Bury two cards, one at a time."""
        self.put_away(card)
        if len(self.hand) > self.hand_size:
            return
        if self.partner_rule == "call_up":
            self.ask(self.seat, "call")
        elif self.partner_rule == "jack" and self.go_alone:
            self.ask(self.seat, "alone")
        else:
            self.offer_the_crack()

    def may_alone(self) -> list[str]:
        return ["alone", "together"]

    def on_alone(self, call: str) -> None:
        """Will you play alone, or together with whoever holds JD?"""
        self.alone = call == "alone"
        self.offer_the_crack()

    def may_call(self) -> list[str]:
        """Call the next jack up; or an ace that you lack, of a suit that you hold if there is one."""
        eight = self.hand | self.buried
        if self.partner_rule == "call_up":
            lowest = next((jack for jack in ("JD", "JH", "JS", "JC") if jack not in eight), None)
            calls = [f"call_{card}" for card in CALLABLE if card == lowest]
            return ["alone", "together", *calls] if self.go_alone else ["together", *calls]
        beside = self.cards_of(None)
        for suit in FAIL_SUITS:
            if eight & self.cards_of(suit):
                beside |= FAIL_ACES & suit
        lacking = ~eight
        wanted = lacking & beside or lacking & FAIL_ACES or lacking & FAIL_TENS
        return ["alone", *[f"call_{card}" for card in CALLABLE if card in wanted]]

    def on_call(self, call: str) -> None:
        """Call a card: whoever holds it is your partner."""
        self.alone = call == "alone"
        if call.startswith("call_"):
            self.called = Card(call.removeprefix("call_"))
        if self.partner_rule == "call_up":
            self.offer_the_crack()
        else:
            self.is_under = self.announce(not self.alone and not self.hand & self.called_suit)
            self.ask(self.seat, "under" if self.is_under else "bury")

    may_under = may_bury

    def on_under(self, card: Card) -> None:
        """Lay a card face down, to stand for the called suit."""
        self.replace(card, "under")
        self.ask(self.seat, "bury")

    def offer_the_crack(self) -> None:
        """The seats from the picker's left to the dealer had no chance to pick."""
        if self.crack and self.seat != self.dealer:
            self.ask(self.left_of(self.seat), "crack")
        else:
            self.lead(self.left_of(self.dealer))

    def may_crack(self) -> list[str]:
        """The partner may not crack."""
        return ["pass"] if self.called in self.hand and not self.alone else ["pass", "crack"]

    def on_crack(self, call: str) -> None:
        """Crack to double the stake, or pass."""
        self.cracked[self.seat] = call == "crack"
        self.declined[self.seat] = call == "pass"
        if call == "crack":
            self.ask(self.taker, "recrack")
        else:
            self.offer_the_crack()

    def may_recrack(self) -> list[str]:
        return ["pass", "crack"]

    def on_recrack(self, call: str) -> None:
        """You were cracked. Crack to double the stake again, or pass."""
        self.cracked[self.seat] = call == "crack"
        self.declined[self.seat] = call == "pass"
        self.lead(self.left_of(self.dealer))

    @property
    def called_suit(self) -> Cards:
        return self.cards_of(self.called and self.called.suit)  # type: ignore[arg-type]

    def awaits_lead(self) -> bool:
        """Whether an ace or a ten is called, and its suit has not been led before this trick."""
        return self.called in FAIL_ACES | FAIL_TENS and self.called not in self.gone - self.trick

    def hold_card(self) -> Cards:
        """The card that the seat to act must keep for the called suit's first lead, if it has one."""
        nothing = self.cards_of(None)
        if not self.awaits_lead():
            return nothing
        suit = self.hand & self.called_suit
        if self.seat != self.taker:
            return suit & self.called
        return suit & FAIL_ACES if self.called in FAIL_TENS else suit if len(suit) == 1 else nothing

    def playable(self) -> Cards:
        """A hold card is kept until the called suit is led, and is then played."""
        following = self.hand.prefer(self.suit_led)
        if not self.awaits_lead():
            return following
        held = self.hold_card()
        if self.leading:
            return following - self.called_suit | held if held else following
        return following.prefer(held if self.suit_led & self.called else ~held)

    def on_trick(self, winner: Seat) -> None:
        self.points_taken[winner] += self.points_in(self.trick)
        if self.is_under and "under" in self.trick:
            self.under_winner = winner

    def pickers_partner(self) -> Any:
        """Whoever holds the called card or has played it, unless the picker is alone, as it always is among three."""
        partner = self.holder(self.called)
        return None if self.alone or partner == self.taker or self.seats < 4 else partner

    def stake(self, tricks: int, points: int) -> int:
        """What each opponent pays a picker's side that took these tricks and, with the bury, these points."""
        if tricks == self.hand_size:
            units = 3
        elif tricks == 0:
            units = -3
        elif points >= self.points_to_win:
            units = 1 + (points >= self.points_for_double)
        else:
            units = -1 - (points < self.picker_safe_at)
        doublings = (self.doublers > 0) + sum(self.cracked) + (units < 0 and self.double_on_bump)
        return units * int(2**doublings)

    def share(self, seat: Seat, partner: Any) -> int:
        """How many stakes a seat collects."""
        pickers = self.seats - 1 if partner is None else self.seats - 3
        return pickers if seat == self.taker else 1 if seat == partner else -1

    def pickers_take(self, partner: Any) -> tuple[int, int]:
        """The tricks and the card points of the picker's side."""
        tricks = self.tricks[self.taker]
        points = self.points_taken[self.taker] + self.points_in(self.buried)
        if partner is not None:
            tricks += self.tricks[partner]
            points += self.points_taken[partner]
        if self.is_under and self.under_winner != self.taker and self.under_winner != partner:
            points -= self.points_in(self.first_buried)
        return tricks, points

    def score(self, seat: Seat) -> int:
        if self.taker is None:
            return self.leaster_score(seat) if self.gone else 0
        partner = self.pickers_partner()
        tricks, points = self.pickers_take(partner)
        return self.stake(tricks, points) * self.share(seat, partner)

    def leaster_score(self, seat: Seat) -> int:
        """Of those who took a trick, the fewest points wins. The blind goes with the last trick."""
        blind = self.points_in(self.kitty)
        seats = range(self.seats)
        taken = [self.points_taken[s] + blind * (s == self.winner) if self.tricks[s] else _NO_TRICK for s in seats]
        fewest = min(taken)
        if sum(points == fewest for points in taken) > 1:
            return 0
        return self.seats - 1 if taken[seat] == fewest else -1

    def plays_for(self, seat: Seat) -> int:
        if self.taker is None:
            return seat
        return seat == self.taker or seat == self.pickers_partner()

    def after_hand(self) -> None:
        if self.taker is not None:
            self.doublers = max(self.doublers - 1, 0)
        elif not self.gone:
            self.doublers += 1

    def match_over(self) -> bool:
        return self.hands_played >= self.match_hands

    explain = staticmethod(explain)
