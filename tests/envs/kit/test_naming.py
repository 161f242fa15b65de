"""The words that rules give to a score and to a limit on moves."""

import pickle
import re

import pytest

import trickgym as tg
from examples.bridge.bridge import Bridge
from examples.doppelkopf.doppelkopf import Doppelkopf
from examples.schnapsen.schnapsen import Schnapsen
from tests.helpers import finish, play
from trickgym.envs.kit.naming import parts_of
from trickgym.envs.tables.account import account, rules_in_words
from trickgym.envs.tables.table import past_of


def for_aces(aces):
    """The compiler looks this up for every case, and does not read it."""
    return tg.part(3 * aces, f"{aces} aces") if aces else 0


class Named(tg.Rules):
    seats, hand_size = 2, 3
    deck = tg.deck("QKA", "HS")
    hands_won: tg.BySeat[int] = tg.public(range(99), "so far", kept=True)

    def playable(self):
        if self.leading:
            no_ace = tg.rule(self.hand.prefer(~tg.cards("A")), "an ace is not led")
            return tg.rule(no_ace.prefer(tg.HEARTS), f"lead a heart, seat {self.seat}")
        return self.hand.prefer(self.suit_led)

    def score(self, seat):
        tricks = self.tricks[seat]
        points = sum(tg.part(tricks, f"tricks: {' '.join(self.taken[seat])}") for _ in range(2))
        points -= tg.part(self.hands_won[seat] > 0, "having won before")
        return 2 * points + for_aces(len(self.taken[seat] & tg.cards("A"))) + max(tg.part(9, "never"), 10)

    def after_hand(self):
        for seat in range(2):
            self.hands_won[seat] += self.tricks[seat] > 1


def test_parts_last_through_sums_and_products_and_nothing_else():
    a, b = tg.part(6, "a"), tg.part(4, "b")
    assert parts_of(1 - 2 * (a - b) + sum([a, a])) == {"": 1, "a": 0, "b": 8}
    assert parts_of(a // 2) == {"": 3} and a * 0.5 == 3.0 and type(tg.part(0.5, "half")) is float
    assert parts_of(pickle.loads(pickle.dumps(a + b))) == {"a": 6, "b": 4}


def test_named_rules_play_as_written():
    assert tg.check_game(Named, hands=30) is None


def test_an_account_is_of_the_fields_as_they_were_when_the_hand_was_scored():
    table = finish(tg.Table(Named, 1))
    first, second = (" ".join(account(table.game, ended, "XY")) for ended in past_of(table))
    assert "won before" not in first and "-2 for having won before" in second
    assert "10 for the rest" in first and "never" not in first


@pytest.mark.parametrize(
    "rules",
    [Named, "hearts", "spades", *(pytest.param(g, marks=pytest.mark.slow) for g in (Bridge, Schnapsen, Doppelkopf))],
)
def test_the_parts_add_up_to_each_seats_points(rules):
    game, names = tg.Game(rules), "WXYZ"
    for seed in range(4):
        table = finish(tg.Table(game, seed), seed)
        for ended, hand in zip(past_of(table), table.past_hands, strict=True):
            told = {}
            for line in account(game, ended, names[: game.num_seats]):
                who, parts = line.split(" scored ")
                told |= dict.fromkeys(re.findall("[W-Z]", who), sum(map(int, re.findall(r"(-?\d+) for ", parts))))
            assert [told[name] * (-1 if rules == "hearts" else 1) for name in names[: game.num_seats]] == hand.points


def test_a_move_is_refused_by_the_first_rule_that_it_breaks():
    table = tg.Table(Named, deal={"dealer": 1, "hands": [["AH", "QS", "KH"], ["AS", "KS", "QH"]]})
    for card, reason in {"AH": "An ace is not led;", "QS": "Lead a heart, seat 0;"}.items():
        with pytest.raises(tg.IllegalAction, match=f"{card} is not allowed now. {reason}"):
            table.play(card)
    with pytest.raises(tg.IllegalAction, match="AS does not follow hearts"):
        play(table, "KH AS")


def test_a_prompt_has_the_names_and_no_source():
    table = finish(tg.Table(Named, 1))
    assert not any("self." in paragraph for paragraph in rules_in_words(table.game))
    rules, ending = table.view(0).prompt().split("The game is over.")
    assert "An example of scoring" in rules and "for having won before" in ending


def test_words_may_not_change_the_table():
    class Meddles(Named):
        def note(self):
            self.hands_won[0] = 1

        def on_trick(self, winner):
            tg.rule(self.hand, f"{self.note()}")

    with pytest.raises(tg.RulesError, match="words are left out of the compiled form"):
        tg.Game(Meddles)
