import copy
import re

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import (
    dealt,
    each_name,
    each_usual_game,
    finish,
    first_name_always,
    play,
    positions,
    replayed,
    twins,
    untrained,
)
from trickgym.agents.search.agent import Search
from trickgym.agents.search.weighing import DOUBTS, SIEVE, OpponentModel, set_up, weigh
from trickgym.benchmarks import ismcts
from trickgym.envs.core.hiding import hide
from trickgym.envs.core.sampling import SAMPLER, prepare
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import copy_of, stack
from trickgym.envs.jit.record import packed
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of
from trickgym.envs.tables.view import visible_record

pytestmark = pytest.mark.slow


@each_usual_game
def test_search_sees_only_its_view_and_moves_legally_in_every_phase(game):
    for rollout in (tg.agent("heuristic", game), untrained(game)):
        for table, seat, twin in twins(game, 50):
            if seat == table.seat:
                chosen = [
                    Search(game, rollout, 6, seed=2).choose_at(record)[0]
                    for record in (record_of(table), record_of(twin), visible_record(table.view(seat)))
                ]
                assert len(set(chosen)) == 1 and game.actions[chosen[0]] in table.legal_actions()


@each_name
def test_a_seed_repeats_whatever_the_threads(name):
    one, two = (tg.evaluate(name, "search:worlds=8", "heuristic", 30, threads=n) for n in (1, 2))
    assert one == two
    view = (table := tg.Table(name)).view(table.seat)
    bot = tg.agent("search:worlds=16", name, seed=4)
    twin = copy.deepcopy(bot)
    assert bot.values(view) == twin.values(view) != tg.agent("search:worlds=16", name, seed=5).values(view)


@first_name_always
def test_search_beats_its_rollout_player(name):
    for spec, opponent, deals in (
        ("search:worlds=128", "heuristic", 700 if name == "euchre" else 250),
        ("search:worlds=32,rollout=random", "random", 100),
    ):
        result = tg.evaluate(name, spec, opponent, deals)
        assert result.mean > result.ci95


@each_name
def test_standard_errors_match_the_spread_between_seeds(name):
    ratios = []
    for table in positions(tg.Game(name, episode="hand"), 8):
        runs = [tg.agent("search:worlds=200", name, seed).values(table.view(table.seat)) for seed in range(25)]
        assert list(runs[0]) == table.legal_actions()
        values, errors = np.array([run[table.legal_actions()[0]] for run in runs]).T
        if errors.min() > 1e-6:
            ratios.append(values.std(ddof=1) / errors.mean())
    assert 0.7 < np.median(ratios) < 1.4


def test_a_certain_hand_has_exact_values():
    table = dealt(
        "euchre", 3, ["JH JD AH KH QH", "9C TC JC QC KC", "9S TS JS QS KS", "AC AS AD KD TH"], "9H", episode="hand"
    )
    values = tg.agent("search", table.game).values(play(table, "order KD").view(0))
    assert values == {"alone": pytest.approx((4, 0), abs=1e-6), "together": pytest.approx((2, 0), abs=1e-6)}


def test_deals_are_weighed_by_the_bidding():
    def value_of_a_low_trump(earlier_bids):
        table = play(dealt("scrunch", 3, ["2C", "3C", "4C", "6S"], "2S", hook=False), earlier_bids)
        return tg.agent("search:worlds=2000", table.game).analyse(table.view(3)).gain("bid1", "bid0").value

    assert value_of_a_low_trump("bid0 bid0 bid0") > 5 and value_of_a_low_trump("bid0 bid1 bid1") < 0


def test_sifting_deals_early_agrees_with_weighing_every_one():
    options = {"hook": False, "schedule": (1,), "episode": "hand"}
    game = tg.Game("scrunch", **options)
    table = play(dealt("scrunch", 3, ["2C", "3C", "4C", "9S"], "2S", **options), "bid0 bid1 bid0")
    softened, weights, wins = tg.agent(f"policy:temperature={DOUBTS['temperature']}", game), [], []
    for seed in range(4000):
        world, weight = replayed(game, table.view(3).sample(seed).deal, []), 1
        for bid in table.history:
            fit = softened.probabilities(world.view(world.seat))[bid]
            weight *= (1 - DOUBTS["call_doubt"]) * fit + DOUBTS["call_doubt"] / 2
            world.play(bid)
        weights.append(weight)
        wins.append(finish(play(world, "bid1")).past_hands[0].points)
    margins = (4 * np.array(wins)[:, 3] - np.sum(wins, axis=1)) / 3
    expected = np.average(margins, weights=weights)
    value = tg.agent("expert:worlds=20000", game).values(table.view(3))["bid1"].value
    assert abs(value - expected) < 0.5 < abs(margins.mean() - expected) / 2


@each_name
def test_giving_up_on_actions_early_loses_little(name):
    game, losses, gaps = tg.Game(name, episode="hand"), [], []
    guide = untrained(game)
    hasty, patient = (Search(game, guide, 300, seed, negligible=0.005) for seed in (1, 2))
    for table in positions(game, 60):
        view = table.view(table.seat)
        values = {action: estimate.value for action, estimate in patient.values(view).items()}
        losses.append(max(values.values()) - values[hasty.act(view)])
        gaps.append(max(values.values()) - values[guide.act(view)])
    assert sum(losses) < sum(gaps) / 3


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("search:worlds=0", "worlds must be"),
        ("search:worlds=many", "of type int"),
        ("search:depth=3", "worlds, rollout"),
        ("search:64", "name=value"),
        ("search:rollout=" * 30 + "random", "nested at most 4 deep"),
    ],
)
def test_bad_settings_are_named(spec, message):
    with pytest.raises(ValueError, match=message):
        tg.agent(spec, "euchre")


def test_ladder_holds_each_pairs_evaluation(trickgym, tmp_path):
    words = "ladder sheepshead random heuristic search:worlds=4 --deals 20"
    results = trickgym(f"{words} --json --chart", tmp_path / "ladder.png").json()["results"]
    assert len(results) == 6 and (tmp_path / "ladder.png").stat().st_size
    assert all(r["mean"] == tg.evaluate("sheepshead", r["agent"], r["opponent"], 20).mean for r in results)
    assert len(re.findall(r"\d ± \d", trickgym(words).out)) == 6 + 3  # each pair, and each rating
    assert "two or more" in trickgym("ladder euchre random").mistake()


@pytest.mark.parametrize("name", ["euchre", "scrunch"])
def test_the_match_against_ismcts_tells_good_from_bad(name):
    good, bad = (ismcts.match(name, spec, 40, simulations=10) for spec in ("heuristic", "random"))
    assert good["mean"] - good["ci95"] > bad["mean"]


def test_ismcts_is_played_under_the_scoring_that_it_plays_for():
    assert ismcts.match("scrunch", "random", 2, simulations=5)["options"]["missed_bid"] == "tricks"


def test_a_dealer_who_must_keep_the_upcard_is_not_thought_to_have_chosen_to():
    """With a model that is wholly doubted, a deal's weight is the chance of the dealer's discard."""
    hands = ["JH JD AH KH AS", "9C TC 9S TS 9D", "QC KC JS QS TD", "AC KS AD KD TH"]
    weights = {}
    for free in (True, False):
        table = play(dealt("euchre", 3, hands, "9H", discard_upcard=free), "order KS")
        player = tg.agent("heuristic", table.game).as_player(Runner())
        model = {"chooser": player.chooser, "settings": player.settings, "call_doubt": 1, "play_doubt": 1}
        _weigh[engine_of(table.game).state](record_of(table), packed(OpponentModel, model), weight := np.zeros(1))
        weights[free] = weight[0]
    assert weights == pytest.approx({True: 1 / 6, False: 1 / 5})


@Entry
def _weigh(tables: np.ndarray, models: np.ndarray, out: np.ndarray):
    sieve = stack(SIEVE, 1)[0]
    set_up(sieve, tables[0].moves, 1, False)
    sampler, view = stack(SAMPLER, 1)[0], copy_of(tables[0])
    hide(view, 0)
    prepare(sampler, view, 0)
    out[0] = weigh(sampler, tables[0], view, models[0], sieve, 0)


@pytest.mark.parametrize("rollout", ["heuristic", lambda obs, mask: mask.argmax(1)], ids=["compiled", "python"])
def test_values_takes_many_views(rollout):
    batch = tg.Batch("euchre", 3)
    step, views = batch.reset(), batch.views()
    values, errors = tg.agent("search", "euchre", rollout=rollout, worlds=8).values(views)
    one_by_one = tg.agent("search", "euchre", rollout=rollout, worlds=8)
    for row, view in enumerate(views):
        found = zip(values[row][step.mask[row]], errors[row][step.mask[row]], strict=True)
        assert list(found) == list(one_by_one.values(view).values())
    assert np.isnan(values[~step.mask]).all()


def test_ismcts_is_kept_from_what_it_cannot_play():
    assert ismcts.match("hearts", "random", 1, simulations=5)["options"]["passing"] == "none"
    with pytest.raises(ValueError, match="no information states"):
        ismcts.match("spades", "random", 1)
