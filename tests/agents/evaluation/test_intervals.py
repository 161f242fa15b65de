"""Intervals cover the truth, even on few deals, and say what they are."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import each_name

pytestmark = pytest.mark.filterwarnings("ignore::trickgym.NeverBids")


@pytest.mark.slow
@each_name
def test_the_interval_on_five_deals_covers_the_truth(name):
    agent, opponent = tg.agent("policy", name), tg.agent("heuristic", name)
    truth = tg.evaluate(name, agent, opponent, 4000, seed=999).mean
    results = [tg.evaluate(name, agent, opponent, 5, seed) for seed in range(300)]
    assert np.mean([abs(result.mean - truth) <= result.ci95 for result in results]) >= 0.93


def test_a_few_matches_that_are_all_won_leave_doubt():
    results = [tg.evaluate("euchre", "heuristic", "random", seed=seed, matches=3) for seed in range(5)]
    assert any(result.win_rate == 1 for result in results)
    assert all(result.win_rate_ci95 > 0.3 for result in results)


def test_each_figure_says_whether_it_has_an_interval_or_a_standard_error(trickgym):
    assert str(tg.evaluate("euchre", "heuristic", "random", 9)).endswith("(95% interval)")
    assert str(tg.evaluate("euchre", "heuristic", "random", matches=9)).endswith("(95% intervals)")
    assert "one standard error" in str(tg.ladder("euchre", ["heuristic", "random"], 9))
    scores, ratings = trickgym("ladder euchre heuristic random --deals 9").out.split("Ratings")
    assert "95% intervals" in scores and "one standard error" in ratings


def test_a_ratings_error_is_worked_out_from_the_deals_without_resampling_them():
    """Resampling made the ladder's time grow faster than its deals."""
    ladder = tg.ladder("euchre", ["heuristic", "random"], 4000)
    by_deal = (ladder.results["heuristic", "random"].per_deal - ladder.results["random", "heuristic"].per_deal) / 4
    assert ladder.ratings["heuristic"].error == pytest.approx(by_deal.std(ddof=1) / 4000**0.5, rel=1e-3)
