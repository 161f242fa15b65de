"""The one place in `envs` that names the games."""

from trickgym.envs.core.errors import InputError, show
from trickgym.envs.core.spec import Spec
from trickgym.envs.euchre import EuchreSpec
from trickgym.envs.scrunch import ScrunchSpec
from trickgym.envs.sheepshead import SheepsheadSpec

SPECS: dict[str, Spec] = {spec.name: spec for spec in (EuchreSpec(), SheepsheadSpec(), ScrunchSpec())}
_OTHER_NAMES = {"oh_hell": "scrunch"}


def find(name: object) -> Spec:
    if isinstance(name, str) and (spec := SPECS.get(_OTHER_NAMES.get(name, name))):
        return spec
    raise InputError(f"unknown game {show(name)}; the games are {', '.join([*SPECS, *_OTHER_NAMES])}")
