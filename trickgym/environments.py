"""The games under their names in other libraries' registries."""

import pettingzoo

from trickgym.envs.registry import SPECS


def register() -> None:
    for name in SPECS:
        entry_point = "trickgym.envs.adapters.pettingzoo:TurnEnv"
        pettingzoo.register("aec", f"trickgym/{name}-v0", entry_point, kwargs={"game": name})
