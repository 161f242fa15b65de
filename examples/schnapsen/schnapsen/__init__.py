"""Schnapsen, the Austrian game for two."""

import trickgym as tg

MARRIAGES = {f"marry_{suit}": suit for suit in tg.SUITS}
COUPLES = tg.cards("Q K")
ENOUGH = 66


class Schnapsen(tg.Rules):
    """Two players race to 66 card points. Each has five cards, and the card under the stock makes trump.

    - **Play.** After each trick its winner draws a card, and then the loser. While they do, you may play any card. Once
      the stock is closed or used up, you must follow suit and beat the lead if you can, or else trump.
    - **Before you lead**, while there is a stock, you may exchange the jack of trumps for the card under it, and you
      may close it, so that no more is drawn. At any lead you may show the king and queen of a suit, and lead one of
      them. That marriage is worth 20, or 40 in trumps, as soon as you have a trick.
    - **Winning a hand.** The first to 66 wins, at once. If nobody gets there, the last trick wins, but a player who
      closed loses.
    """

    seats, hand_size = 2, 5
    deck = tg.deck("JQKTA")
    card_points = {tg.cards(rank): points for rank, points in zip("JQKTA", (2, 3, 4, 10, 11), strict=True)}
    calls = ("pass", "exchange", "close", *MARRIAGES)
    most_calls = 12

    target: int = tg.option(7, "the game points that win the match", range(1, 101))

    marriages: tg.BySeat[int] = tg.public(range(0, 101, 20), "what its marriages are worth")
    must_lead: tg.Suit = tg.public("the suit of the marriage that has just been shown")
    closer: tg.Seat = tg.public("it closed the stock")
    stake: int = tg.public(range(4), "the game points that the closer plays for")

    def total(self, seat: tg.Seat) -> int:
        return self.points_in(self.taken[seat]) + self.marriages[seat] if self.tricks[seat] else 0

    def for_beating(self, loser: tg.Seat) -> int:
        return 3 if self.tricks[loser] == 0 else 2 if self.total(loser) < 33 else 1

    def begin(self) -> None:
        self.trump = self.turn_up().suit
        self.lead(self.left_of(self.dealer))

    def before_card(self) -> None:
        if self.leading:
            self.ask(self.seat, "declare")

    def may_declare(self) -> list[str]:
        """A marriage needs the king and the queen, an exchange the jack of trumps, and closing a stock."""
        calls = ["pass", *(call for call, suit in MARRIAGES.items() if len(self.hand & COUPLES & suit) == 2)]
        if self.stock:
            calls.append("close")
        if self.stock and self.hand & self.trumps & tg.cards("J"):
            calls.append("exchange")
        return calls

    def on_declare(self, call: str) -> None:
        """Do you declare anything before you lead?"""
        if call == "exchange":
            self.swap_upcard(self.trumps & tg.cards("J"))
        elif call == "close":
            self.close_stock()
            self.closer = self.seat
            self.stake = self.for_beating(self.left_of(self.seat))
        elif call == "pass":
            self.play_on()
        else:
            self.marry(MARRIAGES[call])

    def marry(self, suit: tg.Suit) -> None:
        self.show(self.cards_of(suit) & COUPLES)
        self.marriages[self.seat] += 40 if suit == self.trump else 20
        self.must_lead = suit
        if self.total(self.seat) >= ENOUGH:
            self.end_hand()
        else:
            self.play_on()

    def playable(self) -> tg.Cards:
        """Lead from a marriage that you have shown. With no stock, follow suit and win if you can, or else trump."""
        if self.must_lead is not None:
            return tg.rule(
                self.hand & self.cards_of(self.must_lead) & COUPLES, "lead from the marriage that you showed"
            )
        if self.leading or self.stock:
            return self.hand
        return tg.rule(self.hand.prefer(self.suit_led).prefer(self.winners), "with no stock, win the trick if you can")

    def on_play(self, card: tg.Card) -> None:
        self.must_lead = None

    def on_trick(self, winner: tg.Seat) -> None:
        if self.total(winner) >= ENOUGH:
            self.end_hand()
        elif self.stock:
            self.draw(winner)
            self.draw(self.left_of(winner))

    def score(self, seat: tg.Seat) -> int:
        """The winner scores 3 game points if the loser has no trick, 2 if it has under 33, and otherwise 1. A closer
        wins by how the other stood at the closing. One that fails gives the other 2, or 3 if that had no trick then."""
        if self.closer is None:
            points = self.for_beating(self.left_of(seat)) if seat == self.winner else 0
        elif self.total(self.closer) >= ENOUGH:
            points = self.stake if seat == self.closer else 0
        else:
            points = 0 if seat == self.closer else max(self.stake, 2)
        how = ("closing and " if seat == self.closer else "") + ("winning" if points else "losing")
        return tg.part(points, f"{how}, with {self.total(seat)} against {self.total(self.left_of(seat))}")

    def match_over(self) -> bool:
        return max(self.scores) >= self.target
