import pytest

import trickgym as tg
from tests.helpers import dealt, play

RANKS = "23456789TJQKA"


def suit(letter):
    return " ".join(rank + letter for rank in RANKS)


def to_the_end(table):
    hands = len(table.past_hands)
    while len(table.past_hands) == hands:
        table.play(table.legal_actions()[0])
    return table.past_hands[-1].points


def one_suit_each(name, **options):
    return dealt(name, 3, [suit(letter) for letter in "CDHS"], **options)


def test_cards_are_passed_unseen_and_arrive_together():
    table = play(one_suit_each("hearts"), "2C 3C 4C 2D 3D 4D 2H 3H 4H 2S 3S")
    assert table.view(1).history == ["??"] * 3 + ["2D", "3D", "4D"] + ["??"] * 5
    assert "2C" not in table.view(1).hand and "2C" not in table.view(1).key
    table.play("4S")
    seen = table.game.decode(table.observe(1))
    assert (seen["given"], seen["received"]) == (["2D", "3D", "4D"], ["2C", "3C", "4C"])
    assert (table.seat, table.legal_actions()) == (1, ["2C"])


def test_the_pass_goes_left_right_across_and_nowhere():
    table, ways = tg.Table(tg.Game("hearts", target=1000)), []
    for _ in range(5):
        ways.append(table.game.decode(table.observe(0))["passing_to"])
        to_the_end(table)
    assert ways == ["left", "right", "across", "none", "left"]


def test_the_first_trick_takes_no_points_and_says_why():
    table = play(one_suit_each("hearts", passing="none"), "2C 2D 2H")  # a hand of hearts has no choice
    assert "QS" not in table.legal_actions()
    with pytest.raises(tg.IllegalAction, match="No penalty card may be thrown on the first trick;"):
        table.play("QS")


@pytest.mark.parametrize(
    ("options", "points"),
    [
        ({}, [0, -26, -26, -26]),
        ({"moon": "shooter_gains"}, [26, 0, 0, 0]),
        ({"jack_of_diamonds": True, "no_trick_bonus": True}, [10, -26, -26, -26]),
    ],
)
def test_shooting_the_moon(options, points):
    assert to_the_end(one_suit_each("hearts", passing="none", **options)) == points


def test_hearts_ends_when_somebody_is_down_the_target():
    table = dealt("hearts", 3, [suit(letter) for letter in "CDHS"], scores=[-90, -73, -74, 0], passing="none")
    to_the_end(table)
    assert table.done and not table.truncated and table.scores == [-90, -99, -100, -26]


@pytest.mark.parametrize(
    ("bids", "options", "points"),
    [
        ("nil bid1 bid1 bid12", {}, [90, 130]),
        ("bid1 nil bid1 bid3", {}, [-20, 40]),  # ten bags at once
        ("bid1 bid2 bid1 nil", {}, [-20, -169]),
        ("bid1 bid2 bid1 nil", {"nil_tricks_help": False, "nil_bonus": 50}, [-20, -70]),
    ],
)
def test_contracts_nil_and_bags(bids, options, points):
    assert to_the_end(play(one_suit_each("spades", **options), bids)) == points * 2


def test_partners_may_not_bid_more_than_thirteen_together():
    table = play(one_suit_each("spades"), "bid11 bid13")
    assert table.legal_actions() == ["nil", "bid1", "bid2"]
    with pytest.raises(tg.IllegalAction, match="may not add up to more than 13"):
        table.play("bid3")


def test_bags_are_kept_from_hand_to_hand_and_not_from_match_to_match():
    game = tg.Game("spades", target=5000, losing_total=-5000)
    table, bags = tg.Table(game, 1), [0, 0]
    for _ in range(6):
        play(table, ["bid1"] * 4)
        points = to_the_end(table)
        for team in (0, 1):
            over = max(game.decode(table.observe(team))["bags"][0] - bags[team], -10) % 10
            assert points[team] % 10 == over
            bags[team] = game.decode(table.observe(team))["bags"][0]
    assert any(bags) and min(hand.points[0] for hand in table.past_hands) < -50
    batch = tg.Batch.of([table])
    assert game.decode(batch.current().obs[0])["bags"] != [0] * 4 == game.decode(batch.reset().obs[0])["bags"]


def test_spades_are_led_only_once_broken():
    hands = ["AC " + suit("S")[3:], "2S " + suit("D")[3:], suit("H"), "2D " + suit("C")[:-3]]
    hands[0], hands[1] = hands[0].replace("3S", "3D"), hands[1].replace("3D", "3S")
    table = play(dealt("spades", 3, hands), "bid1 bid1 bid1 bid1")
    assert table.legal_actions() == ["3D", "AC"]
    play(table, "AC 2S 2H 2C")
    assert table.seat == 1 and "3S" in table.legal_actions()
