"""A game with its options fixed."""

from collections.abc import Mapping
from dataclasses import FrozenInstanceError
from types import MappingProxyType
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import games
from trickgym.envs.core.features import VERSION
from trickgym.envs.core.observation import hidden_slices
from trickgym.envs.core.options import COMMON
from trickgym.envs.kit.definition import Definition
from trickgym.envs.kit.rules import Rules
from trickgym.envs.support.errors import InputError, flag, show, whole_number
from trickgym.envs.tables.engine import Engine


class Game:
    """A game, by its name or its class, and its options, which its rule sheet lists. Frozen, hashable, picklable."""

    name: str
    rules: Any  # to extend, for a variant
    options: Mapping[str, Any]  # every option, defaults included
    num_seats: int
    actions: tuple[str, ...]  # a name's index is its action number
    observation_size: int
    hidden_size: int
    feature_size: int
    feature_actions: int
    feature_version = VERSION
    _engine: Engine
    _found: Definition  # under the default options

    def __init__(self, name: str | type[Rules], /, **options: Any) -> None:
        self._fix(games.find(name), options)

    def _fix(self, definition: Definition, options: Mapping[str, Any]) -> None:
        known = {option.name: option for option in (*definition.options, *COMMON)}
        for unknown in options.keys() - known.keys():
            raise InputError(f"{definition.name} has no option {show(unknown)}; its options are {', '.join(known)}")
        values = {key: option.check(options.get(key, option.default)) for key, option in known.items()}
        engine = Engine(definition.for_options(values), values)
        vars(self).update(
            name=definition.name,
            rules=definition.rules,
            options=MappingProxyType(values),
            num_seats=engine.seats,
            actions=engine.actions,
            observation_size=engine.observation_size,
            hidden_size=engine.hidden_size,
            feature_size=engine.feature_size,
            feature_actions=len(engine.actions),
            _engine=engine,
            _found=definition,
        )

    def replace(self, **options: Any) -> "Game":
        """The same game with some options changed."""
        game = object.__new__(Game)
        game._fix(self._found, {**self.options, **options})
        return game

    @property
    def fields(self) -> dict[str, Any]:
        """Where each field lies in an observation: a slice or, for a field of each seat, a list of them."""
        return self._engine.definition.observation.slices(self.num_seats)

    @property
    def feature_fields(self) -> dict[str, Any]:
        """The same for the features."""
        return self._engine.definition.features.slices(self.num_seats)

    @property
    def hidden_fields(self) -> dict[str, Any]:
        """The same for the hidden cards: the other seats' `hands`, clockwise, then `undealt` and `buried`."""
        return hidden_slices(len(self._engine.definition.deck), self.num_seats)

    def decode(self, obs: ArrayLike, features: bool = False) -> dict[str, Any]:
        """An observation's fields by name, or those of the `features`. A seat's is a list: you, then clockwise."""
        definition = self._engine.definition
        layout = definition.features if flag("features", features) else definition.observation
        size = layout.size(self.num_seats)
        bits = np.asarray(obs)
        if bits.shape != (size,) or bits.dtype.kind not in "biufO" or not np.isin(bits, (0, 1)).all():
            raise InputError(
                f"{'a row of features' if features else 'an observation'} of {self!r} is {size} zeros and ones; "
                f"this has shape {bits.shape}, or other values"
            )
        packed = int.from_bytes(np.packbits(bits != 0, bitorder="little").tobytes(), "little")
        return layout.decode(packed, self.num_seats)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError("a Game is frozen; use game.replace(...)")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError("a Game is frozen")

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Game) and (self.rules, self.options) == (other.rules, other.options)
        return is_alike and self._engine.state is engine_of(cast(Game, other)).state  # a class can change

    def __hash__(self) -> int:
        return hash((self.name, *self.options.values()))

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return as_game, (self.name if self.name in games.SHIPPED else self.rules, dict(self.options))

    def __repr__(self) -> str:
        defaults = {option.name: option.default for option in (*self._engine.definition.options, *COMMON)}
        changed = (f", {key}={value!r}" for key, value in self.options.items() if value != defaults[key])
        return f"Game({self.name!r}{''.join(changed)})"


GameSpec: TypeAlias = Game | str | type[Rules]


def engine_of(game: Game) -> Engine:
    return game._engine


def check_seat(game: Game, seat: object) -> int:
    return whole_number("seat", seat, 0, game.num_seats - 1)


def as_game(game: GameSpec, options: Mapping[str, Any] | None = None) -> Game:
    """A game given as itself, by name or by its class, with any options on top."""
    if isinstance(game, Game):
        return game.replace(**options) if options else game
    return Game(game, **(options or {}))
