import pickle
import subprocess
import sys

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import any_legal, each_game, each_name, expected_rewards, same
from trickgym.envs.tables.table import past_of


def run(batch, steps, first=None, **options):
    """Steps with each table's first legal action, or its last on odd steps."""
    step, seen = first or batch.reset(), []
    for n in range(steps):
        actions = step.mask.shape[1] - 1 - step.mask[:, ::-1].argmax(1) if n % 2 else step.mask.argmax(1)
        step = batch.step(actions, **options)
        seen.append(step)
    return seen


@each_game
@pytest.mark.parametrize("skip_forced", [False, True])
def test_first_table_plays_as_a_table_does_and_pays_its_score(game, skip_forced):
    chance = np.random.default_rng(0)
    for seed in range(4):
        batch, table = tg.Batch(game, 3, seed, skip_forced=skip_forced), tg.Table(game, seed)
        step, paid = batch.reset(), np.zeros(game.num_seats)
        while not table.done:
            assert step.seat[0] == table.seat and not step.done[0] and (step.mask.sum(1) > skip_forced).all()
            assert np.array_equal(step.obs[0], table.observe(table.seat))
            assert np.array_equal(batch.hidden()[0], table.hidden(table.seat))
            assert [game.actions[a] for a in np.flatnonzero(step.mask[0])] == table.legal_actions()
            actions, hands = any_legal(step.mask, chance), len(past_of(table))
            step = batch.step(actions, keep_final=True)
            table.play(actions[0])
            while skip_forced and len(table.legal_actions()) == 1:
                table.play(table.legal_actions()[0])
            paid += step.rewards[0]
            assert step.hand_over[0] == (len(past_of(table)) > hands)
        assert step.done[0] and game.decode(step.obs[0])["hands_played"] == 0
        assert np.array_equal(batch.final_observations()[0], [table.observe(s) for s in range(game.num_seats)])
        assert paid == pytest.approx(expected_rewards(game, table.past_hands, table.scores), abs=1e-4)


@each_name
def test_results_ignore_the_batch_size_and_the_threads(name):
    small, large, threaded = (run(tg.Batch(name, n, 3, threads), 60) for n, threads in ((5, 1), (4100, 1), (4100, 2)))
    assert all(same(a, [x[:5] for x in b]) and same(b, c) for a, b, c in zip(small, large, threaded, strict=True))


@each_name
def test_bad_actions_name_the_table_and_change_nothing(name):
    batch = tg.Batch(name, 8)
    step, untouched = batch.reset(), batch.copy()
    good = step.mask.argmax(1)

    def with_last(action):
        return [*good[:7], action]

    faults = {
        r"table 7: .*; legal: ": with_last(step.mask[7].argmin()),
        "table 7: action -1 is out of range": with_last(-1),
        "table 7: action 64 is out of range": with_last(64),
        f"table 7: action {2**40 + good[7]} is out of range": with_last(2**40 + good[7]),
        r"shape \(8,\).*not \(7,\)": good[:7],
        r"shape \(8,\).*not \(8, 1\)": good[:, None],
        r"shape \(8,\).*not \(\)": 3,
        r"shape \(8,\)": with_last([1, 2]),
        "integers, not float64": good.astype(float),
        "integers, not bool": good > 0,
    }
    for message, actions in faults.items():
        with pytest.raises(ValueError, match=message):
            batch.step(actions)
    assert same(batch.step(good.astype(np.uint8)), untouched.step(good))


@each_name
def test_copies_continue_identically_and_independently(name):
    batch = tg.Batch(name, 6, skip_forced=True)
    step = run(batch, 10)[-1]
    endings = [run(twin, 150, step)[-1] for twin in (batch.copy(), pickle.loads(pickle.dumps(batch)), batch)]
    assert same(endings[0], endings[2]) and same(endings[1], endings[2])


@each_name
def test_arrays_are_fresh_unless_out_is_given(name):
    fresh, reusing = tg.Batch(name, 4), tg.Batch(name, 4)
    steps, out = run(fresh, 50), reusing.reset()
    assert not any(np.shares_memory(a, b) for a in steps[0] for b in steps[1])
    assert run(reusing, 50, out, out=out)[-1] is out and same(out, steps[-1])
    for bad in (out._replace(obs=out.obs[:2]), out._replace(seat=out.seat.astype(np.int8)), tuple(out)):
        with pytest.raises(ValueError, match="out"):
            reusing.step(out.mask.argmax(1), out=bad)


def test_large_arrays_are_recycled_only_once_every_view_is_let_go():
    batch = tg.Batch("scrunch", 5000)
    step = batch.reset()
    row = step.obs[7:9][0]
    kept = row.copy()
    addresses = set()
    for _ in range(6):
        step = batch.step(step.mask.argmax(1))
        addresses.add(step.obs.ctypes.data)
    assert np.array_equal(row, kept) and len(addresses) == 2


def test_reset_moves_on_and_a_seed_starts_over():
    batch = tg.Batch("euchre", 4, seed=1)
    with pytest.raises(ValueError, match="reset"):
        batch.step([0] * 4)
    first = batch.reset()
    assert not same(first, batch.reset()) and same(first, batch.reset(seed=1))


def test_truncation_is_flagged():
    batch = tg.Batch("euchre", 1)
    batch.reset()
    steps = [batch.step([batch.game.actions.index("pass")]) for _ in range(1600)]
    assert [i for i, step in enumerate(steps) if step.done[0] and step.truncated[0]] == [1599]


@pytest.mark.parametrize("arguments", [{"tables": 0}, {"tables": 2**40}, {"threads": 0}, {"seed": -1}, {"seed": 0.5}])
def test_bad_sizes_are_refused(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        tg.Batch("euchre", **arguments)


def test_reset_forgets_an_illegal_action_that_was_not_waited_for():
    batch = tg.Batch("euchre", 4)
    batch.step(batch.reset().mask.argmin(1), wait=False)
    before = batch.reset()
    assert not np.array_equal(batch.step(before.mask.argmax(1)).obs, before.obs)


@pytest.mark.slow
def test_arrays_that_are_still_held_at_exit_are_not_recycled():
    program = """
import atexit
def last_step():
    before = step.obs.copy()
    batch.step(step.mask.argmax(1))
    print((step.obs == before).all())
atexit.register(last_step)  # before weakref's own, so that it runs after
import trickgym as tg
batch = tg.Batch("euchre", 1024)
step = batch.reset()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


@pytest.mark.slow
@pytest.mark.parametrize("field", ["mask", "rewards"])
def test_autograd_refuses_a_tensor_that_a_step_has_overwritten(field):
    torch = pytest.importorskip("torch")
    batch = tg.Batch("euchre", 4, device="cpu")
    step = batch.reset()
    loss = (torch.ones(1, requires_grad=True) * getattr(step, field)).sum()
    with pytest.raises(tg.IllegalAction):
        batch.step(step.mask.int().argmin(1), out=step)
    loss.backward(retain_graph=True)
    batch.step(step.mask.int().argmax(1), out=step)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_an_out_that_is_strided_or_read_only_is_refused():
    batch = tg.Batch("euchre", 4)
    step = batch.reset()
    frozen = step.seat.copy()
    frozen.flags.writeable = False
    for seat in (np.zeros(8, np.int64)[::2], frozen):
        with pytest.raises(ValueError, match=r"out\.seat must be a writable, contiguous"):
            batch.step(step.mask.argmax(1), out=step._replace(seat=seat))
