import copy
import multiprocessing
import pickle
import random

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import ALL_NAMES, FIXTURES, each_game, each_name, finish, play, positions, random_move, replayed


def snapshot(table):
    seats = range(table.game.num_seats)
    return str(table), table.deal, table.past_hands, table.legal_actions(), [table.observe(s).tolist() for s in seats]


@each_game
def test_game_is_frozen_hashable_and_picklable(game):
    again = pickle.loads(pickle.dumps(game))
    assert again == game == eval(repr(game), {"Game": tg.Game}) and len({game, again}) == 1
    with pytest.raises(AttributeError):
        game.num_seats = 2
    with pytest.raises(TypeError):
        game.options["reward"] = "win"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("canasta", {}, "unknown game 'canasta'; the games are euchre, sheepshead, scrunch"),
        ("euchre", {"stick": True}, "no option 'stick'; its options are forced_alone, stick_the_dealer"),
        ("euchre", {"stick_the_dealer": "no"}, "must be True or False"),
        ("euchre", {"target": 51}, "from 1 to 50"),
        ("euchre", {"target": True}, "whole number"),
        ("sheepshead", {"all_pass": "redeal"}, "one of 'leaster', 'dealer_picks', 'doubler'"),
        ("sheepshead", {"picker_safe_at": 32}, "from 30 to 31"),
        ("scrunch", {"schedule": "sideways"}, "one of 'down_up'"),
        ("scrunch", {"reward": None}, "one of 'margin', 'points', 'win'"),
    ],
)
def test_unknown_games_and_options_are_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        tg.Game(name, **options)


@pytest.mark.parametrize("spelling", ["TD", "td", "10D", "10d", "T♦", "10♦\ufe0f", " TD\t"])
def test_cards_are_read_in_any_spelling(spelling):
    deal = {"dealer": 3, "hands": [[spelling], ["2c"], ["3♣"], ["4C"]], "upcard": " 9s"}
    table = play(tg.Table("scrunch", deal=deal), ["bid1", "BID1", " bid1", "bid1", spelling])
    assert table.history[-1] == "TD" and table.deal["hands"][0] == ["TD"]


@each_game
def test_bad_actions_are_explained_and_change_nothing(game):
    for table in positions(game, 12):
        before = snapshot(table)
        for action in set(game.actions) - set(table.legal_actions()):
            with pytest.raises(tg.IllegalAction, match=f"; legal: {table.legal_actions()[0]}"):
                table.play(action)
        for action in ("fold", "", -1, len(game.actions), 2**70, 1.0, None, True, [0]):
            with pytest.raises(tg.IllegalAction, match=r"action|range"):
                table.play(action)
        assert snapshot(table) == before


@each_game
def test_no_move_after_the_end(game):
    table = finish(tg.Table(game))
    before = snapshot(table)
    for action in game.actions:
        with pytest.raises(tg.IllegalAction, match="the game is over"):
            table.play(action)
    assert snapshot(table) == before and table.legal_actions() == []


@each_name
def test_bad_deals_are_refused_by_cause(name):
    deal = tg.Table(name).deal
    first, second, *rest = deal["hands"]
    faults = {
        f"{first[0]} is repeated": deal | {"hands": [first, [first[0], *second[1:]], *rest]},
        "a card is missing: seat 1": deal | {"hands": [first, second[1:], *rest]},
        "'1X' is not a card": deal | {"hands": [first, ["1X", *second[1:]], *rest]},
        "one entry for each": deal | {"hands": [first, second]},
        "must be a list": deal | {"hands": [" ".join(first), second, *rest]},
        "dealer must be": deal | {"dealer": 9},
        "with the keys": {"hands": deal["hands"]},
    }
    if "upcard" in deal:
        faults[f"{second[0]} is repeated"] = deal | {"upcard": second[0]}
    for message, bad in faults.items():
        with pytest.raises(ValueError, match=message):
            tg.Table(name, deal=bad)


@pytest.mark.parametrize(
    ("name", "scores"),
    [("euchre", [1, 2, 3, 4]), ("euchre", [10, 0, 10, 0]), ("scrunch", [0]), ("sheepshead", [10**9, 0, 0, 0, 0])],
)
def test_impossible_scores_are_refused(name, scores):
    with pytest.raises(ValueError, match="score"):
        tg.Table(name, scores=scores)


@pytest.mark.parametrize("seat", [-1, 4, 1.5, None])
def test_seats_are_checked(seat):
    for method in (tg.Table("euchre").observe, tg.Table("euchre").view, tg.Table("euchre").hidden):
        with pytest.raises(ValueError, match="seat must be"):
            method(seat)


@each_game
def test_past_hands_replay_and_add_up(game):
    table = finish(tg.Table(game, 5))
    assert np.sum([hand.points for hand in table.past_hands], axis=0).tolist() == table.scores
    dealers = [hand.deal["dealer"] for hand in table.past_hands]
    assert dealers == [(dealers[0] + n) % game.num_seats for n in range(len(dealers))]
    for hand in table.past_hands:
        assert replayed(game, hand.deal, hand.actions).past_hands[0][:2] == hand[:2]


def _finished(table):
    return snapshot(finish(table, 1))


@each_game
def test_copies_continue_identically_and_independently(game):
    table = list(positions(game, 9))[-1]
    before = snapshot(table)
    copies = [table.copy(), copy.copy(table), copy.deepcopy(table), pickle.loads(pickle.dumps(table))]
    endings = [_finished(twin) for twin in copies]
    assert snapshot(table) == before and endings == [_finished(table)] * 4


def test_copies_continue_in_another_process():
    tables = [list(positions(tg.Game(name), 5))[-1] for name in ("euchre", "sheepshead", "scrunch")]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(_finished, tables) == [_finished(table) for table in tables]


@each_name
def test_deals_ignore_global_random_state_and_the_play(name):
    def deals(other_seed):
        random.seed(other_seed)
        np.random.seed(other_seed)
        return [hand.deal for hand in finish(tg.Table(name, 8), other_seed).past_hands[:3]]

    assert deals(1) == deals(2)


def transcript(name, **options):
    """A seeded match with all that a version of the game fixes."""
    game = tg.Game(name, **options)
    table, chance, lines = tg.Table(game, seed=1), random.Random(1), [f"actions: {' '.join(game.actions)}"]
    while len(table.past_hands) < 2:
        action = random_move(table, chance)
        obs = np.packbits(table.observe(table.seat)).tobytes().hex()
        lines += [f"\n{table}", f"observation: {obs}", f"legal: {' '.join(table.legal_actions())}; plays {action}"]
        table.play(action)
    lines += [f"\n{hand}" for hand in finish(table).past_hands]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("name", ALL_NAMES)
def test_transcript_is_unchanged(name):
    """A difference here changes the game: it needs a new version, not a new transcript."""
    assert transcript(name) == (FIXTURES / f"{name}-v0.txt").read_text()


@pytest.mark.parametrize("partner", ["jack", "call_up", "called_ace"])
def test_transcript_of_each_partner_rule_is_unchanged(partner):
    assert (
        transcript("sheepshead", partner=partner, crack=True) == (FIXTURES / f"sheepshead-{partner}-v0.txt").read_text()
    )


def test_every_game_has_a_transcript_and_a_rule_sheet_naming_its_options():
    from trickgym.envs.games import SHIPPED

    for name in SHIPPED:
        assert (FIXTURES / f"{name}-v0.txt").exists()
        sheet = (FIXTURES.parents[1] / "seeds" / f"{name}.md").read_text()
        assert all(f"`{option}`" in sheet for option in tg.Game(name).options)
