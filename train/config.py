"""Files of settings, in TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trickgym.envs.support.errors import InputError

PRESETS = Path(__file__).parent / "presets"
_MOST_FILE_BYTES = 1 << 16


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
