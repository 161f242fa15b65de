import copy
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import dealt, each_game, each_name, play, positions, twins, untrained
from trickgym.envs.tables.table import record_of


def first_legal(obs, mask):
    return mask.argmax(1)


def on_the_record(bot, table):
    """The move that a kernel gets from this agent, where it is handed the table itself and not a view."""
    return table.game.actions[bot.choose_at(record_of(table))[0]]


@each_game
def test_compiled_agents_choose_legally_and_the_same_from_the_view_as_from_the_record(game):
    for bot in (tg.agent("heuristic", game), untrained(game)):
        for table in positions(game, 1500, seed=1):
            assert bot.act(table.view(table.seat)) == on_the_record(bot, table) in table.legal_actions()


@each_game
def test_no_agents_choice_depends_on_hidden_cards(game):
    network = untrained(game)
    for table, seat, twin in twins(game, 60):
        if seat == table.seat:
            for spec in ("random", "heuristic", network):
                assert on_the_record(tg.agent(spec, game), table) == on_the_record(tg.agent(spec, game), twin)
            assert network.probabilities(table.view(seat)) == network.probabilities(twin.view(seat))


@each_name
def test_random_takes_each_legal_action_equally_often(name):
    table = tg.Table(name)
    bot, view = tg.agent("random", name, seed=1), table.view(table.seat)
    choices = [bot.act(view) for _ in range(200 * len(table.legal_actions()))]
    assert all(150 < choices.count(action) < 250 for action in table.legal_actions())


@pytest.mark.parametrize(("name", "floor"), [("euchre", 1.3), ("sheepshead", 0.8), ("scrunch", 4.2)])
def test_heuristic_beats_random(name, floor):
    result = tg.evaluate(name, "heuristic", "random", deals=30_000)
    assert result.mean - result.ci95 > floor


@each_game
def test_heuristic_beats_random_under_every_option(game):
    result = tg.evaluate(game, "heuristic", "random", deals=2000)
    assert result.mean > 5 * result.ci95


def choice(table):
    return tg.agent("heuristic", table.game).act(table.view(table.seat))


EUCHRE = ["JH JD AH KH AS", "9C TC 9S TS 9D", "QC KC JS QS TD", "AC KS AD KD TH"]
SHEEPSHEAD = ["QC QS QH JC AD AC", "JD TD 8D TC KC 7S", "JH KD 9D 9C 8C 7C", "QD 7D AS TS KS 9S", "JS 8S KH 9H 8H 7H"]


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("", "order"),
        ("order", "KS"),  # a void, and not an ace
        ("order KS", "alone"),
        ("order KS together", "JH"),
        ("pass", "pass"),
        ("order KS together AS 9S", "JS"),  # partner's ace is winning
    ],
)
def test_euchre_heuristic_plays_like_a_club_player(moves, expected):
    assert choice(play(dealt("euchre", 3, EUCHRE, "9H"), moves)) == expected


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("", {"pick"}),
        ("pass pass", {"pass"}),
        ("pick", {"AH", "TH", "AC"}),
        ("pick AH TH", {"QC"}),
        ("pick AH TH QC", {"TD"}),  # points for the partner's sure trick
        ("pick AH TH QC TD", {"9D"}),  # nothing for the picker's
    ],
)
def test_sheepshead_heuristic_plays_like_a_club_player(moves, expected):
    assert choice(play(dealt("sheepshead", 4, SHEEPSHEAD), moves)) in expected


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("", {"bid2", "bid3"}),
        ("bid3", {"bid0"}),
        ("bid0 bid0 bid1 bid1 2H", {"3H"}),  # ducks on a zero bid
        ("bid0 bid1 bid1 bid0 2H 3H", {"AH"}),
    ],
)
def test_scrunch_heuristic_plays_like_a_club_player(moves, expected):
    table = dealt("scrunch", 3, ["AS KS 2H", "3H 9H 2C", "AH 4H 5C", "5H 6C 7C"], "2S")
    assert choice(play(table, moves)) in expected


@each_name
def test_functions_and_objects_are_agents(name):
    class Lowest:
        def act(self, view):
            return view.legal_actions()[0]

    with warnings.catch_warnings(action="ignore", category=tg.NeverBids):
        assert tg.evaluate(name, first_legal, deals=20) == tg.evaluate(name, Lowest(), deals=20)
    table = tg.Table(name)
    assert tg.agent(first_legal, name).act(table.view(table.seat)) == table.legal_actions()[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda obs, mask: mask.argmin(1), "row 0: .*legal: "),
        (lambda obs, mask: mask, "shape"),
        (lambda o, m: m[:, 0] * 1.0, "integers"),
    ],
)
def test_a_functions_bad_moves_are_refused(function, message):
    with pytest.raises(ValueError, match=message):
        tg.simulate("euchre", function, hands=4)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("genius", "unknown agent 'genius'; use random, heuristic"),
        ("random:depth=2", "no setting 'depth'"),
        (7, "not an agent"),
    ],
)
def test_unknown_agents_are_named(spec, message):
    with pytest.raises(ValueError, match=message):
        tg.agent(spec, "euchre")


def test_an_agent_refuses_other_games_other_seats_and_whole_tables():
    bot, table = tg.agent("heuristic", "euchre"), tg.Table("euchre")
    for view, message in (
        (tg.Table("scrunch").view(0), "cannot play"),
        (table.view(table.seat ^ 1), "not to act"),
        (table, "view"),
    ):
        with pytest.raises(ValueError, match=message):
            bot.act(view)


@each_name
def test_agents_survive_copying(name):
    for bot in (tg.agent("heuristic", name), untrained(tg.Game(name))):
        for twin in (copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))):
            assert np.array_equal(tg.simulate(name, twin, 50), tg.simulate(name, bot, 50))


def test_a_checkpoint_plays_without_torch(tmp_path):
    from trickgym.agents.networks import checkpoint, policy

    game = tg.Game("euchre")
    checkpoint.save(tmp_path / "net", checkpoint.Checkpoint(game, policy.tensors_of(untrained(game).layers), {}))
    program = "import sys; sys.modules['torch'] = None; import trickgym as tg\n"
    program += "print(tg.simulate('euchre', sys.argv[1], 99).sum())"
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "net"], text=True)
    assert int(printed) == tg.simulate(game, untrained(game), 99).sum()


def test_an_agent_refuses_a_view_of_another_layout_of_its_game():
    table = tg.Table(tg.Game("scrunch", players=5))
    with pytest.raises(ValueError, match="cannot play"):
        tg.agent("random", "scrunch").act(table.view(table.seat))
