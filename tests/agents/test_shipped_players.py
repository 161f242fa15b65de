"""The shipped `policy` and `expert`."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import GAMES, dealt, first_name_always, play, positions, untrained
from trickgym.agents.networks.policy import Policy
from trickgym.agents.search.agent import Search
from trickgym.agents.specs import EXPERT, agents_for
from trickgym.envs.batches.batch import records_of
from trickgym.envs.batches.lineup import Lineup

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("game", [*GAMES, tg.Game("scrunch", players=6), tg.Game("sheepshead", crack=True)], ids=str)
def test_policy_beats_the_heuristic_under_every_option(game):
    result = tg.evaluate(game, "policy", "heuristic", 6000 if game.name == "euchre" else 1500)
    assert result.mean > result.ci95 and next(iter(result.behaviour.values())) > 0.1


@first_name_always
def test_expert_beats_the_heuristic_and_values_every_action(name):
    result = tg.evaluate(name, "expert:worlds=8", "heuristic", 1000 if name == "euchre" else 400)
    assert result.mean > 0
    table = tg.Table(name)
    assert list(tg.agent("expert", name).values(table.view(table.seat))) == table.legal_actions()


SCRUNCH = {"hand": ["2D", "7D", "AC"], "upcard": "2C", "history": ["bid2", "bid0", "bid0"]}
LONER = {"hand": ["JH", "JD", "AH", "KH", "TH"], "upcard": "9H", "history": ["pass", "order", "9D"]}
SURE_THING = {"hand": ["JH", "JD", "AH", "KH", "QH"], "upcard": "9H", "history": ["order", "??"]}


@pytest.mark.parametrize("spec", ["heuristic", "policy", "expert"])
@pytest.mark.parametrize(
    ("game", "seat", "dealer", "known", "absurd"),
    [
        ("sheepshead", 4, 4, {"hand": ["7C", "8C", "7S", "8S", "7H", "8H"], "history": ["pass"] * 4}, "pick"),
        ("euchre", 0, 3, {"hand": ["JH", "9H", "TH", "AS", "TD"], "upcard": "KH", "scores": [6, 9, 6, 9]}, "pass"),
        ("euchre", 0, 3, SURE_THING | {"scores": [8, 9, 8, 9]}, "alone"),
        ("scrunch", 2, 2, SCRUNCH, "bid0"),
        ("euchre", 1, 3, LONER, "TH"),
    ],
)
def test_no_agent_makes_a_move_that_a_card_player_would_laugh_at(spec, game, seat, dealer, known, absurd):
    view = tg.View.of(game, seat, dealer, **known)
    assert absurd in view.legal_actions() and all(tg.agent(spec, game, seed).act(view) != absurd for seed in range(3))


@pytest.mark.exhaustive
def test_the_scrunch_heuristic_keeps_a_bid_that_is_certain():
    """Where some card makes the bid in every deal and against any play, so does the heuristic's."""
    game, certain = tg.Game("scrunch", schedule=(3,), episode="hand"), 0
    bot = tg.agent("heuristic", game)
    for table in positions(game, 4000):
        if len(table.legal_actions()) > 1 and len(table.history) >= 8:
            view, seats = table.view(table.seat), ["heuristic" if seat == table.seat else "random" for seat in range(4)]
            made = {card: _always_makes(view, card, seats) for card in view.legal_actions()}
            certain += any(made.values()) and not all(made.values())
            assert made[bot.act(view)] or not any(made.values()), view
    assert certain > 10


@pytest.mark.parametrize(("leaders_bid", "card"), [("bid2", "AS"), ("bid1", "2S")])
def test_the_scrunch_heuristic_spoils_the_leaders_bid_once_its_own_is_lost(leaders_bid, card):
    history = f"{leaders_bid} bid0 bid0 bid3 AH 2H 3H 4H KS 3S 4S".split()
    view = tg.View.of("scrunch", 3, 3, ["AS", "2S", "4H"], "2C", history)
    assert tg.agent("heuristic", "scrunch").act(view) == card


def _always_makes(view, card, seats):
    worlds = view.worlds(2000)
    worlds.step([view.game.actions.index(card)] * len(worlds))
    tables = records_of(worlds)
    Lineup(view.game, agents_for(seats, view.game, 4)).finish_hands(tables, 1)
    return (tables["bids"] == tables["won"])[:, view.seat].all()


def test_expert_weighs_a_call_that_its_network_scorns():
    game, view = tg.Game("euchre"), tg.View.of("euchre", 0, 3, **SURE_THING)
    layers = [(0 * weight, 0 * bias) for weight, bias in untrained(game).layers]
    layers[-1][1][game.actions.index("together")] = 50
    assert Search(game, Policy(game, "timid", layers), 64, **EXPERT).act(view) == "alone"


def test_euchre_policy_plays_to_the_match_score():
    def chance_of_going_alone(ours):
        hands = ["JH JD AH KS QS", "9C TC JC QC KC", "9S TS JS TD AS", "AC QD AD KD TH"]
        table = play(dealt("euchre", 3, hands, "9H", scores=[ours, 5, ours, 5]), "order AC")
        return tg.agent("policy", "euchre").probabilities(table.view(0))["alone"]

    assert chance_of_going_alone(6) > 0.5 > chance_of_going_alone(9)


@pytest.mark.parametrize(("players", "ranks"), [(4, 8), (4, 6), (3, 7), (6, 9)])
def test_policy_beats_the_heuristic_with_a_short_deck(players, ranks):
    result = tg.evaluate(tg.Game("scrunch", players=players, ranks=ranks), "policy", "heuristic", 1000)
    assert result.mean > result.ci95


def test_policy_is_no_worse_than_the_heuristic_with_the_shortest_deck():
    result = tg.evaluate(tg.Game("scrunch", ranks=2), "policy", "heuristic", 20_000)
    assert result.mean >= -result.ci95


def test_sheepsheads_policy_picks_more_when_it_trails_in_the_last_hand():
    def picks(own):
        tables = (tg.Table(tg.Game("sheepshead", hands=1), seed) for seed in range(300))
        scored = [
            tg.Table(t.game, deal=t.deal, scores=[own * (4 if s == t.seat else -1) for s in range(5)]) for t in tables
        ]
        return tg.agent("policy", "sheepshead").probabilities(tg.Batch.of(scored).views())[:, 33].mean()

    assert picks(-1) > picks(1) + 0.15


@pytest.mark.parametrize("name", ["sheepshead", "scrunch"])
def test_in_the_last_hand_search_values_only_the_match(name):
    """Its last card is worth the change in its chance of the match, over that chance's slope."""
    game = tg.Game(name, **({"hands": 1} if name == "sheepshead" else {"schedule": (3,)}))
    search, shares, values = tg.agent("search:worlds=4", game), [], []
    for seed in range(30):
        table = tg.Table(game, seed)
        while not table.done:
            view = table.view(table.seat)
            table.play(table.legal_actions()[seed % len(table.legal_actions())])
        values += [estimate.value for estimate in search.values(view).values()]
        shares.append((table.scores[view.seat] == max(table.scores)) / table.scores.count(max(table.scores)))
    gains = np.array(shares) - 1 / game.num_seats
    scale = max(values) / gains.max()
    assert len(set(shares)) > 1 and scale > 1 and np.allclose(values, scale * gains, atol=1e-3)
