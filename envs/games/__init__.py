"""The one place in `envs` that names the games."""

from trickgym.envs.core.definition import Definition, check_limits
from trickgym.envs.games.euchre import EuchreDefinition
from trickgym.envs.games.scrunch import ScrunchDefinition
from trickgym.envs.games.sheepshead import SheepsheadDefinition
from trickgym.envs.jit.record import fields
from trickgym.envs.support.errors import InputError, show

DEFINITIONS: dict[str, Definition] = {}
_OTHER_NAMES = {"oh_hell": "scrunch"}


def register(definition: Definition) -> None:
    for options in definition.layouts():
        variant = definition.for_options(options)
        check_limits(variant, fields(variant.blank(options)))
    DEFINITIONS[definition.name] = definition


def find(name: object) -> Definition:
    if isinstance(name, str) and (definition := DEFINITIONS.get(_OTHER_NAMES.get(name, name))):
        return definition
    raise InputError(f"unknown game {show(name)}; the games are {', '.join([*DEFINITIONS, *_OTHER_NAMES])}")


register(EuchreDefinition())
register(SheepsheadDefinition())
register(ScrunchDefinition())
