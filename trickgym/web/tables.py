"""The games in progress: the latest few, in memory and in a folder, so that they outlast the server."""

import contextlib
import json
import re
import secrets
import threading
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path

from trickgym.envs.errors import InputError
from trickgym.envs.files import write_whole
from trickgym.web.sitting import Sitting

MOST_TABLES = 32
_KEY = re.compile(r"[0-9a-f]{24}")
_GONE = "that table is gone: newer tables took its place"


class Missing(InputError):
    pass


class Tables:
    def __init__(self, offered: Mapping[str, str], folder: Path | None) -> None:
        self._offered, self._folder = offered, folder
        self._open: OrderedDict[str, Sitting] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, sitting: Sitting) -> str:
        key = secrets.token_hex(12)
        with self._lock:
            self._keep(key, sitting)
            self.save(key, sitting)
            with contextlib.suppress(OSError):  # another server may be doing the same
                saved = sorted(
                    self._folder.glob("table-*.json") if self._folder else (), key=lambda p: p.stat().st_mtime
                )
                for path in saved[:-MOST_TABLES]:
                    path.unlink()
        return key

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
            return Sitting.restored(json.loads(path.read_bytes()), self._offered)
        except InputError as error:
            raise Missing(f"that table cannot be opened: {error}") from None
        except (OSError, ValueError, LookupError, TypeError):
            raise Missing("that table's file is damaged") from None
