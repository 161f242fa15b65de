"""A game on the kit gets all that ours have."""

import os
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test

import trickgym as tg
from tests.envs.kit.games import Everything, Sixteen, Twenty, Whist
from tests.helpers import ALL_NAMES, ROOT, any_legal, finish, play, positions, replayed, same, twins
from trickgym.envs.batches.views import feature_numbers
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.view import visible_record

pytestmark = pytest.mark.slow
exhaustive = pytest.mark.exhaustive
SHIPPED = {name: tg.Game(name).rules for name in ("euchre", "sheepshead", "scrunch")}
VARIANTS = {name: type(name.capitalize(), (rules,), {}) for name, rules in SHIPPED.items()}
TOLD_OF = {"everything": ("AC", "AD", "AH", "AS", "BJ", "LJ"), "hearts": ("2C",)}  # the rules may show where these are


def games(always, *others):
    """`always` is one game, or a list."""
    listed = [*(always if isinstance(always, list) else [always]), *(pytest.param(g, marks=exhaustive) for g in others)]
    return pytest.mark.parametrize("game", listed, ids=lambda game: getattr(game, "__name__", game))


@games([Everything, *ALL_NAMES], Whist, Sixteen, Twenty, *VARIANTS.values())
def test_the_two_forms_agree_and_nothing_leaks(game):
    assert tg.check_game(game, hands=25) is None
    table = finish(tg.Table(tg.Game(game, episode="hand")))
    assert table.scores == table.past_hands[0].points


@exhaustive
@pytest.mark.parametrize("partner", ["call_up", "called_ace"])
def test_a_variant_of_sheepshead_with_no_changes_plays_as_sheepshead_does(partner):
    options = {"partner": partner, "crack": True, "go_alone": True, "episode": "hand"}
    variant = tg.Game(VARIANTS["sheepshead"], **options)
    tg.check_game(variant, hands=150)
    assert variant.name == "my_sheepshead"
    for position in positions(tg.Game("sheepshead", **options), 300):
        twin = replayed(variant, position.deal, position.history)
        assert twin.legal_actions() == position.legal_actions() and finish(twin).scores == finish(position).scores


def renamed(deal, history, swaps):
    hands = [[swaps.get(card, card) for card in hand] for hand in deal["hands"]]
    return deal | {"hands": hands}, [swaps.get(move, move) for move in history]


def leaks(game):
    """What a seat is shown differently after a swap of two cards that it has not seen, and how many swaps were tried.

    The sampler has no part in it, since that keeps only the deals that look the same.
    """
    game, chance = tg.Game(game, episode="hand"), random.Random(0)
    found, tried = set(), 0
    for position in positions(game, 300):
        seat, deal, history = chance.randrange(game.num_seats), position.deal, position.history
        table = replayed(game, deal, history)
        shown = game.decode(table.observe(seat))
        seen = {*deal["hands"][seat], *shown["hand"], *table.view(seat).history, deal.get("upcard")}
        seen |= {card for name in ("shown", "kitty", "received") for card in shown.get(name, ())}
        unseen = [card for card in engine_of(game).cards if card not in seen and card not in TOLD_OF.get(game.name, ())]
        if len(unseen) < 2:
            continue
        a, b = chance.sample(unseen, 2)
        try:
            twin = replayed(game, *renamed(deal, history, {a: b, b: a}))
        except tg.IllegalAction:
            continue
        tried += not np.array_equal(table.hidden(seat), twin.hidden(seat))
        ours, theirs = table.view(seat), twin.view(seat)
        found |= {name for name, value in game.decode(twin.observe(seat)).items() if value != shown[name]}
        found |= {"record"} if visible_record(ours) != visible_record(theirs) else set()
        found |= {"prompt"} if ours.prompt() != theirs.prompt() else set()
        assert np.array_equal(table.observe(seat), ours.observe())
    return found, tried


@games(Everything, Whist, Sixteen, Twenty, "hearts")
def test_hidden_cards_change_nothing_that_a_seat_is_shown(game):
    found, tried = leaks(game)
    assert found == set() and tried > 40


class Telltale(tg.Rules):
    seats, hand_size = 3, 3
    deck = tg.deck("QKA")
    holds_the_ace: tg.Seat = tg.public()

    def begin(self):
        self.holds_the_ace = self.holder("AS")

    def score(self, seat):
        return self.tricks[seat]


def test_that_search_for_leaks_finds_one_that_is_planted():
    assert leaks(Telltale)[0] == {"holds_the_ace", "record", "prompt"}


def test_an_observation_holds_each_field_as_its_seat_sees_it():
    table = tg.Table(Everything, 5)
    first = table.seat
    play(table, ["pass", "bid1200", *["pass"] * 5])
    play(table, [*table.view(table.seat).hand[:8], "hearts", "call_AS"])
    for seat in range(7):
        seen = table.game.decode(table.observe(seat))
        assert (seen["price"], seen["called"], seen["trump"]) == (1200, "AS", "hearts")
        assert seen["declarer"] == seen["taker"] == [(seat + place) % 7 == (first + 1) % 7 for place in range(7)]
        assert seen["hand"] == table.view(seat).hand and seen["is_partner"] == ("AS" in seen["hand"])
        assert len(seen["buried"]) == 8 * seen["taker"][0]
    names = *table.game.actions, *seen["hand"], seen["called"], seen["trump"], *table.history, *table.deal["hands"][0]
    assert {type(name) for name in names} == {str}


@games("spades", "hearts", Everything, Sixteen, Twenty, VARIANTS["euchre"])
def test_a_batch_plays_as_tables_do_and_by_the_features_numbers_too(game):
    game = tg.Game(game)
    plain, ours, chance = tg.Batch(game, 8), tg.Batch(game, 8, features=True), np.random.default_rng(0)
    step, shown, rows = plain.reset(), ours.reset(), np.arange(8)
    table, paid = plain.table(0), np.zeros(game.num_seats)
    for _ in range(150):
        if not table.done:
            assert [game.actions[action] for action in np.flatnonzero(step.mask[0])] == table.legal_actions()
            assert np.array_equal(step.obs[0], table.observe(table.seat))
        numbers = feature_numbers(ours.views())
        assert (np.sort(numbers) == np.arange(len(game.actions))).all()
        assert np.array_equal(np.take_along_axis(shown.mask, numbers, 1), step.mask)
        assert np.array_equal(ours.views().obs, shown.obs)
        actions = any_legal(step.mask, chance)
        step, shown = plain.step(actions), ours.step(numbers[rows, actions])
        assert same(step[2:], shown[2:])
        if not table.done:
            table.play(actions[0])
            paid += step.rewards[0]
    points = np.sum([hand.points for hand in table.past_hands], axis=0)
    assert table.past_hands and np.isclose(paid.sum(), 0, atol=0.01) and paid.argmax() == points.argmax()
    with pytest.raises(tg.IllegalAction):
        plain.step(np.argmin(step.mask, axis=1))


@games("spades", Whist)
def test_features_do_not_tell_apart_the_suits_that_the_rules_treat_alike(game):
    game = tg.Game(game, episode="hand")

    def features(letters):
        swap, tables = str.maketrans("CDHS", letters), []
        for position in positions(game, 100):
            deal = position.deal | {"hands": [[card.translate(swap) for card in h] for h in position.deal["hands"]]}
            deal |= {"upcard": deal["upcard"].translate(swap)} if "upcard" in deal else {}
            tables.append(replayed(game, deal, [move.translate(swap) for move in position.history]))
        return tg.Batch.of(tables, features=True).current()

    assert same(features("CDHS"), features("HCDS"))


def test_features_say_which_suit_is_which_where_the_rules_care():
    widths = {game: tg.Game(game).feature_fields.get("kind") for game in ("hearts", "spades", Whist)}
    assert [place and (place.stop - place.start) // 4 for place in widths.values()] == [4, 2, None]


@pytest.mark.filterwarnings("ignore::UserWarning")
@games("spades", "hearts")
def test_the_adapters_take_it(game):
    api_test(pettingzoo.make("aec", f"trickgym/{game}-v0", episode="hand"), num_cycles=30)
    env = gymnasium.make(f"trickgym/{game.capitalize()}-v0", opponents="random", reward="points", on_illegal="random")
    _, info = env.reset(seed=0)
    total, done = 0, False
    while not done:
        assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
        _, reward, terminated, truncated, info = env.step(np.flatnonzero(info["action_mask"])[-1])
        total, done = total + reward, terminated or truncated
    assert total == info["score"] != 0


@exhaustive
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", ["hearts", "spades", Whist])
def test_the_other_adapters_take_it(game):
    import pyspiel

    parallel_api_test(pettingzoo.make("parallel", "trickgym/game-v0", game=game, on_illegal="random"), num_cycles=60)
    pyspiel.random_sim_test(tg.openspiel(game), num_sims=3, serialize=False, verbose=False)
    env = gymnasium.make("trickgym/Game-v0", game=game, opponents="random", render_mode="rgb_array", features=True)
    assert env.reset(seed=0)[0].shape == (tg.Game(game).feature_size,) and env.render().shape == (600, 800, 3)
    (chunk,) = tg.dataset(game, "random", 20, hidden=True, history=True, features=True)
    assert chunk.mask[np.arange(len(chunk.mask)), chunk.action].all()


@games("spades", "hearts")
def test_a_stand_in_beats_random_play_under_its_own_name(game, trickgym):
    report = trickgym(f"eval {game} stand-in random --deals 40 --json").json()
    assert report["agent"] == tg.agent("stand-in", game).name == "stand-in" and report["mean"] > report["ci95"]


def test_a_users_game_has_no_shipped_network():
    with pytest.raises(ValueError, match="no network comes with"):
        tg.agent("policy", tg.Game(Everything))


@exhaustive
def test_the_stand_in_and_search_see_only_their_view():
    game = tg.Game("spades", episode="hand")
    for table, _, twin in twins(game, 20):
        if table.view(table.seat) == twin.view(table.seat):
            for spec in ("stand-in", "search:worlds=8"):
                margins = [tg.Batch.of([each], seats=None).views() for each in (table, twin)]
                assert same(*(tg.agent(spec, game).act(views) for views in margins))


def test_a_record_names_its_game_and_imports_nothing(tmp_path, trickgym):
    table = finish(tg.Table(tg.Game(Everything, episode="hand"), 2))
    tg.write_records(path := tmp_path / "game.jsonl", table)
    (match,) = tg.read_records(path)
    assert (match.game, match.scores) == (table.game, table.scores)
    assert pickle.loads(pickle.dumps(table)).history == table.history
    command = [sys.executable, "-m", "trickgym", "replay", path]
    refused = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert refused.returncode == 2 and "unknown game 'everything'" in refused.stderr
    assert "Final score" in trickgym("replay --game python:tests.envs.kit.games.Everything", path).out
    path.write_text(path.read_text().replace('"everything"', '"python:tests.envs.kit.games.Everything"'))
    assert "unknown game" in trickgym("replay", path).mistake()


def test_a_class_never_takes_a_shipped_games_name_or_agents():
    class Hearts(tg.Game("hearts").rules):
        target = 50

    assert tg.Game(Hearts).name == "my_hearts" and tg.Game("my_hearts").rules is Hearts
    assert tg.Game("hearts").rules is not Hearts and "target" not in tg.Game(Hearts).options
    first = tg.agent("random", Hearts)

    class Hearts(Hearts):  # as when a cell is run again
        def score(self, seat):
            return 2 * super().score(seat)

    with pytest.raises(ValueError, match="other rules of my_hearts"):
        tg.agent(first, Hearts)


@exhaustive
def test_an_edit_takes_effect_on_the_next_run_and_an_unchanged_game_is_cached(tmp_path):
    program = "import sys, mine, trickgym; print(trickgym.simulate(mine.Mine, hands=1).sum(), 'numba' in sys.modules)"
    source = "import trickgym as tg\nclass Mine(tg.Rules):\n seats, hand_size, deck = 2, 2, tg.deck('A')\n"

    def run(points):
        (tmp_path / "mine.py").write_text(f"{source} def score(self, seat):\n  return {points} * self.tricks[seat]\n")
        return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, text=True).split()

    assert [run(points)[0] for points in (1, 7)] == ["2", "14"] and run(7) == ["14", "False"]


def test_a_games_code_has_the_same_name_in_every_process():
    program = (
        "import trickgym as tg; from tests.envs.kit import games; from trickgym.envs.tables.game import engine_of\n"
        "for game in games.Hearts, games.Everything: print((s := engine_of(tg.Game(game)).state).__name__, s.edition)"
    )
    each = [os.environ | {"PYTHONHASHSEED": seed} for seed in "123"]
    assert len({subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=env) for env in each}) == 1
