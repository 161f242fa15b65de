"""The games in progress: the latest few, in memory and in a folder, so that they outlast the server."""

import codecs
import contextlib
import json
import re
import secrets
import threading
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from trickgym.envs.support.errors import InputError, show
from trickgym.envs.support.files import write_whole
from trickgym.web.sitting import FORMAT, Saved, Sitting

MOST_TABLES = 32
_KEY = re.compile(r"[0-9a-f]{24}")
_MOST_BYTES = 1 << 22
_GONE = "that table is gone: newer tables took its place"


class Missing(InputError):
    pass


class _Version(BaseModel):
    format: int


def _read(path: Path) -> Saved:
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise InputError("its file is damaged: it is larger than any game")
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        if (version := _Version.model_validate_json(content).format) not in range(1, FORMAT + 1):
            raise InputError(f"it has format {show(version)}, and this trickgym reads up to {FORMAT}: upgrade it")
        return Saved.model_validate_json(content)
    except ValidationError:
        raise InputError("its file is damaged") from None


class Tables:
    def __init__(self, offered: Mapping[str, str], folder: Path | None) -> None:
        self._offered = offered
        self._folder = folder
        self._open: OrderedDict[str, Sitting] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, sitting: Sitting) -> str:
        key = secrets.token_hex(12)
        with self._lock:
            self._keep(key, sitting)
            self.save(key, sitting)
            self._delete_oldest()
        return key

    def _delete_oldest(self) -> None:
        """The folder may be the user's own, so a file must have both the name and the content of a saved table."""
        ours = {}
        for path in self._folder.glob("table-*.json") if self._folder else ():
            with contextlib.suppress(OSError, InputError):
                if _KEY.fullmatch(path.stem.removeprefix("table-")) and not path.is_symlink():
                    _read(path)
                    ours[path] = path.stat().st_mtime_ns
        for path in sorted(ours, key=ours.__getitem__)[:-MOST_TABLES]:
            with contextlib.suppress(OSError):  # another server may be doing the same
                path.unlink()

    @contextlib.contextmanager
    def at(self, key: str) -> Iterator[Sitting]:
        with self._lock:
            sitting = self._open.get(key) or self._load(key)
            self._keep(key, sitting)
        with sitting.lock:
            yield sitting

    def save(self, key: str, sitting: Sitting) -> None:
        """The game goes on even if it cannot be saved."""
        if self._folder:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                write_whole(self._folder / f"table-{key}.json", json.dumps(sitting.saved()).encode())
            except OSError as error:
                warnings.warn(f"games will not survive a restart: {self._folder}: {error.strerror}", stacklevel=1)

    def _keep(self, key: str, sitting: Sitting) -> None:
        self._open[key] = sitting
        self._open.move_to_end(key)
        if len(self._open) > MOST_TABLES:
            self._open.popitem(last=False)

    def _load(self, key: str) -> Sitting:
        if not (self._folder and _KEY.fullmatch(key) and (path := self._folder / f"table-{key}.json").is_file()):
            raise Missing(_GONE)
        try:
            return Sitting.restored(_read(path), self._offered)
        except (InputError, OSError) as error:
            raise Missing(f"that table cannot be opened: {error}") from None
