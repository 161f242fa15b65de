"""Where the classes that released pickles name have moved to. Each class upgrades its own state."""

import importlib
import sys
from types import ModuleType

_MOVED = {  # 0.1.0
    "envs.core.errors": "envs.errors",
    "envs.core.buffers": "envs.jit.buffers",
    "envs.adapters.solo": "envs.adapters.one_seat",
    "envs.records.files": "envs.records.reading envs.records.writing",
    "agents.base": "agents.supplied",
    "agents.arena": "agents.evaluation.arena",
    "agents.evaluation": "agents.evaluation.duplicate",
    "agents.policy": "agents.networks.policy",
    "agents.sb3": "agents.networks.sb3",
    "agents.search": "agents.search.agent",
    "agents.solver": "agents.search.solver",
}
_RENAMED = {"Solo": "OneSeatTables"}


def _forward(old: ModuleType, homes: list[str]) -> None:
    def find(name: str) -> object:
        for home in homes:
            found = getattr(importlib.import_module(f"trickgym.{home}"), _RENAMED.get(name, name), None)
            if getattr(found, "__module__", None) == f"trickgym.{home}":
                return found
        raise AttributeError(f"module {old.__name__!r} has no attribute {name!r}")

    vars(old)["__getattr__"] = find


def register() -> None:
    """Give each old module, or the package that now has its name, a way to find what it held."""
    for old, homes in _MOVED.items():
        _forward(sys.modules.setdefault(f"trickgym.{old}", ModuleType(f"trickgym.{old}")), homes.split())
