"""A game under some options, as the rest of the package knows it, beside its kernels."""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import rules as generics
from trickgym.envs.core.features import MOST_FEATURES
from trickgym.envs.core.layout import MOST_FOR_A_SEAT
from trickgym.envs.core.options import COMMON
from trickgym.envs.core.state import EPISODES, FINISHED, MOST_ENTRIES, REWARDS
from trickgym.envs.jit.compile import Callback
from trickgym.envs.jit.record import Array, Record, Snapshot, fields
from trickgym.envs.kit import editions
from trickgym.envs.kit.compiling import Compiled
from trickgym.envs.kit.fields import around
from trickgym.envs.kit.rules import MOST_POINTS, SCORE_LIMIT, Rules
from trickgym.envs.kit.shape import Shape, check_ranges, options_of, wording_of
from trickgym.envs.kit.wording import Wording
from trickgym.envs.support.errors import InputError, RulesError

MOST_COUNTS = 8  # that `rules.count_behaviour` may keep


class Rate(NamedTuple):
    """A figure of behaviour: one count of `rules.count_behaviour` over another."""

    name: str
    numerator: int
    denominator: int


class OnFirstUse(Callback):
    """A heuristic is longer than most rules, so a process that never asks it does not even read it."""

    def __init__(self, make: Callable[[], Callback]) -> None:
        self.made = functools.cache(make)

    def __missing__(self, record: type[Record]) -> int:
        return self.setdefault(record, self.made()[record])


class Definition:
    """It serves all the options that differ from its `shape`'s only in the values of fields."""

    rates: tuple[Rate, ...] = ()  # the first is how often a seat bids of its own accord
    score_limit = SCORE_LIMIT  # of a starting score, so that any total fits in an observation
    largest_margin = 2 * MOST_POINTS  # of a single hand
    heuristic: OnFirstUse | None = None  # that the class states
    has_checks = True  # whether its kernels look for mistakes in the rules

    def __init__(
        self, name: str, shape: Shape, made: Compiled, for_options: Callable[[Mapping[str, Any]], "Definition"]
    ) -> None:
        self.name = name
        self.shape = shape
        self.made = made
        self.for_options = for_options  # gives the game's definition under any others
        self.rules = rules = shape.rules
        self.state = made.state
        self.observation = made.observation
        self.features = made.features
        self.options = tuple(options_of(rules).values())
        self.deck = tuple(map(str, shape.deck))  # as the record numbers it
        self.cards = tuple(map(str, shape.cards))  # those that are used
        self.calls = tuple(map(str, shape.calls[: shape.cut.calls]))
        self.suits = tuple(map(str, made.shape.suits))  # as the record numbers them
        self.teams = shape.teams  # fixed partnerships, of the seats that are equal modulo this; 0 for none
        self.has_sides = bool(self.teams) or rules.plays_for is not Rules.plays_for
        self.hand_sizes = range(min(shape.sizes), max(shape.sizes) + 1)  # that a given deal may have
        self.most_moves = shape.most_moves
        self.first_call = len({*self.deck})  # as an action
        self.idle_action = self.first_call if self.calls and shape.first_choice else 0  # for a seat with nothing to do

        used = made.translation.used
        self.turns_up = made.translation.about.upcard != generics.NO_UPCARD
        self.upcard_is_the_dealers = made.translation.about.upcard == generics.THE_DEALERS
        self.passes = Rules.give in used
        self.shows = Rules.show in used
        self.secret_move = ("passed {}", "passes {}") if self.passes else ("put {} away", "puts away {}")
        spare = len(self.cards) - shape.seats * min(shape.sizes)
        taken = spare if Rules.take_kitty in used else int(Rules.take_upcard in used)
        most_held = max(shape.sizes) + shape.stock_size + taken + shape.most_calls * self.passes
        self.most_choices = max(min(most_held, len(self.deck) - 1), len(self.calls))
        self.words: type[Wording] = wording_of(rules) or Wording
        if not (isinstance(self.words, type) and issubclass(self.words, Wording)):
            raise RulesError(f"{rules.__name__}.wording must be a subclass of tg.Wording, or None")
        limits = {
            "entries in an observation": (self.observation.size(shape.seats), 1, MOST_ENTRIES),
            "entries in an observation for each seat": (self.observation.seat_bits, 1, MOST_FOR_A_SEAT),
            "features": (self.features.size(shape.seats), 1, MOST_FEATURES),
        }
        check_ranges(name, limits)

    def upcards(self, size: int) -> int:
        """How many cards may be turned up, in a deal of hands of that size."""
        return size if self.upcard_is_the_dealers else (len(self.cards) - self.shape.seats * size) * self.turns_up

    def blank(self, options: Mapping[str, Any]) -> Array:
        """One record with only the options set. Those that are not given have their defaults."""
        values = {option.name: option.default for option in (*self.options, *COMMON)} | dict(options)
        if self.teams == 1 and values["reward"] == "win":
            raise InputError(f'in {self.name} all seats are one team, so nobody wins; use the reward "points"')
        blank = np.zeros(1, self.state.dtype)
        t = fields(blank)
        t.episode = EPISODES.index(values["episode"])
        t.reward = REWARDS.index(values["reward"])
        t.status = FINISHED
        t.seats = self.shape.seats
        for slot in self.shape.own:
            if slot.field.role == "option":
                slot.write(t, 0, values[slot.field.outer_name], self.shape.no_cards)
        return blank

    @functools.cached_property
    def layout(self) -> str:
        """Names its layout of actions and observations. An agent made for one cannot play another."""
        seats = self.shape.seats
        sizes = f"{len({*self.shape.names})} actions and {self.observation.size(seats)} entries to observe"
        digest = hashlib.sha256(repr((self.deck, self.calls, self.orders())).encode()).hexdigest()[:8]
        return f"{seats} players, {sizes} (cards, calls and fields {digest})"

    def orders(self) -> dict[str, str]:
        """A network knows a field's value, a question or a suit only by its place among these."""
        values = {f"values of {slot.field.outer_name}": repr(tuple(slot.domain)) for slot in self.shape.own}
        return values | {"questions": repr(self.shape.phases), "suits": repr(self.suits)}

    def wording(self, t: Any) -> Wording:
        """For a record, read with `record.fields`, which may be a view."""
        return self.words(around(self.shape, Snapshot(t)))

    def all_known(self, t: Any, seat: int) -> list[str]:
        """What the owner of a view knows beyond its cards and the moves, whatever the game's wording leaves out."""
        plain = Wording(around(self.shape, Snapshot(t)))
        roles = [f"{other}: {role}" for other in range(self.shape.seats) for role in plain.roles(other)]
        received = [f"received {card}" for card in plain.received(seat)]
        return [*plain.headline(), *roles, *plain.marks(seat), *received, *plain.stock_seen()]

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:
        """Refuse starting scores that the game cannot have."""
        if self.teams and any(score != scores[seat % self.teams] for seat, score in enumerate(scores)):
            raise InputError(f"partners share a score, so seats that are {self.teams} apart must agree: {scores}")

    def upgraded(self, stored: Array, blank: Array) -> Array:
        """Unpickled records, in today's layout."""
        records = editions.in_todays_layout(self.shape, stored, blank)
        if records is None:
            raise InputError(f"the cards, calls or fields of {self.name} have changed since this was saved")
        return records

    def rule_sheet(self) -> str:
        """In Markdown. Only our games have one."""
        is_ours = self.rules.__module__.startswith("trickgym.envs.")
        return (resources.files("trickgym.seeds") / f"{self.name}.md").read_text("utf-8") if is_ours else ""
