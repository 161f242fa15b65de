"""How long a new process waits for the compiler, by the clock."""

import os
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from trickgym.agents.specs import names_for
from trickgym.benchmarks.games import SUBJECTS
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game

_STEP = "batch = tg.Batch(game, 64); batch.step(batch.reset().mask.argmax(1))"
_TASKS = {
    "step": _STEP,
    "evaluate": "tg.evaluate(game, 'policy', 'heuristic', 8)",
    "learn": "tg.learn(game, steps=32768)",
    "expert": "table = tg.Table(game, 1); tg.agent('expert', game).act(table.view(table.seat))",
}
_VARIANT = """import trickgym as tg


class Variant(tg.Game({name!r}).rules):
    def score(self, seat):
        return super().score(seat) * {stake}
"""
WAITS = {
    "step": "a first Batch.step",
    "evaluate": "evaluate of policy against heuristic",
    "learn": "tg.learn for 32,768 steps",
    "expert": "one move of expert",
    "second_game": "a first step, after another game's",
    "edit": "a first step, after an edit to a variant's score",
}


def _seconds(python: Path, folder: Path, game: str, task: str) -> float:
    """`game` is a statement that sets that name. The folder holds the cache, and any variant."""
    program = f"import trickgym as tg\n{game}\n{task}"
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    began = time.perf_counter()
    done = subprocess.run([python, "-c", program], cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{python} cannot run {task}: {done.stderr.strip()[-200:]}")
    return time.perf_counter() - began


def _cold_and_warm(python: Path, folder: Path, game: Game, wait: str) -> tuple[float, float]:
    named = f"game = {game.name!r}"
    if wait == "second_game":
        first = next(name for name in reversed(SUBJECTS) if name != game.name)
        _seconds(python, folder, f"game = {first!r}", _STEP)
    elif wait == "edit":
        named = "from variant import Variant as game"
        (folder / "variant.py").write_text(_VARIANT.format(name=game.name, stake=2))
        _seconds(python, folder, named, _STEP)
        (folder / "variant.py").write_text(_VARIANT.format(name=game.name, stake=10))
    cold, *warm = (_seconds(python, folder, named, _TASKS.get(wait, _STEP)) for _ in range(3))
    return cold, min(warm)


def seconds(game: Game, pythons: dict[str, Path]) -> dict[str, float]:
    """For each wait: the time with a warm cache, and how much longer the first took. A Python's key is a prefix."""
    has_network = "policy" in names_for(game)
    is_possible = {"evaluate": has_network, "expert": has_network, "learn": find_spec("torch") is not None}
    figures: dict[str, float] = {}
    for wait in (wait for wait in WAITS if is_possible.get(wait, True)):
        for prefix, python in pythons.items():
            with tempfile.TemporaryDirectory() as folder:
                cold, warm = _cold_and_warm(python, Path(folder), game, wait)
            figures |= {f"{prefix}{wait}_wait": cold - warm, f"{prefix}{wait}_warm": warm}
    return figures
