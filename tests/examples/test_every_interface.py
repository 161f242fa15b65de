"""Each example, and the manual's games, through the tools that a user would turn to."""

import numpy as np
import pettingzoo
import pyspiel
import pytest
from pettingzoo.test import api_test

import trickgym as tg
from examples.bridge.bridge import Bridge
from examples.doppelkopf.doppelkopf import Doppelkopf
from examples.schnapsen.schnapsen import Schnapsen
from tests import manual
from tests.helpers import any_legal, finish, positions
from trickgym.agents.evaluation import webpage
from trickgym.agents.evaluation.review import Review
from trickgym.envs.batches.views import feature_numbers
from trickgym.envs.records.story import story

pytestmark = pytest.mark.slow
OTHERS = [Schnapsen, Bridge, "Mission", "BlindNil"]


@pytest.fixture(params=[Doppelkopf, *(pytest.param(game, marks=pytest.mark.exhaustive) for game in OTHERS)])
def game(request):
    rules = getattr(manual.games(), request.param) if isinstance(request.param, str) else request.param
    return tg.Game(rules, episode="hand")


def test_check_game_passes(game):
    assert tg.check_game(game, hands=12) is None


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_and_openspiel_take_it(game):
    api_test(
        env := pettingzoo.make("aec", "trickgym/game-v0", game=game.rules, episode="hand", render_mode="rgb_array"),
        num_cycles=200,
    )
    assert env.render().shape == (600, 800, 3)
    pyspiel.random_sim_test(peer := tg.openspiel(game), num_sims=2, serialize=False, verbose=False)
    for table in positions(game, 6):
        state = peer.state_at(table)
        assert state.view(table.seat) == table.view(table.seat)
        assert [game.actions[action] for action in state.legal_actions()] == table.legal_actions()


def test_a_batch_plays_as_a_table_does_by_its_actions_and_by_its_features(game):
    plain, encoded = tg.Batch(game, 16), tg.Batch(game, 16, features=True)
    step, numbered, chance = plain.reset(), encoded.reset(), np.random.default_rng(0)
    for _ in range(90):
        table = plain.table(0)
        assert [game.actions[action] for action in np.flatnonzero(step.mask[0])] == table.legal_actions()
        assert np.array_equal(step.obs[0], table.observe(table.seat))
        numbers = feature_numbers(encoded.views())
        assert np.array_equal(np.take_along_axis(numbered.mask, numbers, 1), step.mask)
        actions = any_legal(step.mask, chance)
        step, numbered = plain.step(actions), encoded.step(numbers[np.arange(16), actions])
        assert np.array_equal(step.rewards, numbered.rewards)


def test_it_is_recorded_told_and_reviewed(game, tmp_path):
    table = next(t for seed in range(9) if len((t := finish(tg.Table(game, seed), seed)).history) > 12)
    tg.write_records(path := tmp_path / "hand.jsonl", [table])
    (match,) = tg.read_records(path)
    assert match.hands[0][:3] == table.past_hands[0] and "Trick 2:" in "\n".join(story(match))
    review = Review(match, "search:worlds=8")
    assert list(review.run())[-1] == len(table.history) and any(each.choice != each.action for each in review.decisions)
    assert "Trick 2" in webpage.as_html(review.report(), None)


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
def test_a_short_run_learns_a_player_that_search_can_use(game):
    agent = tg.learn(game, steps=4096, round_size=1024, batch_size=256, width=64, judge_deals=4)
    for table in positions(game, 20):
        view = table.view(table.seat)
        assert list(agent.probabilities(view)) == view.legal_actions()
        assert agent.act(view) == agent.act(view.sample().view(view.seat))
