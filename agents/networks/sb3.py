"""A Stable-Baselines3 model as an agent. Whatever the algorithm, it is held to the legal actions."""

import io
import json
import pickle
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from trickgym.agents.networks.inference import MOST_LAYERS, MOST_WIDTH
from trickgym.agents.networks.module import in_eval_mode
from trickgym.agents.supplied import FromLogits
from trickgym.agents.trust import check_may_run
from trickgym.envs.batches.views import Views, feature_numbers, lent
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, file_path, require
from trickgym.envs.tables.game import Game

MODEL_FILE = "model.zip"


def is_model(spec: object) -> bool:
    return any(kind.__module__.startswith("stable_baselines3.") for kind in type(spec).__mro__)


def _was_normalised(saved: Mapping[str, Any]) -> bool:
    """From a model's attributes: whether the last observations that it learned from had been rescaled."""
    seen = saved.get("_last_obs")
    original = saved.get("_last_original_obs")
    return seen is not None and original is not None and not np.array_equal(seen, original)


def _check_kind(name: str, policy_class: type) -> None:
    if any(kind.__name__.startswith("Recurrent") for kind in policy_class.__mro__):
        raise InputError(f"{name} is a RecurrentPPO model, which cannot be an agent: it needs each episode's past")


def _parts_of(path: Path) -> tuple[bytes, bytes]:
    """A saved model's description, and its policy's weights."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None:
                return archive.read("data"), archive.read("policy.pth")
    except (zipfile.BadZipFile, zlib.error, KeyError):
        pass
    raise InputError(f"{path} is damaged, or is not a Stable-Baselines3 model")


def recipes_network(sizes: Sequence[int]) -> dict[str, Any]:
    """The `policy_kwargs` of `trickgym train --algo sb3`."""
    return {"net_arch": list(sizes), "activation_fn": require("torch", "train").nn.ReLU}


def _recipes_sizes(description: bytes) -> list[int] | None:
    """The hidden layers, if the recipe could have made this model. Beside each pickle the file says what it holds."""
    try:
        data = json.loads(description)
        given = {name: value for name, value in data["policy_kwargs"].items() if not name.startswith(":")}
        sizes = given.pop("net_arch")
        is_plain = given == {"activation_fn": str(recipes_network([])["activation_fn"])}
        is_plain &= data["policy_class"]["__module__"] == "sb3_contrib.common.maskable.policies"
        is_plain &= data["_last_original_obs"] is None
        fits = len(sizes) < MOST_LAYERS and all(size in range(1, MOST_WIDTH + 1) for size in sizes)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return list(map(int, sizes)) if is_plain and fits else None


def _shapes(game: Game) -> list[tuple[int]]:
    """Of the observation, and of the features. They always differ, so a model's own tells which it learned from."""
    return [(game.observation_size,), (game.feature_size,)]


def _load_statistics(path: str, game: Game) -> Any:
    """What `VecNormalize.save` wrote, which is a pickle."""
    try:
        statistics = pickle.loads(file_path("normalize", path).read_bytes())
    except (pickle.UnpicklingError, EOFError):
        statistics = None
    if not hasattr(statistics, "normalize_obs") or statistics.observation_space.shape not in _shapes(game):
        raise InputError(f"{path} does not hold VecNormalize's statistics for {game!r}")
    return statistics


class FromModel(FromLogits, keeps={"player": "_policy", "statistics": "_statistics"}):
    """It follows the model, so it changes if that trains on."""

    def __init__(self, game: Game, name: str, model: Any, statistics: Any = None) -> None:
        super().__init__(game, name, 0, 0)
        self._policy = policy = getattr(model, "policy", model)
        _check_kind(name, type(policy))
        if not any(hasattr(policy, part) for part in ("q_net", "quantile_net", "action_net")):
            raise InputError(
                f"{name} cannot be an agent: give a model of A2C, ARS, DQN, PPO, MaskablePPO, QRDQN or TRPO"
            )
        shape = getattr(policy.observation_space, "shape", None)
        if shape not in _shapes(game) or getattr(policy.action_space, "n", None) != len(game.actions):
            raise InputError(f"{name} was trained on other observations or actions than those of {game!r}")
        # The model's `VecNormalize`, if it has one.
        self._statistics = statistics if policy is model else model.get_vec_normalize_env()
        if self._statistics is not None and self._statistics.observation_space.shape != shape:
            raise InputError(f"{name} and its statistics were not made from the same observations")
        if self._statistics is None and _was_normalised(vars(model)):
            raise InputError(f"{name} learned under VecNormalize: load it with env=VecNormalize.load(...)")

    @classmethod
    def load(cls, path: Path, game: Game, normalize: str = "") -> "FromModel":
        """Stable-Baselines3's files hold pickles, so this can run any code that the file's author chose."""
        check_may_run(str(path))
        _parts_of(path)
        data, weights, _ = require("stable_baselines3.common.save_util", "train").load_from_zip_file(path, device="cpu")
        kind = data["policy_class"]
        _check_kind(str(path), kind)
        if _was_normalised(data) and not normalize:
            raise InputError(f"{path} learned under VecNormalize: name its statistics, as in {path}:normalize=FILE.pkl")
        schedule = [] if any(base.__name__ == "ARSPolicy" for base in kind.__mro__) else [float]
        policy = kind(data["observation_space"], data["action_space"], *schedule, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
        return cls(game, str(path), policy, _load_statistics(normalize, game) if normalize else None)

    @classmethod
    def of_run(cls, folder: Path, game: Game) -> "FromModel":
        """From a folder of `trickgym train --algo sb3`. Its network is known, so only its weights are read."""
        path = folder / MODEL_FILE
        description, weights = _parts_of(path)
        sizes = _recipes_sizes(description)
        if sizes is None:
            raise InputError(f"{folder} is not the folder of a run; to run the pickles in {path}, name that file")
        kind = require("sb3_contrib.common.maskable.policies", "train").MaskableActorCriticPolicy
        try:
            tensors = require("torch", "train").load(io.BytesIO(weights), "cpu", weights_only=True)
            features = tensors["mlp_extractor.policy_net.0.weight"].shape[1] == game.feature_size
            observations = spaces.Box(0, 1, _shapes(game)[features])
            policy = kind(observations, spaces.Discrete(len(game.actions)), float, **recipes_network(sizes))
            policy.load_state_dict(tensors)
        except (RuntimeError, TypeError, LookupError, AttributeError, EOFError, pickle.UnpicklingError):
            raise InputError(f"{path} was trained on other observations or actions than those of {game!r}") from None
        return cls(game, str(path), policy)

    def logits(self, views: Views) -> Array:
        policy = self._policy
        features = policy.observation_space.shape == (self.game.feature_size,)
        obs = lent(views, features).obs
        with in_eval_mode(policy), require("torch", "train").no_grad():
            tensor = policy.obs_to_tensor(obs if self._statistics is None else self._statistics.normalize_obs(obs))[0]
            if hasattr(policy, "q_net"):
                scores = policy.q_net(tensor)
            elif hasattr(policy, "quantile_net"):
                scores = policy.quantile_net(tensor).mean(dim=1)
            elif hasattr(policy, "get_distribution"):
                scores = policy.get_distribution(tensor).distribution.logits
            else:
                scores = policy.action_net(policy.extract_features(tensor, policy.features_extractor))
        array: Array = scores.cpu().numpy()
        return np.take_along_axis(array, feature_numbers(views), 1) if features else array
