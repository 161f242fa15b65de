"""The rules of Spades, as `seeds/spades.md` states them. They use only what any user's game can."""

from collections.abc import Iterator, Mapping
from typing import Any

from trickgym.envs.games import spades_heuristic
from trickgym.envs.kit.cards import SPADES, Card, Cards, deck
from trickgym.envs.kit.fields import BySeat, Seat, option, public
from trickgym.envs.kit.naming import part
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.wording import Wording, counted

TRICKS = 13
BIDS = ["nil", *(f"bid{tricks}" for tricks in range(1, TRICKS + 1))]
BAGS_IN_A_SACK = 10


class SpadesWording(Wording):
    notable = ("nil",)

    def tags(self, seat: int) -> list[str]:
        bid = self.game.bid[seat]
        if bid != 0:
            return [] if bid is None else [f"bid {bid}"]
        return ["nil failed" if self.game.tricks[seat] else "nil made" if self.game.phase == "over" else "nil"]


class Spades(Rules):
    """Two teams bid the tricks that they will take, with spades always trump. A bid of nil is to take none."""

    seats = 4
    teams = 2
    hand_size = TRICKS
    deck = deck("23456789TJQKA")
    trump = SPADES
    calls = BIDS
    most_calls = 4
    heuristic = spades_heuristic.heuristic
    wording = SpadesWording

    target: int = option(500, "the total that wins the match", range(1, 5001))
    losing_total: int = option(-200, "a team that falls to this loses", range(-5000, 0))
    nil_bonus: int = option(100, "won or lost by a bid of nil, which is to take no trick", range(201))
    bag_penalty: int = option(100, "lost for every ten bags, which are tricks over the bid", range(201))
    spade_leads: str = option("once_broken", "when a spade may be led by choice", ["once_broken", "always", "never"])
    nil_tricks_help: bool = option(True, "the tricks of a failed nil count towards the partner's bid")

    bid: BySeat[int] = public(range(TRICKS + 1), "its bid, once made; 0 is nil", start=None)
    bags: BySeat[int] = public(range(BAGS_IN_A_SACK), "its team's overtricks so far", kept=True)
    spades_broken: bool = public("a spade has been played")

    def may_bid(self) -> list[str]:
        """A team's bids may not add up to more than 13."""
        return list(self.calls[: self.hand_size + 1 - self.contract(self.seat)])

    def on_bid(self, call: str) -> None:
        """How many tricks will you take?"""
        self.bid[self.seat] = self.calls.index(call)
        if self.seat == self.dealer:
            self.lead(self.left_of(self.dealer))
        else:
            self.ask(self.left_of(self.seat), "bid")

    def playable(self) -> Cards:
        """A spade may not be led yet, while you hold another suit."""
        may_lead = self.spades_broken if self.spade_leads == "once_broken" else self.spade_leads == "always"
        if self.leading and not may_lead:
            return self.hand.prefer(~self.trumps)
        return self.hand.prefer(self.suit_led)

    def on_play(self, card: Card) -> None:
        self.spades_broken |= card in self.trumps

    def contract(self, seat: Seat) -> int:
        return sum(self.bid[member] or 0 for member in self.team_of(seat))

    def tricks_for_contract(self, seat: Seat) -> int:
        return sum(self.tricks[member] for member in self.team_of(seat) if self.bid[member] or self.nil_tricks_help)

    def has_made(self, seat: Seat) -> bool:
        return self.tricks_for_contract(seat) >= self.contract(seat)

    def new_bags(self, seat: Seat) -> int:
        return self.team_tricks(seat) - self.contract(seat) if self.has_made(seat) else 0

    def score(self, seat: Seat) -> int:
        bid, bags = self.contract(seat), self.new_bags(seat)
        points = 10 * bid if self.has_made(seat) else -10 * bid
        points = part(points, f"bidding {bid} and taking {self.tricks_for_contract(seat)}")
        points += part(bags, counted(bags, "bag"))
        points += part(-self.bag_penalty * ((self.bags[seat] + bags) // BAGS_IN_A_SACK), "reaching ten bags")
        for member in self.team_of(seat):
            if self.bid[member] == 0:
                points += part(-self.nil_bonus, "a failed nil") if self.tricks[member] else part(self.nil_bonus, "nil")
        return points

    def after_hand(self) -> None:
        for seat in range(self.seats):
            self.bags[seat] = (self.bags[seat] + self.new_bags(seat)) % BAGS_IN_A_SACK

    def match_over(self) -> bool:
        is_decided = max(self.scores) >= self.target or min(self.scores) <= self.losing_total
        leaders = sum(score == max(self.scores) for score in self.scores)
        return is_decided and leaders == len(self.team_of(0))

    @staticmethod
    def explain(options: Mapping[str, Any]) -> Iterator[str]:
        leads = {
            "once_broken": "A spade may not be led until one has been played, unless you hold only spades.",
            "never": "A spade may be led only by a player who holds nothing else.",
            "always": "Any card may be led.",
        }
        yield (
            "Two teams of two sit opposite each other, with thirteen cards each from a full deck. Aces are high, and "
            "spades are always trump."
        )
        yield (
            "Starting left of the dealer, each player bids the tricks that they will take, or nil, which is to take "
            "none. Partners' bids add up to their contract, which may not be more than 13."
        )
        yield (f"The player left of the dealer leads first. {leads[options['spade_leads']]}")
        yield (
            "A team that takes at least its contract scores 10 for each trick bid, and 1 for each trick over. Those "
            f"are bags, and every ten bags in a match cost {options['bag_penalty']}. A team that falls short loses 10 "
            "for each trick bid."
        )
        yield (
            f"On top of that, a nil scores {options['nil_bonus']} if its bidder takes no trick, and otherwise loses "
            f"as much. The tricks of a failed nil {'count' if options['nil_tricks_help'] else 'do not count'} towards "
            "the contract."
        )
        yield (
            f"A match ends when a team reaches {options['target']} or falls to {options['losing_total']}, and the "
            "higher total wins."
        )
