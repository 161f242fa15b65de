"""A class of rules as it is now. It is compiled and checked once for each state of it, and of all that it reaches."""

import functools
from collections.abc import Mapping
from typing import Any

from trickgym.envs.jit.compile import Callback
from trickgym.envs.kit.comparing import compare_once
from trickgym.envs.kit.compiler import outside
from trickgym.envs.kit.compiling import FLOW, check_pure, compiled, compiled_heuristic
from trickgym.envs.kit.definition import Definition, OnFirstUse
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape, heuristic_of, options_of
from trickgym.envs.kit.sides import check_sides
from trickgym.envs.kit.translating import translated
from trickgym.envs.kit.trial import Trial
from trickgym.envs.support.errors import RulesError

_LATEST: dict[tuple[type[Rules], str], "_Version"] = {}
_Options = tuple[tuple[str, Any], ...]


class _Version:
    def __init__(self, rules: type[Rules], name: str) -> None:
        self._rules = rules
        self._name = name
        self._reached = outside.reach_of_class(rules)
        self.defaults = {option.name: option.default for option in options_of(rules).values()}
        self._definitions: dict[_Options, Definition] = {}
        self._playable = functools.lru_cache(maxsize=4096)(self._with_sides)

    def is_current(self) -> bool:
        return outside.is_unchanged(self._reached, outside.reach_of_class(self._rules))

    def _check_current(self) -> None:
        if not self.is_current():
            raise RulesError(f"{self._rules.__name__} has changed since this game was made; make a new tg.Game")

    def for_options(self, options: Mapping[str, Any]) -> Definition:
        return self._playable(tuple((name, options.get(name, default)) for name, default in self.defaults.items()))

    def _with_sides(self, options: _Options) -> Definition:
        definition = self.definition(dict(options))
        check_sides(definition.made, Trial(definition, definition.blank(dict(options))))
        return definition

    @functools.cached_property
    def usual(self) -> Definition:
        return self.definition(self.defaults)

    def definition(self, values: Mapping[str, Any]) -> Definition:
        """Options that differ only in the values of fields share one, and so one compiled game."""
        shape = Shape(self._rules, values)
        key = tuple(shape.constants.items())
        if key not in self._definitions:
            if self._definitions:
                self._check_current()
            check_pure(self._rules)
            made = compiled(shape, self._name, translated(shape, FLOW.values(), checks=True), FLOW)
            definition = Definition(self._name, shape, made, self.for_options)
            start = Trial(definition, definition.blank(values))
            compare_once(made, start, self._reached)
            if (method := heuristic_of(self._rules)) is not None:
                definition.heuristic = OnFirstUse(lambda: self._heuristic(start, method))
            self._definitions[key] = definition
        return self._definitions[key]

    def _heuristic(self, start: Trial, method: Any) -> Callback:
        self._check_current()
        heuristic = compiled_heuristic(start.shape, method)
        compare_once(start.definition.made, start, self._reached, heuristic)
        return heuristic.callback


def definition_for(rules: type[Rules], name: str) -> Definition:
    """Under its default options."""
    if (rules, name) not in _LATEST or not _LATEST[rules, name].is_current():
        _LATEST[rules, name] = _Version(rules, name)
    return _LATEST[rules, name].usual
