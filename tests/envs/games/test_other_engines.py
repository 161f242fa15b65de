"""The rules, checked against engines that other people wrote."""

import json
import random

import pytest

import trickgym as tg
from tests.helpers import outside_data, play, random_move, replayed
from trickgym.benchmarks.games import PEERS
from trickgym.benchmarks.openspiel import Mirror

pytestmark = pytest.mark.slow
HEARTS = [
    {},
    {"passing": "right", "jack_of_diamonds": True, "no_trick_bonus": True},
    {"passing": "across", "queen_breaks": False},
    {"passing": "none", "clean_first_trick": False},
    {"passing": "left", "must_break": False},
]


@pytest.mark.parametrize(
    ("game", "hands"),
    [
        (tg.Game("euchre", forced_alone=False, discard_upcard=False), 2500),
        (tg.Game("euchre", forced_alone=False, discard_upcard=False, stick_the_dealer=True), 2500),
        (tg.Game("scrunch", missed_bid="tricks"), 2500),
        (tg.Game("scrunch"), 2500),
        *[(tg.Game("scrunch", players=players, missed_bid="tricks"), 200) for players in (3, 5, 6, 7)],
        *[(tg.Game("hearts", **options), 100) for options in HEARTS],
        (tg.Game("spades", spade_leads="never"), 600),
        *[pytest.param(tg.Game("hearts", **options), 20_000, marks=pytest.mark.exhaustive) for options in HEARTS],
        pytest.param(tg.Game("spades", spade_leads="never"), 100_000, marks=pytest.mark.exhaustive),
    ],
    ids=str,
)
def test_hands_go_in_step_with_openspiel(game, hands):
    game, chance = game.replace(episode="hand"), random.Random(0)
    for seed in range(hands):
        table = tg.Table(game, seed)
        mirror = Mirror(table)
        while not table.done:
            legal = table.legal_actions()
            assert (mirror.seat, set(mirror.legal_actions())) == (table.seat, set(legal))
            action = chance.choice(legal[:5]) if "nil" in legal and seed % 2 else random_move(table, chance)
            table.play(action)
            mirror.play(action)
        assert mirror.state.is_terminal()
        returns = mirror.returns()
        returns = [max(value, 0) for value in returns] if game.name == "scrunch" else returns
        assert returns == PEERS[game.name].returns(table.scores)


def test_sheepshead_hands_replay():
    lines = outside_data("sheepshead_hands.jsonl").read_text().splitlines()
    assert len(lines) == 300
    for hand in map(json.loads, lines):
        for bump, expected in ((False, hand["scores"]), (True, hand["scores_double_on_bump"])):
            game = tg.Game("sheepshead", go_alone=True, picker_safe_at=31, double_on_bump=bump, episode="hand")
            table = replayed(game, hand["deal"], hand["calls"])
            for card, legal in zip(hand["plays"], hand["legal"], strict=True):
                assert set(table.legal_actions()) == set(legal.split())
                play(table, card)
            assert table.done and expected in (None, table.scores), hand["kind"]
