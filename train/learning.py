"""Training from Python. Only a call imports torch."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from trickgym.agents.networks.checkpoint import RESUME_FILE
from trickgym.agents.networks.module import is_module
from trickgym.envs.games import give_its_name
from trickgym.envs.records.reading import FileName
from trickgym.envs.support.errors import InputError, file_path, flag, needing, show
from trickgym.envs.tables.game import Game, GameSpec, as_game


def learn(
    game: GameSpec,
    out: FileName | None = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
    network: Callable[[Game], Any] | None = None,
    *,
    critic_network: Callable[[Game], Any] | None = None,
    loss: Callable[[Any, Any], Any] | None = None,
    resume: bool = False,
    **settings: Any,
) -> Any:
    """Train a player with the settings of `trickgym train`, and return it. Of several ranks, only the first has one.

    `out` names the run's folder; without it, only a run that is cut short is kept. `callback(figures)` is called
    after each round, and returns False to stop. `network(game)` builds your own torch module, and
    `critic_network(game)` your own critic. `loss(batch, output)` gives a scalar to add to each stage's own loss.
    """
    for name, function in (("callback", callback), ("network", network), ("critic_network", critic_network)):
        if function is not None and (not callable(function) or is_module(function)):
            raise InputError(f"{name} must be a function, not {show(function)}")
    if loss is not None and not callable(loss):
        raise InputError(f"loss must be a function, not {show(loss)}")
    if flag("resume", resume) and out is None:
        raise InputError("resume needs out, the folder of the run to continue")
    if "minutes" in settings and settings.setdefault("steps", 0):
        raise InputError("give minutes or steps, not both")
    rules = settings.pop("rules", {})
    if not isinstance(rules, Mapping) or not all(isinstance(name, str) for name in rules):
        raise InputError(f"rules must be a mapping of options, not {show(rules)}")
    given = game.options if isinstance(game, Game) else {}
    game = as_game(game)
    give_its_name(game.rules)  # a run's settings hold only that
    values = {"game": game.name, "rules": {**given, **rules}}
    with needing("train"):
        from trickgym.train import run
        from trickgym.train.model import Own
    folder = Path(tempfile.mkdtemp(prefix="trickgym-run-")) if out is None else file_path("out", out)
    try:
        outcome = run.train(values | settings, folder, resume, callback, Own(network, critic_network, loss))
    except BaseException:
        if out is None and (folder / RESUME_FILE).exists():
            print(f"The run was cut short. It is saved in {folder} for learn(out=..., resume=True).", file=sys.stderr)
        elif out is None:
            shutil.rmtree(folder)
        raise
    if out is None:
        shutil.rmtree(folder)
    return outcome.agent if outcome else None
