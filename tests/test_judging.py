"""Exploitability, ladders and paired results."""

import dataclasses
import json

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import any_legal, each_name
from trickgym.agents.evaluation import exploitability
from trickgym.agents.evaluation.ladder import _cycles

TINY = tg.Game("scrunch", players=2, ranks=2, schedule=(2,), episode="hand")


def test_the_uniform_policys_exploitability_is_the_one_that_openspiel_finds():
    assert tg.exploitability(TINY, "random") == pytest.approx(4.8255952380952385)


def test_walking_the_deals_apart_changes_nothing(monkeypatch):
    game = TINY.replace(players=3, schedule=(1, 2, 2))
    whole = [tg.exploitability(game, spec) for spec in ("random", "heuristic")]
    monkeypatch.setattr(exploitability, "_TOGETHER", 700)
    assert [tg.exploitability(game, spec) for spec in ("random", "heuristic")] == pytest.approx(whole)
    assert whole[0] > whole[1] > 0


def test_a_best_response_wins_at_least_what_any_agent_does():
    result = tg.evaluate(TINY, "heuristic", "random", 3000)
    assert 0 < result.mean - result.ci95 < tg.exploitability(TINY, "random")


def test_each_kind_of_agent_is_taken_at_its_probabilities_or_its_choice():
    class Many:
        def act_many(self, views):
            return views.mask.argmax(1)

    class Mixed(Many):
        def probabilities(self, views):
            return views.mask / views.mask.sum(1, keepdims=True)

    class One:
        def act(self, view):
            return view.legal_actions()[0]

    class MixedOne(One):
        def probabilities(self, view):
            return dict.fromkeys(view.legal_actions(), 1 / len(view.legal_actions()))

    class Wrong(Many):
        def probabilities(self, views):
            return np.ones(views.mask.shape) / views.mask.shape[1]

    game = TINY.replace(schedule=(1,), hook=False)
    lowest, uniform = (tg.exploitability(game, spec) for spec in (lambda obs, mask: mask.argmax(1), "random"))
    values = [tg.exploitability(game, kind()) for kind in (Many, One, Mixed, MixedOne)]
    assert values == pytest.approx([lowest, lowest, uniform, uniform]) and lowest != pytest.approx(uniform)
    with pytest.raises(ValueError, match="must be of legal actions"):
        tg.exploitability(game, Wrong())


class Plays:
    """Whatever probabilities it is given."""

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def act_many(self, views):
        return self.probabilities(views).argmax(1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["module", "policy"])
def test_a_network_is_measured_as_it_plays(kind):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    spec = torch.nn.Linear(TINY.observation_size, len(TINY.actions)) if kind == "module" else "policy"
    greedy = tg.agent(spec, TINY)
    best = Plays(lambda views: np.eye(len(TINY.actions))[greedy.act(views)])
    assert tg.exploitability(TINY, greedy) == pytest.approx(tg.exploitability(TINY, best))
    drawing = tg.exploitability(TINY, tg.agent(spec, TINY, temperature=1))
    assert drawing == pytest.approx(tg.exploitability(TINY, Plays(greedy.probabilities)), abs=1e-5)
    assert drawing == tg.exploitability(TINY, tg.agent(greedy, TINY, temperature=1))
    assert abs(drawing - tg.exploitability(TINY, greedy)) > 0.01


def test_an_agent_that_is_random_and_gives_no_probabilities_is_refused():
    chance = np.random.default_rng(0)

    def seldom(obs, mask):
        return np.where(chance.random(len(mask)) < 0.005, any_legal(mask, chance), mask.argmax(1))

    def seeded_each_time(obs, mask):
        return any_legal(mask, np.random.default_rng(0))

    for agent in (seldom, seeded_each_time, "search:worlds=2"):
        with pytest.raises(ValueError, match="is not deterministic"):
            tg.exploitability(TINY, agent)


@each_name
def test_a_large_game_is_refused_with_its_size(name):
    with pytest.raises(ValueError, match=r"e\+\d+ deals .* train --against"):
        tg.exploitability(name, "heuristic")


def test_per_deal_holds_the_margins_and_leaves_a_result_fit_for_json():
    result = tg.evaluate("scrunch", "heuristic", "random", 500)
    assert result.per_deal.shape == (500,) and result.per_deal.mean() == pytest.approx(result.mean)
    assert np.array_equal(tg.evaluate("scrunch", "heuristic", "random", 100).per_deal, result.per_deal[:100])
    assert json.loads(json.dumps(dataclasses.asdict(result)))["mean"] == result.mean


def test_ratings_fit_the_results_and_their_errors_the_deals():
    agents = {"mine": lambda obs, mask: (mask * np.arange(mask.shape[1]) % 7 + mask).argmax(1), "club": "heuristic"}
    ladder = tg.ladder("scrunch", agents, deals=1000)
    there, back = ladder.results["club", "mine"], ladder.results["mine", "club"]
    assert there == tg.evaluate("scrunch", "heuristic", agents["mine"], 1000) and list(ladder.ratings) == [
        "club",
        "mine",
    ]
    assert ladder.ratings["club"].value - ladder.ratings["mine"].value == pytest.approx((there.mean - back.mean) / 2)
    assert ladder.ratings["club"].error == pytest.approx(
        (there.per_deal - back.per_deal).std() / 4 / 1000**0.5, rel=0.2
    )
    assert not ladder.circular


def test_only_a_circle_of_clear_wins_is_reported():
    noise = np.random.default_rng(0).normal(size=(4, 4, 400))
    wins = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]], float)
    for last_edge, cycles in ((1, [("a", "b", "c", "d")]), (0.01, [])):
        wins[3, 0] = last_edge
        edges = wins[..., None] + noise - noise.mean(axis=2, keepdims=True)
        assert _cycles("abcd", edges - edges.swapaxes(0, 1), unseen=1) == cycles


@pytest.mark.parametrize("agents", [["random"], ["random", "random"], "random", {1: "random", 2: "heuristic"}, None])
def test_a_ladder_needs_two_names(agents):
    with pytest.raises(ValueError, match="agents"):
        tg.ladder("euchre", agents)
