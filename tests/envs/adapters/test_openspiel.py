"""The bridge, and exploitability checked through it."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts
from open_spiel.python.bots import uniform_random

import trickgym as tg
from tests.helpers import NAMES, each_name, positions
from trickgym.benchmarks.exploitability import compare

pytestmark = pytest.mark.slow
TINY = tg.Game("scrunch", players=2, ranks=2, schedule=(2,), episode="hand")
TINIEST = TINY.replace(schedule=(1,))


@pytest.mark.parametrize("game", [*NAMES, TINY, tg.Game("sheepshead", partner="called_ace", crack=True)], ids=str)
def test_openspiels_own_checks(game):
    spiel_game = tg.openspiel(game)
    pyspiel.random_sim_test(spiel_game, num_sims=3, serialize=True, verbose=False)
    assert isinstance(spiel_game, pyspiel.Game) and str(pickle.loads(pickle.dumps(spiel_game))) == str(spiel_game)


def leaves(state, chance=1.0):
    if not state.is_chance_node():
        yield str(state), chance
        return
    for outcome, share in state.chance_outcomes():
        yield from leaves(state.child(outcome), chance * share)


def test_chance_deals_each_deal_once_and_equally_often():
    deals = list(leaves(tg.openspiel(TINY).new_initial_state()))
    assert len(dict(deals)) == len(deals) == 2 * 28 * 15 * 4
    assert np.allclose([chance for _, chance in deals], 1 / len(deals))


@each_name
def test_a_resampled_state_has_the_same_information_and_other_cards(name):
    spiel_game, differ = tg.openspiel(name), 0
    for table in positions(tg.Game(name, episode="hand"), 12):
        state = spiel_game.state_at(table)
        other = state.resample_from_infostate(table.seat, random.Random(0).random)
        assert state.information_state_string() == other.information_state_string() == table.view(table.seat).key
        assert state.information_state_tensor() == other.information_state_tensor()
        assert state.observation_tensor() == table.observe(table.seat).tolist()
        differ += state.history() != other.history()
    assert differ > 7


def test_information_state_tensors_tell_apart_all_that_the_strings_do():
    states = policy.TabularPolicy(tg.openspiel(TINIEST)).states
    assert len({tuple(state.information_state_tensor()) for state in states}) == len(states) > 300


def test_an_illegal_action_changes_nothing():
    state = tg.openspiel("euchre").state_at(tg.Table("euchre"))
    before = str(state), state.history()
    with pytest.raises(tg.IllegalAction):
        state.apply_action(0)
    assert (str(state), state.history()) == before


@each_name
def test_ismcts_plays_as_an_agent(name):
    game = tg.Game(name, **{"schedule": (2,)} if name == "scrunch" else {})
    chance = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(tg.openspiel(game), mcts.RandomRolloutEvaluator(1, chance), 2.0, 4, random_state=chance)
    assert tg.simulate(game, [bot, *["heuristic"] * (game.num_seats - 1)], 3).any()


def test_a_policy_is_played_by_its_probabilities():
    uniform, view = policy.UniformRandomPolicy(tg.openspiel(TINY)), next(positions(TINY, 1)).view
    view = view(0) if view(0).legal_actions() else view(1)
    bot = tg.agent(uniform, TINY)
    assert bot.probabilities(view) == pytest.approx(tg.agent("random", TINY).probabilities(view))
    assert {bot.act(view) for _ in range(40)} == set(view.legal_actions())


@pytest.mark.exhaustive
def test_exploitability_agrees_with_openspiels():
    rows = {row["policy"]: row for row in compare(TINIEST.replace(hook=False), 2)}
    assert all(row["ours"] == pytest.approx(row["openspiel"], abs=1e-9) for row in rows.values())
    assert rows["uniform"]["ours"] > 0 and len({row["ours"] for row in rows.values()}) == 3


def test_each_kind_of_bot_in_cpp_plays_or_is_refused_by_name():
    """In a process of its own, since the fault was a crash."""
    program = """
import pyspiel, trickgym as tg
game = tg.Game("scrunch", players=2, ranks=2, schedule=(2,))
spiel_game, rollouts = tg.openspiel(game), pyspiel.RandomRolloutEvaluator(1, 0)
for bot in (
    pyspiel.ISMCTSBot(0, rollouts, 2.0, 20, -1, pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT, False, False),
    pyspiel.make_uniform_random_bot(0, 1),
    pyspiel.make_stateful_random_bot(spiel_game, 0, 1),
    pyspiel.MCTSBot(spiel_game, rollouts, 20.0, 30, 100, False, 0, False),
):
    try:
        print(tg.evaluate(game, bot, "random", 60).mean)
    except ValueError as error:
        print(error)
"""
    information_set, uniform, stateful, tree = subprocess.check_output([sys.executable, "-c", program]).splitlines()
    assert information_set.startswith(b"pyspiel.ISMCTSBot is in C++") and float(tree) > 0.5
    assert b"cannot be an agent" in uniform and b"cannot be an agent" in stateful


def test_a_bot_that_was_made_for_one_seat_plays_only_there():
    bot = uniform_random.UniformRandomBot(0, np.random.RandomState(0))
    assert tg.simulate(TINY, [bot, "random"], 5).any()
    with pytest.raises(ValueError, match="made for seat 0, and cannot play seat 1"):
        tg.evaluate(TINY, bot, "random", 5)


def test_an_unpickled_game_plays():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).new_initial_state().chance_outcomes())"
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(tg.openspiel(TINY)))
    assert printed == b"[(0, 0.5), (1, 0.5)]\n"


@pytest.mark.parametrize("game", ["euchre", "sheepshead", TINY], ids=str)
def test_openspiel_writes_a_playthrough(game):
    assert "IsTerminal() = True" in generate_playthrough.playthrough(str(tg.openspiel(game)), None, seed=1)
