"""The kernels that a game supplies to the agents."""

from typing import Any

from trickgym.agents.games import match
from trickgym.envs.core.state import Actions
from trickgym.envs.jit.compile import generic, overridable
from trickgym.envs.jit.record import Array

_ANY_MARGIN = 1 << 17


@generic
def encode(t: Any, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    """Describe a decision to a network. The arrays are of words, and `features` and `hidden` start clear.

    `options` gets the outputs of each legal action, in order. `hidden`, unless empty, gets the hidden cards,
    for a critic. A game's further features are left out unless `features` has words for them.
    """


@overridable
def utility(t: Any, seat: int, model: Array) -> float:
    """What a finished hand, not yet added to the scores, is worth to `seat`, on the scale of its margin."""
    return match.utility(t, seat, model)


@overridable
def smoothed_utility(t: Any, seat: int, model: Array, tricks_left: int) -> float:
    """`utility` with less luck in it, to judge a choice that was made with that many tricks left."""
    return utility(t, seat, model)


@generic
def nearness(t: Any, expected: int, made: int) -> float:
    """From 0 to 1: how nearly a call that was made is the one expected."""
    raise NotImplementedError


@overridable
def senseless(t: Any, actions: Actions, asked: Actions) -> Actions:
    """Those of the legal actions `asked` about that plainly cannot pay, whatever the hidden cards are. Never all."""
    return 0


@generic
def events(t: Any, seat: int, trick_winner: int) -> int:
    """Which of `Profile.events` befell a seat in a finished hand, as a mask. The first is about one of its tricks."""
    raise NotImplementedError


# The next two only make the solver quicker. Each is given a position between tricks.


@overridable
def margin_bounds(t: Any, seat: int) -> tuple[int, int]:
    """The least and the most that a seat's margin can still be."""
    return -_ANY_MARGIN, _ANY_MARGIN


@overridable
def pool_takings(t: Any) -> None:
    """Erase what the score does not depend on, such as which seat of a side took a trick."""
