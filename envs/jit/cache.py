"""Compiled code on disk: one checksummed file for each function, signature, machine and state of the sources.

numba's own files will not do. It watches only the function's own source, so old code survives an edit to a
callee. It numbers data files through an index without a lock, so two cold starts can leave one's index pointing
at the other's code. And a damaged file or a full disk is an error there, where here it only costs a compile.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import caching, config, serialize
from numba.core.registry import cpu_target

from trickgym.envs.files import write_whole
from trickgym.envs.jit.target import is_portable

# Kernels that other files may call, for each top-level folder. Any other file keeps its kernels to itself.
_ENVS = ("envs/jit", "envs/core", "envs/games")
_AGENTS = (*_ENVS, "agents/games", "agents/networks", "agents/search")
SHARED_KERNELS = (*_AGENTS, "train/collectors")
_ROOT = Path(__file__).parents[2]
_CHECKSUM_BYTES = 32


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


@functools.cache
def _folder_digest(folder: str) -> str:
    return _short_hash(*(hashlib.sha256(path.read_bytes()).digest() for path in sorted((_ROOT / folder).rglob("*.py"))))


def sources_digest(function: Any) -> str:
    """Names all the sources that a function's compiled code can come from. On a device, any loop can hold an agent."""
    layers = {"envs": _AGENTS if is_portable() else _ENVS, "agents": _AGENTS}
    folders = layers.get(function.__module__.removeprefix("trickgym.").partition(".")[0], SHARED_KERNELS)
    return _short_hash(*map(_folder_digest, folders), Path(function.__code__.co_filename).read_bytes())


@functools.cache
def _machine() -> str:
    """Names all that decides whether compiled code can run here: the processor and its features, above all."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    return _short_hash(processor, numba.__version__, sys.implementation.cache_tag, config.BOUNDSCHECK)


class CodeFiles:
    """One function's files for one machine. Their names are `stem`, the sources' digest and a signature's hash."""

    def __init__(self, folder: Path, stem: str, digest: str) -> None:
        self._folder, self._stem, self._current = folder, stem, f"{stem}.{digest}."

    def _path(self, signature: object) -> Path:
        return self._folder / f"{self._current}{_short_hash(str(signature))}.nbc"

    def read(self, signature: object) -> bytes | None:
        with contextlib.suppress(OSError):
            content = self._path(signature).read_bytes()
            if hashlib.sha256(content[_CHECKSUM_BYTES:]).digest() == content[:_CHECKSUM_BYTES]:
                return content[_CHECKSUM_BYTES:]
        return None

    def write(self, signature: object, code: bytes) -> None:
        """Also removes this machine's files from other sources, and leaves other machines' alone."""
        with contextlib.suppress(OSError):
            for path in self._folder.glob(f"{self._stem}.*"):
                if not path.name.startswith(self._current):
                    path.unlink()
        with contextlib.suppress(OSError):
            write_whole(self._path(signature), hashlib.sha256(code).digest() + code)


def files_for(function: Any, label: str) -> CodeFiles | None:
    """In the first writable one of numba's cache folders, if there is one."""
    try:
        folder = Path(caching.FunctionCache(function).cache_path)
    except RuntimeError:
        return None
    stem = f"{Path(function.__code__.co_filename).stem}.{function.__name__}.{label}.{_machine()}"
    return CodeFiles(folder, stem, sources_digest(function))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, over our files."""

    def __init__(self, function: Any, files: CodeFiles) -> None:
        super().__init__(function)
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        code = self._files.read(signature)
        return code and self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            self._files.write(signature, serialize.dumps(self._impl.reduce(result)))


def cached_copy(function: Any, label: str) -> tuple[Any, Any]:
    """A copy of `function` whose symbols belong to one label and one digest, and a numba cache for it."""
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{label}_{sources_digest(function)}"
    files = files_for(copy, label)
    return copy, _Cache(copy, files) if files else caching.NullCache()
