"""The compile cache, and processes. Each program here runs on its own copy of the package."""

import errno
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import NAMES, ROOT
from trickgym.envs.core.state import State
from trickgym.envs.jit import cache, target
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


def test_an_edit_recompiles_even_if_it_comes_between_the_import_and_the_first_call(package):
    edit = """
import pathlib, trickgym as tg
rules = pathlib.Path("trickgym/envs/games/scrunch/rules.py")
rules.write_text(rules.read_text().replace("BONUS + tricks", "BONUS + tricks + 1"))
print(abs(tg.simulate("scrunch", "random", 500)).sum())
"""
    (before,) = totals("scrunch")
    made = (tg.simulate("scrunch", "random", 500) > 0).sum()
    assert int(python(package, "-c", edit).stdout) == before
    assert run(package, "scrunch") == ([before + made], True)
    old = set(package.rglob("*.code"))
    python(package, "-c", edit.partition("print")[0])
    assert run(package, "scrunch") == ([before + 2 * made], True)
    assert old and not old & set(package.rglob("*.code"))


@pytest.mark.exhaustive
def test_games_cached_by_different_processes_keep_their_own_code(package):
    for name in NAMES[:2]:
        assert run(package, name) == (totals(name), True)
    assert run(package, *NAMES[:2]) == (totals(*NAMES[:2]), False)


@pytest.mark.exhaustive
def test_read_only_install_runs_uncached(package):
    # Root can write anywhere, so a file stands where each cache folder would have to be.
    for folder in [path for path in package.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    blocked = str(package / "trickgym/__init__.py/cache")
    assert run(package, "euchre", HOME=blocked, XDG_CACHE_HOME=blocked) == (totals("euchre"), True)
    assert not list(package.rglob("*.code"))


@pytest.mark.exhaustive
def test_unlike_processors_play_the_same_and_share_a_cache_folder(package):
    """The generic one has neither BMI2 nor AVX."""
    expected = totals("euchre")
    assert run(package, "euchre") == (expected, True)
    ours = {path: path.read_bytes() for path in package.rglob("*.code")}
    assert run(package, "euchre", NUMBA_CPU_NAME="generic") == (expected, True)
    assert ours.items() < {path: path.read_bytes() for path in package.rglob("*.code")}.items()


@pytest.fixture
def answer(tmp_path, monkeypatch):
    """A small function's result as a new process would get it, and whether it had to compile."""

    def ask():
        compiled = []
        monkeypatch.setattr(target, "LISTENERS", [lambda: compiled.append(True)])
        return Entry(_doubled)[State](21), bool(compiled)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return ask


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("importlib.metadata.version", lambda package: "0.0.1"),
        ("llvmlite.__version__", "0.0.1"),
        ("llvmlite.binding.get_process_triple", lambda: "x86_64-pc-linux-gnu"),
    ],
)
def test_another_compiler_or_target_compiles_afresh(answer, monkeypatch, name, other):
    assert [answer(), answer()] == [(42, True), (42, False)]
    monkeypatch.setattr(name, other)
    monkeypatch.setattr(cache, "_compiler", getattr(getattr(cache, "_compiler", None), "__wrapped__", None), False)
    assert answer() == (42, True)


def _give_away(path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(path, 12345, -1)


def _replace_by_a_link(path):
    path.symlink_to(path.rename(path.parent.parent / "elsewhere"))


@pytest.mark.parametrize(
    "expose", [_give_away, _replace_by_a_link, lambda path: path.chmod(0o664), lambda path: path.chmod(0o646)]
)
def test_code_that_another_user_could_have_written_is_never_loaded(answer, tmp_path, expose):
    before = os.umask(0)
    try:
        assert [answer(), answer()] == [(42, True), (42, False)]
    finally:
        os.umask(before)
    expose(next(tmp_path.rglob("*.code")))
    assert [answer(), answer()] == [(42, True), (42, False)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_is_forked_while_another_thread_compiles_can_compile(answer, monkeypatch):
    began = threading.Event()
    monkeypatch.setattr(target, "LISTENERS", [began.set, lambda: time.sleep(0.5)])
    thread = threading.Thread(target=Entry(_halved)[State], args=[42])
    thread.start()
    began.wait()
    child = multiprocessing.get_context("fork").Process(target=answer, daemon=True)
    child.start()
    child.join(30)
    child.kill()
    thread.join()
    assert child.exitcode == 0


def _halved(number: int):
    return number // 2


def test_a_damaged_file_or_a_full_disk_only_costs_a_compile(answer, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "replace", full)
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
    assert python(tmp_path, "-c", program).stdout.strip() == str(tmp_path / "envs" / "tables" / "game.py")


@pytest.mark.exhaustive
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
