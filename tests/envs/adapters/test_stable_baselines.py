import gymnasium
import numpy as np
import pytest
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import trickgym as tg
from tests.envs.adapters.test_gymnasium import make
from tests.helpers import any_legal, each_game

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]


@each_game
def test_stable_baselines_own_checks(game):
    check_env(make(game, on_illegal="random"))


@each_game
def test_vec_env_matches_single_environments_and_reports_episodes(game):
    native, singles, chance = tg.sb3_vec_env(game, 3, seed=9), [make(game) for _ in range(3)], np.random.default_rng(0)
    assert np.array_equal(native.reset(), [env.reset(seed=9 + i)[0] for i, env in enumerate(singles)])
    returns, lengths, endings = np.zeros(3), np.zeros(3), 0
    for _ in range(120):
        actions = any_legal(np.stack(native.env_method("action_masks")), chance)
        observations, rewards, dones, infos = native.step(actions)
        for i, env in enumerate(singles):
            obs, reward, done, _, _ = env.step(actions[i])
            returns[i], lengths[i] = returns[i] + reward, lengths[i] + 1
            assert (rewards[i], dones[i]) == (pytest.approx(reward), done)
            if done:
                assert np.array_equal(infos[i]["terminal_observation"], obs) and not infos[i]["TimeLimit.truncated"]
                assert (infos[i]["episode"]["r"], infos[i]["episode"]["l"]) == (returns[i], lengths[i])
                obs, returns[i], lengths[i], endings = env.reset()[0], 0, 0, endings + 1
            assert np.array_equal(observations[i], obs)
    assert endings >= 3 and native.has_attr("action_masks") and not native.has_attr("cards")


def test_opponents_can_be_swapped_and_truncation_is_flagged():
    env = tg.sb3_vec_env("euchre", 1, opponents=lambda obs, mask: mask.argmax(1))
    env.reset()
    assert [env.step(np.array([24])) for _ in range(400)][-1][3][0]["TimeLimit.truncated"]
    env.set_opponents("heuristic")
    assert any(env.step(env.action_masks().argmax(1))[1][0] for _ in range(20))


def _single():
    import trickgym  # noqa: F401

    return gymnasium.make("trickgym/Sheepshead-v0", episode="hand")


def test_single_environments_train_in_subprocesses():
    env = SubprocVecEnv([_single] * 2)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1).learn(64)
    env.close()
    assert model.rollout_buffer.rewards.any()


def test_plain_maskable_ppo_stores_each_observation_with_its_own_mask():
    env = tg.sb3_vec_env("scrunch", 4, episode="hand")
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1).learn(128)
    buffer = model.rollout_buffer
    cards = buffer.action_masks[:, :52] > 0
    assert cards.any() and (buffer.observations[:, :52][cards] == 1).all()
    assert len(evaluate_policy(model, env, 8, return_episode_rewards=True)[0]) == 8


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (MaskablePPO, {}),
        (PPO, {}),
        (TRPO, {}),
        (ARS, {"zero_policy": False}),
        *[(q, {"buffer_size": 8}) for q in (DQN, QRDQN)],
    ],
)
def test_a_model_and_its_file_are_agents_held_to_the_mask(algorithm, settings, trickgym, tmp_path):
    model = algorithm("MlpPolicy", tg.sb3_vec_env("euchre", 1, on_illegal="random"), seed=0, **settings)
    model.save(tmp_path / "mine.zip")
    result = tg.evaluate("euchre", model, "random", 100)
    assert trickgym(f"eval euchre {tmp_path / 'mine.zip'} random --deals 100 --json").json()["mean"] == result.mean
    assert "other observations" in trickgym("eval scrunch", tmp_path / "mine.zip").mistake()
    table, bot = tg.Table("euchre"), tg.agent(model, "euchre")
    probabilities = bot.probabilities(table.view(table.seat))
    assert bot.act(table.view(table.seat)) == max(probabilities, key=probabilities.get)
    batch = tg.Batch("euchre", 50)
    obs = batch.reset().obs
    assert np.array_equal(bot.logits(batch.views()).argmax(1), model.predict(obs, deterministic=True)[0])

    (tmp_path / "mine.zip").rename(tmp_path / "policy.safetensors")
    assert "not a safetensors file" in trickgym("eval euchre", tmp_path).mistake()
    (tmp_path / "cut.zip").write_bytes((tmp_path / "policy.safetensors").read_bytes()[:999])
    assert "damaged" in trickgym("eval euchre", tmp_path / "cut.zip").mistake()


def test_the_recipe_bids_and_beats_random(trickgym, tmp_path):
    report = trickgym(
        "train euchre --algo sb3 --steps 150000 --threads 1 --set teacher=0.8 --json --out", tmp_path
    ).json()
    assert 0.1 < report["behaviour"]["call_rate"] < 0.45
    assert trickgym(f"eval euchre {tmp_path} random --deals 500 --json").json()["mean"] > 0.8
    assert "cannot resume" in trickgym("train euchre --algo sb3 --resume --out", tmp_path).mistake()


def test_a_recurrent_model_is_refused_by_name(tmp_path):
    model = RecurrentPPO("MlpLstmPolicy", tg.sb3_vec_env("euchre", 1), policy_kwargs={"lstm_hidden_size": 4})
    model.save(tmp_path / "mine.zip")
    for spec in (model, tmp_path / "mine.zip"):
        with pytest.raises(ValueError, match="RecurrentPPO"):
            tg.agent(spec, "euchre")


def test_a_model_learns_from_and_plays_by_its_normalised_observations(tmp_path):
    env = VecNormalize(tg.sb3_vec_env("scrunch", 4, episode="hand", dtype="float32"))
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(128)
    assert (model.rollout_buffer.observations % 1).any()

    def as_trained(obs, mask):
        return model.predict(env.normalize_obs(obs), action_masks=mask, deterministic=True)[0]

    model.save(path := tmp_path / "mine.zip")
    env.save(tmp_path / "statistics.pkl")
    for spec in (model, f"{path}:normalize={tmp_path / 'statistics.pkl'}"):
        assert np.array_equal(tg.simulate("scrunch", spec, 50), tg.simulate("scrunch", as_trained, 50))
    for without_statistics in (path, MaskablePPO.load(path)):
        with pytest.raises(ValueError, match="learned under VecNormalize"):
            tg.agent(without_statistics, "scrunch")


def test_videos_can_be_recorded_and_a_step_limit_is_not_an_ending():
    env = tg.sb3_vec_env("scrunch", 1, render_mode="rgb_array", max_episode_steps=2)
    env.reset()
    infos = [env.step(env.action_masks().argmax(1))[3][0] for _ in range(2)]
    assert env.metadata["render_fps"] == 1 and infos[0] == {} and infos[1]["TimeLimit.truncated"]


def test_vec_normalize_keeps_its_fractions_by_default():
    from stable_baselines3.common.vec_env import VecNormalize

    model = MaskablePPO("MlpPolicy", VecNormalize(tg.sb3_vec_env("euchre", 4)), n_steps=8, batch_size=32, n_epochs=1)
    stored = model.learn(32).rollout_buffer.observations
    assert (stored != stored.round()).mean() > 0.2
