"""The rules of thumb of Hearts, Spades and Five Hundred."""

import itertools

import pytest

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from tests.helpers import dealt, play
from trickgym.benchmarks.games.spades_bids import outcomes
from trickgym.benchmarks.options import random_games

pytestmark = pytest.mark.slow


def choice(table):
    return tg.agent("heuristic", table.game).act(table.view(table.seat))


def deal(*held):
    """Four hands that have these cards, and then the rest of the deck in order."""
    rest = (card for card in tg.deck("23456789TJQKA") if card not in " ".join(held))
    return [" ".join([*cards.split(), *itertools.islice(rest, 13 - len(cards.split()))]) for cards in held]


@pytest.mark.parametrize(
    ("bids", "card"),
    [
        ("bid3 bid3 bid3 nil", "2C"),  # its own nil
        ("bid3 nil bid3 bid3", "TC"),  # its partner's
    ],
)
def test_spades_ducks_on_nil_and_overtakes_a_partners(bids, card):
    hands = deal("5C", "8C", "4C", "2C TC 2D 3D 4D 5D 6D 7D 8D 9D TD JD QD")
    assert choice(play(dealt("spades", 3, hands), f"{bids} 5C 8C 4C")) == card


def test_spades_leaves_a_trick_to_an_opponent_on_nil():
    hands = deal("8C", "5C", "4C", "2C TC 2D 3D 4D 5D 6D 7D 8D 9D TD JD QD")
    assert choice(play(dealt("spades", 3, hands), "nil bid5 bid5 bid5 8C 5C 4C")) == "2C"
    assert choice(play(dealt("spades", 3, hands), "bid2 bid5 bid5 bid5 8C 5C 4C")) == "TC"


def test_spades_bids_and_makes_what_a_club_player_does():
    nils, nils_made, contracts_made, bags = (values.mean() for values in outcomes("heuristic", 20_000, 0).values())
    assert 0.025 < nils < 0.04 and nils_made > 0.9 and contracts_made > 0.85 and bags < 0.82


def test_hearts_passes_an_unguarded_queen_and_throws_her_when_it_can():
    hands = deal("QS 2S 2D 3D 4D 5D 6D 7D 2H 3H 4H 5H 6H", "2C", "3C", "4C")
    assert choice(dealt("hearts", 3, hands)) == "QS"
    assert choice(play(dealt("hearts", 3, hands, passing="none", clean_first_trick=False), "2C 3C 4C")) == "QS"


def test_every_move_is_legal_under_random_options():
    games = (game for game in random_games(0) if game.name in ("hearts", "spades"))
    for game in itertools.islice(games, 40):
        assert tg.evaluate(game, "heuristic", "random", 200).mean > 0
        assert tg.evaluate(game, "heuristic", "heuristic", matches=4).mean == pytest.approx(0)


@pytest.mark.exhaustive
def test_five_hundred_bids_and_makes_most_of_its_contracts():
    tg.check_game(FiveHundred, hands=50)
    assert tg.evaluate(FiveHundred, "heuristic", "random", 20_000).mean > 0
    behaviour = tg.evaluate(FiveHundred, "heuristic", "heuristic", 5000).behaviour
    assert behaviour["thrown_in_rate"] < 0.1 and behaviour["last_call_scored"] > 0.65
