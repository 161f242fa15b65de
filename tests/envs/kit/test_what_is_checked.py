"""`check_game` looks at every hand size, at late hands, at every part of a hand and under other options."""

import re

import pytest

import trickgym as tg


class Sound(tg.Rules):
    seats = 3
    deck = tg.deck("KA")
    told: bool = tg.public()

    def hand_sizes(self):
        return [2] * 3

    def tell(self):
        """Whether seat 0 holds a club."""
        self.told = len(self.hands[0] & tg.CLUBS) > 0

    def score(self, seat):
        return self.tricks[seat]


class InHand13(Sound):
    def begin(self):
        if self.hands_played == 12:
            self.tell()

    def match_over(self):
        return False


class InHand70(InHand13):
    def begin(self):
        if self.hands_played == 69:
            self.tell()


class AtTheLastSize(Sound):
    """No match reaches that size, but a single hand can have it."""

    deck = tg.deck("JQKA")

    def hand_sizes(self):
        return [1] * 13 + [5]

    def begin(self):
        if self.hand_size == 5:
            self.tell()

    def match_over(self):
        return self.hands_played == 3


class BeforeTheLastTrick(Sound):
    seats = 4
    deck = tg.deck("23456789TJQKA")

    def hand_sizes(self):
        return [13]

    def on_play(self, card):
        if len(self.gone) == 48:
            self.tell()


class AfterTheHand(Sound):
    def on_trick(self, winner):
        self.end_hand()

    def after_hand(self):
        self.tell()


class UnderOneOption(Sound):
    way: str = tg.option("fair", values=["fair", "plain", "odd", "rare"])

    def begin(self):
        if self.way == "rare":
            self.tell()


class UnderTwoOptions(Sound):
    loud: bool = tg.option(False)
    limit: int = tg.option(50, values=range(1, 100))

    def check_options(self):
        if self.limit == 1:
            raise ValueError("that is too low")

    def begin(self):
        if self.loud and self.limit == 99:
            self.tell()


class WithMoreSeats(Sound):
    players: int = tg.option(2, values=range(2, 6))  # five would need more cards

    @property
    def seats(self):
        return self.players

    def begin(self):
        if self.players == 3:
            self.tell()


@pytest.mark.parametrize(
    ("rules", "hands", "where"),
    [
        (InHand13, 40, " in hand 13,"),
        (InHand70, 200, " in hand 70,"),
        (AtTheLastSize, 10, r"hands (\w\w ){5}/"),
        (BeforeTheLastTrick, 40, r"moves( \w\w){48}$"),
        (AfterTheHand, 40, r"moves( \w\w){3}$"),
        (UnderOneOption, 10, re.escape("way='rare')")),
        (UnderTwoOptions, 100, re.escape("loud=True, limit=99)")),
        (WithMoreSeats, 10, re.escape("players=3)")),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_leak_is_found_wherever_it_is(rules, hands, where):
    with pytest.raises(tg.RulesError, match=r"can learn of hidden cards from self\.told") as raised:
        tg.check_game(rules, hands)
    assert re.search(where, str(raised.value))


def test_an_option_that_was_chosen_is_kept():
    with pytest.raises(tg.RulesError, match=r"Game\('under_two_options', loud=True, limit=99\)"):
        tg.check_game(tg.Game(UnderTwoOptions, loud=True), 4)
