"""The agents that a run's settings name. Settings are text, so that they can be saved."""

import contextlib
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.trust import running_no_code
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game

_OBJECT = "given:"  # begins the text that stands for an agent which the caller gave as an object


class Named(NamedTuple):
    settings: Collection[str] = ()  # those that the caller gave, as opposed to a file
    objects: Mapping[tuple[str, str], Any] = MappingProxyType({})  # by their setting and their text

    def agent(self, setting: str, spec: str, game: Game) -> Agent:
        """A spec that only a run's folder or a settings file holds may not run code."""
        if (setting, spec) in self.objects:
            return specs.agent(self.objects[setting, spec], game)
        if spec.startswith(_OBJECT):
            raise InputError(f"this run's {setting} was a Python object, {spec[len(_OBJECT) :][:200]}: give it again")
        advice = f"if you trust it, give {setting} yourself, as a keyword or with --set"
        with contextlib.nullcontext() if setting in self.settings else running_no_code(advice):
            return specs.agent(spec, game)


def naming_objects(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[tuple[str, str], Any]]:
    """Settings with text in place of each agent that is an object, and those objects. None stands for no agent."""
    objects: dict[tuple[str, str], Any] = {}

    def as_text(setting: str, spec: Any) -> Any:
        if spec is None or isinstance(spec, str | int | float | list | dict):
            return "" if spec is None else spec
        text = _OBJECT + str(getattr(spec, "name", None) or getattr(spec, "__name__", type(spec).__name__))
        while (setting, text) in objects:
            text += "'"
        objects[setting, text] = spec
        return text

    named = {name: as_text(name, values[name]) for name in ("against", "partner", "start") if name in values}
    if "judge" in values:
        judges = values["judge"] if isinstance(values["judge"], list) else [values["judge"]]
        named["judge"] = [as_text("judge", judge) for judge in judges if judge is not None]
    return {**values, **named}, objects
