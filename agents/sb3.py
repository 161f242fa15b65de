"""A Stable-Baselines3 model as an agent. Whatever the algorithm, it is held to the legal actions."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from trickgym.agents.base import FromFunction
from trickgym.envs.core.errors import InputError, require
from trickgym.envs.core.state import Array
from trickgym.envs.game import Game
from trickgym.envs.view import View

MODEL_FILE = "model.zip"


def is_model(spec: object) -> bool:
    return any(kind.__module__.startswith("stable_baselines3.") for kind in type(spec).__mro__)


class FromModel(FromFunction):
    """Plays its most likely legal action. It follows the model, so it changes if that trains on."""

    def __init__(self, game: Game, name: str, model: Any) -> None:
        super().__init__(game, name, self._best)
        self._policy = getattr(model, "policy", model)
        layout = getattr(self._policy.observation_space, "shape", None), getattr(self._policy.action_space, "n", None)
        if layout != ((game.observation_size,), len(game.actions)):
            raise InputError(f"{name} was trained on other observations or actions than those of {game!r}")

    @classmethod
    def load(cls, path: Path, game: Game) -> "FromModel":
        """Stable-Baselines3's files hold pickles, so this can run any code that the file's author chose."""
        try:
            with zipfile.ZipFile(path) as archive:
                whole = {"data", "policy.pth"} <= set(archive.namelist()) and archive.testzip() is None
        except (zipfile.BadZipFile, zlib.error):
            whole = False
        if not whole:
            raise InputError(f"{path} is damaged, or is not a Stable-Baselines3 model")
        data, weights, _ = require("stable_baselines3.common.save_util", "train").load_from_zip_file(path, device="cpu")
        policy = data["policy_class"](data["observation_space"], data["action_space"], float, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
        return cls(game, str(path), policy)

    def probabilities(self, view: View) -> dict[str, float]:
        self._check_view(view)
        legal = view.legal_actions()
        scores = self._scores(view.observe()[None])[0, [self.game.actions.index(name) for name in legal]]
        odds = np.exp(scores - scores.max())
        return dict(zip(legal, (odds / odds.sum()).tolist(), strict=True))

    def _scores(self, obs: Array) -> Array:
        policy = self._policy
        with require("torch", "train").no_grad():
            tensor = policy.obs_to_tensor(obs)[0]
            scores = (
                policy.q_net(tensor)
                if hasattr(policy, "q_net")
                else policy.get_distribution(tensor).distribution.logits
            )
        return np.asarray(scores.cpu().numpy())

    def _best(self, obs: Array, mask: Array) -> Array:
        return np.asarray(np.where(mask, self._scores(obs), -np.inf).argmax(axis=1))
