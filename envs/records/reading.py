"""Reading a file of matches, in either format."""

import codecs
import io
import itertools
import json
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO

from trickgym.envs.records import egn, lines
from trickgym.envs.records.checks import RecordError, RecordWarning, expect, located
from trickgym.envs.records.match import Match
from trickgym.envs.support.errors import file_path
from trickgym.envs.support.files import is_stream
from trickgym.envs.support.passes import Passes

MOST_CHARACTERS = 4_000_000  # in one match; a thousand hands take about 500,000
MARK_BYTES = 4  # that `json.detect_encoding` looks at
FileName = str | os.PathLike[str]
_HALF_A_TOKEN = re.compile(r"[\w.+\\-]{0,6}[\s\0]*")
_DROP_HALF_A_CHARACTER = "trickgym.records"


def _drop_half_a_character(error: UnicodeError) -> tuple[str, int]:
    """A file that is cut off can end within a character. Its last line then shows that it was."""
    if isinstance(error, UnicodeDecodeError) and error.reason in ("unexpected end of data", "truncated data"):
        return "", error.end
    raise error


codecs.register_error(_DROP_HALF_A_CHARACTER, _drop_half_a_character)


class _UpToItsLength(io.RawIOBase):
    """A file as long as it was when opened, so that appending what is being read comes to an end."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._left = os.fstat(file.fileno()).st_size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(min(len(buffer), self._left))
        buffer[: len(content)] = content
        self._left -= len(content)
        return len(content)


def is_egn(path: Path) -> bool:
    """Whether the name is that of Euchre Game Notation. Its binary form is refused."""
    if path.suffix.lower() == ".egnb":
        raise RecordError(f"{path}: .egnb is the binary form of {egn.FILE_TYPE}; trickgym takes only its JSON, .egn")
    return path.suffix.lower() == ".egn"


def parse(text: str) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise RecordError(f"a match may take at most {MOST_CHARACTERS:,} characters")
    try:
        return json.loads(text)
    except RecursionError:
        raise RecordError("it is nested far more deeply than any record") from None
    except ValueError as error:
        raise RecordError(f"it is not JSON: {error}") from None


def is_cut_off(line: str) -> bool:
    """Whether a line is the beginning of a match, and holds nothing else."""
    try:
        if line.startswith("{") and len(line) <= MOST_CHARACTERS:
            json.loads(line)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated string") or bool(_HALF_A_TOKEN.fullmatch(line, error.pos))
    except (ValueError, RecursionError):
        pass
    return False


def _documents(file: IO[str], path: Path) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a file, and where it is. A file has one on each line, or just one over many."""
    every = iter(lambda: file.readline(MOST_CHARACTERS + 1), "")
    filled = ((number, line) for number, line in enumerate(every, 1) if not line.isspace())
    for found, (number, line) in enumerate(filled):
        if not found and (is_egn(path) or line.strip() == "{"):
            with located(str(path)):
                document = parse(line + file.read(MOST_CHARACTERS + 1))
            yield str(path), document
            return
        where = f"{path}, line {number}"
        try:
            document = parse(line)
        except RecordError as error:
            if len(line) <= MOST_CHARACTERS and next(filled, None):
                raise RecordError(f"{where}: {error}; the lines after it were not read") from None
            if not (found and is_cut_off(line)):
                raise RecordError(f"{where}: {error}") from None
            warnings.warn(f"{where}: the last line is cut off, and is left out", RecordWarning, stacklevel=3)
            return
        yield where, document


def _matches(path: Path) -> Iterator[Match]:
    with path.open("rb") as file:
        source = file if is_stream(path) else io.BufferedReader(_UpToItsLength(file))
        encoding = json.detect_encoding(source.peek(MARK_BYTES)[:MARK_BYTES])
        text = io.TextIOWrapper(source, encoding, _DROP_HALF_A_CHARACTER)
        try:
            for where, document in _documents(text, path):
                with located(where):
                    is_theirs = "fileType" in expect(document, dict, "a match")
                    match = egn.read(document, where) if is_theirs else lines.read(document)
                yield match
        except UnicodeError:
            raise RecordError(f"{path}: it is not JSON text in UTF-8 or UTF-16; save it as UTF-8") from None


def read_records(file: FileName) -> Iterator[Match]:
    """The matches in a file of our records or of Euchre Game Notation, one at a time, each checked in full."""
    path = file_path("file", file)
    is_egn(path)
    passes = itertools.count()

    def begin() -> Iterator[Match]:
        if next(passes) and is_stream(path):
            raise RecordError(f"{path} is a pipe, and can be read only once; keep its matches in a list")
        return _matches(path)

    return Passes(begin)
