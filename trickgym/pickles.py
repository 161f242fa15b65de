"""Where the classes that released pickles name have moved to. `envs.support.released` reads their state.

A pickle finds a class by importing its module, so each module that has gone needs a name in `sys.modules`.
"""

import functools
import pkgutil
import sys
from types import ModuleType

from trickgym.agents.networks.sb3 import FromModel


class _FirstFromModel(FromModel):
    """In 0.1.0 it kept a bound method of its own, which a pickle looks up by name."""

    _best = None

    def __setstate__(self, state: object) -> None:
        self.__class__ = FromModel  # type: ignore[assignment]
        FromModel.__setstate__(self, state)  # type: ignore[arg-type]


_ERRORS = "envs.support.errors"
_MOVED = {
    # 0.1.0
    "envs.core.errors": dict.fromkeys(("InputError", "IllegalAction", "MissingExtra"), _ERRORS),
    "envs.core.buffers": {"Recycler": "envs.jit.buffers"},
    "envs.adapters.solo": {"Solo": "envs.adapters.one_seat:OneSeatTables"},
    "envs.records.files": {"read_records": "envs.records.reading", "write_records": "envs.records.writing"},
    "agents.base": dict.fromkeys(("FromFunction", "FromObject"), "agents.supplied"),
    "agents.arena": {"simulate": "agents.evaluation.arena"},
    "agents.evaluation": dict.fromkeys(("NeverBids", "Result", "evaluate"), "agents.evaluation.duplicate"),
    "agents.policy": {"Policy": "agents.networks.policy"},
    "agents.sb3": {"FromModel": "pickles:_FirstFromModel"},
    "agents.search": dict.fromkeys(("Analysis", "Estimate", "Search"), "agents.search.agent"),
    "agents.solver": {"solve": "agents.search.solver"},
    # 0.1.0 and 0.2.0
    "envs.errors": dict.fromkeys(("InputError", "IllegalAction", "MissingExtra", "SetupError"), _ERRORS),
    "envs.game": dict.fromkeys(("Game", "as_game"), "envs.tables.game"),
    "envs.table": dict.fromkeys(("Hand", "Table"), "envs.tables.table"),
    "envs.view": {"View": "envs.tables.view", "Views": "envs.batches.views"},
    "envs.batch": {"Batch": "envs.batches.batch", "Step": "envs.batches.step"},
    "envs.step": {"Step": "envs.batches.step"},
    "envs.lineup": {"Lineup": "envs.batches.lineup"},
    "envs.packing": {"unpack": "envs.batches.packing"},
    "envs.rows": {"RowError": "envs.batches.rows"},
    "train.credit": {"advantages": "train.advantages"},
}


def _find(old: str, name: str) -> object:
    if name not in _MOVED[old]:
        raise AttributeError(f"module 'trickgym.{old}' has no attribute {name!r}")
    module, _, renamed = _MOVED[old][name].partition(":")
    return pkgutil.resolve_name(f"trickgym.{module}:{renamed or name}")


def register() -> None:
    for old in _MOVED:
        module = sys.modules.setdefault(f"trickgym.{old}", ModuleType(f"trickgym.{old}"))
        vars(module)["__getattr__"] = functools.partial(_find, old)
