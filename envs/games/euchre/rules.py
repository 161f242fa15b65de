"""The rules of Euchre, as `seeds/euchre.md` states them."""

from collections.abc import Iterator, Mapping
from typing import Any

from trickgym.envs.games.euchre.wording import EuchreWording
from trickgym.envs.kit.cards import SUITS, Card, Cards, Suit, deck
from trickgym.envs.kit.fields import BySeat, Seat, option, public
from trickgym.envs.kit.rules import Rules

TRICKS_TO_MAKE = 3
HIGHEST_TARGET = 50
LONER_LEADS = ("left_of_dealer", "left_of_loner")
RANKS = "9TJQKA"


def suit_under(trump: Suit | None, card: Card) -> Suit:
    """The left bower is the other jack of trump's colour."""
    is_left_bower = card.rank == "J" and card.suit.same_colour == trump
    return card.suit.same_colour if is_left_bower else card.suit  # type: ignore[no-any-return]


class Euchre(Rules):
    """Two teams. The one that makes trump needs three of the five tricks."""

    seats = 4
    teams = 2
    hand_size = 5
    deck = deck(RANKS)
    calls = ("pass", "order", *map(str, SUITS), "alone", "together")
    most_calls = 11  # seven passes, trump, and three seats saying whether they go alone
    wording = EuchreWording

    forced_alone: bool = option(True, "the dealer's partner who orders up must go alone")
    stick_the_dealer: bool = option(False, "the dealer must name trump if everyone else passes twice")
    discard_upcard: bool = option(True, "the dealer may discard the upcard")
    loner_lead: str = option("left_of_dealer", "who leads when a seat goes alone", LONER_LEADS)
    defend_alone: bool = option(False, "a defender may go alone against a lone maker")
    target: int = option(10, "the total that wins the match", range(1, HIGHEST_TARGET + 1))

    maker: Seat = public("it made trump")
    passes: int = public(range(9), "over both rounds")
    alone: BySeat[bool] = public("it plays alone, and its partner sits out")
    together: BySeat[bool] = public("it said `together`")

    def suit_of(self, card: Card) -> Suit:
        return suit_under(self.trump, card)

    def rank_of(self, card: Card) -> int:
        if card.rank == "J" and self.suit_of(card) == self.trump:
            return len(RANKS) + 1 if card.suit == self.trump else len(RANKS)
        return RANKS.index(card.rank)

    def begin(self) -> None:
        self.turn_up()

    def may_round_one(self) -> list[str]:
        return ["pass", "order"]

    def on_round_one(self, call: str) -> None:
        """Order up the upcard's suit as trump, or pass."""
        if call == "pass":
            self.passes += 1
            self.ask(self.left_of(self.seat), "round_one" if self.passes < self.seats else "round_two")
            return
        self.trump = self.upcard.suit
        self.maker = self.seat
        if self.forced_alone and self.maker == self.partner_of(self.dealer):
            self.declare(True)
        else:
            self.take_upcard(self.dealer)
            self.ask(self.dealer, "discard")

    def may_round_two(self) -> list[str]:
        """The upcard's suit was turned down, and a dealer who is stuck may not pass."""
        suits = [str(suit) for suit in SUITS if suit != self.upcard.suit]
        return suits if self.stick_the_dealer and self.seat == self.dealer else ["pass", *suits]

    def on_round_two(self, call: str) -> None:
        """Name trump."""
        if call == "pass":
            self.passes += 1
            self.ask(self.left_of(self.seat), "round_two")
            if self.passes == 2 * self.seats:
                self.end_hand()
        else:
            self.trump = Suit(call)
            self.maker = self.seat
            self.ask(self.maker, "alone")

    def may_discard(self) -> Cards:
        """The dealer must keep the upcard."""
        return self.hand if self.discard_upcard else self.hand - self.upcard

    def on_discard(self, card: Card) -> None:
        """Discard one card."""
        self.put_away(card)
        self.ask(self.maker, "alone")

    def may_alone(self) -> list[str]:
        return ["alone", "together"]

    def on_alone(self, call: str) -> None:
        """Will you play alone, or together with your partner?"""
        self.declare(call == "alone")

    may_defend_alone = may_alone

    def on_defend_alone(self, call: str) -> None:
        """Will you defend alone, or together with your partner?"""
        self.declare(call == "alone")

    def declare(self, alone: bool) -> None:
        seat = self.seat
        if alone:
            self.alone[seat] = True
            self.sit_out(self.partner_of(seat))
        else:
            self.together[seat] = True
        if alone and seat == self.maker and self.defend_alone:
            self.ask(self.left_of(seat), "defend_alone")
        elif not alone and seat == self.left_of(self.maker):
            self.ask(self.partner_of(seat), "defend_alone")
        else:
            self.lead(
                self.left_of(self.maker if self.loner_lead == "left_of_loner" and any(self.alone) else self.dealer)
            )

    def makers_margin(self, tricks: int) -> int:
        """The makers' points for this many tricks or, as a negative number, the defenders'."""
        if tricks == self.hand_size:
            return 4 if any(self.alone) else 2
        if tricks >= TRICKS_TO_MAKE:
            return 1
        return -4 if sum(self.alone) > 1 else -2

    def score(self, seat: Seat) -> int:
        if self.trump is None:
            return 0
        margin = self.makers_margin(self.team_tricks(self.maker))
        return max(margin if seat % 2 == self.maker % 2 else -margin, 0)

    def match_over(self) -> bool:
        return max(self.scores) >= self.target

    @staticmethod
    def explain(options: Mapping[str, Any]) -> Iterator[str]:
        leader = (
            "the dealer" if options["loner_lead"] == "left_of_dealer" else "the dealer, or of a maker who is alone,"
        )
        yield (
            "Two teams of two sit opposite each other. The deck is the 9, 10, jack, queen, king and ace of each "
            "suit. Everyone gets five cards, and one more is turned face up: the upcard."
        )
        yield (
            "Trump ranks, from the top: its own jack (the right bower), the other jack of that colour (the left "
            "bower), A, K, Q, 10, 9. The left bower is a trump, and no longer of its printed suit. Other suits rank "
            "A, K, Q, J, 10, 9."
        )
        yield (
            "Starting left of the dealer, each player may pass, or order the upcard's suit as trump. The dealer then "
            f"takes the upcard, and discards {'any card' if options['discard_upcard'] else 'another card'} face down."
        )
        if options["forced_alone"]:
            yield ("If the dealer's partner orders, they must play alone, and the dealer sits out at once.")
        yield ("If all four pass, each may name one of the other three suits, or pass again.")
        yield "The dealer must then name one." if options["stick_the_dealer"] else "If all pass again, nobody scores."
        yield (
            "Whoever chose trump is the maker, and says alone or together. The partner of a player who is alone sits "
            f"out. The first player left of {leader} leads any card."
        )
        yield (
            "The makers score 1 for three or four tricks, and 2 for all five, or 4 if alone. With fewer than three "
            "they are euchred, and the other team scores 2."
        )
        if options["defend_alone"]:
            yield ("Against a maker who is alone, a defender may go alone too, and a euchre then scores 4.")
        yield (f"The first team to {options['target']} wins a match.")
