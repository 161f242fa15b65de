"""Reading and writing files of matches, in either format."""

import itertools
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from trickgym.envs.core.files import replacing
from trickgym.envs.records import egn, lines
from trickgym.envs.records.checks import RecordError, RecordWarning, expect, located
from trickgym.envs.records.match import Match
from trickgym.envs.table import Table

MOST_CHARACTERS = 4_000_000  # in one match; a thousand hands of Sheepshead take about 500,000
FileName = str | os.PathLike[str]


def is_egn(path: Path) -> bool:
    return path.suffix.lower() == ".egn"


def _parse(text: str) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise RecordError(f"a match may take at most {MOST_CHARACTERS:,} characters")
    try:
        return json.loads(text)
    except RecursionError:
        raise RecordError("it is nested far more deeply than any record") from None
    except ValueError as error:
        raise RecordError(f"it is not JSON: {error}") from None


def _documents(file: IO[str], path: Path) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a file, and where it is. A file has one on each line, or just one over many."""
    found = False
    for number in itertools.count(1):
        where, line = f"{path}, line {number}", file.readline(MOST_CHARACTERS + 1)
        if not line:
            return
        if line.isspace():
            continue
        if not found and (is_egn(path) or line.strip() == "{"):
            with located(str(path)):
                document = _parse(line + file.read(MOST_CHARACTERS + 1))
            yield str(path), document
            return
        try:
            with located(where):
                document = _parse(line)
        except RecordError:
            cut_off = line.startswith("{") and not line.endswith("}\n") and len(line) <= MOST_CHARACTERS
            if not (found and cut_off) or file.read(80).strip():
                raise
            warnings.warn(f"{where}: the last line is cut off, and is left out", RecordWarning, stacklevel=3)
            return
        found = True
        yield where, document


def read_records(file: FileName) -> Iterator[Match]:
    """The matches in a file of our records or of Euchre Game Notation, one at a time, each checked in full."""
    path = Path(file)
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))
    with path.open(encoding=encoding) as text:
        try:
            for where, document in _documents(text, path):
                with located(where):
                    theirs = "fileType" in expect(document, dict, "a match")
                    match = egn.read(document, where) if theirs else lines.read(document)
                yield match
        except UnicodeError as error:
            if getattr(error, "reason", "") not in ("unexpected end of data", "truncated data"):
                raise RecordError(f"{path}: it is not JSON text in UTF-8 or UTF-16; save it as UTF-8") from None
            warnings.warn(f"{path}: the last line is cut off, and is left out", RecordWarning, stacklevel=2)


def line_of(document: dict[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _document(game: Table | Match) -> dict[str, Any]:
    if not isinstance(game, Table | Match):
        raise RecordError(f"only a Table or a Match can be written, not a {type(game).__name__}")
    return lines.of_table(game) if isinstance(game, Table) else lines.of_match(game)


def write_records(file: FileName, games: Table | Match | Iterable[Table | Match], append: bool = False) -> None:
    """Write tables or matches as our records or, if the name ends in `.egn`, one of them in that notation.

    Unless `append` is set, the file is replaced only once all of it is written.
    """
    path, games = Path(file), [games] if isinstance(games, Table | Match) else games
    if is_egn(path):
        first_two = list(itertools.islice(games, 2))
        if append or len(first_two) != 1:
            raise RecordError(f"{path}: a file of {egn.FILE_TYPE} holds exactly one game")
        with replacing(path) as out:
            out.write(json.dumps(egn.write(lines.read(_document(first_two[0]))), indent=2).encode() + b"\n")
        return
    with path.open("ab") if append else replacing(path) as out:
        for game in games:
            out.write(line_of(_document(game)))
