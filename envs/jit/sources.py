"""The files that a function's machine code comes from, and whether they are still those that were imported."""

import functools
import hashlib
import importlib.util
from pathlib import Path
from typing import Any

# Kernels that other files may call, for each top-level folder. Any other file keeps its kernels to itself.
_ENVS = ("envs/jit", "envs/core", "envs/kit", "envs/games")
_AGENTS = (*_ENVS, "agents/games", "agents/networks", "agents/search")
SHARED_KERNELS = (*_AGENTS, "train/collectors")
_ROOT = Path(__file__).parents[2]


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _origin(package: str) -> Path:
    """A package's first file, found without importing it."""
    spec = importlib.util.find_spec(package)
    return Path(spec.origin if spec and spec.origin else package)


def _modules_in(package: Path) -> list[Path]:
    """`rglob` would also list the thousands of files in the cache."""
    inner = (path.parent for path in sorted(package.glob("*/__init__.py")))
    return [*sorted(package.glob("*.py")), *(path for each in inner for path in _modules_in(each))]


# This module is imported before any kernel is, so these describe the files as Python then reads them.
_SHARED = {folder: _modules_in(_ROOT / folder) for folder in SHARED_KERNELS}
OF_THE_COMPILER = _SHARED["envs/jit"]
_COMPILERS = [_origin("numba"), _origin("llvmlite")]
_STAMPS = {path: _stamp(path) for paths in (_COMPILERS, *_SHARED.values()) for path in paths}


def watch(function: Any) -> None:
    """Note the file of a function that is being defined."""
    path = Path(function.__code__.co_filename)
    if path not in _STAMPS:
        _STAMPS[path] = _stamp(path)


def files_of(function: Any, portable: bool) -> list[Path]:
    """On a device, any loop can hold an agent."""
    layers = {"envs": _AGENTS if portable else _ENVS, "agents": _AGENTS}
    folders = layers.get(function.__module__.removeprefix("trickgym.").partition(".")[0], SHARED_KERNELS)
    shared = [path for folder in folders for path in _SHARED[folder]]
    return [*shared, Path(function.__code__.co_filename)]


def are_as_imported(files: list[Path]) -> bool:
    """False once one of them, or the compiler, has been edited, upgraded or removed."""
    return all(_STAMPS.get(path) and _STAMPS[path] == _stamp(path) for path in (*files, *_COMPILERS))


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
