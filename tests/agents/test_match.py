"""What a hand is worth to a match, in any game."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import play
from trickgym.agents.games import baseline, match, match_fitting, match_model, profile_of
from trickgym.agents.search.bulk import _write_utilities
from trickgym.envs.core.state import HAND
from trickgym.envs.tables.game import engine_of

SPADES = tg.Game("spades")


def test_the_exponential_that_a_gpu_can_run_is_exact_to_a_float32():
    gaps = np.linspace(-match.WIDEST, match.WIDEST, 1001)
    assert np.allclose([match.exp(gap) for gap in gaps.tolist()], np.exp(gaps), rtol=5e-8, atol=0)


def hands_of(game):
    return baseline.hands_of(game, profile_of(game))


def worth(game, model=None, **fields):
    """To each seat, of a hand with these fields."""
    hand = hands_of(game).ended[[0] * game.num_seats]
    for name, value in fields.items():
        hand[name] = value
    model = match_model(game) if model is None else model
    _write_utilities[engine_of(game).state](hand, np.arange(len(hand)), model, out := np.empty(len(hand)))
    return out.tolist()


@pytest.mark.slow
def test_a_bag_costs_what_it_costs_in_a_match_and_nothing_in_a_single_hand():
    level = {"scores": 100, "points": 40, "hands_played": 2, "old_bags": 0}
    assert worth(SPADES, **level, bags=0) == [0] * 4
    ours, theirs, partners, _ = worth(SPADES, **level, bags=[9, 0, 9, 0])
    assert -100 < ours == partners < -35 and theirs == pytest.approx(-ours, 1e-4)
    assert worth(SPADES, **level, bags=[9, 0, 9, 0], episode=HAND) == [0] * 4
    assert worth(SPADES, match.FOR_THE_MARGIN, **level, bags=[9, 0, 9, 0]) == [0] * 4


@pytest.mark.slow
def test_ending_a_match_while_behind_costs_more_than_the_points():
    def for_the_runner_up(points):
        return worth(tg.Game("hearts"), scores=[-50, -49, -70, -95], points=points, hands_played=8)[0]

    assert for_the_runner_up([0, 0, -13, -13]) < for_the_runner_up([-2, 0, -24, 0]) - 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sheepshead", "scrunch"])
def test_a_point_is_worth_about_one_at_first_and_the_last_hand_is_played_to_win(name):
    game = tg.Game(name)
    first, margins = hands_of(game).ended[:256], hands_of(game).margins[:256, 0]
    _write_utilities[engine_of(game).state](first, np.zeros(256, int), match_model(game), out := np.empty(256))
    assert np.polyfit(margins, out, 1)[0] == pytest.approx(1, abs=0.2)

    def at_the_last(gain):
        totals, points = np.zeros((2, first["scores"].shape[1]))
        totals[1], points[:2] = 3, (gain, -gain)
        return worth(game, scores=totals, points=points, hands_played=first["match_hands"][0] - 1)[0]

    assert at_the_last(2) - at_the_last(1) > 5 * (at_the_last(3) - at_the_last(2)) >= 0


@pytest.mark.slow
def test_a_model_that_is_improved_a_little_at_a_time_comes_to_the_one_that_is_fitted():
    fitted, ended = match_model(SPADES), hands_of(SPADES).ended
    model = fitted.copy()
    model[match.NEARNESS : match.KEPT], model[match.KEPT :] = 1, 0
    for step in range(160):
        model = match_fitting.improved(SPADES, model, ended[step % 15 :: 15], 0.1)
    assert np.allclose(model[match.KEPT :][:10], fitted[match.KEPT :][:10], atol=0.15)
    assert np.array_equal(match_fitting.improved(SPADES, fitted, ended[:0], 0.1)[:3], fitted[:3])


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["search:worlds=2", "expert:worlds=2"])
def test_search_charges_for_bags_in_a_match_and_not_in_a_single_hand(spec):
    def worth_of_a_bag(game):
        """Beyond its one point, as the last card of a hand shows it."""
        search, heuristic, rows = tg.agent(spec, game), tg.agent("heuristic", game), []
        for seed in range(60):
            table = play(tg.Table(game, seed), "bid1 bid1 bid1 bid1")
            for _ in range(52):
                view = table.view(table.seat)
                table.play(heuristic.act(view))
            (estimate,) = search.values(view).values()
            margin = table.scores[view.seat] - table.scores[view.seat - 1]
            if abs(margin) <= 9:  # both made their bids, so it counts their bags
                rows.append((margin, estimate.value - margin))
        return np.polyfit(*zip(*rows, strict=True), 1)[0]

    assert worth_of_a_bag(SPADES) < -3 and worth_of_a_bag(SPADES.replace(episode="hand")) == pytest.approx(0, abs=1e-6)
