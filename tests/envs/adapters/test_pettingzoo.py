import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, render_test, seed_test, state_test

import trickgym as tg
from tests.helpers import each_name, each_usual_game, expected_rewards, random_move, twins

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")


def make(game, form="aec", **more):
    return pettingzoo.make(form, f"trickgym/{game.name}-v0", **game.options, **more)


@each_usual_game
def test_pettingzoos_own_checks(game):
    api_test(make(game), num_cycles=100)
    seed_test(lambda: make(game), num_cycles=30)
    parallel_api_test(make(game, "parallel"), num_cycles=200)
    parallel_seed_test(lambda: make(game, "parallel", on_illegal="random"), num_cycles=30)
    state_test(make(game, on_illegal="random"), make(game, "parallel"))
    render_test(lambda render_mode: make(game, render_mode=render_mode))


@each_usual_game
def test_parallel_form_pays_each_seat_its_score_and_ignores_idle_seats(game):
    env, chance = make(game, "parallel"), random.Random(0)
    for seed in range(6):
        (observations, infos), table = env.reset(seed=seed), tg.Table(game, seed)
        paid = np.zeros(game.num_seats)
        while env.agents:
            for seat, agent in enumerate(env.agents):
                assert np.array_equal(observations[agent]["observation"], table.observe(seat))
                assert infos[agent] == {"to_act": seat == table.seat} and observations[agent]["action_mask"].any()
            assert np.array_equal(env.state(), [*table.observe(0), *table.hidden(0)])
            action = random_move(table, chance)
            with pytest.raises(tg.IllegalAction, match="given no action"):
                env.step({})
            observations, rewards, ended, _, infos = env.step(
                dict.fromkeys(env.agents, -5) | {f"player_{table.seat}": action}
            )
            table.play(action)
            paid += list(rewards.values())
        assert table.done and all(ended.values())
        assert paid == pytest.approx(expected_rewards(game, table.past_hands, table.scores))


@each_name
@pytest.mark.parametrize("form", ["aec", "parallel"])
def test_environments_survive_copying_mid_hand(name, form):
    def advance(env, moves):
        for _ in range(moves):
            action = env.table.legal_actions()[-1]
            env.step(action if form == "aec" else dict.fromkeys(env.agents, action))
        return str(env.table)

    env = make(tg.Game(name), form)
    env.reset(seed=1)
    advance(env, 7)
    assert len({advance(twin, 40) for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env)}) == 1


@each_usual_game
def test_each_seats_rewards_from_last_sum_to_its_score(game):
    env, chance = make(game), random.Random(0)
    for seed in range(12):
        env.reset(seed=seed)
        table, paid = tg.Table(game, seed), dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            obs, reward, terminated, truncated, _ = env.last()
            paid[agent] += reward
            assert terminated is table.done and truncated is False and obs["action_mask"].dtype == np.int8
            assert np.array_equal(obs["observation"], table.observe(int(agent[-1])))
            if terminated:
                env.step(None)
                continue
            assert agent == f"player_{table.seat}"
            action = random_move(table, chance)
            table.play(action)
            env.step(game.actions.index(action))
        assert list(paid.values()) == pytest.approx(expected_rewards(game, table.past_hands, table.scores))


@each_name
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_observations_and_infos_show_no_hidden_card(name, mode):
    env, pictures = make(tg.Game(name), render_mode=mode), set()
    env.reset()

    def shown(table):
        env._table, agent = table, f"player_{table.seat}"
        env._derive()
        pictures.add(picture := np.asarray(env.render()).tobytes())
        return picture, {key: value.tolist() for key, value in env.observe(agent).items()}, env.infos[agent]

    for table, seat, twin in twins(tg.Game(name), 60):
        if seat == table.seat:
            assert shown(table) == shown(twin)
            assert not env.observe(f"player_{seat - 1 if seat else 1}")["action_mask"].any()
    assert len(pictures) > 25


@each_name
def test_human_rendering_prints_each_move_and_show_all_shows_every_hand(name, capsys):
    env = make(tg.Game(name), render_mode="human", show_all=True)
    env.reset(seed=0)
    printed = capsys.readouterr().out
    assert all(card in printed for hand in env.table.deal["hands"] for card in hand)
    env.step(env.table.legal_actions()[0])
    assert "calls" in capsys.readouterr().out


@each_name
def test_illegal_actions_raise_and_change_nothing_unless_replacement_is_asked_for(name):
    strict, lenient = make(tg.Game(name)), make(tg.Game(name), on_illegal="random")
    with pytest.raises(ValueError, match="reset"):
        strict.step(0)
    for env in (strict, lenient):
        env.reset(seed=0)
        for action in (-1, 99, 0.5, None):
            with pytest.raises(tg.IllegalAction):
                env.step(action)
    agent = strict.agent_selection
    with pytest.raises(tg.IllegalAction, match="legal: "):
        strict.step(0)
    assert strict.table.history == [] and strict.agent_selection == agent
    lenient.step(0)
    assert lenient.infos[agent] == {"illegal_action": 1} and lenient.table.history[0] in strict.table.legal_actions()


def test_max_cycles_truncates_and_then_no_move_is_taken():
    env = make(tg.Game("scrunch"), max_cycles=3)
    env.reset(seed=0)
    for _ in env.agent_iter():
        env.step(None if env.last()[3] else env.table.legal_actions()[0])
    assert len(env.table.history) == 12
    with pytest.raises(tg.IllegalAction, match="episode is over"):
        env.step(0)


def test_unseeded_resets_follow_a_seeded_one():
    def deals():
        env = make(tg.Game("euchre"))
        return [(env.reset(seed=seed), env.table.deal)[1] for seed in (3, None, None)]

    first = deals()
    assert first == deals() and first[0] != first[1] != first[2]
