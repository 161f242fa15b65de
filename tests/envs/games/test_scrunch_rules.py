import collections

import pytest

import trickgym as tg
from tests.helpers import dealt, finish, play

# Seat 3 deals, and spades are trump.
HANDS = ["AH KH 2C", "3H 2S 3C", "4H 5H AC", "AD KD 4C"]
PLAYS = "AH 3H 4H AD  KH 2S 5H KD  3C AC 4C 2C"  # seats 0, 1 and 2 take one trick each


def table(hands=HANDS, upcard="9S", **options):
    return dealt("scrunch", 3, hands, upcard, **options)


def sizes(**options):
    return [len(hand.deal["hands"][0]) for hand in finish(tg.Table(tg.Game("scrunch", **options))).past_hands]


def test_oh_hell_is_another_name():
    assert tg.Game("oh_hell") == tg.Game("scrunch")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [*range(10, 0, -1), *range(2, 11)]),
        ({"schedule": "up_down"}, [*range(1, 11), *range(9, 0, -1)]),
        ({"schedule": "down", "players": 5}, [*range(10, 0, -1)]),
        ({"schedule": "up", "players": 6}, [*range(1, 9)]),
        ({"schedule": "down", "players": 7}, [*range(7, 0, -1)]),
        ({"schedule": [3, 10, 3], "players": 3}, [3, 10, 3]),
        ({"schedule": (1,) * 64}, [1] * 64),
    ],
)
def test_schedules(options, expected):
    assert sizes(**options) == expected


def test_single_hands_draw_their_size_from_the_schedules_entries():
    game = tg.Game("scrunch", episode="hand", schedule=(1, 5, 5, 5))
    seen = collections.Counter(len(tg.Table(game, seed).deal["hands"][0]) for seed in range(1000))
    assert set(seen) == {1, 5} and 200 < seen[1] < 300


def test_upcard_is_out_of_play():
    for seed in range(50):
        deal = tg.Table(tg.Game("scrunch", players=5), seed).deal
        assert len({deal["upcard"], *(card for hand in deal["hands"] for card in hand)}) == 51


def test_bids_run_from_zero_to_the_cards_held_and_the_first_bidder_leads():
    t = table()
    assert (t.seat, t.legal_actions()) == (0, ["bid0", "bid1", "bid2", "bid3"])
    with pytest.raises(tg.IllegalAction, match="more than the hand's size of 3"):
        t.play("bid4")
    assert play(t, "bid3 bid0 bid1 bid0").seat == 0


@pytest.mark.parametrize(
    ("bids", "barred"), [("bid0 bid0 bid0", "bid3"), ("bid1 bid1 bid0", "bid1"), ("bid1 bid1 bid1", "bid0")]
)
def test_dealer_may_not_make_the_bids_add_up(bids, barred):
    t = play(table(), bids)
    assert set(t.legal_actions()) == {"bid0", "bid1", "bid2", "bid3"} - {barred}
    with pytest.raises(tg.IllegalAction, match="the hook"):
        t.play(barred)
    assert barred in play(table(hook=False), bids).legal_actions()


def test_dealer_bids_freely_once_the_bids_exceed_the_cards():
    assert len(play(table(), "bid2 bid1 bid1").legal_actions()) == 4


def test_hook_holds_in_the_one_card_hand():
    assert play(table(["2C", "3C", "4C", "5C"]), "bid0 bid1 bid0").legal_actions() == ["bid1"]
    assert play(table(["2C", "3C", "4C", "5C"]), "bid0 bid0 bid0").legal_actions() == ["bid0"]


def test_must_follow_suit_even_holding_trump():
    t = play(table(), "bid1 bid1 bid1 bid1 AH")
    with pytest.raises(tg.IllegalAction, match="2S does not follow hearts; legal: 3H"):
        t.play("2S")


def test_lowest_trump_beats_the_suit_led_and_an_ace_off_suit_loses():
    t = play(table(), "bid1 bid1 bid1 bid1 AH 3H 4H AD")
    assert t.seat == 0 and play(t, "KH 2S 5H KD").seat == 1


def test_trump_may_be_led_at_any_time():
    assert "2C" in play(table(upcard="9C"), "bid1 bid1 bid1 bid1").legal_actions()


def test_ranks_run_from_two_to_ace():
    for low, high in zip("23456789TJQK", "3456789TJQKA", strict=True):
        t = play(table([low + "H", high + "H", "AC", "AD"]), f"bid1 bid1 bid1 bid1 {low}H {high}H AC AD")
        assert t.scores == [0, 11, 0, 0]


@pytest.mark.parametrize(
    ("missed_bid", "points"), [("zero", [11, 0, 0, 10]), ("tricks", [11, 1, 1, 10]), ("penalty", [11, -1, -2, 10])]
)
def test_exact_bid_scores_ten_plus_tricks_and_a_miss_by_option(missed_bid, points):
    assert play(table(missed_bid=missed_bid), f"bid1 bid0 bid3 bid0 {PLAYS}").scores == points


def test_fixed_deal_sets_only_the_first_hands_size():
    assert len(play(table(), f"bid1 bid0 bid3 bid0 {PLAYS}").deal["hands"][0]) == 9


@pytest.mark.parametrize(
    "options",
    [{"players": 1}, {"players": 8}, {"schedule": ()}, {"schedule": (1,) * 65}, {"players": 6, "schedule": (9,)}],
)
def test_impossible_tables_are_refused(options):
    with pytest.raises(ValueError, match=r"players|schedule"):
        tg.Game("scrunch", **options)
