"""The kernels that the kit makes for each game, and a few that follow from them. All else is built on these, once."""

from typing import NamedTuple

from trickgym.envs.core.state import PLAYING, Actions, Cards, State
from trickgym.envs.jit.bits import one_hot
from trickgym.envs.jit.compile import generic, kernel, overridable
from trickgym.envs.jit.record import Array

NO_UPCARD, ON_THE_TABLE, THE_DEALERS = range(3)


class About(NamedTuple):
    """A game's constants."""

    cards: int  # in the deck
    twins: bool  # whether it has each card twice
    actions: int
    teams: int
    zero_sum: bool
    schedule: int  # its length
    kept_fields: int  # how many last from hand to hand
    upcard: int
    tokens: Cards
    rich: Cards  # those that hold most of the card points
    is_in_order: bool  # whether a higher number is always a higher card of its suit
    is_plain: bool  # whether its moves show nothing of a hand but that it lacks some cards
    reads_taken: bool  # whether the play or the score depends on which cards each seat has taken
    reads_voids: bool


@generic
def about(t: State) -> About:
    raise NotImplementedError


@generic
def hand_size(t: State, entry: int) -> int:
    """That of one hand in the schedule."""
    raise NotImplementedError


@generic
def keep_fields(t: State) -> None:
    """At a deal, note the kept fields, so that the hand can be played again from the same ones."""


@generic
def begin(t: State) -> None:
    """With the cards and the dealer in place, set up everything else for the first call."""


@generic
def legal(t: State) -> Actions:
    """The actions open to the seat to act; none once the hand is over."""
    raise NotImplementedError


@generic
def playable(t: State) -> Cards:
    """`legal` in the play, unchecked."""
    raise NotImplementedError


@generic
def first_action(t: State) -> int:
    """The number that choice 0 stands for now. It is 0, except at a call in a game with over 64 cards and calls."""
    raise NotImplementedError


@generic
def apply(t: State, choice: int) -> None:
    """Make a legal move, given by its bit in `legal`. The last one of a hand sets `points`, and the phase to OVER."""


@generic
def suit_of(t: State, card: int) -> int:
    """A card's suit, once trump is accounted for."""
    raise NotImplementedError


@generic
def suit_cards(t: State, suit: int) -> Cards:
    """The cards of a suit, in the same sense."""
    raise NotImplementedError


@generic
def stronger(t: State, card: int) -> Cards:
    """The cards that take a trick from this one."""
    raise NotImplementedError


@generic
def place_in_suit(t: State, card: int) -> int:
    """From the lowest."""
    raise NotImplementedError


@generic
def kind_of(t: State, card: int) -> int:
    """A number that it shares with the cards which no rule tells it from, but by their order in a suit."""
    raise NotImplementedError


@generic
def plays_for(t: State, seat: int) -> int:
    """During the play, a number that the seats of one side share. It may read all hands."""
    raise NotImplementedError


@generic
def hide_fields(t: State, viewer: int) -> None:
    """Erase the other seats' private fields."""


@generic
def match_status(t: State) -> int:
    """RUNNING, FINISHED or TRUNCATED, once a hand has been added to the scores."""
    raise NotImplementedError


@generic
def kept_level(t: State, field: int, seat: int, at_the_deal: int) -> int:
    """A kept field as it is for a seat, now or `at_the_deal`, in at most KEPT_LEVELS steps from 0."""
    raise NotImplementedError


@generic
def observe(t: State, seat: int, out: Array) -> None:
    """Write what `seat` sees."""


@overridable
def deck(t: State) -> Cards:
    """A mask that leaves out any of the game's cards that this table does not use."""
    return -1


@overridable
def count_behaviour(t: State, seat: int, counts: Array) -> None:
    """Add what `seat` did in a finished hand to the counts that the game's `Definition.rates` are made of."""


@kernel
def tokens(t: State) -> Cards:
    """The actions that are held and played like cards, for all to see. Each stands in for a card that is `buried`."""
    return about(t).tokens


@kernel
def kept_fields(t: State) -> int:
    return about(t).kept_fields


@kernel
def known(t: State, seat: int) -> Cards:
    """The cards that `seat` has passed, or that have been shown to the table."""
    cards = (-1 if len(t.pile) else t.taken_up) & one_hot(t.upcard) if about(t).upcard else 0
    if len(t.given):
        cards |= t.given[seat]
    for other in range(len(t.shown)):
        cards |= t.shown[other] | t.face_up
    return cards


@kernel
def side_of(t: State, seat: int) -> int:
    """The seats that are truly on this one's side in the play, itself among them."""
    seats = 0
    side = plays_for(t, seat)
    for other in range(len(t.hands)):
        seats |= (plays_for(t, other) == side) << other
    return seats


@kernel
def secret_side(t: State, seat: int) -> int:
    """The same from the first lead on, and nobody before it."""
    return side_of(t, seat) if t.phase == PLAYING else 0


@kernel
def margin(t: State, seat: int) -> float:
    """A finished hand's worth to `seat`: its points, less the mean of any other sides'."""
    sides = about(t).teams or len(t.hands)
    total = 0
    for side in range(sides):
        total += t.points[side]
    if about(t).zero_sum or sides == 1:
        return float(t.points[seat])
    return (t.points[seat] * sides - total) / (sides - 1)
