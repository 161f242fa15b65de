"""The one place in `envs` that names the games, and how a name or a class is found."""

import functools
import importlib.metadata
from typing import Any

from trickgym.envs.games.euchre import EuchreDefinition
from trickgym.envs.games.hearts import Hearts
from trickgym.envs.games.scrunch import ScrunchDefinition
from trickgym.envs.games.sheepshead import SheepsheadDefinition
from trickgym.envs.games.spades import Spades
from trickgym.envs.kit.definition import Definition
from trickgym.envs.kit.origin import DEFINED
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import GAME_NAME, name_of
from trickgym.envs.kit.versions import definition_for
from trickgym.envs.support.errors import InputError, RulesError, show

ENTRY_POINTS = "trickgym.games"
TUNED = {kind.game[0]: kind for kind in (EuchreDefinition, SheepsheadDefinition, ScrunchDefinition)}
SHIPPED: dict[str, Any] = dict(kind.game for kind in TUNED.values()) | {"hearts": Hearts, "spades": Spades}
_OTHER_NAMES = {"oh_hell": "scrunch"}


@functools.cache
def _installed() -> dict[str, importlib.metadata.EntryPoint]:
    """Of two with one name, the first on the path has it, as with modules."""
    entries: dict[str, importlib.metadata.EntryPoint] = {}
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        if entry.name not in (*SHIPPED, *_OTHER_NAMES):
            entries.setdefault(entry.name, entry)
    return entries


def listed_names() -> list[str]:
    """Of our games, and of those that packages have installed."""
    return [*SHIPPED, *filter(GAME_NAME.fullmatch, _installed())]


def is_rules(thing: object) -> bool:
    return isinstance(thing, type) and issubclass(thing, Rules)


def _listed(name: str) -> Any:
    if name not in _installed():
        return SHIPPED[_OTHER_NAMES.get(name, name)]
    entry = _installed()[name]
    if not GAME_NAME.fullmatch(name):
        raise RulesError(f"the entry point {show(name)} needs a name of lower-case letters, digits and underscores")
    try:
        rules = entry.load()
    except Exception as error:  # the package is another's, and can fail in any way
        raise RulesError(f"cannot load the game {name} from {entry.value}: {type(error).__name__}: {error}") from error
    if not is_rules(rules) or name_of(rules) != name:
        raise RulesError(f"the entry point {name} must be a subclass of tg.Rules whose name is {name}")
    return rules


def _name_for(rules: type[Rules]) -> str:
    """A class never takes the name of a listed game, whose records and checkpoints it could not read."""
    name = name_of(rules)
    is_taken = name in (*SHIPPED, *_OTHER_NAMES) or name in _installed()
    return f"my_{name}" if is_taken and _listed(name) is not rules else name


def _named(name: object) -> Any:
    """Of the classes that this process has defined, the latest has the name. Nothing but a listed game is imported."""
    if isinstance(name, str):
        if name in (*SHIPPED, *_OTHER_NAMES) or name in _installed():
            return _listed(name)
        for rules in reversed(DEFINED):
            if name in (name_of(rules), f"my_{name_of(rules)}") and _name_for(rules) == name:
                return rules
    raise InputError(
        f"unknown game {show(name)}; the games are {', '.join([*listed_names(), *_OTHER_NAMES])}, "
        "and any subclass of tg.Rules once it is imported"
    )


def find(game: Any) -> Definition:
    """By its name or its class, under its default options."""
    rules = game if is_rules(game) else _named(game)
    name = _name_for(rules)
    return TUNED[name].under({}) if name in TUNED else definition_for(rules, name)


def give_its_name(rules: type[Rules]) -> None:
    """Where two classes have one name, let this one answer to it."""
    DEFINED.append(DEFINED.pop(DEFINED.index(rules)))
