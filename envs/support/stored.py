"""How our objects are pickled: under names and a version of their own, so that attributes can be renamed freely."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from trickgym.envs.support import released
from trickgym.envs.support.errors import InputError

State = dict[str, Any]


class Stored:
    """A subclass states its pickle in its class keywords, and inherits what its bases state.

    `keeps` gives the stored name of each private attribute that is state. `derives` lists those that `_restore` works
    out again. Any other attribute, such as a public one or one that a user has added, is stored under its own name.
    Raise `version` when what is kept changes its meaning, and teach `released.upgraded` the old form.
    """

    _kind: ClassVar[str] = ""
    _version: ClassVar[int] = 0
    _keeps: ClassVar[dict[str, str]] = {}
    _derives: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(
        cls,
        kind: str = "",
        version: int = 0,
        keeps: Mapping[str, str] | None = None,
        derives: Collection[str] = (),
        **others: Any,
    ) -> None:
        super().__init_subclass__(**others)
        bases = [base for base in cls.__bases__ if issubclass(base, Stored)]
        cls._kind = kind or cls._kind
        cls._version = version or cls._version
        cls._keeps = {name: attribute for base in bases for name, attribute in base._keeps.items()} | dict(keeps or {})
        cls._derives = frozenset(derives).union(*(base._derives for base in bases))

    def __getstate__(self) -> tuple[int, State, State]:
        own = self._derives.union(self._keeps.values())
        others = {name: value for name, value in vars(self).items() if name not in own}
        return self._version, self._kept(), others

    def __setstate__(self, state: tuple[int, State, State] | State) -> None:
        version, kept, others = released.upgraded(self._kind, state) if isinstance(state, dict) else state
        if version > self._version:
            raise InputError(f"this {type(self).__name__} was pickled by a later trickgym: upgrade it")
        vars(self).update(others)
        self._restore(kept)

    def _kept(self) -> State:
        return {name: getattr(self, attribute) for name, attribute in self._keeps.items()}

    def _restore(self, kept: State) -> None:
        """The other attributes are already in place."""
        vars(self).update({attribute: kept[name] for name, attribute in self._keeps.items()})
