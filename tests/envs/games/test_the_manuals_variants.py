"""The variants and the games that the manual writes out."""

import numpy as np
import pytest

import trickgym as tg
from tests import manual
from tests.helpers import play
from trickgym.envs.tables.table import record_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def variants():
    return manual.games()


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "name", ["Jokers", "Board", "Cutthroat", "BlindNil", "Briscola", "Mission", "Wizard", "PartnershipHearts"]
)
def test_each_passes_check_game(variants, name):
    tg.check_game(getattr(variants, name), hands=30)


def test_jokers_and_deuces_are_the_top_trumps_and_wait_to_be_broken(variants):
    game = tg.Game(variants.Jokers)
    rest = [card for card in game.actions[:52] if card not in ("BJ", "LJ", "2D", "2S", "AS")]
    hands = [["BJ", "2D", *rest[:11]], ["LJ", *rest[11:23]], ["2S", *rest[23:35]], ["AS", *rest[35:]]]
    table = play(tg.Table(game, deal={"dealer": 3, "hands": hands}), ["bid3"] * 4)
    assert not {"BJ", "2D"} & set(table.legal_actions())
    assert "- spades (trump): BJ LJ 2D 2S AS KS" in table.view(0).prompt()


def test_a_team_must_bid_the_board(variants):
    table = play(tg.Table(variants.Board), "bid1 bid12")
    assert table.legal_actions() == [f"bid{tricks}" for tricks in range(3, 13)]
    assert play(table, "bid3").legal_actions() == ["nil", "bid1"]


def test_three_players_are_each_scored_on_their_own_bid(variants):
    table = tg.Table(tg.Game(variants.Cutthroat, episode="hand"), 1)
    assert len(table.legal_actions()) == 18
    play(table, "bid2 bid2 bid2")
    while not table.done:
        table.play(table.legal_actions()[0])
    tricks = record_of(table)["won"][0].tolist()
    assert sum(tricks) == 17 and table.scores == [18 + taken if taken >= 2 else -20 for taken in tricks]


def test_partners_at_hearts_share_their_penalties_and_their_moon(variants):
    points = tg.simulate(variants.PartnershipHearts, "random", 2000)
    assert np.array_equal(points[:, :2], points[:, 2:]) and (points[:, :2].sum(axis=1) == -26).all()
    ours = tg.simulate("hearts", "random", 2000)[:, ::2].sum(axis=1)
    is_usual = (ours > -26) & (ours < 0)
    assert np.array_equal(points[is_usual, 0], ours[is_usual]) and (points[ours == 0, 0] == -26).all()


def test_a_blind_nil_is_bid_unseen_and_is_worth_double(variants):
    game = tg.Game(variants.BlindNil, episode="hand")
    one, other = (tg.Table(game, deal=tg.Table(game, seed).deal | {"dealer": 3}) for seed in (0, 1))
    assert one.view(0) == other.view(0) == tg.View.of(game, 0, 3, []) and one.view(0).hand == []
    assert one.view(0).sample().deal["hands"][0] != one.view(0).sample(1).deal["hands"][0]
    assert "you have not looked" in one.view(0).prompt()
    assert len(play(other, "look").view(0).hand) == 13 and other.view(1).hand == []
    with pytest.raises(ValueError, match="has looked at its cards"):
        tg.View.of(game, 0, 3, [], history=["look"])
    plain = play(tg.Table(game, deal=one.deal), "look nil look bid3 look bid4 look bid3")
    play(one, "blind_nil look bid3 look bid4 look bid3")
    while not one.done:
        plain.play(card := one.legal_actions()[0])
        one.play(card)
    assert one.scores[0] - plain.scores[0] == (-100 if record_of(one)["won"][0, 0] else 100)


@pytest.mark.parametrize(
    ("trick", "winner", "third_may_play"),
    [
        ("NC 5H 9H", 2, "9H ZS NS"),
        ("NC ND NS", 0, "2D 9H ZS NS"),
        ("ZC ZD ZS", 0, "2D 9H ZS NS"),
        ("NC ZD 2D", 1, "2D 9H ZS NS"),
        ("AH 5H ZS", 2, "9H ZS NS"),
        ("3C ND 2D", 2, "2D 9H ZS NS"),
    ],
)
def test_wizards_and_jesters_decide_the_suit_led_and_the_winner(variants, trick, winner, third_may_play):
    hands = [hand.split() for hand in ("NC ZC AH 3C", "5H ND ZD 7S", "9H NS ZS 2D")]
    table = play(tg.Table(variants.Wizard, deal={"dealer": 2, "hands": hands, "upcard": "KD"}), "bid0 bid0 bid0")
    *two, third = trick.split()
    assert sorted(play(table, two).legal_actions()) == sorted(third_may_play.split())
    assert play(table, third).seat == winner


def test_wizards_last_hand_has_twenty_cards_and_no_upcard(variants):
    table = tg.Table(variants.Wizard)
    while len(table.past_hands) < 19:
        table.play(table.legal_actions()[0])
    deal, seat = table.deal, table.seat
    assert deal.keys() == {"dealer", "hands"} and len(deal["hands"][0]) == 20 and "upcard" in table.past_hands[-1].deal
    assert tg.Table(variants.Wizard, deal=deal).deal == deal
    known = seat, deal["dealer"], deal["hands"][seat]
    assert tg.View.of(variants.Wizard, *known, scores=table.scores, hands_played=19) == table.view(seat)


def test_one_team_is_paid_its_own_score_and_has_no_opponent(variants):
    game = tg.Game(variants.Mission, episode="hand")
    points = tg.simulate(game, "random", 4000)
    result = tg.evaluate(game, "random", deals=4000)
    assert (points == points[:, :1]).all() and abs(result.mean - points.mean()) < 3 * result.ci95 < 0.2
    assert tg.evaluate(game, "random", matches=8).win_rate is None
    assert tg.evaluate(game, "heuristic", partner="random", deals=400).mean > result.mean
    assert "R is rockets" in tg.Table(game).view(0).prompt()
    for refused in (
        lambda: tg.evaluate(game, "heuristic", "random"),
        lambda: tg.ladder(game, ["random", "heuristic"]),
        lambda: tg.exploitability(game, "random"),
        lambda: game.replace(reward="win"),
    ):
        with pytest.raises(ValueError, match="one team"):
            refused()


@pytest.mark.slow
def test_one_team_is_solved_only_as_far_as_is_quick():
    table = tg.Table(tg.Game(manual.games().Mission, episode="hand"))
    for _ in range(24):
        with pytest.raises(ValueError, match="the solver takes the last 4"):
            tg.solve(table)
        table.play(table.legal_actions()[0])
    assert list(tg.solve(table)) == table.legal_actions()
