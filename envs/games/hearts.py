"""The rules of Hearts, as `seeds/hearts.md` states them. They use only what any user's game can."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trickgym.envs.games import hearts_heuristic
from trickgym.envs.kit.cards import HEARTS, Card, Cards, cards, deck
from trickgym.envs.kit.fields import Seat, option, public
from trickgym.envs.kit.naming import part, rule
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.wording import Wording, counted

QUEEN = cards("QS")
PENALTIES = HEARTS | QUEEN
PLACES = {"left": 1, "right": 3, "across": 2, "none": 0}  # to the left, that cards are passed
TO_PASS = 3
MOON = 26


class HeartsWording(Wording):
    notable = ("no cards",)
    penalties = True
    sweep = "shoot the moon"

    def facts(self) -> list[str]:
        return [fact.replace("passing to ", "passing ") for fact in super().facts()]

    def tags(self, seat: int) -> list[str]:
        points = self.game.points_in(self.game.taken[seat])
        return [f"{counted(points, 'point')} this hand"] if points else []

    def prompt(self, legal: Sequence[str]) -> str:
        way = self.game.passing_to
        if self.game.phase == "pass":
            return f"Pass three cards {way if way == 'across' else f'to the {way}'}."
        return super().prompt(legal)


class Hearts(Rules):
    """Four players, each for themselves, avoid taking hearts and the queen of spades, or else take them all."""

    seats = 4
    hand_size = 13
    deck = deck("23456789TJQKA")
    card_points = {HEARTS: 1, QUEEN: 13}  # noqa: RUF012
    most_calls = 4 * TO_PASS
    heuristic = hearts_heuristic.heuristic
    wording = HeartsWording

    target: int = option(100, "the match ends once a player has this many points against them", range(1, 1001))
    passing: str = option("rotate", "which way three cards are passed; or each way in turn", ["rotate", *PLACES])
    must_break: bool = option(True, "hearts may not be led until one has been played")
    queen_breaks: bool = option(True, "the queen of spades breaks hearts too")
    clean_first_trick: bool = option(True, "no penalty card may be thrown on the first trick")
    jack_of_diamonds: bool = option(False, "the jack of diamonds takes 10 off its taker's penalties")
    no_trick_bonus: bool = option(False, "a player who takes no trick has 5 taken off, unless the moon is shot")
    moon: str = option(
        "others_lose", "who scores the 26 when one player takes every penalty", ["others_lose", "shooter_gains"]
    )

    passing_to: str = public(list(PLACES), "which way cards are passed in this hand", start="none")
    hearts_broken: bool = public("a heart may be led")

    def begin(self) -> None:
        self.passing_to = list(PLACES)[self.hands_played % 4] if self.passing == "rotate" else self.passing
        if self.passing_to == "none":
            self.lead(self.reveal(self.deck[0]))

    def on_pass(self, card: Card) -> None:
        """Pass three cards."""
        self.give(card, self.left_of(self.seat, PLACES[self.passing_to]))
        if len(self.hand) > self.hand_size - TO_PASS:
            return
        if self.seat != self.dealer:
            self.ask(self.left_of(self.seat), "pass")
        else:
            self.pick_up()
            self.lead(self.reveal(self.deck[0]))

    def playable(self) -> Cards:
        """The two of clubs leads. Hearts are not led until they are broken, and the first trick takes no points."""
        if not self.gone:
            return rule(self.hand & self.deck[0], f"{self.deck[0]} leads to the first trick")
        if self.leading:
            may_lead = self.hearts_broken or not self.must_break
            return self.hand if may_lead else rule(self.hand.prefer(~HEARTS), "hearts have not been broken")
        following = self.hand.prefer(self.suit_led)
        if self.tricks_played == 0 and self.clean_first_trick:
            return rule(following.prefer(~PENALTIES), "no penalty card may be thrown on the first trick")
        return following

    def on_play(self, card: Card) -> None:
        self.hearts_broken |= card in HEARTS or (self.queen_breaks and card in QUEEN)

    def score(self, seat: Seat) -> int:
        penalties = [self.points_in(taken) for taken in self.taken]
        points = part(10, "JD") if self.jack_of_diamonds and "JD" in self.taken[seat] else 0
        if max(penalties) < MOON:
            hearts, others = self.taken[seat] & HEARTS, self.taken[seat] - HEARTS
            points += part(-self.points_in(hearts), counted(len(hearts), "heart") if hearts else "taking no penalty")
            points += part(-self.points_in(others), " ".join(card for card in others if self.points_in(others & card)))
            return points + (part(5, "taking no trick") if self.no_trick_bonus and self.tricks[seat] == 0 else 0)
        moon = penalties[seat] - (0 if self.moon == "shooter_gains" else MOON)
        return part(moon, "shooting the moon" if penalties[seat] else "another player's moon") + points

    def match_over(self) -> bool:
        return min(self.scores) <= -self.target

    @staticmethod
    def explain(options: Mapping[str, Any]) -> Iterator[str]:
        ways = {"rotate": "left, right and across in turn, and every fourth hand has no pass", "across": "across"}
        way = ways.get(options["passing"], f"to the {options['passing']}")
        breaker = "a heart or the queen of spades" if options["queen_breaks"] else "a heart"
        moon = "26 count against each of the others" if options["moon"] == "others_lose" else "has 26 taken off"
        yield (
            "Four players, each for themselves, get thirteen cards from a full deck. Aces are high, and nothing is "
            "trump."
        )
        if options["passing"] != "none":
            yield (f"First everyone passes three cards face down, and then picks up. They go {way}.")
        yield ("The two of clubs leads to the first trick.")
        if options["clean_first_trick"]:
            yield ("On that trick you may not throw a heart or the queen of spades, if you have anything else.")
        if options["must_break"]:
            yield (f"A heart may not be led until {breaker} has been played, unless you hold only hearts.")
        yield (
            "Each heart in your tricks counts 1 point against you, and the queen of spades 13. But a player who takes "
            f"all fourteen shoots the moon, is charged nothing, and {moon}."
        )
        if options["jack_of_diamonds"]:
            yield ("Whoever takes the jack of diamonds has 10 taken off.")
        if options["no_trick_bonus"]:
            yield ("A player who takes no trick has 5 taken off, unless the moon is shot.")
        yield (f"A match ends once somebody has {options['target']} against them, and whoever has least wins.")
