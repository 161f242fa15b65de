"""Compiled code on disk, in checksummed files that only this user can have written.

An entry point's finished code is named by the state of the sources, so it is found without numba. The *pieces* that it
is made of are named by their own content, and outlast any edit that does not touch them.

numba's own files will not do. Loading one imports all of numba, which is most of a warm start. It watches only the
function's own source, so old code survives an edit to a callee. It numbers its files without a lock. And a damaged
file or a full disk is an error there, where here it only costs a compile.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from trickgym.envs.jit import sources
from trickgym.envs.jit.target import compiling, processor
from trickgym.envs.support.errors import SetupError
from trickgym.envs.support.files import write_private

_CHECKSUM_BYTES = 32
_MOST_PIECES = 10_000  # of about 5 KB each
_LONGEST_WAIT = 60  # seconds, for another process that is compiling the same code
_POLLS = 50  # in a second
_USER = None if sys.platform == "win32" else os.geteuid()  # Windows keeps users apart by their folders' access lists
_NO_LINK_OR_WAIT = 0 if sys.platform == "win32" else os.O_NOFOLLOW | os.O_NONBLOCK


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


@functools.cache
def _compiler() -> tuple[str, ...]:
    return importlib.metadata.version("numba"), llvmlite.__version__, sys.implementation.cache_tag


def _machine() -> str:
    """Names all that decides the code, apart from the sources. Users who share a folder have their own files."""
    target = llvm.get_process_triple(), processor(), object.__basicsize__
    return _short_hash(target, _compiler(), os.environ.get("NUMBA_BOUNDSCHECK"), _USER)


def _folders(source: Path) -> Iterator[Path]:
    """Where a source file's code may be kept, best first. A folder that installs share has a part for each."""
    own = _short_hash(str(source.parent))
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "trickgym", own)
        return
    yield source.parent / "__pycache__"
    import platformdirs

    try:
        users = platformdirs.user_cache_path("trickgym", appauthor=False)
    except RuntimeError:  # this user has no home folder
        return
    yield users / own


def _checksum(name: str, code: bytes) -> bytes:
    """It covers the name, so that one function's file cannot be renamed to pass for another's."""
    return hashlib.sha256(name.encode() + code).digest()


def _only_we_can_write(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _read(path: Path) -> bytes | None:
    with (
        contextlib.suppress(OSError),
        open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_LINK_OR_WAIT)) as file,
    ):
        if _only_we_can_write(os.fstat(file.fileno())):
            checksum = file.read(_CHECKSUM_BYTES)
            code = file.read()
            if checksum == _checksum(path.name, code):
                return code
    return None


def _found(folders: Iterable[Path], name: str) -> bytes | None:
    return next(filter(None, (_read(folder / name) for folder in folders)), None)


def _keep(folders: Iterable[Path], name: str, code: bytes, outdated: Callable[[Path], Iterable[Path]]) -> None:
    """In the first folder that will take it, from which the `outdated` files are removed."""
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for path in outdated(folder):
                path.unlink(missing_ok=True)
            write_private(folder / name, _checksum(name, code) + code)
            return


@contextlib.contextmanager
def _alone(folders: Iterable[Path], name: str) -> Iterator[None]:
    """Wait for any other process that is making this file. Going ahead without the lock only repeats its work."""
    with contextlib.ExitStack() as stack:
        for folder in folders:
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                lock = os.open(path := folder / f"{name}.lock", os.O_CREAT | os.O_RDONLY | _NO_LINK_OR_WAIT, 0o600)
                stack.callback(_remove, path)
                stack.callback(os.close, lock)
                _wait_for(lock)
                break
        yield


def _wait_for(lock: int) -> None:
    """`filelock` would hold up a `fork` that is waiting for this compile, and so neither would end."""
    if sys.platform != "win32":
        import fcntl

        for _ in range(_LONGEST_WAIT * _POLLS):
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(1 / _POLLS)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def cached(
    function: Any, label: str, signature: object, make: Callable[[], bytes], portable: bool = False, edition: str = ""
) -> bytes:
    """A function's code, from disk if it is there, and otherwise from `make`. An `edition` counts as a source.

    Writing it removes this machine's files from other sources, and leaves other machines' alone. A process whose
    sources have changed since it imported them does without these files, since no name on disk describes its code.
    """
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        raise SetupError("NUMBA_DISABLE_JIT is set, but trickgym's games run only as compiled code: unset it")
    source = Path(function.__code__.co_filename)
    files = sources.files_of(function, portable)
    if not sources.are_as_imported(files):
        with compiling(portable):
            return make()

    stem = f"{source.stem}.{function.__name__}.{label}.{_machine()}"
    current = f"{stem}.{_short_hash(*map(sources.digest, files), edition)}."
    name = f"{current}{_short_hash(signature)}.code"
    if code := _found(_folders(source), name):
        return code

    def outdated(folder: Path) -> list[Path]:
        return [path for path in folder.glob(f"{stem}.*") if not path.name.startswith(current)]

    with compiling(portable), _alone(_folders(source), name):
        if not (code := _found(_folders(source), name)):
            code = make()
            if sources.are_as_imported(files):
                _keep(_folders(source), name, code, outdated)
    return code


_trimmed: set[Path] = set()


def _oldest_pieces(folder: Path) -> list[Path]:
    """Those beyond the limit. A process counts them only once."""
    paths = [] if folder in _trimmed else list(folder.iterdir())
    _trimmed.add(folder)
    return sorted(paths, key=os.path.getmtime)[: -_MOST_PIECES * 3 // 4] if len(paths) > _MOST_PIECES else []


def piece(key: str, make: Callable[[], bytes]) -> bytes:
    """From disk if it is there, and otherwise from `make`. The `key` must name all that decides it but the compiler."""
    if not sources.are_as_imported(sources.OF_THE_COMPILER):
        return make()
    name = f"{_short_hash(_machine(), *map(sources.digest, sources.OF_THE_COMPILER))}.{key}.piece"
    folders = [folder / "pieces" for folder in _folders(Path(__file__))]
    if not (code := _found(folders, name)):
        code = make()
        if sources.are_as_imported(sources.OF_THE_COMPILER):
            _keep(folders, name, code, _oldest_pieces)
    return code
