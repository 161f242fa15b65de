"""Populations, and partners that the cards decide."""

import pickle

import gymnasium
import numpy as np
import pytest

import trickgym as tg

EUCHRE = tg.Game("euchre", target=3)


def lowest(obs, mask):
    return mask.argmax(axis=1)


def highest(obs, mask):
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)


def batch_of(pool, tables=300, seed=0, **more):
    return tg.Batch(EUCHRE, tables, seed, seats=[None, pool, None, pool], **more)


def test_members_are_drawn_by_weight_for_each_seat_and_a_seed_fixes_the_draw():
    pool = tg.Population(["random", "heuristic", lowest, "policy"], weights=[1, 2, 1, 0])
    batches = [batch_of(pool, 4000), batch_of(pool, 100, threads=2), batch_of(pool, 100, seed=1)]
    for batch in batches:
        batch.reset()
    members, fewer, other = (batch.members() for batch in batches)
    assert (members[:, [0, 2]] == -1).all()
    assert np.allclose(np.bincount(members[:, 1::2].ravel(), minlength=4) / 8000, [0.25, 0.5, 0.25, 0], atol=0.02)
    assert np.mean(members[:, 1] == members[:, 3]) == pytest.approx(0.375, abs=0.03)
    assert np.array_equal(members[:100], fewer) and not np.array_equal(fewer, other)


def test_the_member_that_is_named_plays_until_its_episode_ends():
    batch = batch_of(tg.Population([lowest, tg.Population([highest]), "heuristic"]), 12)
    agents = [tg.agent(spec, EUCHRE) for spec in (lowest, highest, "heuristic")]
    step, redrawn = batch.reset(), 0
    for _ in range(40):
        members, tables = batch.members(), [batch.table(row) for row in range(12)]
        actions = step.mask.argmax(axis=1)
        step = batch.step(actions)
        assert np.array_equal(batch.members()[~step.done], members[~step.done])
        redrawn += (batch.members() != members).sum()
        for row in np.flatnonzero(~step.done):
            table = tables[row]
            table.play(int(actions[row]))
            while table.seat % 2:
                table.play(agents[members[row, table.seat]].act(table.view(table.seat)))
            assert table.history == batch.table(row).history
    assert redrawn


def test_members_outlast_a_stopped_hand_a_copy_and_a_pickle():
    batch = batch_of(tg.Population(["random", "heuristic", lowest]), restart=False)
    step, members = batch.reset(), batch.members()
    while step.mask.any():
        step = batch.step(step.mask.argmax(axis=1))
    for twin in (batch, batch.copy(), pickle.loads(pickle.dumps(batch))):
        assert np.array_equal(twin.members(), members)


def test_a_member_is_asked_about_all_of_its_rows_at_once():
    calls = []
    members = [lambda obs, mask, n=n: calls.append((n, len(obs))) or mask.argmax(axis=1) for n in range(3)]
    batch = tg.Batch("scrunch", 600, seats=[None, tg.Population(members), None, None])
    step = batch.reset()
    for _ in range(3):
        calls.clear()
        step = batch.step(step.mask.argmax(axis=1))
        assert [number for number, _ in calls] == [0, 1, 2] and min(rows for _, rows in calls) > 20


def test_it_is_a_spec_wherever_one_is_taken(tmp_path):
    pool = tg.Population(["heuristic", "random"])
    mixed, weak = (tg.evaluate(EUCHRE, "heuristic", opponent, 2000).mean for opponent in (pool, "random"))
    assert 0.3 * weak < mixed < 0.7 * weak
    assert np.array_equal(tg.simulate(EUCHRE, tg.Population(["heuristic"]), 99), tg.simulate(EUCHRE, "heuristic", 99))
    assert list(tg.ladder(EUCHRE, ["random", pool, "heuristic"], 300).ratings) == ["heuristic", pool.name, "random"]
    tg.evaluate(EUCHRE, "policy", pool, 9, record=tmp_path / "games.jsonl")
    assert {name for match in tg.read_records(tmp_path / "games.jsonl") for name in match.players} == {
        "policy",
        *pool.members,
    }
    env = gymnasium.make("trickgym/Euchre-v0", opponents=tg.Population([lowest, "heuristic"]), episode="hand")
    info, done = env.reset(seed=0)[1], False
    while not done:
        *_, done, _, info = env.step(info["action_mask"].argmax())


def test_asked_directly_it_keeps_one_member_for_a_hand():
    used = []
    members = [lambda obs, mask, n=n: used.append(n) or mask.argmax(axis=1) for n in range(2)]
    agent, seen = tg.agent(tg.Population(members), "scrunch"), set()
    for seed in range(12):
        table = tg.Table(tg.Game("scrunch", episode="hand", schedule=(4,)), seed)
        used.clear()
        while not table.done:
            table.play(agent.act(table.view(0)) if table.seat == 0 else table.legal_actions()[0])
        seen.add(frozenset(used))
    assert seen == {frozenset([0]), frozenset([1])}


@pytest.mark.parametrize(
    "arguments",
    [
        ([],),
        ("heuristic",),
        (["random"], [1, 2]),
        (["random"], [-1]),
        (["random"], [0]),
        (["random"], [np.nan]),
        (["random"], ["1"]),
    ],
)
def test_bad_populations_are_refused(arguments):
    with pytest.raises(ValueError, match=r"member|weight"):
        tg.Population(*arguments)


class Watcher:
    """It notes the views that it is given, and plays as the heuristic does."""

    def __init__(self, game):
        self.heuristic, self.views = tg.agent("heuristic", game), []

    def act(self, view):
        self.views.append(view)
        return self.heuristic.act(view)


@pytest.mark.parametrize("options", [{}, pytest.param({"partner": "called_ace"}, marks=pytest.mark.exhaustive)])
def test_a_secret_partner_plays_the_seats_on_the_agents_side_and_is_told_nothing(options, tmp_path):
    game = tg.Game("sheepshead", episode="hand", **options)
    partner = Watcher(game)
    result = tg.evaluate(game, "heuristic", "heuristic", 8, partner=partner, record=tmp_path / "games.jsonl")
    assert result.mean == 0
    due = []
    for match in tg.read_records(tmp_path / "games.jsonl"):
        (hand,), own = match.hands, match.players.index("heuristic")
        table = tg.Table(game, deal=hand.deal)
        calls = len(hand.actions) - 30
        for move, action in enumerate(hand.actions):
            together = table.seat != own and (hand.points[table.seat] > 0) == (hand.points[own] > 0)
            if together and move >= calls and "pick" in hand.actions:
                due.append(table.view(table.seat).key)
            table.play(action)
    assert sorted(view.key for view in partner.views) == sorted(due) and due
    assert tg.evaluate(game, "heuristic", deals=500, partner=tg.Population(["random"])).mean < -0.1


def test_a_game_with_no_partners_takes_none():
    with pytest.raises(ValueError, match="no partners"):
        tg.evaluate("scrunch", "heuristic", partner="random")
