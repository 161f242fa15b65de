"""The kernels that a game supplies. Everything else is built on these, once."""

from typing import Any

from trickgym.envs.core.state import Actions, Cards
from trickgym.envs.jit.compile import generic, overridable
from trickgym.envs.jit.record import Array


@generic
def shuffle(t: Any, key: int) -> None:
    """Deal the hands and any upcard from the random stream `key`."""


@generic
def begin(t: Any) -> None:
    """With the cards and the dealer in place, set up everything else for the first call."""


@generic
def legal(t: Any) -> Actions:
    """The actions open to the seat to act; none once the hand is over."""
    raise NotImplementedError


@overridable
def first_action(t: Any) -> int:
    """The action that choice 0 stands for now. It is 0, except during the calls of a game with over 64 actions."""
    return 0


@generic
def apply(t: Any, choice: int) -> None:
    """Make a legal move, given by its bit in `legal`. The last one of a hand sets `points`, and the phase to OVER."""


@generic
def suit_of(t: Any, card: int) -> int:
    """A card's suit, once trump is accounted for."""
    raise NotImplementedError


@generic
def suit_cards(t: Any, suit: int) -> Cards:
    """The cards of a suit, in the same sense."""
    raise NotImplementedError


@generic
def stronger(t: Any, card: int) -> Cards:
    """The cards that take a trick from this one."""
    raise NotImplementedError


@overridable
def has_clues(t: Any) -> bool:
    """Whether voids and `clues` say all that the moves prove."""
    return True


@overridable
def may_bury_upcard(t: Any) -> bool:
    """Whether a seat that took up the upcard was free to put it away."""
    return False


@overridable
def deck(t: Any) -> Cards:
    """A mask that leaves out any of the game's cards that this table does not use."""
    return -1


@overridable
def tokens(t: Any) -> Cards:
    """The actions, as a constant, that are held and played like cards. Each stands in for a card that is `buried`.

    Everyone can see who holds a token.
    """
    return 0


@overridable
def known(t: Any, seat: int) -> Cards:
    """The cards that `seat` has passed, or that have been shown to the table."""
    return 0


@overridable
def secret_side(t: Any, seat: int) -> int:
    """Where the cards decide the sides: the seats truly on this one's, from the first lead. It reads all hands."""
    return 0


@generic
def margin(t: Any, seat: int) -> float:
    """A finished hand's worth to `seat`; it sums to zero over the table."""
    raise NotImplementedError


@generic
def match_status(t: Any) -> int:
    """RUNNING, FINISHED or TRUNCATED, once a hand has been added to the scores."""
    raise NotImplementedError


@overridable
def kept_fields(t: Any) -> int:
    """How many fields last from hand to hand, as a constant."""
    return 0


@overridable
def kept_level(t: Any, field: int, seat: int, at_the_deal: int) -> int:
    """One of those as it is for a seat, now or `at_the_deal`, in at most KEPT_LEVELS steps from 0."""
    return 0


@generic
def observe(t: Any, seat: int, out: Array) -> None:
    """Write what `seat` sees."""


@overridable
def count_behaviour(t: Any, seat: int, counts: Array) -> None:
    """Add what `seat` did in a finished hand to the counts that the game's `Definition.rates` are made of."""
