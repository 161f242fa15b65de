"""The variants of Spades and Hearts, as the manual writes them."""

import importlib
import sys

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import play
from tests.test_docs import BLOCKS
from trickgym.envs.tables.table import record_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("manual")).joinpath("manuals_variants.py").write_text(
        BLOCKS["your-own-game.md-2"]
    )
    sys.path.insert(0, str(folder))
    yield importlib.import_module("manuals_variants")
    sys.path.remove(str(folder))


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["Jokers", "Board", "Cutthroat", "PartnershipHearts"])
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
