import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import trickgym as tg
from tests.helpers import any_legal, each_name, each_usual_game, expected_rewards, untrained


def env_id(game):
    return f"trickgym/{game.name.capitalize()}-v0"


def make(game, **more):
    return gymnasium.make(env_id(game), **game.options, **more)


def highest(obs, mask):
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(1)


@each_usual_game
def test_gymnasiums_own_checks(game):
    check_env(make(game, on_illegal="random").unwrapped)


@each_usual_game
@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("opponents", ["heuristic", highest])
def test_the_learner_sees_its_own_turns_and_is_paid_its_score(game, skip_forced, opponents):
    env, bot, chance = (
        make(game, skip_forced=skip_forced, opponents=opponents),
        tg.agent(opponents, game),
        np.random.default_rng(0),
    )
    seats = set()
    for seed in range(10):
        (obs, info), table, paid, done = env.reset(seed=seed), tg.Table(game, seed), 0, False
        seats.add(seat := info["seat"])
        while True:
            while not table.done and (table.seat != seat or (skip_forced and len(table.legal_actions()) == 1)):
                table.play(bot.act(table.view(table.seat)))
            assert np.array_equal(obs, table.observe(seat)) and info["score"] == table.scores[seat]
            assert info["action_mask"].any() and np.array_equal(info["action_mask"], env.unwrapped.action_masks())
            if done:
                break
            action = any_legal(info["action_mask"], chance)
            if not table.done:
                table.play(action)
            obs, reward, done, _, info = env.step(action)
            paid += reward
        assert table.done and paid == pytest.approx(expected_rewards(game, table.past_hands, table.scores)[seat])
    assert len(seats) > 1


def test_an_episode_that_ends_before_the_learners_turn_still_pays():
    env = make(tg.Game("euchre", episode="hand"))
    obs, info = next(start for seed in range(999) if (start := env.reset(seed=seed)) and env.unwrapped.table.done)
    scores, seat = env.unwrapped.table.scores, info["seat"]
    assert np.flatnonzero(info["action_mask"]).tolist() == [24]
    with pytest.raises(tg.IllegalAction, match="take action 24"):
        env.step(0)
    last, reward, terminated, _, _ = env.step(24)
    assert (reward, terminated) == (scores[seat] - scores[seat - 1], True) and reward and np.array_equal(obs, last)
    with pytest.raises(tg.IllegalAction, match="episode is over"):
        env.step(24)


def test_truncation_is_not_termination():
    env = make(tg.Game("euchre"), opponents=lambda obs, mask: mask.argmax(1))
    env.reset(seed=0)
    assert [env.step(24)[2:4] for _ in range(400)][-2:] == [(False, False), (False, True)]


@pytest.mark.parametrize("listed", [3, 4])
def test_each_seat_can_have_its_own_opponent(listed):
    def bidding(tricks):
        return lambda obs, mask: np.where(mask[:, 52 + tricks], 52 + tricks, mask.argmax(1))

    env = make(tg.Game("scrunch", hook=False), seat=2, opponents=[bidding(n) for n in range(1, listed + 1)])
    env.reset(seed=0)
    bids = env.unwrapped.game.decode(env.step(52)[0])["bids"]
    assert bids == ([0, 1, 2, 3] if listed == 3 else [0, 4, 1, 2])


@each_usual_game
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.slow
def test_vector_modes_match_single_environments(game, mode):
    opponents = ["random", highest, *["heuristic"] * (game.num_seats - 3)]
    arguments = {**game.options, "opponents": opponents, "on_illegal": "random", "skip_forced": game.num_seats > 4}
    native = gymnasium.make_vec(env_id(game), 4, autoreset_mode=mode, **arguments)
    singles = gymnasium.make_vec(env_id(game), 4, "sync", {"autoreset_mode": mode}, **arguments)
    chance, ours, endings = np.random.default_rng(0), native.reset(seed=5), 0
    assert data_equivalence(ours, singles.reset(seed=5)) and native.metadata["autoreset_mode"] is mode
    for _ in range(120):
        actions = np.where(chance.random(4) < 0.1, 0, any_legal(native.action_masks(), chance))
        ours = native.step(actions)
        assert data_equivalence(ours, singles.step(actions), exact=True)
        endings += (ended := ours[2] | ours[3]).sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            assert data_equivalence(*(env.reset(options={"reset_mask": ended}) for env in (native, singles)))
    assert endings >= 4


def test_the_action_after_a_terminal_step_is_ignored_and_others_are_all_checked_first():
    env = gymnasium.make_vec("trickgym/Scrunch-v0", 3, schedule=(2,))
    before = env.reset(seed=0)[1]["action_mask"]
    with pytest.raises(tg.IllegalAction, match=r"environment 2: .*legal: "):
        env.step([*before.argmax(1)[:2], 0])
    assert np.array_equal(env.action_masks(), before)
    assert [env.step(env.action_masks().argmax(1))[2].all() for _ in range(3)] == [False, False, True]
    assert not env.step(np.array([-7, 999, 0]))[2].any()


def test_vector_results_ignore_threads():
    def run(threads):
        env = gymnasium.make_vec("trickgym/Euchre-v0", 4200, threads=threads)
        env.reset(seed=0)
        return [env.step(env.action_masks().argmax(1))[:3] for _ in range(10)]

    assert data_equivalence(run(1), run(2))


@each_name
@pytest.mark.parametrize("vector", [False, True])
def test_environments_survive_copying_mid_hand(name, vector):
    game = tg.Game(name)
    opponents = [untrained(game), *["heuristic"] * (game.num_seats - 2)]
    env = gymnasium.make_vec(env_id(game), 2, opponents=opponents) if vector else make(game, opponents=opponents)

    def advance(twin, steps):
        return [twin.step(twin.unwrapped.action_masks().argmax(-1))[:3] for _ in range(steps)]

    env.reset(seed=0)
    advance(env, 2)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = advance(env, 12)
    del env, opponents
    assert all(data_equivalence(advance(twin, 12), expected) for twin in twins)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seat": 4}, "seat must be"),
        ({"opponents": ["random"] * 2}, "list of 3"),
        ({"opponents": "genius"}, "unknown agent"),
        ({"on_illegal": "ignore"}, "'raise', 'random'"),
        ({"trumps": 1}, "no option 'trumps'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("trickgym/Euchre-v0", **arguments)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("schedule", [(2,), (4,)])
def test_a_step_limit_truncates_as_gymnasiums_own_does(mode, schedule):
    arguments = {"max_episode_steps": 3, "schedule": schedule, "dtype": "float32"}
    native = gymnasium.make_vec("trickgym/Scrunch-v0", 4, autoreset_mode=mode, **arguments)
    singles = gymnasium.make_vec("trickgym/Scrunch-v0", 4, "sync", {"autoreset_mode": mode}, **arguments)
    assert data_equivalence(native.reset(seed=0), singles.reset(seed=0))
    for step in range(1, 10):
        actions = native.action_masks().argmax(1)
        ours = native.step(actions)
        assert data_equivalence(ours, singles.step(actions), exact=True)
        assert step > 3 or ours[3].tolist() == [step == 3] * 4
        if mode is AutoresetMode.DISABLED and ours[3].any():
            assert data_equivalence(native.reset(), singles.reset())


def test_every_adapter_gives_floats_on_request():
    def observations(dtype):
        single, vector = make(tg.Game("euchre"), dtype=dtype), gymnasium.make_vec("trickgym/Euchre-v0", 2, dtype=dtype)
        for env in (single, vector):
            yield env.observation_space, env.reset(seed=0)[0]
            yield env.observation_space, env.step(env.unwrapped.action_masks().argmax(-1))[0]
        env = tg.sb3_vec_env("euchre", 1, dtype=dtype, max_episode_steps=1)
        yield env.observation_space, env.reset()[0]
        obs, _, _, (info,) = env.step(env.action_masks().argmax(1))
        yield from ((env.observation_space, obs[0]), (env.observation_space, info["terminal_observation"]))
        aec, parallel = (pettingzoo.make(form, "trickgym/euchre-v0", dtype=dtype) for form in ("aec", "parallel"))
        aec.reset(seed=0)
        yield aec.observation_space("player_0")["observation"], aec.last()[0]["observation"]
        yield aec.state_space, aec.state()
        yield parallel.observation_space("player_0")["observation"], parallel.reset(0)[0]["player_0"]["observation"]

    for (space, floats), (_, bits) in zip(observations("float32"), observations(np.int8), strict=True):
        assert (space.dtype, floats.dtype, bits.dtype) == (np.float32, np.float32, np.int8)
        assert space.contains(floats) and np.array_equal(floats, bits)


def test_every_adapter_gives_floats_by_default_and_a_batch_does_not():
    single, vector = gymnasium.make("trickgym/Euchre-v0"), gymnasium.make_vec("trickgym/Euchre-v0", 2)
    turns, parallel = (pettingzoo.make(form, "trickgym/euchre-v0") for form in ("aec", "parallel"))
    turns.reset()
    shown = [single.reset()[0], vector.reset()[0], turns.last()[0]["observation"], turns.state()]
    shown += [parallel.reset()[0]["player_0"]["observation"], single.observation_space, vector.observation_space]
    assert {array.dtype for array in shown} == {np.dtype(np.float32)}
    assert tg.Batch("euchre", 2).reset().obs.dtype == np.int8
