"""What the kit's own kernels ask of a game, beside the generics of `core.rules`. `compiling` makes each for a class."""

from typing import Any, NamedTuple

from trickgym.envs.core.layout import Sizes, Slot
from trickgym.envs.core.observation import Common
from trickgym.envs.core.state import Cards
from trickgym.envs.jit.compile import generic
from trickgym.envs.jit.record import Array

NO_UPCARD, ON_THE_TABLE, THE_DEALERS = range(3)


class About(NamedTuple):
    """A game's constants."""

    cards: int  # in the deck
    actions: int
    teams: int
    zero_sum: bool
    schedule: int  # its length
    upcard: int
    tokens: Cards
    rich: Cards  # those that hold most of the card points
    is_in_order: bool  # whether a higher number is always a higher card of its suit


class Seen(NamedTuple):
    """Where a game's observation has the kit's fields. One that it lacks has no width."""

    sizes: Sizes
    common: Common
    hands_played: Slot
    scores: Slot
    upcard: Slot
    kitty: Slot
    buried: Slot
    taker: Slot
    given: Slot
    received: Slot
    given_to: Slot
    shown: Slot
    showed: Slot
    card_points: Slot


@generic
def about(t: Any) -> About:
    raise NotImplementedError


@generic
def seen(t: Any) -> Seen:
    raise NotImplementedError


@generic
def put_fields(t: Any, seat: int, words: Array, blocks: Array) -> None:
    """Write the game's own fields and options into an observation."""


# The rest are described in `flow`.


@generic
def hand_size(t: Any, entry: int) -> int:
    raise NotImplementedError


@generic
def keep_fields(t: Any) -> None: ...


@generic
def hide_fields(t: Any, seat: int) -> None: ...


@generic
def playable(t: Any) -> Cards:
    raise NotImplementedError


@generic
def place_in_suit(t: Any, card: int) -> int:
    raise NotImplementedError
