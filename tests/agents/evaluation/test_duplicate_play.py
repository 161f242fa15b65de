import collections

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import each_game, each_name


def played_by_hand(game, agents, seed):
    table = tg.Table(game, seed)
    while not table.done:
        table.play(agents[table.seat].act(table.view(table.seat)))
    return table


@each_game
def test_simulate_plays_the_hands_that_tables_would(game):
    bots = [tg.agent("heuristic", game)] * game.num_seats
    for seed in range(5):
        table = played_by_hand(game.replace(episode="hand"), bots, seed)
        assert tg.simulate(game, "heuristic", 3, seed)[0].tolist() == table.scores


@each_name
def test_simulate_ignores_threads_and_whether_an_agent_is_compiled(name):
    game = tg.Game(name)
    bot, others = tg.agent("heuristic", game), ["random"] * (game.num_seats - 1)

    class InPython:
        act = staticmethod(bot.act)

    points = tg.simulate(game, [bot, *others], 3000, 1)
    assert points.shape == (3000, game.num_seats)
    assert np.array_equal(points, tg.simulate(game, [bot, *others], 3000, 1, threads=3))
    assert np.array_equal(points[:100], tg.simulate(game, [InPython(), *others], 100, 1))
    with pytest.raises(ValueError, match="one for each seat"):
        tg.simulate(game, others, 10)


@each_game
def test_a_deterministic_agent_scores_exactly_zero_against_itself(game):
    hands, matches = (tg.evaluate(game, "heuristic", "heuristic", **n) for n in ({"deals": 300}, {"matches": 40}))
    assert (hands.mean, hands.ci95, matches.mean, hands.deals) == (0, 0, 0, 300)
    assert matches.win_rate == pytest.approx(1 / (2 if game.name == "euchre" else game.num_seats))
    assert hands.behaviour == pytest.approx(hands.opponent_behaviour)


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
def test_mean_and_interval_are_over_duplicate_deals(tmp_path):
    def lowest(obs, mask):
        return mask.argmax(1)

    result = tg.evaluate("sheepshead", lowest, "heuristic", 300, 2, record=tmp_path / "games.jsonl")
    by_deal = collections.defaultdict(list)
    for match in tg.read_records(tmp_path / "games.jsonl"):
        by_deal[str(match.hands[0].deal)].append(match.scores[match.players.index("lowest")])
    means = np.mean(list(by_deal.values()), axis=1)
    assert np.shape(list(by_deal.values())) == (300, 5) and result.mean == pytest.approx(means.mean())
    assert 1 < result.ci95 / (1.9679 * means.std(ddof=1) / 300**0.5) < 1.01


@pytest.mark.parametrize("count", [{"deals": 300}, {"matches": 30}], ids=str)
def test_the_games_that_were_finished_are_recorded_when_an_agent_fails(count, tmp_path):
    bot, sizes = tg.agent("heuristic", "euchre"), []
    calls_in_a_hand = 15 if "matches" in count else 1

    class Tiring:
        """It fails once the first seating's tables are thinning out."""

        def act_many(self, views):
            sizes.append(len(views))
            if max(sizes[-calls_in_a_hand:]) < sizes[0] / 3:
                raise TimeoutError
            return bot.act(views)

    with pytest.raises(TimeoutError):
        tg.evaluate("euchre", Tiring(), record=tmp_path / "games.jsonl", **count)
    matches = list(tg.read_records(tmp_path / "games.jsonl"))
    assert all(match.done for match in matches) and sizes[0] / 2 < len(matches) < max(count.values())


@each_name
def test_intervals_cover_the_truth_about_95_times_in_100(name):
    results = [tg.evaluate(name, "random", "random", 100, seed) for seed in range(200)]
    assert 180 <= sum(abs(result.mean) <= result.ci95 for result in results) <= 198


@each_name
def test_whole_matches_give_a_win_rate_whatever_the_threads(name):
    result = tg.evaluate(name, "heuristic", "random", matches=200)
    assert result.win_rate - result.win_rate_ci95 > 0.4 and result.matches == 200 and result.deals > 600
    assert result == tg.evaluate(name, "heuristic", "random", matches=200, threads=2)


@pytest.mark.parametrize(
    ("name", "rate"), [("euchre", "call_rate"), ("sheepshead", "pick_rate"), ("scrunch", "bid_rate")]
)
def test_an_agent_that_never_bids_is_reported(name, rate):
    with pytest.warns(tg.NeverBids, match=rate):
        assert tg.evaluate(name, lambda obs, mask: mask.argmax(1), "random", 200).behaviour[rate] == 0


def test_behaviour_agrees_with_the_score_sheets(tmp_path):
    result = tg.evaluate("sheepshead", "heuristic", deals=1, record=tmp_path / "one.jsonl")
    ((deal, actions, points, _),) = next(tg.read_records(tmp_path / "one.jsonl")).hands
    won = points[(deal["dealer"] + 1 + actions.index("pick")) % 5] > 0
    assert list(result.behaviour.items())[:3] == [("pick_rate", 0.2), ("picker_win_rate", won), ("leaster_rate", 0)]
    result = tg.evaluate("scrunch", "heuristic", deals=100, record=tmp_path / "many.jsonl")
    exact = np.mean([np.array(match.scores) > 0 for match in tg.read_records(tmp_path / "many.jsonl")])
    assert result.behaviour["exact_bid_rate"] == pytest.approx(exact)


def test_a_partner_helps_and_needs_a_game_that_has_partners():
    alone, helped = (tg.evaluate("euchre", "heuristic", "random", 3000, partner=p) for p in ("random", "heuristic"))
    assert 0 < alone.mean < helped.mean - 0.5
    with pytest.raises(ValueError, match="has no partners"):
        tg.evaluate("scrunch", "random", partner="random")


@pytest.mark.parametrize("arguments", [{"deals": 0}, {"deals": 1.5}, {"matches": -1}, {"deals": 1, "matches": 1}])
def test_bad_counts_are_refused(arguments):
    with pytest.raises(ValueError, match=r"deals|matches"):
        tg.evaluate("euchre", "random", **arguments)
