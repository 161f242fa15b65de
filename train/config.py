"""The command's settings: its files, in TOML, and the default that depends on the machine."""

import contextlib
import math
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trickgym.envs.support.errors import InputError

PRESETS = Path(__file__).parent / "presets"
_MOST_FILE_BYTES = 1 << 16
_MOST_DEFAULT_THREADS = 4
_CGROUP = Path("/sys/fs/cgroup")


def _quota() -> float:
    """The cores' worth of time that a container allows, by version 2 or 1 of Linux's control groups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):  # no limit is "max", or -1
            allowed, period = (int(word) for name in names for word in (_CGROUP / name).read_text().split())
            if allowed > 0:
                return allowed / period
    return math.inf


def default_threads() -> int:
    """The command's: this process's share of the cores that it may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", os.environ.get("WORLD_SIZE", 1)))
    return max(1, min(int(min(cores, _quota())) // processes, _MOST_DEFAULT_THREADS))


def without_retired(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that 0.2.0 saved, as they are today. Its `lone_tables` now seat the heuristic as other tables do."""
    values = {name: value for name, value in saved.items() if name not in ("collector", "skip_ties")}
    shares = values.get("heuristic_tables"), values.get("lone_tables")
    if all(isinstance(share, int | float) for share in shares):
        values["heuristic_tables"] += values.pop("lone_tables")
    return values


def read_toml(path: Path) -> dict[str, Any]:
    """The settings in a file, unchecked."""
    with path.open("rb") as file:
        content = file.read(_MOST_FILE_BYTES + 1)
    if len(content) > _MOST_FILE_BYTES:
        raise InputError(f"{path} is too large for a settings file (over {_MOST_FILE_BYTES >> 10} KiB)")
    try:
        return without_retired(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def as_toml(settings: Mapping[str, Any]) -> str:
    import tomli_w

    return tomli_w.dumps(settings)
