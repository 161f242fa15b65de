"""Nothing that a caller can assign, copy or do from a second thread reaches a kernel unchecked."""

import copy
import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pettingzoo
import pytest

import trickgym as tg
from tests.helpers import untrained

TRUSTED = {
    "Batch": (lambda: tg.Batch("euchre", 8), "game tables device"),
    "Table": (lambda: tg.Table("euchre"), "game seat"),
    "View": (lambda: tg.Table("euchre").view(0), "game seat"),
    "Match": (lambda: tg.Match(tg.Game("euchre")), "game"),
    "heuristic": (lambda: tg.agent("heuristic", "euchre"), "game"),
    "policy": (lambda: tg.agent("policy", "euchre"), "game layers"),
    "search": (lambda: tg.agent("search", "euchre"), "game"),
    "aec": (lambda: pettingzoo.make("aec", "trickgym/euchre-v0"), "game"),
    "single": (lambda: gymnasium.make("trickgym/Euchre-v0").unwrapped, "game"),
    "vector": (lambda: gymnasium.make_vec("trickgym/Euchre-v0", 2), "game num_envs"),
    "sb3": (lambda: tg.sb3_vec_env("euchre", 2), "game num_envs"),
}


@pytest.mark.parametrize("kind", TRUSTED)
def test_what_kernels_trust_is_read_only(kind):
    thing = TRUSTED[kind][0]()
    for name in TRUSTED[kind][1].split():
        before = getattr(thing, name)
        with pytest.raises(AttributeError):
            setattr(thing, name, tg.Game("scrunch") if name == "game" else 10**6)
        with pytest.raises(AttributeError):
            delattr(thing, name)
        assert getattr(thing, name) is before


def test_a_batchs_other_settings_can_change_and_are_checked():
    batch = tg.Batch("euchre", 8)
    batch.threads, batch.skip_forced = 2, 1
    step = batch.step(batch.reset().mask.argmax(1))
    with pytest.raises(ValueError, match="threads"):
        batch.threads = 0
    assert (batch.threads, batch.skip_forced) == (2, True) and (step.mask.sum(1) > 1).all()


def test_a_view_cannot_be_made_around_other_memory_and_no_table_is_rendered_from_beyond_the_last():
    with pytest.raises(ValueError, match=r"table\.view"):
        tg.View(tg.Game("scrunch"), np.zeros(1), 0)
    env = tg.sb3_vec_env("euchre", 2, render_mode="ansi")
    env.reset()
    assert env.env_method("render", indices=[-1]) == env.env_method("render", indices=[1])
    with pytest.raises(ValueError, match="index"):
        env.env_method("render", indices=[2])


def test_a_users_own_agent_may_still_set_its_game():
    class Mine(tg.Agent):
        def __init__(self):
            self.game = self.name = None
            self.game, self.name = tg.Game("euchre"), "mine"

        def act(self, view):
            return view.legal_actions()[-1]

    assert tg.simulate("euchre", Mine(), 3).any()


def test_a_shallow_copy_has_its_own_tables():
    batch = tg.Batch("euchre", 4)
    actions = batch.reset().mask.argmax(1)
    twin = copy.copy(batch)
    assert np.array_equal(batch.step(actions).obs, twin.step(actions).obs)

    for env in (gymnasium.make_vec("trickgym/Scrunch-v0", 2), tg.sb3_vec_env("scrunch", 2)):
        env.reset()
        twin, actions = copy.copy(env), env.action_masks().argmax(1)
        assert np.array_equal(env.step(actions)[0], twin.step(actions)[0])

    env = pettingzoo.make("aec", "trickgym/euchre-v0")
    env.reset(seed=0)
    copy.copy(env).step("pass")
    assert env.table.history == []


@pytest.fixture
def eager_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def both_at_once(work):
    """How many of two threads did `work` without being refused."""
    barrier = threading.Barrier(2)

    def attempt(_):
        barrier.wait()
        try:
            work()
        except ValueError:
            return 0
        return 1

    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(attempt, range(2)))


def test_of_two_threads_that_make_the_same_moves_one_is_refused(eager_threads):
    game, tables = tg.Game("scrunch", schedule=(10,)), 30_000
    batch, alone = tg.Batch(game, tables), tg.Batch(game, tables)
    step, _ = alone.reset(), batch.reset()
    for move in range(24):
        actions = step.mask.argmax(1)
        step = alone.step(actions)
        if move < 4:
            batch.step(actions)
        else:
            assert both_at_once(lambda: batch.step(actions)) == 1  # noqa: B023
    assert np.array_equal(batch.hidden(), alone.hidden())

    env = gymnasium.make_vec("trickgym/Scrunch-v0", 3000, schedule=(10,))
    env.step(env.reset(seed=0)[1]["action_mask"].argmax(1))
    for _ in range(8):
        actions = env.action_masks().argmax(1)
        assert both_at_once(lambda: env.step(actions)) == 1  # noqa: B023


def test_actions_are_read_once():
    batch, twin = tg.Batch("euchre", 64), tg.Batch("euchre", 64)
    out, _ = batch.reset(), twin.reset()
    inside = out.obs.reshape(-1)[: 64 * 8].view(np.int64)  # overwritten as the first table is observed
    inside[:] = 24
    assert np.array_equal(batch.step(inside, out=out).obs, twin.step([24] * 64).obs)


def test_opponents_can_be_replaced_while_another_thread_steps(eager_threads):
    game = tg.Game("euchre", episode="hand")
    env = gymnasium.make_vec("trickgym/Euchre-v0", 2000, episode="hand", opponents=untrained(game, width=512))
    env.reset(seed=0)
    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(lambda: [env.step(env.action_masks().argmax(1))[2].sum() for _ in range(8)])
        while not stepping.done():
            env.set_opponents(untrained(game, width=256))
            gc.collect(0)
    assert sum(stepping.result()) > 0


def test_a_step_in_which_an_opponent_fails_moves_no_table():
    def opponent(obs, mask):
        calls.append(len(obs))
        return mask.argmin(1) if len(calls) == fail_at else mask.argmax(1)

    calls, fail_at = [], None
    env, twin = (gymnasium.make_vec("trickgym/Scrunch-v0", 3, opponents=opponent) for _ in range(2))
    actions, _ = env.reset(seed=0)[1]["action_mask"].argmax(1), twin.reset(seed=0)
    fail_at = len(calls) + 2
    with pytest.raises(tg.IllegalAction, match="agent opponent"):
        env.step(actions)
    assert np.array_equal(env.step(actions)[0], twin.step(actions)[0])
