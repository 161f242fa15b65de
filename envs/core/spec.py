"""What Python needs to know about a game, beside its kernels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from trickgym.envs.core.layout import Layout
from trickgym.envs.core.options import Option
from trickgym.envs.core.state import State

MOST_COUNTS = 8  # that `rules.tally` may keep


class Rate(NamedTuple):
    """A figure of behaviour: one count of `rules.tally` over another."""

    name: str
    numerator: int
    denominator: int


class Spec(ABC):
    """One game. The methods take a record, read with `state.fields`, which may be a view."""

    name: ClassVar[str]
    state: ClassVar[type[State]]
    deck: ClassVar[tuple[str, ...]]  # in order of action number
    suits: ClassVar[tuple[str, ...]]  # as the record numbers them
    options: ClassVar[tuple[Option, ...]]
    observation: ClassVar[Layout]
    rates: ClassVar[tuple[Rate, ...]]  # the first is how often a seat bids of its own accord
    turns_up: ClassVar[bool]  # whether a deal has an upcard
    score_limit: ClassVar[int]  # of a starting score, so that any total fits in an observation
    teams: ClassVar[int] = 0  # fixed partnerships, of the seats that are equal modulo this; 0 for none

    @abstractmethod
    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        """Set `seats` and the game's own options in a blank record. Refuse options that do not fit together."""

    @abstractmethod
    def calls(self, t: Any) -> Sequence[str]:
        """The names of the actions that follow the cards."""

    @abstractmethod
    def hand_sizes(self, t: Any) -> range:
        """How many cards a seat may be dealt."""

    @abstractmethod
    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        """Orders a hand: trump first, then the other suits, each from high to low."""

    @abstractmethod
    def headline(self, t: Any) -> list[str]:
        """The public facts of the hand, as short phrases."""

    @abstractmethod
    def roles(self, t: Any, seat: int) -> list[str]:
        """What everyone knows about a seat in this hand, as short phrases."""

    @abstractmethod
    def forbids(self, t: Any, action: str) -> str | None:
        """The game's own rule against an illegal action, if it is not plain from the legal ones."""

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:  # noqa: B027
        """Refuse starting scores that the game cannot have."""
