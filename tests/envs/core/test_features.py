"""The features, and their numbering of actions."""

import json
import pickle
import zlib

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import FIXTURES, GAMES, any_legal, each_game, positions, replayed, same, twins
from trickgym.envs.batches.views import feature_numbers
from trickgym.envs.tables.game import engine_of

# Renamings of suits that the rules cannot tell from the original.
SWAPS = {"euchre": ["SDHC", "DCSH", "CHDS"], "scrunch": ["DCHS", "SCDH"], "sheepshead": ["HDCS", "SDCH"]}
SUIT_CALLS = dict(zip(["clubs", "diamonds", "hearts", "spades"], "CDHS", strict=True))


def swapped(game, action, suits):
    if action in SUIT_CALLS:
        return next(call for call, suit in SUIT_CALLS.items() if suit == suits["CDHS".index(SUIT_CALLS[action])])
    is_card = len(action.removeprefix("call_")) == 2
    if not is_card or (game.name == "sheepshead" and action[-2] in "QJ"):
        return action
    return action[:-1] + suits["CDHS".index(action[-1])]


@each_game
def test_hidden_cards_change_no_feature_for_any_seat(game):
    for table, seat, twin in twins(game, 80):
        ours, theirs = (tg.Batch.of([each], features=True) for each in (table, twin))
        assert np.array_equal(ours.observe(seat), theirs.observe(seat))
        if seat == table.seat:
            assert same(ours.current(), theirs.current())
            assert game.name != "euchre" or np.array_equal(ours.views().history(), theirs.views().history())
            assert np.array_equal(ours.views().obs, ours.current().obs)


@each_game
def test_swapping_suits_that_the_rules_treat_alike_changes_nothing(game):
    tables, renamed = [], []
    for number, position in enumerate(positions(game, 300)):
        suits = SWAPS[game.name][number % len(SWAPS[game.name])]
        deal = position.deal | {"hands": [[swapped(game, c, suits) for c in hand] for hand in position.deal["hands"]]}
        if "upcard" in deal:
            deal["upcard"] = swapped(game, deal["upcard"], suits)
        tables.append(replayed(game, position.deal, position.history))
        renamed.append(replayed(game, deal, [swapped(game, action, suits) for action in position.history]))
    assert same(*(tg.Batch.of(each, features=True).current() for each in (tables, renamed)))
    assert not same(*(tg.Batch.of(each).current() for each in (tables, renamed)))


@each_game
def test_a_game_played_by_the_features_numbers_is_the_same_game(game):
    ours, plain, chance = tg.Batch(game, 50, features=True), tg.Batch(game, 50), np.random.default_rng(0)
    step, plain_step, rows = ours.reset(), plain.reset(), np.arange(50)
    assert step.obs.shape == (50, game.feature_size) and step.mask.shape == (50, game.feature_actions)
    assert game.feature_size != game.observation_size  # which is how a model of another library is recognised
    for _ in range(100):
        numbers = feature_numbers(ours.views())
        assert (np.sort(numbers) == np.arange(len(game.actions))).all()
        assert np.array_equal(np.take_along_axis(step.mask, numbers, 1), plain_step.mask)
        if game.name == "euchre" or "under" in game.actions:  # the same code serves every game, and is slow to compile
            check_hidden_cards_and_histories(ours, plain, numbers)
        actions = any_legal(plain_step.mask, chance)
        step, plain_step = ours.step(numbers[rows, actions]), plain.step(actions)
        assert same(step[2:], plain_step[2:])


def check_hidden_cards_and_histories(ours, plain, numbers):
    cards = len(engine_of(ours.game).definition.deck)
    hidden, plain_hidden = (batch.hidden().reshape(len(ours), -1, cards) for batch in (ours, plain))
    assert np.array_equal(np.take_along_axis(hidden, numbers[:, None, :cards], 2), plain_hidden)
    moves, plain_moves = (batch.views().history()[..., 1] for batch in (ours, plain))
    renumbered = np.take_along_axis(numbers, plain_moves.clip(0), 1)
    assert np.array_equal(moves, np.where(plain_moves < 0, plain_moves, renumbered))


def decoded(game, **known):
    view = tg.View.of(game, **known)
    return tg.Game(game).decode(view.worlds(1, features=True).current().obs[0], features=True)


def test_cards_are_ranked_among_those_still_live():
    history = ["pass", "pass", "order", "??", "together", "JH", "9H", "TH", "9C"]
    hand = ["JH", "AH", "AS", "KS", "9D"]
    seen = decoded("euchre", seat=0, dealer=3, hand=hand, upcard="KH", history=[*history[:-1], "KH"])
    assert seen["hand"] == ["trump2", "a2", "a1", "c5"] and seen["unseen"][:2] == ["trump3", "trump1"]
    assert seen["hand_by_rank"] == ["trump3", "a2", "a1", "c5"] and seen["named"] == "trump4"
    assert (seen["held"], seen["out"], seen["tricks_left"]) == ([1, 2, 0, 1], [2, 4, 6, 4], 4)
    assert seen["maker"] == [False, False, True, False] and seen["trumps_played"] == [1, 1, 1, 1]


def test_card_points_and_sides_are_shown_as_far_as_the_seat_knows_them():
    history = ["pick", "??", "??", "QC", "JD", "AD", "7D", "8D", "AC"]
    seen = decoded("sheepshead", seat=1, dealer=4, hand=["JD", "7C", "8C", "9S", "AS", "KH"], history=history)
    assert seen["friend"] == [True, False, False, False, True] and seen["foe"] == [False, True, True, True, False]
    assert (seen["our_points"], seen["their_points"], seen["trick_points"], seen["hand_points"]) == (3, 0, 4, 3)
    assert seen["led_trump"] == seen["led_other"] == [False] * 4 + [True] and seen["gave_taker"] == [0, 1, 0, 0, 0]


def test_aims_are_shown_as_tricks_still_needed():
    history = ["bid2", "bid0", "bid0", "bid0", "AS", "2S", "3S", "4S"]
    seen = decoded("scrunch", seat=0, dealer=3, hand=["AS", "KS", "2H"], upcard="2C", history=history)
    assert (seen["needs"], seen["spare"], seen["surplus"]) == ([3, 2, 2, 2], [2, 1, 1, 1], -1)


def checksum(game):
    batch, chance, total = tg.Batch(game, 64, features=True), np.random.default_rng(0), 0
    step = batch.reset()
    for _ in range(150):
        step = batch.step(any_legal(step.mask, chance))
        total = zlib.crc32(step.obs.tobytes() + step.mask.tobytes(), total)
    return total


@each_game
def test_the_features_of_this_version_do_not_change(game):
    assert checksum(game) == json.loads((FIXTURES / f"features-v{game.feature_version}.json").read_text())[repr(game)]


def test_an_illegal_number_is_refused_and_changes_nothing():
    batch = tg.Batch("euchre", 2, features=True)
    step = batch.reset()
    for numbers, cause in (([24, 6], "table 1: .*legal: pass, order"), ([24, 32], "out of range"), ([-1, 24], "range")):
        with pytest.raises(tg.IllegalAction, match=cause):
            batch.step(numbers)
    assert same(batch.current(), step)


def test_packing_copies_worlds_and_seats_keep_the_features():
    game, seats = GAMES[0], [None, lambda obs, mask: mask.argmax(1), None, "heuristic"]
    batch, packed = (tg.Batch(game, 9, seats=seats, features=True, packed=packed) for packed in (False, True))
    step, packed_step = batch.reset(), packed.reset()
    for _ in range(30):
        assert np.array_equal(tg.unpack(packed_step.obs, game, features=True), step.obs)
        step, packed_step = (each.step(step.mask.argmax(1)) for each in (batch, packed))
    batch = tg.Batch.of([batch.table(row) for row in range(9)], features=True)
    for twin in (batch[:], batch.copy(), pickle.loads(pickle.dumps(batch)), batch.views().worlds(1)):
        assert np.array_equal(twin.current().obs, batch.current().obs)
    assert batch.views().worlds(1, features=False).current().obs.shape[1] == game.observation_size


@pytest.mark.parametrize("spec", ["heuristic", "policy", "search:worlds=2"])
def test_agents_answer_in_the_numbering_of_the_views(spec):
    tables = list(positions(GAMES[0], 40))
    views, plain = (tg.Batch.of(tables, features=features).views() for features in (True, False))
    ours, theirs = tg.agent(spec, "euchre"), tg.agent(spec, "euchre")
    numbers = feature_numbers(views)
    assert np.array_equal(ours.act(views), numbers[np.arange(40), theirs.act(plain)])
    by_number, by_action = (
        agent.values(seen).value if "search" in spec else agent.probabilities(seen)
        for agent, seen in ((ours, views), (theirs, plain))
    )
    assert np.array_equal(np.take_along_axis(by_number, numbers, 1), by_action, equal_nan=True)


def test_a_dataset_of_features_holds_what_a_batch_shows():
    name = "euchre"
    (chunk,) = tg.dataset(name, "random", 1, hidden=True, history=True, features=True)
    batch = tg.Batch(tg.Game(name, episode="hand"), 1, features=True)
    step = batch.reset()
    for row in range(len(chunk.action)):
        shown = step.obs, step.mask, batch.hidden(), batch.views().history()
        held = chunk.obs, chunk.mask, chunk.hidden, chunk.history
        assert all(np.array_equal(a[0], b[row]) for a, b in zip(shown, held, strict=True))
        step = batch.step(chunk.action[row : row + 1])
    assert step.done.all()
