"""What the rest of the package uses of a `Game`: its definition, and its kernels over arrays of records."""

import functools
import numbers
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from trickgym.envs.core import feature_loops, loops
from trickgym.envs.core.cards import spelling
from trickgym.envs.core.observation import hidden_size
from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.kit.cards import SUITS
from trickgym.envs.kit.definition import Definition
from trickgym.envs.support.errors import IllegalAction, show

MOST_TABLES = 1 << 24
TABLES_FOR_A_THREAD = 2048  # fewer than this do not pay for waking one
INTEGERS = (int, np.int64, np.int32)  # the usual ones, which are quicker to know than any `Integral`
EMPTY = np.empty(0, np.int64)  # for a kernel's optional seats or actions
_BYTE = np.dtype(np.int8)


class Engine:
    """Nothing here checks seats or records: its callers do."""

    def __init__(self, definition: Definition, options: Mapping[str, Any]) -> None:
        self.definition = definition
        self.state = definition.state
        self.blank = definition.blank(options)
        self.seats = definition.shape.seats
        self.names = (*definition.deck, *definition.calls)  # of the numbers in a record, where twins have two
        self.actions = tuple(dict.fromkeys(self.names))
        self.letters = "".join(suit.letter for suit in (*SUITS, *definition.shape.printed))
        self.layout = definition.layout
        self.cards = definition.cards
        self.sides = definition.teams or self.seats
        self.observation_size = definition.observation.size(self.seats)
        self.feature_size = definition.features.size(self.seats)
        self.hidden_size = hidden_size(len(definition.deck), self.seats)
        self.most_moves = definition.most_moves
        self.idle_action = definition.idle_action
        self._numbers = {action: number for number, action in enumerate(self.actions)}

    def number(self, action: object) -> int:
        """The number of an action given by name, in any spelling, or by number."""
        if type(action) in INTEGERS and 0 <= (number := int(cast(int, action))) < len(self.actions):
            return number
        if isinstance(action, str):
            name = action if action in self._numbers else spelling(action, self.letters)
            if name not in self._numbers:
                raise IllegalAction(f"{show(action)} is not an action of {self.definition.name}")
            return self._numbers[name]
        if isinstance(action, np.ndarray) and action.ndim == 0:
            action = action.item()
        if not isinstance(action, numbers.Integral) or isinstance(action, bool):
            raise IllegalAction(f"an action is a name or an integer, not {show(action)}")
        if not 0 <= int(action) < len(self.actions):
            raise IllegalAction(
                f"action {action} is out of range: {self.definition.name} has 0 to {len(self.actions) - 1}"
            )
        return int(action)

    def move(self, action: object) -> int:
        """Its number in a history; of twins, the first."""
        return self.names.index(self.actions[self.number(action)])

    def new_tables(self, count: int, seed: int, first: int = 0) -> Array:
        """Records of the tables numbered from `first` under a `seed_word`, before any deal."""
        tables = np.empty(count, self.blank.dtype)
        self.run(loops.seed_tables, count, 1, self.blank, tables, seed, first)
        return tables

    def set_apart(self, tables: Array, seed: int, use: int, first: int = 0) -> None:
        """Give records later deals that no real table has, for one of the uses that `chance` lists."""
        loops.seed_tables_apart[self.state](tables, seed, use, first)

    def size(self, features: bool) -> int:
        """Of the features, or of the observation."""
        return self.feature_size if features else self.observation_size

    def observe(self, tables: Array, seats: Array, threads: int = 1, features: bool = False) -> tuple[Array, Array]:
        """What one seat of each table sees, and its legal actions."""
        obs = np.empty((len(tables), self.size(features)), np.int8)
        mask = np.empty((len(tables), len(self.actions)), np.bool_)
        if features:
            self.run(feature_loops.show_features, len(tables), threads, tables, seats, EMPTY, obs, mask)
        else:
            self.run(loops.observe_seats, len(tables), threads, tables, seats, obs, mask.view(np.int8))
        return obs, mask.view(np.int8)

    def feature_numbers(self, tables: Array, threads: int = 1) -> Array:
        """[tables, actions]: each action's number among the features', for the seat to act."""
        numbers = np.empty((len(tables), len(self.actions)), np.int32)
        self.run(feature_loops.write_numbers, len(tables), threads, tables, numbers)
        return numbers

    def to_actions(self, tables: Array, numbers: Array) -> Array:
        """The reverse, in place, for one int64 at each table."""
        feature_loops.to_actions[self.state](tables, numbers, 0, len(tables))
        return numbers

    def observe_one(self, table: Array, seat: int) -> tuple[Array, Array]:
        """The same for one table."""
        obs = np.empty(self.observation_size, _BYTE)
        mask = np.empty(len(self.actions), _BYTE)
        loops.observe_seat[self.state](table, seat, obs, mask)
        return obs, mask

    def hidden(self, tables: Array, seats: Array, features: bool = False) -> Array:
        """What one seat of each table cannot see."""
        out = np.empty((len(tables), self.hidden_size), np.int8)
        entry = feature_loops.show_hidden if features else loops.observe_hidden_cards
        self.run(entry, len(tables), 1, tables, seats, len(self.definition.deck), out)
        return out

    def open_episodes(self, tables: Array) -> None:
        loops.open_episodes[self.state](tables, 0, len(tables))

    def run(self, entry: Entry[..., None], rows: int, threads: int, *arguments: Any) -> None:
        """Call a quick kernel whose last parameters are `start` and `stop`."""
        Runner().run(functools.partial(entry[self.state], *arguments), rows, threads, TABLES_FOR_A_THREAD)

    def legal(self, table: Array) -> int:
        """The legal actions at one table, as a mask."""
        choices: int = loops.legal_actions[self.state](table) % 2**MOST_CHOICES
        return choices << loops.first_action[self.state](table) if len(self.names) > MOST_CHOICES else choices

    def upgraded(self, stored: Array) -> Array:
        """Unpickled records, in today's layout."""
        return self.definition.upgraded(stored, self.blank)
