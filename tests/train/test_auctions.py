"""Any game learns to bid, and plays for the match."""

import numpy as np
import pytest
import torch

import trickgym as tg
from examples.bridge.bridge import Bridge
from examples.doppelkopf.doppelkopf import Doppelkopf
from examples.five_hundred.five_hundred import FiveHundred
from tests.envs.kit.games import Raises
from tests.helpers import dealt, play, positions
from trickgym.agents.games import match, match_model, profile_of, spread_of
from trickgym.agents.games.stand_in import habits_of
from trickgym.agents.networks.inputs import Inputs
from trickgym.benchmarks import rules_alone
from trickgym.envs.batches.batch import device_for
from trickgym.envs.core import standings
from trickgym.envs.tables.table import record_of
from trickgym.envs.tables.view import visible_record
from trickgym.train import snapshots
from trickgym.train.collectors.exploring import Explorer, weights_of
from trickgym.train.learner import Learner
from trickgym.train.ranks import Ranks
from trickgym.train.settings import Settings
from trickgym.train.stages import Ppo

exhaustive = pytest.mark.exhaustive
SPADES = tg.Game("spades")


class Plain(FiveHundred):
    heuristic = None


def tries(values, explorer):
    """For hands with no cards and these values of their calls: each one's chance of each try, and which explore."""
    mask = torch.ones_like(values, dtype=torch.bool)
    logits, explores, factors = explorer.logits(explorer.decisive((8 * values).log_softmax(1), mask), mask)
    return logits.softmax(1), explores, factors


def test_a_call_that_is_never_made_is_tried_often_and_on_the_hands_that_suit_it():
    suits_it = torch.linspace(0, 1, 4000)
    values = torch.stack([torch.zeros(4000), 0.1 * torch.randn(4000), 1.5 * suits_it - 2, torch.full([4000], -6.0)], 1)
    chances, explores, _ = tries(values, Explorer(0, 0.5, 4000, torch.device("cpu")))
    rare, hopeless = chances[explores, 2], chances[explores, 3]
    assert rare.mean() > 0.4 and hopeless.mean() < 0.01
    assert rare[suits_it[explores] > 0.9].mean() > 3 * rare[suits_it[explores] < 0.1].mean()
    assert chances[~explores, 2].max() < 1e-5


def test_a_hand_explores_at_most_once():
    explorer, values = Explorer(0, 0.3, 2000, torch.device("cpu")), torch.zeros(2000, 3)
    assert sum(tries(values, explorer)[1] for _ in range(12)).max() == 1
    explorer.hands_ended(torch.ones(2000, dtype=torch.bool))
    assert tries(values, explorer)[1].float().mean() == pytest.approx(0.3, abs=0.04)


def test_what_came_before_an_explored_call_is_left_out_and_long_auctions_still_count_in_full():
    explorer, values = Explorer(0, 0.2, 40_000, torch.device("cpu")), torch.zeros(40_000, 3)
    _, explored, factors = map(torch.stack, zip(*(tries(values, explorer) for _ in range(6)), strict=True))
    weights = weights_of(factors, torch.zeros_like(explored))
    is_before = explored.flip(0).cumsum(0).flip(0).bool() & ~explored
    assert not weights[is_before].any() and (weights[explored] == 1).all()
    assert weights.mean(1).tolist() == pytest.approx([1] * 6, abs=0.04)


def test_a_hands_weights_owe_nothing_to_the_next_hand():
    factors, done = torch.tensor([[1.25, 1.25, 1, 0, 1]]).T, torch.tensor([[False, False, True, False, False]]).T
    assert weights_of(factors, done)[:, 0].tolist() == [1.25, 1, 1, 1, 1]


def test_a_game_with_only_its_rules_explores_calls_and_plays_for_the_match_by_default():
    def chosen(game, **more):
        settings = Settings.of({"game": game, **more})
        return settings.exploring, settings.further_features, settings.learns_the_match, settings.teacher

    assert chosen("spades") == (0.2, True, True, 0.15) and chosen("hearts") == (0, True, True, 0.15)
    assert chosen("spades", rules={"episode": "hand"}) == (0.2, True, False, 0.15)
    assert chosen("euchre") == (0, False, False, 0.5)
    with pytest.raises(ValueError, match="exploring would do nothing"):
        Settings.of({"game": "hearts", "exploring": 0.1}).check_used(["exploring"], False, False)


@pytest.mark.slow
def test_ppo_goes_on_improving_the_model_of_the_match():
    settings = Settings.of({"game": "spades", "teacher": 0, "critic": 0, "round_size": 2048})
    learner = Learner(settings, Ranks(), torch.device("cpu"))
    learner.round()
    learner.round()
    moved = np.abs(learner.opponents.match - match_model(SPADES))
    assert 0 < moved[match.KEPT :].max() <= 0.05 and not moved[: match.NEARNESS].any()
    resumed = Learner(settings, Ranks(), torch.device("cpu"))
    snapshots.restore(resumed, snapshots.snapshot(learner, {}).state)
    assert np.array_equal(resumed.opponents.match, learner.opponents.match)


def inputs_at(table, name, record=None):
    record = record_of(table) if record is None else record
    return Inputs(device_for(table.game, "cpu"), record.copy()).get(name, False, torch.device("cpu"))[0].numpy()


def standings_at(table):
    bits = int.from_bytes(np.packbits(inputs_at(table, "standings") > 0, bitorder="little"), "little")
    return standings.LAYOUT.decode(bits, 2)


@pytest.mark.slow
def test_the_standings_say_who_leads_and_what_would_end_the_match():
    table = tg.Table(SPADES, 1, scores=[470, -150] * 2)
    read, ours = standings_at(table), table.seat % 2
    ends = [read["gain_ends"][ours], read["loss_ends"][1 - ours], read["gain_ends"][1 - ours]]
    assert [standings.STEPS[-steps] if steps else None for steps in ends] == [32, 64, None]
    assert (read["in_a_match"], read["last_hands"], read["behind" if ours == 0 else "ahead"]) == (True, 0, [0, 18])
    assert not inputs_at(tg.Table(SPADES.replace(episode="hand")), "standings").any()


@pytest.mark.slow
def test_a_side_sees_how_many_tricks_it_still_needs():
    table = play(tg.Table(SPADES, 1), "bid4 nil bid3 bid2")
    start = -(-SPADES.feature_size // 64) * 64
    blocks = inputs_at(table, "further_features")[start:][: 3 * 18].reshape(3, 18)
    assert (blocks[:, :12].sum(1) - 4).tolist() == [7, 2, 2] and blocks[:, 12:].sum(1).tolist() == [6, 6, 6]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["spades", pytest.param(Plain, marks=exhaustive)])
def test_the_further_features_hold_only_what_the_seat_sees_after_those_that_were_released(game):
    for table in positions(tg.Game(game), 60):
        if not table.done:
            further = inputs_at(table, "further_features")
            assert np.array_equal(further, inputs_at(table, "further_features", visible_record(table.view(table.seat))))
            assert np.array_equal(further[: table.game.feature_size], inputs_at(table, "features"))


@pytest.mark.slow
@exhaustive
def test_a_bid_in_the_best_suit_has_one_output_whichever_suit_that_is():
    def output(letters, call):
        swap = str.maketrans("HD", letters)
        own = [card.translate(swap) for card in ["BJ", "JH", "JD", "AH", "KH", "QH", "5H", "AS", "5C", "6C"]]
        rest = [card for card in tg.Game(Plain).actions[:43] if card not in own]
        table = dealt(Plain, 3, [" ".join(cards) for cards in (own, rest[:10], rest[10:20], rest[20:30])])
        inputs = Inputs(device_for(table.game, "cpu"), record_of(table).copy())
        inputs.get("further_features", False, torch.device("cpu"))
        return inputs.get("traits", False, torch.device("cpu"))[0, table.legal_actions().index(call)].argmax()

    assert output("HD", "bid7_hearts") == output("DH", "bid7_diamonds") != output("DH", "bid7_hearts")


@pytest.mark.slow
def test_a_module_reads_the_standings_and_its_run_resumes(tmp_path):
    class Net(torch.nn.Module):
        def __init__(self, game):
            super().__init__()
            self.reads, self.layer = ("features", "standings"), torch.nn.LazyLinear(game.feature_actions)

        def forward(self, *inputs):
            return self.layer(torch.cat(inputs, 1))

    with pytest.raises(ValueError, match="needs match_play"):
        tg.learn("scrunch", network=Net)
    small = {"round_size": 2048, "batch_size": 1024, "teacher": 0, "critic": 0, "judge_deals": 2, "network": Net}
    seen = []
    tg.learn("spades", steps=4096, out=tmp_path / "whole", callback=seen.append, **small)
    tg.learn("spades", steps=4096, out=tmp_path / "cut", callback=lambda _: False, **small)
    tg.learn("spades", resume=True, out=tmp_path / "cut", network=Net)
    whole, cut = ((tmp_path / name / "module.safetensors").read_bytes() for name in ("whole", "cut"))
    assert whole == cut and seen[0]["loss/calls"] > 0


@pytest.mark.slow
@exhaustive
@pytest.mark.parametrize("spec", ["stand-in", "search:worlds=128"])
def test_a_game_with_no_heuristic_has_players_that_bid_sanely(spec):
    behaviour = tg.evaluate(Plain, spec, spec, 100).behaviour
    assert behaviour["thrown_in_rate"] < 0.6 and behaviour["last_call_scored"] > 0.6


@pytest.mark.slow
@exhaustive
def test_a_short_run_raises_and_wins_points_on_its_contracts():
    agent = tg.learn(Raises, steps=1_000_000)
    behaviour = tg.evaluate(Raises, agent, agent, 1000).behaviour
    assert behaviour["raise/share"] > 0.15 and behaviour["thrown_in_rate"] < 0.6 and behaviour["last_call_points"] > 0


@pytest.mark.slow
@exhaustive
def test_the_rules_alone_are_learned_and_scored_against_the_heuristic(capsys):
    assert profile_of(rules_alone.without_heuristic(SPADES)).stands_in
    with pytest.raises(ValueError, match="no heuristic that is a method"):
        rules_alone.main("euchre")
    rules_alone.main("spades", steps=16384, matches=10)
    assert "of 10 matches" in capsys.readouterr().out


def test_calls_are_valued_in_a_deck_of_twins():
    settings = Settings.of({"game": tg.Game(Doppelkopf).name, "steps": 10**6, "round_size": 1024, "batch_size": 1024})
    learner, stage = Learner(settings, Ranks(), torch.device("cpu")), Ppo(settings)
    assert learner.figures(stage, learner.gather(stage, 1024, np.random.default_rng(0)), 0.5)["loss/calls"] > 0


def test_habits_and_the_scale_of_a_long_auction_are_those_of_sane_bidding():
    game = tg.Game(Bridge)
    worth = dict(zip(game.actions, habits_of(game)["worth"][0], strict=False))
    assert worth["pass"] > worth["bid1_spades"] > worth["bid4_spades"] > worth["bid7_spades"]
    assert 200 < spread_of(game) < 700
