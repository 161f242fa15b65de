import dataclasses
import json
import pickle
import warnings
from typing import NamedTuple

import numpy as np
import pytest

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from tests.envs.kit.games import Everything
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.state import PLAYING
from trickgym.envs.tables.table import record_of


def passing_often(game):
    """At random, but so that auctions stay low and some hands are thrown in."""
    chance = np.random.default_rng(0)
    weights = np.array([1.0 if action == "pass" else 0.0 for action in game.actions])

    def judged(obs, mask):
        return np.where(mask, chance.random(mask.shape) + weights * (chance.random((len(mask), 1)) < 0.6), -1).argmax(1)

    return judged


class Seen(NamedTuple):
    """One seat's hand."""

    calls: list
    bid: bool
    last_call: str | None
    points: int
    ahead: bool
    tricks: int
    taken: list
    thrown_in: bool


def watched(game, match):
    """Each hand of a record from each seat, by playing it again at a table."""
    for hand in match.hands:
        table = tg.Table(game.replace(episode="hand"), deal=hand.deal)
        calls, played, taken = [], [], []  # the last has the winner and the cards of each trick
        for action in hand.actions:
            if record_of(table)["phase"][0] == PLAYING:
                played.append(action)
            elif is_call(action):
                calls.append((table.seat, action, table.legal_actions()))
            table.play(action)
            if record_of(table)["tricks"][0] > len(taken):
                taken.append((record_of(table)["winner"][0], played[sum(len(cards) for _, cards in taken) :]))
        last_seat, last_call, _ = next((call for call in reversed(calls) if call[1] != "pass"), (None, None, None))
        for seat in range(game.num_seats):
            tricks = [cards for winner, cards in taken if winner == seat]
            yield (
                match.players[seat],
                Seen(
                    calls=[call for who, call, _ in calls if who == seat],
                    bid=any(who == seat and call != "pass" and "pass" in legal for who, call, legal in calls),
                    last_call=last_call if seat == last_seat else None,
                    points=hand.points[seat],
                    ahead=hand.points[seat] > np.mean(hand.points),
                    tricks=len(tricks),
                    taken=[card for trick in tricks for card in trick],
                    thrown_in=not played,
                ),
            )


def mean(values):
    values = list(values)
    return float(np.mean(values)) if values else None


def counted(game, hands):
    figures = {
        "thrown_in_rate": mean(hand.thrown_in for hand in hands),
        "mean_tricks": mean(hand.tricks for hand in hands),
        "no_trick_rate": mean(hand.tricks == 0 for hand in hands),
    }
    for call in filter(is_call, game.actions):
        made = [hand for hand in hands if call in hand.calls]
        figures |= {
            f"{call}/share": mean(other == call for hand in hands for other in hand.calls),
            f"{call}/points": mean(hand.points for hand in made),
            f"{call}/scored": mean(hand.points > 0 for hand in made),
            f"{call}/ahead": mean(hand.ahead for hand in made),
            f"{call}/tricks": mean(hand.tricks for hand in made),
            f"{call}/no_trick": mean(hand.tricks == 0 for hand in made),
        }
    if "pass" in game.actions:
        held = {f"{call}/last_": [h for h in hands if h.last_call == call] for call in filter(is_call, game.actions)}
        for name, last in (held | {"last_call_": [hand for hand in hands if hand.last_call]}).items():
            figures |= {
                f"{name}rate": len(last) / len(hands),
                f"{name}points": mean(hand.points for hand in last),
                f"{name}scored": mean(hand.points > 0 for hand in last),
            }
    return figures


def played_and_watched(game, tmp_path, **count):
    path = tmp_path / "games.jsonl"
    opponent = passing_often(game)
    opponent.__name__ = "other"
    result = tg.evaluate(game, passing_often(game), opponent, record=path, **count)
    seen = [pair for match in tg.read_records(path) for pair in watched(game, match)]
    return result, *([hand for player, hand in seen if player == name] for name in ("judged", "other"))


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("euchre", {}, {"matches": 3}),
        ("scrunch", {}, {"deals": 20}),
        ("sheepshead", {"hands": 3, "partner": "called_ace", "crack": True}, {"deals": 60}),
        ("spades", {}, {"matches": 10}),
    ],
)
def test_the_figures_of_calls_are_those_of_the_recorded_hands(name, options, count, tmp_path):
    game = tg.Game(name, **options)
    result, ours, theirs = played_and_watched(game, tmp_path, **count)
    for behaviour, hands in ((result.behaviour, ours), (result.opponent_behaviour, theirs)):
        expected = counted(game, hands)
        assert {name: behaviour[name] for name in expected} == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [Everything, pytest.param(FiveHundred, marks=pytest.mark.exhaustive)])
def test_an_auction_is_counted_from_the_rules_alone_and_prints_briefly(rules, tmp_path):
    game = tg.Game(rules)
    result, ours, _ = played_and_watched(game, tmp_path, deals=100)
    expected = counted(game, ours) | {"bid_rate": mean(hand.bid for hand in ours)}
    assert {name: result.behaviour[name] for name in expected} == pytest.approx(expected)
    assert 0 < expected["thrown_in_rate"] < 1 and 0 < expected["last_call_rate"] < expected["bid_rate"] < 1
    lines = str(result.behaviour).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 120 and "The rarer calls" in lines[-1]
    assert len(repr(result)) < 1000


@pytest.mark.slow
def test_a_game_without_calls_reports_tricks_and_card_points(tmp_path):
    game = tg.Game("hearts")
    result, _, hands = played_and_watched(game, tmp_path, deals=100)
    points = [sum(13 * (card == "QS") + card.endswith("H") for card in hand.taken) for hand in hands]
    expected = {"mean_card_points": mean(points), "all_points_rate": mean(taken == 26 for taken in points)}
    assert result.opponent_behaviour == pytest.approx(counted(game, hands) | expected) and 26 in points


def preferring(game, call):
    def stubborn(obs, mask):
        return np.where(mask[:, game.actions.index(call)], game.actions.index(call), mask.argmax(1))

    return stubborn


@pytest.mark.parametrize(
    ("name", "call", "evidence"),
    [
        ("spades", "bid3", "called bid3 all 400 times"),
        ("spades", "nil", "called nil all 400 times"),
        pytest.param(Everything, "pass", "passed whenever it could, in 700 hands", marks=pytest.mark.slow),
    ],
)
@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")  # of the opponent
def test_a_player_that_always_makes_one_call_is_warned_of_and_its_score_says_so(name, call, evidence):
    game = tg.Game(name)
    with pytest.warns(tg.NeverBids, match=f"stubborn never bids: it {evidence}"):
        result = tg.evaluate(game, preferring(game, call), preferring(game, call), 100)
    assert result.behaviour[f"{call}/share"] == 1 and str(result).endswith("it never bids")


def test_a_forced_call_does_not_hide_that_a_player_never_bids():
    game = tg.Game("spades")  # a partner's 13 leaves only nil
    with pytest.warns(tg.NeverBids, match="called bid13 all 200 times that it had a choice"):
        result = tg.evaluate(game, preferring(game, "bid13"), "random", 100)
    assert result.behaviour["nil/share"] == 0.5


@pytest.mark.parametrize("name", ["spades", "hearts", "euchre"])
def test_no_warning_is_given_of_a_player_that_varies_its_calls_or_has_none(name):
    with warnings.catch_warnings(action="error", category=tg.NeverBids):
        assert not tg.evaluate(name, "random", "random", 100).never_bids


def test_a_ladder_says_who_never_bids():
    game = tg.Game("spades")
    with pytest.warns(tg.NeverBids):
        printed = str(tg.ladder(game, {"three": preferring(game, "bid3"), "any": "random"}, 50))
    assert "At a table of any, three never bids." in printed and "any never" not in printed


def test_behaviour_is_stored_whole():
    result = tg.evaluate("spades", "random", "random", 5)
    assert json.loads(json.dumps(dataclasses.asdict(result)))["behaviour"] == result.behaviour
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_commands_print_a_row_for_each_call_that_was_made(trickgym):
    for command in ("eval spades random policy", "ladder spades random policy"):
        rows = [line.split()[0] for line in trickgym(f"{command} --deals 50").out.splitlines()]
        assert rows.count("call") == 2 and {"nil", "bid3", "thrown_in_rate"} <= set(rows)
