"""Hands whose scores were worked out from the rules."""

import random

import numpy as np
import pytest

import trickgym as tg
from examples.doppelkopf.doppelkopf import Doppelkopf
from examples.schnapsen.schnapsen import Schnapsen
from tests.helpers import finish, play

pytestmark = pytest.mark.slow
WORTH = dict(zip("9JQKTA", (0, 2, 3, 4, 10, 11), strict=True))


def schnapsen(moves):
    hands = [["JH", "QH", "KH", "TH", "AS"], ["JC", "QC", "TC", "JS", "TD"]]
    stock = ["JD", "AC", "QD", "KD", "AD", "KC", "QS", "KS", "TS"]
    deal = {"dealer": 1, "hands": hands, "upcard": "AH", "stock": stock}
    return play(tg.Table(tg.Game(Schnapsen, episode="hand"), deal=deal), moves)


def test_an_exchange_and_a_marriage_are_seen_and_one_of_the_pair_is_led():
    assert schnapsen("").legal_actions() == ["pass", "exchange", "close", "marry_hearts"]
    table = schnapsen("exchange marry_hearts")
    assert table.legal_actions() == ["QH", "KH"] and "upcard JH" in str(table.view(1))
    assert all({"QH", "KH", "AH"} < set(table.view(1).sample(seed).view(0).hand) for seed in range(9))


def test_suit_must_be_followed_only_once_the_stock_is_closed():
    assert len(schnapsen("pass AS").legal_actions()) == 5 and schnapsen("close pass AS").legal_actions() == ["JS"]
    assert len(schnapsen("close pass AS JS").view(0).hand) == 4


@pytest.mark.parametrize(
    ("moves", "scores"),
    [
        ("exchange marry_hearts KH TC pass AH TD", [3, 0]),  # 40 + 14 + 21, against no trick
        ("close pass JH JC pass QH QC pass KH JS pass TH TC pass AS TD", [0, 3]),  # all the tricks, but 57
    ],
)
def test_game_points(moves, scores):
    table = schnapsen(moves)
    assert table.done and table.scores == scores


TRUMPS = ["9D", "KD", "TD", "AD", "JD", "JH", "JS", "JC", "QD", "QH", "QS", "QC", "TH"]


def doppelkopf_points(deal, history):
    """From the history alone."""
    cards = [move for move in history if move[0].isupper() or move[0] == "9"]
    is_re = ["QC" in hand for hand in deal["hands"]]
    leader, points, tricks, extras = (deal["dealer"] + 1) % 4, [0, 0], [0, 0], [0, 0]
    for number in range(12):
        trick = cards[4 * number :][:4]
        power = [
            100 + TRUMPS.index(c)
            if c in TRUMPS
            else WORTH[c[0]] + 1
            if c[1] == trick[0][1] and trick[0] not in TRUMPS
            else 0
            for c in trick
        ]
        best = power.index(max(power))
        side, worth = is_re[(leader + best) % 4], sum(WORTH[card[0]] for card in trick)
        points[side] += worth
        tricks[side] += 1
        foxes = sum(card == "AD" and is_re[(leader + at) % 4] != side for at, card in enumerate(trick))
        extras[side] += (worth >= 40) + foxes + (number == 11 and trick[best] == "JC")
        leader = (leader + best) % 4
    re_wins = points[1] > 120 or (points[1] == 120 and "kontra" in history and "re" not in history)
    value = 1 + 2 * ("re" in history) + 2 * ("kontra" in history) + (tricks[not re_wins] == 0)
    value += sum(points[not re_wins] < limit for limit in (90, 60, 30))
    value = value if re_wins else -value
    if sum(is_re) == 1:
        return [3 * value if re else -value for re in is_re]
    value += extras[1] - extras[0] - (not re_wins)
    return [value if re else -value for re in is_re]


def test_doppelkopf_is_scored_as_a_second_reading_of_its_rules_has_it():
    game, solos = tg.Game(Doppelkopf, episode="hand"), 0
    for seed in range(400):
        table = finish(tg.Table(game, seed), seed)
        assert table.scores == doppelkopf_points(table.deal, table.history)
        solos += len(set(np.abs(table.scores))) > 1
    assert 60 < solos < 130


def test_an_announcement_tells_every_sample_the_seats_side():
    chance = random.Random(0)
    table = next(t for seed in range(9) if "re" in (t := tg.Table(Doppelkopf, seed)).legal_actions())
    seat = table.seat
    table.play("re")
    table.play(chance.choice([card for card in table.legal_actions() if card != "QC"]))
    assert all("QC" in table.view(table.seat).sample(seed).view(seat).hand for seed in range(30))
