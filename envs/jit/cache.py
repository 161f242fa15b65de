"""Machine code on disk: one checksummed file for each function, signature, machine and state of the sources.

numba's own files will not do. Loading one imports all of numba, which is most of a warm start. It watches only the
function's own source, so old code survives an edit to a callee. It numbers its files without a lock. And a damaged
file or a full disk is an error there, where here it only costs a compile.
"""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from trickgym.envs.errors import SetupError
from trickgym.envs.files import write_whole
from trickgym.envs.jit.target import compiling, processor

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


def sources_digest(function: Any, portable: bool = False) -> str:
    """Names all the sources that a function's compiled code can come from. On a device, any loop can hold an agent."""
    layers = {"envs": _AGENTS if portable else _ENVS, "agents": _AGENTS}
    folders = layers.get(function.__module__.removeprefix("trickgym.").partition(".")[0], SHARED_KERNELS)
    return _short_hash(*map(_folder_digest, folders), Path(function.__code__.co_filename).read_bytes())


def _machine() -> str:
    """Names all that decides whether compiled code can run here: the processor and its features, above all."""
    return _short_hash(processor(), sys.platform, object.__basicsize__, os.environ.get("NUMBA_BOUNDSCHECK"))


def _folders(source: Path) -> list[Path]:
    """Where a source file's code may be kept, best first. A folder that installs share has a part for each."""
    own = Path("trickgym", _short_hash(str(source.parent)))
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [chosen / own]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111, since it cannot fail
    return [source.parent / "__pycache__", users / own]


def _read(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(content[_CHECKSUM_BYTES:]).digest() == content[:_CHECKSUM_BYTES]:
            return content[_CHECKSUM_BYTES:]
    return None


def cached(function: Any, label: str, signature: object, make: Callable[[], bytes], portable: bool = False) -> bytes:
    """A function's code, from disk if it is there, and otherwise from `make`.

    Writing it removes this machine's files from other sources, and leaves other machines' alone.
    """
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        raise SetupError("NUMBA_DISABLE_JIT is set, but trickgym's games run only as compiled code: unset it")
    source = Path(function.__code__.co_filename)
    stem = f"{source.stem}.{function.__name__}.{label}.{_machine()}"
    current = f"{stem}.{sources_digest(function, portable)}."
    name, folders = f"{current}{_short_hash(signature)}.code", _folders(source)
    for folder in folders:
        if code := _read(folder / name):
            return code
    with compiling(portable):
        code = make()
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.glob(f"{stem}.*"):
                if not path.name.startswith(current):
                    path.unlink(missing_ok=True)
            write_whole(folder / name, hashlib.sha256(code).digest() + code)
            break
    return code
