"""Cards that do worse than another in every redeal. Rules of thumb and networks leave a few, so this bounds them."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import dealt, play
from trickgym.agents.networks.policy import Policy
from trickgym.benchmarks.endgames import endgames, throws, throws_in
from trickgym.benchmarks.games.spades_bids import nil_blunders
from trickgym.envs.batches.batch import records_of
from trickgym.envs.batches.views import visible_records

pytestmark = pytest.mark.slow
AT_LENGTH = pytest.mark.exhaustive


@pytest.mark.parametrize(
    ("name", "spec", "hands", "one_in"),
    [
        ("euchre", "heuristic", 3000, 10_000),
        ("sheepshead", "heuristic", 4000, 10_000),
        ("scrunch", "heuristic", 4000, 10_000),
        *(pytest.param(name, "policy", 2000, 10_000, marks=AT_LENGTH) for name in ("euchre", "sheepshead", "scrunch")),
        *(pytest.param(name, "stand-in", 500, 300, marks=AT_LENGTH) for name in ("hearts", "spades")),
        *(pytest.param(name, "policy", 6000, 1000, marks=AT_LENGTH) for name in ("hearts", "spades")),
    ],
)
def test_endgames_are_not_thrown(name, spec, hands, one_in):
    found, searched = throws(tg.Game(name), tg.agent(spec, name), hands)
    assert searched > 2000 and len(found) <= searched / one_in, "\n\n".join(map(str, found))


def test_the_search_finds_what_a_careless_player_throws():
    found, searched = throws(tg.Game("euchre"), tg.agent(lambda obs, mask: mask.cumsum(1).argmax(1), "euchre"), 1000)
    assert len(found) > searched / 1000


def moons_let_through(agent, hands):
    """With two cards left, in hands of which the shipped network plays all the rest."""
    game, policy, found = agent.game, tg.agent("policy", agent.game), []
    penalties = sum(1 << number for number, card in enumerate(game.actions) if card[1] == "H" or card == "QS")
    for views in endgames(game, policy, hands, 2, 0):
        has_some = visible_records(views)["taken"] & penalties != 0
        asked = views[(has_some.sum(axis=1) == 1) & (has_some.argmax(axis=1) != views.seat)]
        for throw in throws_in(asked, agent, policy) if len(asked) else []:
            table = throw.view.sample(0)
            table.play(throw.played)
            while not table.done:
                table.play(policy.act(table.view(table.seat)))
            found += [throw] if sum(table.scores) == -3 * 26 else []
    return found


@pytest.mark.parametrize("spec", ["policy", pytest.param("expert", marks=AT_LENGTH)])
def test_a_moon_that_can_be_stopped_for_certain_is_stopped(spec):
    unchecked = Policy(tg.Game("hearts"), "unchecked", tg.agent("policy", "hearts").layers)
    assert moons_let_through(unchecked, 6000) and not moons_let_through(tg.agent(spec, "hearts"), 6000)


def test_the_check_of_an_endgame_reads_only_the_view_and_every_route_to_the_network_makes_it():
    game = tg.Game("hearts", episode="hand")
    checked = tg.agent("policy", game)
    unchecked, module = Policy(game, "unchecked", checked.layers), tg.agent(checked.to_torch(), game)
    batch, changed = tg.Batch(game, 150, 1, restart=False), 0
    batch.reset()
    for move in range(12 + 52):
        views = batch.views()
        actions = checked.act(views)
        if move >= 52:
            assert np.array_equal(actions[views.mask.any(1)], checked.choose_at(records_of(batch))[views.mask.any(1)])
            assert np.array_equal(actions, checked.probabilities(views).argmax(1))
            assert (actions != module.act(views)).sum() <= 1  # the module's weights are not rounded
            changed += (actions != unchecked.act(views)).sum()
        batch.step(actions)
    assert changed > 5


def test_nils_are_seldom_thrown_away():
    for made in nil_blunders("policy", 6000, 0).values():
        assert len(made) > 300 and made.mean() < 0.02
    assert all(made.mean() > 0.2 for made in nil_blunders("random", 6000, 0).values())


def test_the_picker_keeps_the_last_trump_for_the_richer_trick():
    hands = "9C KH AC AS KD JC / 7C 7D JD JH QS QC / 8S KC TS 8D JS QH / 7S 8C 9S AH 9D QD / 9H KS TC TH TD AD"
    moves = "pass pick 7C 7H AS 7D 8S 7S KS QC 8D 9D TD KD QS JS QD AD JC JD QH AH TC AC KC 8C 9H 9C"
    table = play(dealt("sheepshead", 4, hands.split("/")), moves)
    assert tg.agent("heuristic", "sheepshead").act(table.view(table.seat)) == "8H"


@pytest.mark.parametrize(("bid", "card"), [("bid1", "KH"), ("bid2", "AS")])
def test_a_trick_is_ruffed_only_if_it_is_wanted(bid, card):
    view = tg.View.of("scrunch", 3, 3, ["AS", "KH"], "2S", ["bid0", "bid0", "bid2", bid, "2D", "3D", "4D"])
    assert tg.agent("heuristic", "scrunch").act(view) == card
