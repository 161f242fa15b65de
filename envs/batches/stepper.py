"""The working parts of a `Batch`: its records, wherever they are kept, and the kernels that move them on."""

from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.batches.actions import check_actions
from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.roster import Seated
from trickgym.envs.batches.step import Outputs, Step
from trickgym.envs.core import feature_loops, loops, seated_loops
from trickgym.envs.core.layout import WORD
from trickgym.envs.core.seated_loops import MOVING
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import IllegalAction
from trickgym.envs.tables.engine import EMPTY
from trickgym.envs.tables.game import engine_of

# Bytes of observations. Fewer are left in the cache, where their reader gains as much as streaming would save.
_MORE_THAN_A_CACHE = 1 << 24


class Positions(NamedTuple):
    """Some tables, on a device."""

    records: DeviceArray
    legal: DeviceArray  # a word for each: none if it has stopped, and only the idle action if its hand awaits its pay


class Setup(NamedTuple):
    """What stays the same for as long as a batch lasts."""

    seats: list[Seated | None] | None = None
    restart: bool = True
    packed: bool = False
    features: bool = False


class Stepper:
    """It takes its arrays over and never replaces them, since a CUDA graph may hold their addresses.

    Its caller checks rows and seats, and lets one thread in at a time.
    """

    def __init__(self, device: Device, positions: Positions, setup: Setup) -> None:
        self.device = device
        self.positions = positions
        self.setup = setup
        self.threads = 1
        self.skip_forced = False
        self._engine = engine_of(device.game)
        self._runner = Runner()
        self.outputs = Outputs(device, len(positions.legal), setup.packed, setup.features)
        size = self.outputs.obs_size
        is_large = size >= WORD and size * len(positions.legal) > _MORE_THAN_A_CACHE
        self._streams = is_large and device.on_processor and not setup.packed
        self._lineup = Lineup(device.game, setup.seats, device) if setup.seats else None
        self._waiting = device.empty((len(positions.legal) if setup.seats else 0,), np.int64)
        self._no_actions = device.load(EMPTY)
        self._no_obs = device.empty((0, 1), np.int64)
        self._no_tables = device.empty((0,), self._engine.blank.dtype)
        self.finished = self._no_tables  # once asked for, each table as its last episode ended
        self.fault: DeviceArray = None  # once a step has not waited: a word, as `loops.screen_actions` writes it

    def run(self, entry: Entry[..., None], rows: int, *arguments: Any) -> None:
        self.device.run(entry, self._runner, rows, self.threads, *arguments)

    def seed(self, records: DeviceArray, key: int) -> None:
        """Make these the first tables under a seed, before any deal."""
        self.run(loops.seed_tables, len(records), self.device.load(self._engine.blank), records, key, 0)

    def reset(self, key: int | None) -> Step:
        records = self.device.copy(self.positions.records)
        if key is not None:
            self.seed(records, key)
        self.run(loops.open_episodes, len(records), records)
        dealt = Positions(records, self.device.full((len(records),), MOVING))
        if self._lineup:
            self.take_up(dealt)
        step = self._show(dealt, self._no_actions, self.outputs.new(), self._no_tables)
        self.assign(slice(None), dealt)
        if self.fault is not None:
            self.fault[:] = 0
        return step

    def assign(self, rows: DeviceArray | slice, other: Positions) -> None:
        ours, theirs = (self.device.assignable(positions.records) for positions in (self.positions, other))
        # One statement with no call in it, so that Ctrl-C cannot come between a table and its legal actions.
        ours[rows], self.positions.legal[rows] = theirs, other.legal

    def take_up(self, positions: Positions) -> None:
        """Bring tables that are MOVING, or have stopped, to where these settings would show them."""
        waiting = self.device.empty((len(positions.legal),), np.int64)
        self._advance(positions, self._no_actions, self._no_tables, waiting)

    def current(self) -> Step:
        return self._show(self.positions, self._no_actions, self.outputs.new(), self._no_tables)

    def step(self, actions: DeviceArray, step: Step, keep_final: bool) -> None:
        """The actions have been through `check_actions`."""
        if keep_final and not len(self.finished):
            self.finished = self.device.copy(self.positions.records)
        finished = self.finished if keep_final else self._no_tables
        if self._lineup is None:
            self._show(self.positions, actions, step, finished)
            return
        with self._lineup.all_or_nothing(*self.positions):
            paid = self._advance(self.positions, actions, finished, self._waiting)
        self._show(self.positions, self._no_actions, step, self._no_tables)
        step.rewards[:], step.hand_over[:], step.done[:], step.truncated[:] = paid

    def check(self) -> None:
        """Report an illegal action that a step did not wait for."""
        if self.fault is not None and (fault := int(self.device.fetch(self.fault)[0])):
            self.fault[:] = 0
            row, action = (part - 1 for part in divmod(fault, 1 << loops.FAULT_BITS))
            name = self._engine.actions[action] if 0 <= action < len(self._engine.actions) else "a number out of range"
            raise IllegalAction(f"table {row} was given {name} in an earlier step, which was illegal, and did not move")

    def check_actions(self, actions: DeviceArray, wait: bool) -> None:
        """Refuse them all if one is illegal or, without `wait`, replace it with no move and note the fault.

        The features' numbers become actions here, in place.
        """
        device = self.device
        device.waits = wait
        records, legal = self.positions
        if self.setup.features:
            self.run(feature_loops.to_actions, len(legal), records, actions)
        if not wait:
            self.fault = device.full((1,), 0) if self.fault is None else self.fault
            self.run(loops.screen_actions, len(legal), records, legal, actions, self.fault)
            return
        self.check()
        if not device.on_processor:  # only one word comes back, unless it shows a fault
            self.run(
                loops.screen_actions, len(legal), records, legal, device.copy(actions), fault := device.full((1,), 0)
            )
            if not device.fetch(fault)[0]:
                return
            records, legal, actions = map(device.fetch, (records, legal, actions))
        check_actions(device.game, records, legal, actions)

    def observe(self, records: DeviceArray, seats: DeviceArray) -> DeviceArray:
        obs = self.device.empty((len(records), self.outputs.obs_size), self.outputs.obs_type)
        mask = self.device.empty((len(records), len(self._engine.actions)), np.int8)
        out = self.device.words(obs) if self.setup.packed else obs
        if self.setup.features:
            self.run(feature_loops.show_features, len(records), records, seats, self._no_actions, out, mask)
        else:
            self.run(loops.observe_seats, len(records), records, seats, out, mask)
        return obs

    def hidden(self) -> DeviceArray:
        records = self.positions.records
        cards = len(self._engine.definition.deck)
        out = self.device.empty((len(records), self._engine.hidden_size), np.int8)
        entry = feature_loops.show_hidden if self.setup.features else loops.observe_hidden_cards
        self.run(entry, len(records), records, self._no_actions, cards, out)
        return out

    def members(self) -> DeviceArray:
        records, legal = map(self.device.fetch, self.positions)
        lineup = self._lineup or Lineup(self.device.game, [None] * self._engine.seats)
        return self.device.load(lineup.members(records, legal == 0))

    def taken(self, rows: Array) -> Positions:
        loaded = self.device.load(rows)
        return Positions(*(self.device.take(array, loaded) for array in self.positions))

    def _show(self, positions: Positions, actions: DeviceArray, step: Step, finished: DeviceArray) -> Step:
        """Make the caller's moves, if there are any, and fill in `step`."""
        setup = self.setup
        obs = self.device.words(step.obs) if setup.packed else step.obs
        outputs = self._no_obs if setup.features else obs.view(np.uint8) if self._streams else obs, *step[1:]
        arguments = *positions, actions, self.skip_forced, setup.restart, *outputs, finished
        self.device.run(loops.step_tables, self._runner, len(step.seat), self.threads, *arguments)
        if setup.features:
            records, legal = positions
            self.run(feature_loops.show_features, len(legal), records, self._no_actions, legal, obs, step.mask)
        return step

    def _advance(
        self, positions: Positions, actions: DeviceArray, finished: DeviceArray, waiting: DeviceArray
    ) -> tuple[DeviceArray, ...]:
        """Make the caller's moves, if there are any, and play on to its next turn. Returns the rewards and flags."""
        device = self.device
        rows = len(positions.legal)
        seats = self._engine.seats
        lineup = self._lineup or Lineup(device.game, [None] * seats, device)
        paid = device.full((rows, seats), 0, np.float32), *(device.full((rows,), 0, np.bool_) for _ in range(3))
        players = lineup.skipping_forced if self.skip_forced else lineup.players
        how = players, lineup.agents.index(None), self._engine.idle_action, self.setup.restart, len(actions) > 0
        while True:
            arguments = *positions, actions, *how, *paid, finished, waiting
            device.run(seated_loops.advance_tables, lineup.runner, rows, self.threads, *arguments)
            if lineup.compiled or not lineup.move_outsiders(positions.records, waiting):
                return paid
            actions = self._no_actions
