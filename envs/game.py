"""A game with its options fixed."""

import numbers
from collections.abc import Mapping
from dataclasses import FrozenInstanceError
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trickgym.envs import registry
from trickgym.envs.core import loops
from trickgym.envs.core.cards import spelling
from trickgym.envs.core.errors import IllegalAction, InputError, show
from trickgym.envs.core.observation import hidden_size
from trickgym.envs.core.options import COMMON
from trickgym.envs.core.spec import Spec
from trickgym.envs.core.state import EPISODES, FINISHED, REWARDS, Array, fields


class Game:
    """A game and its options, as in `Game("euchre", stick_the_dealer=True)`. Frozen, hashable, picklable."""

    name: str
    options: Mapping[str, Any]  # every option, defaults included
    num_seats: int
    actions: tuple[str, ...]  # a name's index is its action number
    observation_size: int
    hidden_size: int
    _spec: Spec
    _blank: Array  # one record, with only the options set
    _numbers: dict[str, int]

    def __init__(self, name: str, /, **options: Any) -> None:
        spec = registry.find(name)
        known = {option.name: option for option in (*spec.options, *COMMON)}
        for unknown in options.keys() - known.keys():
            raise InputError(f"{spec.name} has no option {show(unknown)}; its options are {', '.join(known)}")
        values = {key: option.check(options.get(key, option.default)) for key, option in known.items()}
        blank = np.zeros(1, spec.state.dtype)
        t = fields(blank)
        t.episode, t.reward = EPISODES.index(values["episode"]), REWARDS.index(values["reward"])
        t.status = FINISHED
        spec.configure(t, values)
        seats, actions = int(t.seats), (*spec.deck, *spec.calls(t))
        vars(self).update(
            name=spec.name,
            options=MappingProxyType(values),
            num_seats=seats,
            actions=actions,
            observation_size=spec.observation.size(seats),
            hidden_size=hidden_size(len(spec.deck), seats),
            _spec=spec,
            _blank=blank,
            _numbers={action: number for number, action in enumerate(actions)},
        )

    def replace(self, **options: Any) -> "Game":
        """The same game with some options changed."""
        return Game(self.name, **{**self.options, **options})

    def decode(self, obs: ArrayLike) -> dict[str, Any]:
        """An observation's fields by name. A field of each seat is a list: you, then clockwise."""
        bits = np.asarray(obs)
        if bits.shape != (self.observation_size,) or not np.isin(bits, (0, 1)).all():
            raise InputError(
                f"an observation of {self!r} is {self.observation_size} zeros and ones; "
                f"this has shape {bits.shape}, or other values"
            )
        packed = int.from_bytes(np.packbits(bits != 0, bitorder="little").tobytes(), "little")
        return self._spec.observation.decode(packed, self.num_seats)

    def _number(self, action: object) -> int:
        """The number of an action given by name, in any spelling, or by number."""
        if type(action) is int and 0 <= action < len(self.actions):
            return action
        if isinstance(action, str):
            number = self._numbers.get(action)
            number = self._numbers.get(spelling(action)) if number is None else number
            if number is None:
                raise IllegalAction(f"{show(action)} is not an action of {self.name}")
            return number
        if isinstance(action, np.ndarray) and action.ndim == 0:
            action = action.item()
        if not isinstance(action, numbers.Integral) or isinstance(action, bool):
            raise IllegalAction(f"an action is a name or an integer, not {show(action)}")
        if not 0 <= int(action) < len(self.actions):
            raise IllegalAction(f"action {action} is out of range: {self.name} has 0 to {len(self.actions) - 1}")
        return int(action)

    def _tables(self, count: int, seed: int, first: int = 0) -> Array:
        """Records of the tables numbered from `first` under a `seed_word`, before any deal."""
        tables = np.repeat(self._blank, count)
        loops.seed_tables[self._spec.state](tables, seed, first)
        return tables

    def _observe(self, tables: Array, seats: Array) -> tuple[Array, Array]:
        """What one seat of each table sees, and its legal actions."""
        obs = np.empty((len(tables), self.observation_size), np.int8)
        mask = np.empty((len(tables), len(self.actions)), np.int8)
        loops.observe_seats[self._spec.state](tables, seats, obs, mask)
        return obs, mask

    def _hidden(self, tables: Array, seats: Array) -> Array:
        out = np.empty((len(tables), self.hidden_size), np.int8)
        loops.observe_hidden_cards[self._spec.state](tables, seats, out)
        return out

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError("a Game is frozen; use game.replace(...)")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError("a Game is frozen")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.options) == (other.name, other.options)

    def __hash__(self) -> int:
        return hash((self.name, *self.options.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return as_game, (self.name, dict(self.options))

    def __repr__(self) -> str:
        defaults = {option.name: option.default for option in (*self._spec.options, *COMMON)}
        changed = (f", {key}={value!r}" for key, value in self.options.items() if value != defaults[key])
        return f"Game({self.name!r}{''.join(changed)})"


def as_game(game: Game | str, options: Mapping[str, Any] | None = None) -> Game:
    """A game given as itself or by name, with any options on top."""
    if isinstance(game, Game):
        return game.replace(**options) if options else game
    return Game(game, **(options or {}))
