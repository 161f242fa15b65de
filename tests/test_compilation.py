"""The compile cache, and processes. Each program here runs on its own copy of the package."""

import multiprocessing
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import NAMES, ROOT

PROGRAM = """
import sys
from numba.core import event
import trickgym as tg
assert tg.__file__.startswith(sys.argv[1])
with event.install_recorder("numba:compile") as compiled:
    totals = [int(abs(tg.simulate(name, "random", 500)).sum()) for name in sys.argv[2:]]
print((totals, bool(compiled.buffer)))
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
    """Each game's total in a new process, and whether anything had to be compiled."""
    return eval(python(package, "-c", PROGRAM, package, *names, **variables).stdout)


def totals(*names):
    return [int(abs(tg.simulate(name, "random", 500)).sum()) for name in names]


def test_editing_a_callee_recompiles_and_removes_the_old_code(package):
    assert run(package, "scrunch") == (totals("scrunch"), True)
    old = set(package.rglob("*.nb?"))
    rules = package / "trickgym/envs/scrunch/rules.py"
    rules.write_text(rules.read_text().replace("BONUS + tricks", "BONUS + tricks + 1"))
    (total,), _ = run(package, "scrunch")
    assert total == totals("scrunch")[0] + (tg.simulate("scrunch", "random", 500) > 0).sum()
    assert old and not old & set(package.rglob("*.nb?"))


def test_games_cached_by_different_processes_keep_their_own_code(package):
    # numba numbers record types in the order that a process meets them, so each process meets one game first.
    registry = package / "trickgym/envs/core/compile.py"
    meet_first = (
        "import os, numpy\nfor n in range(int(os.environ['SHIFT'])): numba.from_dtype(numpy.dtype([(f'f{n}', 'i1')]))\n"
    )
    registry.write_text(registry.read_text() + meet_first)
    codes = "import numba, trickgym as tg; print([numba.from_dtype(tg.Game(n)._blank.dtype)._code for n in %r])"
    numbers = eval(python(package, "-c", codes % NAMES, SHIFT="0").stdout)
    for name, number in zip(NAMES, numbers, strict=True):
        assert run(package, name, SHIFT=str(max(numbers) - number)) == (totals(name), True)
    assert run(package, *NAMES, SHIFT="0") == (totals(*NAMES), False)


def test_read_only_install_runs_uncached(package):
    # Root can write anywhere, so a file stands where each cache folder would have to be.
    for folder in [path for path in package.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    blocked = str(package / "trickgym/__init__.py/cache")
    assert run(package, "euchre", HOME=blocked, XDG_CACHE_HOME=blocked) == (totals("euchre"), True)
    assert not list(package.rglob("*.nb?"))


def test_a_processor_without_bmi2_or_avx_plays_the_same(package):
    assert run(package, "euchre", NUMBA_CPU_NAME="generic") == (totals("euchre"), True)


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
