"""Writing files of matches, and adding to them."""

import codecs
import contextlib
import hashlib
import io
import itertools
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from trickgym.envs.records import egn, lines
from trickgym.envs.records.checks import RecordError, RecordWarning, each_of
from trickgym.envs.records.match import Match, left_out
from trickgym.envs.records.reading import MARK_BYTES, MOST_CHARACTERS, FileName, is_cut_off, is_egn, parse
from trickgym.envs.support.errors import file_path, flag
from trickgym.envs.support.files import is_stream, locking, replacing
from trickgym.envs.tables.table import Table

_FIRST_LOOK = 1 << 14
_MOST_BYTES = 4 * MOST_CHARACTERS


def line_of(document: dict[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _last_line(file: BinaryIO, size: int) -> bytes:
    """The last that is not blank, with its ending."""
    look = _FIRST_LOOK
    while True:
        file.seek(max(size - look, 0))
        tail = file.read(look)
        start = max(tail.rfind(ending, 0, len(tail.rstrip())) for ending in (b"\n", b"\r")) + 1
        if start or look >= min(size, _MOST_BYTES):
            return tail[start:]
        look *= 4


def _joint(file: BinaryIO, size: int, path: Path) -> bytes:
    """What must come before a new line. A file that one would spoil is refused."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(MARK_BYTES))
    if not encoding.startswith("utf-8"):
        raise RecordError(f"cannot add to {path}: it is {encoding.upper()}; save it as UTF-8 first")
    line = _last_line(file, size).decode("utf-8-sig", "replace")
    if not line.strip():
        return b""
    with contextlib.suppress(RecordError):
        if isinstance(document := parse(line), dict) and "format" in document:
            return b"" if line.endswith("\n") else b"\n"
    if is_cut_off(line):
        raise RecordError(f"cannot add to {path}: its last line is cut off; remove that line, or name another file")
    raise RecordError(f"cannot add to {path}: it does not hold our records, one match to a line")


def _append(path: Path, content: bytes) -> None:
    """Add whole lines or nothing. Other processes that add to the file wait their turn."""
    with path.open("a+b", buffering=0) as file, locking(file, wait=True):
        size = file.seek(0, os.SEEK_END)
        joint = _joint(file, size, path)
        unwritten = memoryview(content and joint + content)
        try:
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
        except BaseException:
            file.truncate(size)
            raise


@contextlib.contextmanager
def appending(path: Path) -> Iterator[Callable[[bytes], object]]:
    """Yields a function that adds lines to a file. One that cannot take them is refused at once."""
    if is_egn(path):
        raise RecordError(f"{path}: a file of {egn.FILE_TYPE} holds exactly one game; record first, then convert")
    if is_stream(path):
        with path.open("wb") as stream:
            yield stream.write
    else:
        _append(path, b"")
        yield lambda content: _append(path, content)


@contextlib.contextmanager
def appending_new(path: Path) -> Iterator[Callable[[Iterable[bytes]], None]]:
    """As `appending`, for many lines at a time, but a game that the file already holds is left out."""
    held: set[bytes] = set()

    def is_new(line: bytes) -> bool:
        before = len(held)
        held.add(hashlib.blake2b(line.strip().removeprefix(codecs.BOM_UTF8), digest_size=16).digest())
        return len(held) > before

    def add_new(more: Iterable[bytes]) -> None:
        add(b"".join(line for line in more if is_new(line)))

    with appending(path) as add:
        with io.BytesIO() if is_stream(path) else path.open("rb") as file:
            for line in file:
                is_new(line)
        yield add_new


def _document(game: Table | Match) -> dict[str, Any]:
    if isinstance(game, Table):
        return lines.of_table(game)
    if lost := sorted(left_out(game)):
        warnings.warn(f"the source's {', '.join(lost)} are not carried over", RecordWarning, stacklevel=3)
    return lines.of_match(game)


def write_records(file: FileName, games: Table | Match | Iterable[Table | Match], append: bool = False) -> None:
    """Write tables or matches as our records or, if the name ends in `.egn`, one of them in that notation.

    Unless `append` is set, the file is replaced only once all of it is written.
    """
    path = file_path("file", file)
    each = each_of(games, Table | Match, "only a Table or a Match can be written")
    documents = map(_document, each)
    if flag("append", append):
        parts: Iterable[bytes] = map(line_of, documents)
        if not isinstance(games, Iterator):  # all are at hand, so add all or none
            parts = [b"".join(parts)]
        with appending(path) as add:
            for part in parts:
                add(part)
    elif is_egn(path):
        first_two = list(itertools.islice(documents, 2))
        if len(first_two) != 1:
            raise RecordError(f"{path}: a file of {egn.FILE_TYPE} holds exactly one game")
        content = json.dumps(egn.write(lines.read(first_two[0])), indent=2).encode() + b"\n"
        with replacing(path) as out:
            out.write(content)
    else:
        with replacing(path) as out:
            out.writelines(map(line_of, documents))
