"""Writing files without ever spoiling what they held."""

import contextlib
import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from trickgym.envs.support.errors import SetupError

_LOCKS_OPEN_FILES = sys.platform == "win32"
_PAUSES = [0.01 * 2**doublings for doublings in range(9)]  # seconds, five in all
_PARTIAL = ".partial"
_NAME_KEPT = 40  # characters of a name in that of its partial file, which must not be too long either
_POLL_SECONDS = 0.002
_locked: set[BinaryIO] = set()


class InUse(PermissionError):
    """Windows cannot replace a file while another process has it open."""


def _replace(partial: Path, target: Path) -> None:
    """A reader has usually finished in a moment."""
    if not _LOCKS_OPEN_FILES:
        partial.replace(target)
        return
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(pause)
    raise InUse(errno.EACCES, "another program has this file open", str(target))


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a terminal or the like, which holds nothing to keep and cannot be replaced."""
    return path.exists() and not path.is_file()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside the file, then swap. It stays whole, old or new, if the process dies or the disk fills.

    A symbolic link is followed, and the file keeps its mode. Of two writers at once, the later to finish wins.
    """
    if is_stream(path):
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    with _swapping(target, 0o666, path) as file:
        if target.exists():
            shutil.copymode(target, file.name)
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _swapping(target: Path, mode: int, known_as: Path) -> Iterator[BinaryIO]:
    partial = target.with_name(f"{target.name[:_NAME_KEPT]}.{secrets.token_hex(6)}{_PARTIAL}")
    try:
        file = open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(known_as)) from None
    try:
        with file:
            yield file
        _replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_private(path: Path, content: bytes) -> None:
    """As `write_whole`, but only this user can open the file, and it replaces a link instead of following it.

    It is for a cache whose files have checksums, and does not wait for the disk.
    """
    with _swapping(path, 0o600, path) as file:
        file.write(content)


def is_partial(path: Path, name: str) -> bool:
    """Whether a file is what a killed process left while it was writing the one of that name."""
    return bool(re.fullmatch(rf"{re.escape(name[:_NAME_KEPT])}\.[0-9a-f]+{re.escape(_PARTIAL)}", path.name))


def _let_go() -> None:
    """A forked child shares its parent's locks, and would keep them after the parent had been killed."""
    while _locked:
        _locked.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go)


@contextlib.contextmanager
def locking(file: BinaryIO, wait: bool) -> Iterator[bool]:
    """Yields whether this process has the lock on an unbuffered file. The system lets go if the process is killed."""
    from filelock import lock_descriptor, unlock_descriptor

    with contextlib.ExitStack() as stack:
        _locked.add(file)
        stack.callback(_locked.discard, file)
        try:
            is_ours = lock_descriptor(file.fileno(), blocking=wait, poll_interval=_POLL_SECONDS)
        except OSError as error:
            raise SetupError(
                f"cannot lock {file.name} ({error.strerror}), and without a lock two writers could spoil each other's "
                "work: choose a place on a file system that has locks, such as a local disk"
            ) from error
        try:
            yield is_ours
        finally:
            if is_ours and not file.closed:  # closing is not enough: a child that has only just been forked holds it
                unlock_descriptor(file.fileno())
