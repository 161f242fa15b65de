"""The compile cache, and processes. Each program here runs on its own copy of the package."""

import errno
import multiprocessing
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import NAMES, ROOT
from trickgym.envs.core.state import State
from trickgym.envs.jit import target
from trickgym.envs.jit.compile import Entry

pytestmark = pytest.mark.slow

LINKED = ("envs", "agents", "train", "benchmarks", "seeds")
PROGRAM = """
import sys
import trickgym as tg
assert tg.__file__.startswith(sys.argv[1])
totals = [int(abs(tg.simulate(name, "random", 500)).sum()) for name in sys.argv[2:]]
print((totals, "numba" in sys.modules))
"""


@pytest.fixture
def package(tmp_path):
    shutil.copytree(ROOT / "trickgym", tmp_path / "trickgym", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def python(package, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=package, env=inherited | variables, check=True, capture_output=True, text=True)


def run(package, *names, **variables):
    """Each game's total in a new process, and whether anything had to be compiled, which alone imports numba."""
    return eval(python(package, "-c", PROGRAM, package, *names, **variables).stdout)


def totals(*names):
    return [int(abs(tg.simulate(name, "random", 500)).sum()) for name in names]


def test_editing_a_callee_recompiles_and_removes_the_old_code(package):
    assert run(package, "scrunch") == (totals("scrunch"), True)
    old = set(package.rglob("*.code"))
    rules = package / "trickgym/envs/games/scrunch/rules.py"
    rules.write_text(rules.read_text().replace("BONUS + tricks", "BONUS + tricks + 1"))
    (total,), _ = run(package, "scrunch")
    assert total == totals("scrunch")[0] + (tg.simulate("scrunch", "random", 500) > 0).sum()
    assert old and not old & set(package.rglob("*.code"))


def test_games_cached_by_different_processes_keep_their_own_code(package):
    for name in NAMES:
        assert run(package, name) == (totals(name), True)
    assert run(package, *NAMES) == (totals(*NAMES), False)


def test_read_only_install_runs_uncached(package):
    # Root can write anywhere, so a file stands where each cache folder would have to be.
    for folder in [path for path in package.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    blocked = str(package / "trickgym/__init__.py/cache")
    assert run(package, "euchre", HOME=blocked, XDG_CACHE_HOME=blocked) == (totals("euchre"), True)
    assert not list(package.rglob("*.code"))


def test_unlike_processors_play_the_same_and_share_a_cache_folder(package):
    """The generic one has neither BMI2 nor AVX."""
    expected = totals("euchre")
    assert run(package, "euchre") == (expected, True)
    ours = {path: path.read_bytes() for path in package.rglob("*.code")}
    assert run(package, "euchre", NUMBA_CPU_NAME="generic") == (expected, True)
    assert ours.items() < {path: path.read_bytes() for path in package.rglob("*.code")}.items()


def test_a_damaged_file_or_a_full_disk_only_costs_a_compile(tmp_path, monkeypatch):
    def answer():
        """As a new process would get it, and whether it had to compile."""
        compiled = []
        monkeypatch.setattr(target, "LISTENERS", [lambda: compiled.append(True)])
        return Entry(_doubled)[State](21), bool(compiled)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        assert answer() == (42, True) and not list(tmp_path.rglob("*.*"))
    assert [answer(), answer()] == [(42, True), (42, False)]
    (path,) = tmp_path.rglob("*.code")
    for damaged in (b"", path.read_bytes()[:-9], path.read_bytes()[:-9] + bytes(9)):
        path.write_bytes(damaged)
        assert [answer(), answer()] == [(42, True), (42, False)]


def _doubled(number: int):
    return 2 * number


def test_numbas_switch_for_debugging_is_named():
    command = [sys.executable, "-m", "trickgym", "eval", "euchre", "heuristic"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith("error: NUMBA_DISABLE_JIT is set")


def test_a_checkout_without_symbolic_links_runs(tmp_path):
    for name in ("trickgym", *LINKED):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns(*LINKED))
    for name in LINKED:
        (tmp_path / "trickgym" / name).write_text(f"../{name}")  # what git leaves for a link
    program = "import trickgym as tg, sys; print(sys.modules[tg.Game.__module__].__file__)"
    assert python(tmp_path, "-c", program).stdout.strip() == str(tmp_path / "envs" / "game.py")


def test_the_command_line_gives_notice_only_while_it_compiles(package):
    words = ["-m", "trickgym", "eval", "scrunch", "random", "random", "--deals", "2", "--json"]
    cold, warm = python(package, *words), python(package, *words)
    assert cold.stderr.count("Compiling") == 1 and warm.stderr == "" and cold.stdout == warm.stdout


def _threaded(name):
    batch = tg.Batch(name, 8192, threads=2)
    return tg.simulate(name, "heuristic", 5000, threads=2), batch.step(batch.reset().mask.argmax(1)).obs


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_work_after_fork_with_torch_imported():
    import torch  # noqa: F401

    expected = _threaded("euchre")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.apply_async(_threaded, ["euchre"]).get(timeout=120)
    assert all(map(np.array_equal, expected, forked))
