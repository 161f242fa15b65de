"""A game in which every seat scores alike would pay nobody."""

import pytest

import trickgym as tg


class Together(tg.Rules):
    seats, hand_size = 3, 4
    deck = tg.deck("JQKA")

    def score(self, seat):
        return int(self.tricks[0] == 2)


class AllTheTricks(Together):
    def score(self, seat):
        return sum(self.tricks[self.left_of(seat, places)] for places in range(3))


class Unwritten(Together):
    def score(self, seat):
        return 0


class ByOption(Together):
    together: bool = tg.option(True)

    def score(self, seat):
        return self.tricks[0 if self.together else seat]


class RarePoints(Together):
    def score(self, seat):
        return int(self.played[seat] == self.gone & tg.SPADES and len(self.played[seat] & tg.SPADES) == 4)


class ApartInTheLastHand(Together):
    def score(self, seat):
        return self.tricks[seat if self.hands_played == 2 else 0]


@pytest.mark.parametrize("rules", [Together, AllTheTricks, Unwritten, ByOption])
def test_a_game_in_which_every_seat_scores_alike_is_refused(rules):
    with pytest.raises(tg.RulesError, match=f"{rules.__name__}.score gave every seat the same points"):
        tg.Game(rules)


def test_it_is_judged_under_the_options_that_are_given():
    game = tg.Game(ByOption, together=False)
    with pytest.raises(tg.RulesError, match="every seat the same points"):
        game.replace(together=True)


@pytest.mark.parametrize("rules", [RarePoints, ApartInTheLastHand])
def test_a_game_whose_seats_seldom_score_apart_is_taken(rules):
    assert tg.Game(rules).rules is rules
