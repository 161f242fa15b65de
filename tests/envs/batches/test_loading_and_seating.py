"""A batch that is loaded, sliced, seated or played out: each row behaves exactly as its own `Table` does."""

import copy
import pickle

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import any_legal, each_name, each_usual_game, expected_rewards, finish, positions, same


def facts(table):
    return table.deal, table.history, table.scores, table.done


def rewards_since(table, hands):
    """What the hands after the first `hands` paid."""
    if table.game.options["reward"] == "win" and not table.done:
        return np.zeros(table.game.num_seats)
    return expected_rewards(table.game, table.past_hands[hands:], table.scores)


def check_row(batch, step, row, table):
    assert step.seat[row] == table.seat and np.array_equal(step.obs[row], table.observe(table.seat))
    assert [batch.game.actions[a] for a in np.flatnonzero(step.mask[row])] == table.legal_actions()
    assert facts(batch.table(row)) == facts(table)


@each_usual_game
@pytest.mark.parametrize("restart", [True, False])
def test_each_loaded_row_goes_on_as_its_table_does(game, restart):
    tables, chance = list(positions(game, 40))[::8], np.random.default_rng(0)
    batch, live = tg.Batch.of(tables, restart), set(range(len(tables)))
    step = batch.current()
    assert len(batch) == len(tables) and not step.rewards.any() and not step.hand_over.any()
    for _ in range(60):
        seats = chance.integers(game.num_seats, size=len(tables))
        for row in live:
            check_row(batch, step, row, tables[row])
            assert np.array_equal(batch.observe(seats)[row], tables[row].observe(seats[row]))
        actions = np.where(step.mask.any(1), any_legal(step.mask, chance), -99)
        step = batch.step(actions)
        for row, table in enumerate(tables):
            if row not in live:
                assert restart or not (step.mask[row].any() or step.rewards[row].any() or step.hand_over[row])
                continue
            table.play(actions[row])
            ended = table.done or not table.history
            assert (step.hand_over[row], step.done[row]) == (ended, table.done)
            assert step.rewards[row] == pytest.approx(rewards_since(table, -1) if ended else 0, abs=1e-5)
            if table.done or (ended and not restart):
                live.remove(row)
                assert restart or (facts(batch.table(row)) == facts(table) and not step.mask[row].any())
    assert restart or not live


@each_usual_game
@pytest.mark.parametrize("skip_forced", [False, True])
def test_seated_agents_play_inside_the_step_and_every_reward_arrives(game, skip_forced):
    bot, chance = tg.agent("heuristic", game), np.random.default_rng(0)
    seats = [None, bot, *["heuristic"] * (game.num_seats - 2)]
    batch = tg.Batch(game, 3, 4, skip_forced=skip_forced, seats=seats)
    step, paid, ended = batch.reset(), np.zeros(game.num_seats), 0
    table = tg.Table(game, 4)
    while not ended:
        while not table.done and (table.seat != 0 or (skip_forced and len(table.legal_actions()) == 1)):
            table.play(bot.act(table.view(table.seat)))
        assert not step.seat.any() and step.mask.any(1).all()
        actions = any_legal(step.mask, chance)
        if not table.done:
            check_row(batch, step, 0, table)
            table.play(actions[0])
        step = batch.step(actions, keep_final=True)
        paid, ended = paid + step.rewards[0], step.done[0]
    while not table.done:
        table.play(bot.act(table.view(table.seat)))
    assert paid == pytest.approx(rewards_since(table, 0), abs=1e-4)
    assert np.array_equal(batch.final_observations()[0, 1], table.observe(1))


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_a_hand_that_ends_before_the_callers_turn_is_paid_by_a_step_of_its_own(episode):
    game = tg.Game("euchre", episode=episode)
    batch, bot = tg.Batch(game, 2000, seats=[None, *["heuristic"] * 3]), tg.agent("heuristic", game)
    step, first = batch.reset(), tg.simulate(game, bot, 2000)
    idle = np.flatnonzero(step.obs[:, game.fields["phase"].start])
    assert len(idle) > 10 and not step.rewards.any() and (step.mask[idle].nonzero()[1] == 24).all()
    assert batch.table(idle[0]).past_hands[0].points == first[idle[0]].tolist()
    with pytest.raises(tg.IllegalAction, match="take action 24"):
        batch[idle].step([0] * len(idle))
    step = batch[idle].step(bot.act(batch.views())[idle])
    assert step.hand_over.all() and step.done.all() == (episode == "hand")
    assert episode == "match" or np.array_equal(step.rewards, (first - np.roll(first, 1, axis=1))[idle])


@each_name
def test_python_and_compiled_seats_give_the_same_steps_on_any_threads(name):
    class InPython:
        act_many = staticmethod(tg.agent("heuristic", name).act)

    def run(bot, threads):
        seats = [None, bot, "random", None, bot][: tg.Game(name).num_seats]
        batch = tg.Batch(tg.Game(name, episode="hand"), 4100, threads=threads, seats=seats)
        steps = [batch.reset()]
        return steps + [batch.step(batch.current().mask.argmax(1)) for _ in range(12)]

    assert all(map(same, run("heuristic", 1), run(InPython(), 2)))


@each_name
def test_rows_are_copied_out_and_in(name):
    batch, twin = tg.Batch(name, 6, skip_forced=True), tg.Batch(name, 3, seed=1)
    step, other = batch.reset(), twin.reset()
    for rows in (slice(1, None, 2), [4, 4, -1], step.seat == step.seat[0], np.array([2], np.uint8), []):
        assert same(batch[rows].current(), [array[rows] for array in step]) and batch[rows].skip_forced
    batch[[0, 0]].step(step.mask[[0, 0]].argmax(1))
    assert same(batch.current(), step) and len(list(batch)) == 6
    batch[[5, 0, 2]] = twin
    batch[:2] = batch[[1, 0]]
    twin.step(other.mask.argmax(1))
    assert np.array_equal(batch.current().obs, [step.obs[1], other.obs[1], other.obs[2], *step.obs[3:5], other.obs[0]])


def test_a_table_that_is_put_in_goes_on_under_the_batchs_settings():
    game = tg.Game("scrunch", schedule=(1,))
    done, batch = finish(tg.Table(game)), tg.Batch(game, 2, seats=[None, *["heuristic"] * 3])
    batch.reset()
    stopped = tg.Batch.of([done, tg.Table(game, 1)], restart=False)
    assert stopped.current().mask.any(1).tolist() == [False, True] and facts(stopped.table(0)) == facts(done)
    batch[:] = stopped
    step, again = batch.current(), tg.Batch.of([done]).table(0)
    assert step.mask.any(1).all() and not step.seat.any() and batch.table(0).deal == again.deal != done.deal


@each_name
def test_a_seated_or_stopping_batch_survives_copying(name):
    batch = tg.Batch(name, 5, seats=[None, *["random"] * (tg.Game(name).num_seats - 1)], restart=False)
    batch.reset()
    twins = [copy.copy(batch), copy.deepcopy(batch), pickle.loads(pickle.dumps(batch)), batch]
    for _ in range(15):
        steps = [twin.step(twin.current().mask.argmax(1)) for twin in twins]
        assert all(same(step, steps[-1]) for step in steps)
    assert not steps[0].mask.any()


@each_usual_game
def test_play_out_gives_the_margins_of_the_hands_in_progress(game):
    tables, bot = list(positions(game, 20)), tg.agent("heuristic", game)
    batch = tg.Batch.of(tables)
    before, margins = batch.current(), batch.play_out("heuristic")
    for table, margin in zip(tables, margins, strict=True):
        table.play(bot.act(table.view(table.seat)))
        while table.history and not table.done:
            table.play(bot.act(table.view(table.seat)))
        expected = expected_rewards(game.replace(reward="margin"), table.past_hands[-1:], None)
        assert margin == pytest.approx(expected, abs=1e-5)
    assert same(batch.current(), before)


def test_play_out_follows_its_seed_and_gives_each_row_its_own_luck():
    batch = tg.Batch.of([tg.Table("scrunch")] * 50)
    margins = batch.play_out(["random", "heuristic", "random", "random"], seed=1)
    assert len(np.unique(margins, axis=0)) > 5 and np.allclose(margins.sum(1), 0, atol=1e-4)
    assert np.array_equal(batch.play_out(seed=1), batch.play_out(seed=1))
    assert not np.array_equal(batch.play_out(seed=1), batch.play_out(seed=2))


def test_bad_input_is_named_and_changes_no_table():
    def meddler(obs, mask):
        return batch.current().mask.argmax(1) if meddling else np.full(len(obs), wrong) if wrong else mask.argmax(1)

    wrong = meddling = 0
    batch, table = tg.Batch("scrunch", 4, seats=[None, "random", "random", meddler]), tg.Table("scrunch")
    before, other = batch.reset(), tg.Batch.of([table] * 2)
    hookless = tg.Table(tg.Game("scrunch", hook=False))
    for mistake, cause in (
        (lambda: tg.Batch.of([table, tg.Table("euchre")]), "of one game: row 1"),
        (lambda: tg.Batch.of([table, hookless]), "hook=False"),
        (lambda: tg.Batch.of([table.view(0)]), "takes Tables"),
        (lambda: tg.Batch.of([]), "number of tables"),
        (lambda: tg.Batch("euchre", seats=[None]), "each of 4 seats"),
        (lambda: tg.Batch("euchre", seats=["random"] * 4), "at least one seat"),
        (lambda: tg.Batch("euchre", 2)[:1], "reset"),
        (lambda: batch.table(4), "row 4 is out of range"),
        (lambda: batch[[0, -5]], "row -5 is out of range"),
        (lambda: batch[np.ones(3, bool)], r"shape \(4,\)"),
        (lambda: batch[[0.5]], "whole numbers"),
        (lambda: batch.observe([0, 1]), "or 4 of them"),
        (lambda: batch.observe([0, 1, 2, 4]), "seat must be"),
        (lambda: batch.__setitem__([0, 4], other), "out of range"),
        (lambda: batch.__setitem__([0], other), "2 tables in 1 rows"),
        (lambda: batch.__setitem__([0], tg.Batch.of([hookless])), "hook=False"),
        (lambda: batch.__setitem__([0], table), "only a Batch"),
        (lambda: batch.play_out(["random"]), "a list of 4"),
        (lambda: batch.views().worlds(2**23), "more than the 16,777,216"),
        (lambda: table.view(0).worlds(0), "worlds must be"),
    ):
        with pytest.raises(ValueError, match=cause):
            mistake()
    for wrong, meddling, cause in ((99, 0, "agent meddler, row 0: action 99"), (0, 1, "cannot use the batch")):  # noqa: B007
        with pytest.raises(ValueError, match=cause):
            batch.step(before.mask.argmax(1))
        assert same(batch.current(), before)
