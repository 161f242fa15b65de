"""Agents as compiled loops see them: the address of a `Callback`, and the address of its settings.

The callback takes `(record, legal actions, 64 random bits, settings)` and returns one of those bits. It is only
called when there is a choice, and may depend only on what the seat to act can see.
"""

from typing import NamedTuple

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, below, quick_word
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, SEATS_IN_VOIDS, Actions, State
from trickgym.envs.jit.bits import first, has, index
from trickgym.envs.jit.compile import by_target, kernel, overridable
from trickgym.envs.jit.memory import array_at, call
from trickgym.envs.jit.record import Array

# In place of a callback's address.
OUTSIDE = 0  # Python moves this seat. Its settings are twice its number, plus CHOICES_ONLY; the caller's number is 0.
UNIFORM = 1  # any legal move will do
DRAWN = 2  # one of several. Its settings point to a count of bounds, those bounds, and the members between them.
BY_SIDE = 3  # plus a seat. Its settings point to two players, of whom the second plays on that seat's side.
_ADDRESSES = BY_SIDE + SEATS_IN_VOIDS
CHOOSER, SETTINGS = range(2)  # the columns of an array of players
_MEMBER = 3  # words
SHARES = 1 << 32  # the bounds are out of this
CHOICES_ONLY = 1  # an OUTSIDE player's forced moves are made for it
_MOVES_APART = 64  # in a table's stream of luck, from one hand to the next
_SEATING_BITS = 3  # of that stream, which duplicate play varies. A draw ignores them, so that a deal keeps its members.


class Player(NamedTuple):
    chooser: int
    settings: int = 0
    owners: tuple[object, ...] = ()  # what the addresses point into: whoever calls a kernel holds the player meanwhile
    built_in_settings: Array | None = None  # if it is the `built_in` player, for a device to copy

    @property
    def addresses(self) -> tuple[int, int]:
        return self.chooser, self.settings


@overridable
def built_in(t: State, actions: Actions, noise: int, settings: int) -> int:
    """A game's heuristic. A device cannot call an address, so its loops have this one player compiled in.

    A game that has none cannot seat it there, so this body is never reached.
    """
    return first(actions)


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
def member_at(t: State, seat: int, hands_settled: int, settings: int) -> tuple[int, int, int]:
    """Who a DRAWN player is in this episode, in which deals and hands rise together: chooser, settings and number."""
    episode = t.deals - hands_settled
    draw = below(quick_word(t.luck >> _SEATING_BITS, episode * SEATS_IN_VOIDS + seat), SHARES)
    bounds = array_at(settings + 8, np.int64, array_at(settings, np.int64, 1)[0])
    passed = 0
    for bound in range(len(bounds)):
        passed += bounds[bound] <= draw
    member = array_at(settings + 8 * (1 + len(bounds) + _MEMBER * passed), np.int64, _MEMBER)
    return member[0], member[1], member[2]


@kernel
def player_at(t: State, lineup: Array) -> tuple[int, int]:
    """The chooser and the settings of the seat to act, from a `lineup` of [seats, 2]. It is not DRAWN or BY_SIDE."""
    seat = index(t.seat, len(t.hands))
    chooser = lineup[seat, CHOOSER]
    settings = lineup[seat, SETTINGS]
    if BY_SIDE <= chooser < _ADDRESSES:
        player = array_at(settings + 16 * has(rules.secret_side(t, chooser - BY_SIDE), seat), np.int64, 2)
        chooser, settings = player[CHOOSER], player[SETTINGS]
    if chooser == DRAWN:
        chooser, settings, _ = member_at(t, seat, t.hands_played, settings)
    return chooser, settings


@kernel
def play_on(t: State, lineup: Array) -> int:
    """Let `lineup` play until the hand is over or an OUTSIDE player is to act.

    Returns the number of the agent that the table is *waiting* for: 0 at the caller's turn, and at the end.
    """
    while t.phase != OVER:
        chooser, settings = player_at(t, lineup)
        actions = rules.legal(t)
        if chooser == OUTSIDE and (not settings & CHOICES_ONLY or actions & (actions - 1)):
            return settings >> 1
        rules.apply(t, index(choose(t, actions, noise_now(t), chooser, settings), MOST_CHOICES))
    return 0


@kernel
def play_at_random(t: State) -> None:
    """`play_on` for a lineup of UNIFORM players. The card play has its own loop, which tests no other phase."""
    while t.phase > PLAYING:
        rules.apply(t, index(any_of(noise_now(t), rules.legal(t)), MOST_CHOICES))
    luck = t.luck
    move = _move_number(t)
    while t.phase == PLAYING or (len(t.played_at) and t.phase != OVER):
        rules.apply(t, index(any_of(quick_word(luck, move), rules.legal(t)), MOST_CHOICES))
        move += 1


@kernel
def play_out(t: State, key: int, chooser: int, settings: int) -> None:
    """Finish the hand with one player in every seat."""
    while t.phase != OVER:
        rules.apply(t, index(choose(t, rules.legal(t), quick_word(key, t.moves), chooser, settings), MOST_CHOICES))
