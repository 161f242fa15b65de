"""Australian Five Hundred, for four players in two partnerships."""

import trickgym as tg

from . import rules_of_thumb

# The Avondale table: what six tricks are worth. Each further trick adds 100.
SIX_TRICKS = {"spades": 40, "clubs": 60, "diamonds": 80, "hearts": 100, "no_trumps": 120}
BIDS = {f"bid{tricks}_{suit}": (tricks, suit) for tricks in range(6, 11) for suit in SIX_TRICKS}
VALUE = {bid: SIX_TRICKS[suit] + 100 * (tricks - 6) for bid, (tricks, suit) in BIDS.items()} | {"misere": 250}
CONTRACTS = sorted(VALUE, key=VALUE.get)


class FiveHundred(tg.Rules):
    """Two teams bid for the right to name trumps. Each player has ten cards, and three more make the kitty.

    - **Bidding.** Bid six to ten tricks, for more points than the last bid, or pass and leave the auction. Six
      tricks are worth 40 in spades, 60 in clubs, 80 in diamonds, 100 in hearts and 120 in no trumps, and each
      further trick adds 100. If all four pass, the next player deals.
    - **Play.** The highest bidder takes the kitty, puts three cards away and leads. Follow suit if you can.
    - **Trumps.** The joker is highest, then the jack of trumps (the right bower), then the other jack of that
      colour (the left bower), then the ace and so on down. All of these count as trumps.
    - **No trumps.** The joker is simplified to a suit of its own, and is never given another. It wins any trick,
      but you may play it only when you cannot follow suit, or lead it, and then the others play what they like.
    - **Misère.** A bid to lose every trick, at no trumps, while your partner sits out. It is worth 250, and may be
      bid only over a bid of seven. The hand ends as soon as you win a trick.
    - **Scoring.** The bidders win or lose the value of their bid, and win at least 250 if they take all ten tricks.
      Their opponents score 10 a trick, except against a misère.
    - **Winning.** Reach 500 by making a contract: points for tricks stop at 490. A team that falls to -500 loses.
    """

    seats, teams, hand_size = 4, 2, 10
    deck = tg.deck("456789TJQKA", jokers=1, without="4C 4S")
    calls = ("pass", *CONTRACTS)
    heuristic = rules_of_thumb.heuristic

    target: int = tg.option(500, "the total that wins the match; as much below zero loses it", range(100, 1001))
    misere: bool = tg.option(True, "whether misère may be bid")

    contract: str = tg.public(CONTRACTS, "the highest bid so far", start=None)
    bidder: tg.Seat = tg.public("it made the highest bid")
    passed: tg.BySeat[bool] = tg.public("it has left the auction")

    def may_bid(self) -> list[str]:
        """A bid must be worth more than the last, and misère may only follow a bid of seven."""
        higher = [bid for bid in BIDS if self.contract is None or VALUE[bid] > VALUE[self.contract]]
        calls = tg.rule(["pass", "misere", *higher], "a bid must be worth more than the last")
        if self.misere and self.contract is not None and self.contract.startswith("bid7"):
            return calls
        return tg.rule(["pass", *higher], "misère may only follow a bid of seven" if self.misere else "misère is off")

    def on_bid(self, call: str) -> None:
        """What do you bid?"""
        if call == "pass":
            self.passed[self.seat] = True
        else:
            self.contract = call
            self.bidder = self.seat
        if sum(self.passed) == 4:
            self.end_hand()
        elif sum(self.passed) == 3 and self.bidder is not None:
            self.close_auction()
        else:
            seat = self.left_of(self.seat)
            while self.passed[seat]:
                seat = self.left_of(seat)
            self.ask(seat, "bid")

    def close_auction(self) -> None:
        if self.contract == "misere":
            self.sit_out(self.partner_of(self.bidder))
        else:
            suit = BIDS[self.contract][1]
            self.trump = None if suit == "no_trumps" else suit
        self.take_kitty(self.bidder)
        self.ask(self.bidder, "discard")

    def on_discard(self, card: tg.Card) -> None:
        """Put three cards away."""
        self.put_away(card)
        if len(self.hand) == self.hand_size:
            self.lead(self.bidder)

    def is_bower(self, card: tg.Card) -> bool:
        return self.trump is not None and card.rank == "J" and card.suit in (self.trump, self.trump.same_colour)

    def suit_of(self, card: tg.Card) -> tg.Suit:
        return self.trump if self.is_bower(card) else super().suit_of(card)

    def rank_of(self, card: tg.Card) -> int:
        if card.rank == "joker":
            return 102
        if self.is_bower(card):
            return 101 if card.suit == self.trump else 100
        return super().rank_of(card)

    def on_trick(self, winner: tg.Seat) -> None:
        if self.contract == "misere" and winner == self.bidder:
            self.end_hand()

    def score(self, seat: tg.Seat) -> int:
        if self.bidder is None:
            return 0
        bidding = self.bidder in self.team_of(seat)
        tricks = self.team_tricks(seat)
        value = VALUE[self.contract]
        if self.contract == "misere":
            if not bidding:
                return 0
            return tg.part(value, "making misère") if tricks == 0 else tg.part(-value, "taking a trick in misère")
        if not bidding:
            room = max(self.target - 10 - self.scores[seat], 0)  # only a contract can reach the target
            return tg.part(min(10 * tricks, room), f"taking {tricks}{', up to the limit' * (10 * tricks > room)}")
        needed = BIDS[self.contract][0]
        points = tg.part(value if tricks >= needed else -value, f"bidding {needed} and taking {tricks}")
        return points + tg.part(max(250 - value, 0) if tricks == 10 else 0, "a slam")

    def match_over(self) -> bool:
        return max(self.scores) >= self.target or min(self.scores) <= -self.target
