"""Beginning a run from an agent."""

import contextlib
import os
from pathlib import Path
from typing import cast

import safetensors.torch

from trickgym.agents import specs
from trickgym.agents.base import WithProbabilities
from trickgym.agents.networks.checkpoint import MODULE_FILE
from trickgym.agents.networks.inputs import name_of, unwrapped
from trickgym.agents.networks.perceptron import OurNetwork
from trickgym.agents.networks.policy import Policy, feature_set_of, trained
from trickgym.agents.networks.weights import load_state
from trickgym.envs.support.errors import InputError
from trickgym.train.model import Model, Own
from trickgym.train.named import Named
from trickgym.train.settings import Settings


def _first_network(settings: Settings, named: Named) -> Policy:
    spec = settings.start
    game = settings.played()
    made_for = Policy.game_of(Path(spec)) if spec not in specs.NAMES and os.path.exists(spec) else game  # noqa: PTH110
    start = trained(named.agent("start", spec, made_for if made_for.name == game.name else game), "start")
    width = len(start.layers[0][1])
    depth = len(start.layers) - 1
    if (width, depth) != (settings.width, settings.depth):
        raise InputError(f"to start from {start.name}, set width = {width} and depth = {depth}")
    return start


def _modules_file(spec: str) -> Path | None:
    """The weights of a caller's module, if `spec` names them or their folder, and not a checkpoint."""
    path = Path(spec, MODULE_FILE) if os.path.isdir(spec) else Path(spec)  # noqa: PTH112
    if path.suffix != ".safetensors" or not os.path.isfile(path):  # noqa: PTH113
        return None
    with contextlib.suppress(safetensors.SafetensorError), safetensors.safe_open(path, "numpy") as file:
        if "trickgym" in (file.metadata() or {}):
            return None
    return path


def to_imitate(settings: Settings, named: Named) -> WithProbabilities:
    agent = named.agent("start", settings.start, settings.played())
    if not isinstance(agent, WithProbabilities):
        raise InputError(f"start must be a run of this module, or an agent with probabilities; not {agent.name}")
    if not settings.teacher:
        raise InputError(f"your module starts from {agent.name} by imitating it, so teacher must be above 0")
    return agent


def started(settings: Settings, own: Own, named: Named) -> tuple[Settings, Model, WithProbabilities | None]:
    """The settings to run with, the model, and any agent that it must imitate, since it cannot take its weights."""
    if own.network is None:
        start = _first_network(settings, named)
        read = ("further_features", "match_play")[: feature_set_of(start.game, start.layers)]
        settings = settings.model_copy(update=dict.fromkeys(read, True))
        model = Model(settings, own)
        cast(OurNetwork, model.policy).adopt(start.layers)
        return settings, model, None
    model = Model(settings, own)
    path = _modules_file(settings.start)
    if path is None:
        return settings, model, to_imitate(settings, named)
    try:
        load_state(unwrapped(model.policy), safetensors.torch.load_file(path))
    except (RuntimeError, safetensors.SafetensorError) as error:
        cause = str(error).splitlines()[-1].strip()
        raise InputError(f"{path} does not hold the weights of module {name_of(model.policy)}: {cause}") from None
    return settings, model, None
