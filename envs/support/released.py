"""Reading the pickles of 0.1.0 and 0.2.0, which held each object's attributes as they were then named."""

from typing import Any

import numpy as np

_State = dict[str, Any]

# For each kind: a stored name of version 1, the attributes that held it, and its value where none did.
_AGENT: dict[str, tuple[tuple[str, ...], Any]] = {
    "seed": (("_seed",), 0),
    "turns": (("_turns",), 0),
    "temperature": (("_temperature",), 0.0),
    "sensible": (("_sensible",), False),
    **{name: ((f"_{name}",), None) for name in ("layers", "settings", "rollout", "worlds", "statistics")},
    "player": (("_object", "_player", "_module", "_policy", "_function"), None),
}
_ONE_SEAT_ENV: dict[str, tuple[tuple[str, ...], Any]] = {
    "tables": (("_tables", "_solo"), None),
    **{name: ((f"_{name}",), None) for name in ("returns", "lengths", "began", "actions")},
}
_KEPT: dict[str, dict[str, tuple[tuple[str, ...], Any]]] = {
    "table": {"record": (("_tables",), None), "past": (("_past",), None)},
    "view": {"record": (("_tables",), None)},
    "views": {
        "records": (("_tables",), None),
        "legal": (("_legal",), None),
        "threads": (("_threads",), 1),
        "features": ((), False),
    },
    "batch": {
        "records": (("_tables",), None),
        **{name: ((f"_{name}",), None) for name in ("legal", "finished", "fault", "just_done")},
        "threads": (("threads",), 1),
        "skip_forced": (("skip_forced",), False),
        "features": ((), False),
    },
    "match": {name: ((f"_{name}",), None) for name in ("table", "starts", "partials", "left_out")},
    "result": {"per_deal": (("_per_deal",), None)},
    "agent": _AGENT,
    "one-seat tables": {
        "records": (("_tables", "tables"), None),
        "chairs": (("_chairs", "_learners"), None),
        "started": (("_started", "started"), None),
        "features": ((), False),
        **{name: ((f"_{name}",), None) for name in ("resolve", "setup", "show_all", "threads", "which")},
    },
    "one-seat env": _ONE_SEAT_ENV,
    "pettingzoo env": {
        "record_file": (("_record",), None),
        "features": ((), False),
        **{name: ((f"_{name}",), None) for name in ("table", "moves", "dtype")},
    },
}
# What today's classes work out again.
_DROPPED = {
    "table": ["_spare"],
    "views": ["obs", "mask", "seat"],
    "batch": ["_setup", "_obstacle", "_started", "_kept_final", "_finished_now", "_none", "_outputs"],
    "one-seat tables": ["_lineup", "_players", "_observations"],
    "one-seat env": ["_everywhere", "render_mode"],
    "pettingzoo env": ["_actions", "_no_rewards", "_paid", "_seat_of", "_size"],
}


def _of_a_batch(old: _State) -> _State:
    if "_setup" in old:
        seats, restart, packed = old["_setup"]
        return {"seats": seats, "restart": restart, "packed": packed, "dealt": old["_obstacle"] is None}
    just_done = np.isin(np.arange(old["tables"]), old["_finished_now"]) if old["_kept_final"] else None
    return {"seats": None, "restart": True, "packed": False, "dealt": old["_started"], "just_done": just_done}


def upgraded(kind: str, old: _State) -> tuple[int, _State, _State]:
    """The same state as `Stored` has it, at version 1."""
    kept: _State = {}
    others = {name: value for name, value in old.items() if name not in _DROPPED.get(kind, ())}
    for name, (attributes, default) in _KEPT[kind].items():
        found = [others.pop(attribute) for attribute in attributes if attribute in others]
        kept[name] = found[0] if found else default
    if kind == "batch":
        kept |= _of_a_batch(old)
        others.setdefault("device", None)
    if kind == "one-seat tables":
        kept["opponents"] = old["_lineup"].agents
        others.setdefault("dtype", np.dtype(np.int8))
    return 1, kept, others
