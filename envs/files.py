"""Writing files without ever spoiling what they held."""

import contextlib
import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

PARTIAL = ".partial"
_NAME_KEPT = 40  # characters of a name in that of its partial file, which must not be too long either
_LOCKED_BYTE = 1 << 62  # Windows bars others from locked bytes, so lock one that no file reaches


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
    partial = target.with_name(f"{target.name[:_NAME_KEPT]}.{secrets.token_hex(6)}{PARTIAL}")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def lock(file: IO[Any], wait: bool) -> bool:
    """Take an open file for this process alone, until it is closed or the process dies. Returns whether it did."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(_LOCKED_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
