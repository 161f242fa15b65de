"""Agents as compiled loops see them: the address of a `Callback`, and the address of its settings.

The callback takes `(record, legal actions, 64 random bits, settings)` and returns one of those bits. It is only
called when there is a choice, and may depend only on what the seat to act can see.
"""

from typing import Any, NamedTuple

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, quick_word
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Actions, State
from trickgym.envs.jit.bits import first, index
from trickgym.envs.jit.compile import by_target, generic, kernel
from trickgym.envs.jit.memory import call
from trickgym.envs.jit.record import Array

OUTSIDE, UNIFORM = range(2)  # in place of an address: Python moves this seat; any legal move will do
CHOOSER, SETTINGS = range(2)  # the columns of an array of players
_MOVES_APART = 64  # in a table's stream of luck, from one hand to the next
CHOICES_ONLY = 1  # as the settings of an OUTSIDE player: its forced moves are made for it


class Player(NamedTuple):
    chooser: int
    settings: int = 0
    owners: tuple[object, ...] = ()  # what the addresses point into: whoever calls a kernel holds the player meanwhile
    built_in_settings: Array | None = None  # if it is the `built_in` player, for a device to copy

    @property
    def addresses(self) -> tuple[int, int]:
        return self.chooser, self.settings


@generic
def built_in(t: Any, actions: Actions, noise: int, settings: int) -> int:
    """A game's heuristic. A device cannot call an address, so its loops have this one player compiled in."""
    raise NotImplementedError


@kernel
def _ask_by_address(chooser: int, t: State, actions: Actions, noise: int, settings: int) -> int:
    return call(chooser, t, actions, noise, settings)


@kernel
def _ask_built_in(chooser: int, t: State, actions: Actions, noise: int, settings: int) -> int:
    return built_in(t, actions, noise, settings)


_ask = by_target(_ask_by_address, _ask_built_in)


@kernel
def choose(t: State, actions: Actions, noise: int, chooser: int, settings: int) -> int:
    if chooser == UNIFORM:
        return any_of(noise, actions)
    if actions & (actions - 1) == 0:
        return first(actions)
    return _ask(chooser, t, actions, noise, settings)


@kernel
def _move_number(t: State) -> int:
    return t.deals * max(_MOVES_APART, len(t.history)) + t.moves


@kernel
def noise_now(t: State) -> int:
    """The random bits for the move to be made at a table."""
    return quick_word(t.luck, _move_number(t))


@kernel
def play_on(t: State, lineup: Array) -> None:
    """Let `lineup`, [seats, 2], play until the hand is over or an outside seat is to act."""
    while t.phase != OVER:
        seat = index(t.seat, len(t.hands))
        chooser = lineup[seat, CHOOSER]
        actions = rules.legal(t)
        settings = lineup[seat, SETTINGS]
        if chooser == OUTSIDE and (settings != CHOICES_ONLY or actions & (actions - 1)):
            return
        rules.apply(t, index(choose(t, actions, noise_now(t), chooser, settings), MOST_CHOICES))


@kernel
def play_at_random(t: State) -> None:
    """`play_on` for a lineup of UNIFORM players. The card play has its own loop, which tests no other phase."""
    while t.phase > PLAYING:
        rules.apply(t, index(any_of(noise_now(t), rules.legal(t)), MOST_CHOICES))
    luck = t.luck
    move = _move_number(t)
    while t.phase == PLAYING:
        rules.apply(t, index(any_of(quick_word(luck, move), rules.legal(t)), MOST_CHOICES))
        move += 1


@kernel
def play_out(t: State, key: int, chooser: int, settings: int) -> None:
    """Finish the hand with one player in every seat."""
    while t.phase != OVER:
        rules.apply(t, index(choose(t, rules.legal(t), quick_word(key, t.moves), chooser, settings), MOST_CHOICES))
