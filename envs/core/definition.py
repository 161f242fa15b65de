"""What Python needs to know about a game, beside its kernels."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import resources
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core.display import Display, Fact, Kitty
from trickgym.envs.core.features import MOST_FEATURES
from trickgym.envs.core.layout import MOST_FOR_A_SEAT, Layout
from trickgym.envs.core.options import COMMON, Option
from trickgym.envs.core.state import EPISODES, FINISHED, MOST_ENTRIES, MOST_MOVES, REWARDS, State
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.support.errors import InputError

MOST_COUNTS = 8  # that `rules.count_behaviour` may keep


class Rate(NamedTuple):
    """A figure of behaviour: one count of `rules.count_behaviour` over another."""

    name: str
    numerator: int
    denominator: int


class Definition(ABC):
    """One game. The methods take a record, read with `record.fields`, which may be a view."""

    name: str
    rules: Any  # its class of `kit.Rules`
    state: type[State]
    deck: tuple[str, ...]  # in order of action number
    suits: tuple[str, ...]  # as the record numbers them
    options: tuple[Option, ...]
    observation: Layout
    features: Layout
    rates: tuple[Rate, ...]  # the first is how often a seat bids of its own accord
    turns_up: bool  # whether a deal has an upcard
    upcard_is_the_dealers: bool = False  # and not one more card
    score_limit: int  # of a starting score, so that any total fits in an observation
    largest_margin: int  # of a single hand, under any options
    is_hand_tuned: bool = True  # whether it has an observation, clues and agents of its own, in place of the kit's
    secret_move = "put {} away", "puts away {}"  # what a seat did, and does, with a card that it chooses unseen
    teams: int = 0  # fixed partnerships, of the seats that are equal modulo this; 0 for none
    has_secret_sides: bool = False  # see `rules.secret_side`
    kitty: Kitty | None = None
    carried_over: tuple[str, ...] = ()  # fields of the record that count something from hand to hand
    notable_roles: tuple[str, ...] = ()  # those to point out
    restated_by: Mapping[str, str] = MappingProxyType(
        {}
    )  # for a call or a role, the start of a role that makes it needless to show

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
    def most_moves(self, t: Any) -> int:
        """How long a hand can be, calls included."""

    @abstractmethod
    def most_hands(self, t: Any) -> int:
        """How long a match can be."""

    @abstractmethod
    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        """Orders a hand: trump first, then the other suits, each from high to low."""

    @abstractmethod
    def facts(self, t: Any) -> list[Fact]:
        """What everyone knows about the hand."""

    @abstractmethod
    def display(self, t: Any, legal: Sequence[str]) -> Display:
        """`t` is a view, and `legal` its owner's actions: none, unless that seat is to act."""

    @abstractmethod
    def roles(self, t: Any, seat: int) -> list[str]:
        """What everyone knows about a seat in this hand, as short phrases."""

    @abstractmethod
    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        """How a finished hand was scored, in sentences. `t` is the whole record, and `names` are the seats'."""

    @abstractmethod
    def forbids(self, t: Any, action: str) -> str | None:
        """The game's own rule against an illegal action, if it is not plain from the legal ones."""

    def blank(self, options: Mapping[str, Any]) -> Array:
        """One record with only the options set. Those that are not given have their defaults."""
        values = {option.name: option.default for option in (*self.options, *COMMON)} | dict(options)
        blank = np.zeros(1, self.state.dtype)
        t = fields(blank)
        t.episode = EPISODES.index(values["episode"])
        t.reward = REWARDS.index(values["reward"])
        t.status = FINISHED
        self.configure(t, values)
        return blank

    def idle_action(self, t: Any) -> int:
        """The one action of a seat with nothing to do, since learners cannot take an empty mask."""
        return len(self.deck)

    def cards_held(self, t: Any, seat: int) -> int:
        """How many cards a seat holds, which everyone can count."""
        return int(t.hand_size) - len(positions(t.played[seat])) + int(t.to_bury if seat == t.taker else 0)

    def headline(self, t: Any) -> list[str]:
        return [fact.text for fact in self.facts(t)]

    def shown_facts(self, t: Any) -> list[Fact]:
        """The `facts`, as a player is told them. Those themselves are part of `View.key`, and keep their wording."""
        return self.facts(t)

    def match_length(self, t: Any) -> int | None:
        """In hands, if that is fixed."""
        return None

    def card_order(self, t: Any) -> list[str]:
        """How the cards rank now, where the game's rules in brief do not say."""
        return []

    def received(self, t: Any, seat: int) -> list[str]:
        """The cards that were passed to the owner of a view."""
        return []

    def marks(self, t: Any, seat: int) -> list[str]:
        """What the owner of a view may be told about a seat, beyond its `roles`."""
        return []

    def also_known(self, t: Any, seat: int) -> list[str]:
        """Whatever the owner of a view knows beyond the `facts`, its cards and the moves."""
        return []

    def rule_sheet(self) -> str:
        """In Markdown."""
        return (resources.files("trickgym.seeds") / f"{self.name}.md").read_text("utf-8")

    def sizes_dealt(self, t: Any) -> Sequence[int]:
        """The sizes that a single hand can have, each equally likely."""
        return self.hand_sizes(t)

    def cards(self, t: Any) -> Sequence[str]:
        """Those of `deck` that this table uses."""
        return self.deck

    def for_options(self, options: Mapping[str, Any]) -> "Definition":
        """The definition to play under, where some options need a wider record. Any may be left out."""
        return self

    def layout(self, t: Any) -> str:
        """Names this table's layout of actions and observations. An agent made for one cannot play another."""
        return f"{t.seats} players"

    def layouts(self) -> list[dict[str, Any]]:
        """Options that give each layout of actions and observations that the game can have."""
        return [{}]

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:  # noqa: B027
        """Refuse starting scores that the game cannot have."""


def check_limits(definition: Definition, t: Any) -> None:
    """Refuse a game that kernels would run out of bounds on. `t` is a record that `configure` has filled."""
    seats = int(t.seats)
    limits = {
        "places in its history": (len(t.history), definition.most_moves(t), MOST_MOVES),
        "entries in an observation": (definition.observation.size(seats), 1, MOST_ENTRIES),
        "entries in an observation for each seat": (definition.observation.seat_bits, 1, MOST_FOR_A_SEAT),
        "features": (definition.features.size(seats), 1, MOST_FEATURES),
    }
    check_ranges(definition.name, limits)


def check_ranges(game: str, limits: Mapping[str, tuple[int, int, int]]) -> None:
    """`limits` gives what the game has of each thing, then the fewest and the most that kernels allow."""
    for what, (number, fewest, most) in limits.items():
        if not fewest <= number <= most:
            raise InputError(f"{game} has {number} {what}, and trickgym takes {fewest} to {most}")
