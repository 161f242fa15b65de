"""A trick goes to the best card under the ranking in force when it ends."""

import pytest

import trickgym as tg
from tests.helpers import play, positions
from trickgym.envs.kit.trial import Trial
from trickgym.envs.tables.game import engine_of


class Marriage(tg.Rules):
    """A king makes its suit trump, whose colour's other jack joins it. A ten turns the ranks upside down."""

    seats, hand_size = 4, 2
    deck = tg.deck("9TJK")

    is_reversed: bool = tg.public()
    last_winner: tg.Seat = tg.public()

    def begin(self):
        self.trump = tg.CLUBS

    def suit_of(self, card):
        return self.trump if card.rank == "J" and card.suit.same_colour == self.trump else card.suit

    def rank_of(self, card):
        return "9TJK".index(card.rank) * (-1 if self.is_reversed else 1)

    def on_play(self, card):
        if card.rank == "K":
            self.trump = card.suit
        if card.rank == "T":
            self.is_reversed = not self.is_reversed

    def on_trick(self, winner):
        self.last_winner = winner

    def score(self, seat):
        return self.tricks[seat]


def deal_of(*hands):
    return {"dealer": 3, "hands": [hand.split() for hand in hands]}


def in_python(deal, moves):
    engine = engine_of(tg.Game(Marriage))
    trial = Trial(engine.definition, engine.blank)
    trial.begin(deal)
    return play(trial, moves)


TRICKS = {
    "a king is led": (deal_of("KH TH", "9S TS", "JC TC", "9D TD"), "KH 9S JC 9D", 0),
    "the last card makes trump": (deal_of("9S TS", "9C TC", "9D TD", "KH TH"), "9S 9C 9D KH", 3),
    "an earlier card becomes the best trump": (deal_of("9S TS", "JH TC", "KH TD", "9D KD"), "TS JH KH 9D", 1),
    "the ranks turn over": (deal_of("9H KS", "JH KD", "TH KC", "9S TS"), "9H JH TH 9S", 0),
}


@pytest.mark.parametrize(("deal", "moves", "winner"), TRICKS.values(), ids=TRICKS)
def test_the_trick_goes_to_the_best_card_under_the_new_ranking(deal, moves, winner):
    rules = in_python(deal, moves).rules
    assert (rules.seat, rules.last_winner, rules.tricks[winner]) == (winner, winner, 1)


def test_the_suit_led_is_the_one_that_the_first_card_has_now():
    trial = in_python(deal_of("JD 9C", "KH 9S", "9D 9H", "TD TS"), "JD KH")
    assert trial.legal_actions() == ["9H"] and trial.rules.winner == 1 and not trial.rules.winners


@pytest.mark.slow
def test_compiled_tricks_go_the_same_way_and_are_sampled():
    for deal, moves, winner in TRICKS.values():
        assert play(tg.Table(Marriage, deal=deal), moves).seat == winner
    for table in positions(tg.Game(Marriage, episode="hand"), 200):
        assert table.view(0).sample().view(0) == table.view(0)
    tg.check_game(Marriage, hands=60)
