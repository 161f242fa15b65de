"""The shipped `policy` and `expert`."""

import pytest

import trickgym as tg
from tests.helpers import GAMES, dealt, each_name, play

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("game", [game for game in GAMES if game.num_seats == tg.Game(game.name).num_seats], ids=str)
def test_policy_beats_the_heuristic_under_every_option(game):
    result = tg.evaluate(game, "policy", "heuristic", 6000 if game.name == "euchre" else 1500)
    assert result.mean > result.ci95 and next(iter(result.behaviour.values())) > 0.1


@each_name
def test_expert_beats_the_heuristic_and_values_every_action(name):
    result = tg.evaluate(name, "expert:worlds=8", "heuristic", 1000 if name == "euchre" else 400)
    assert result.mean > 0
    table = tg.Table(name)
    assert list(tg.agent("expert", name).values(table.view(table.seat))) == table.legal_actions()


@pytest.mark.parametrize("spec", ["policy", "expert"])
def test_other_table_sizes_are_pointed_to_search(spec):
    with pytest.raises(ValueError, match="4 players only; for 5, use search"):
        tg.agent(spec, tg.Game("scrunch", players=5))


def test_euchre_policy_plays_to_the_match_score():
    def chance_of_going_alone(ours):
        hands = ["JH JD AH KS QS", "9C TC JC QC KC", "9S TS JS TD AS", "AC QD AD KD TH"]
        table = play(dealt("euchre", 3, hands, "9H", scores=[ours, 5, ours, 5]), "order AC")
        return tg.agent("policy", "euchre").probabilities(table.view(0))["alone"]

    assert chance_of_going_alone(6) > 0.5 > chance_of_going_alone(9)
