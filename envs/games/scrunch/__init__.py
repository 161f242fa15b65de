"""Scrunch (Oh Hell), as `-v0` lays it out."""

from collections.abc import Mapping
from typing import Any

from trickgym.envs.core.cards import RANKS
from trickgym.envs.games.scrunch import numbers
from trickgym.envs.games.scrunch.features import FEATURES
from trickgym.envs.games.scrunch.observation import LAYOUT
from trickgym.envs.games.scrunch.rules import BONUS, MOST_CARDS, NAMED_SCHEDULES, Scrunch, largest_hand
from trickgym.envs.games.tuned import TunedDefinition
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.kit.definition import Definition, Rate
from trickgym.envs.kit.shape import Cut

_SHAPING = {name: getattr(Scrunch, name).start for name in ("players", "schedule", "ranks")}


class ScrunchDefinition(TunedDefinition):
    """A short deck keeps the numbers of a full one. So its record holds the deck and the schedule too."""

    game = "scrunch", Scrunch
    record = numbers.ScrunchState
    layouts = LAYOUT, FEATURES
    score_limit = 15_000
    largest_margin = BONUS + 2 * MOST_CARDS
    rates = (
        Rate("bid_rate", numbers.BID_SOME, numbers.HANDS),
        Rate("exact_bid_rate", numbers.EXACT, numbers.HANDS),
        Rate("mean_bid", numbers.TRICKS_BID, numbers.HANDS),
    )

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        seats = self.shape.seats
        self.layout = f"{seats} players"
        self.most_moves = seats * (1 + largest_hand(seats))
        self.hand_sizes = range(1, largest_hand(seats, self.shape.constants["ranks"]) + 1)

    @classmethod
    def cut_for(cls, options: Mapping[str, Any]) -> Cut:
        return Cut(numbered=numbers.CARDS, calls=largest_hand(options["players"], len(RANKS)) + 1)

    @classmethod
    def under(cls, options: Mapping[str, Any]) -> Definition:
        return cls.shaped(("players",), **{name: options.get(name, default) for name, default in _SHAPING.items()})

    def blank(self, options: Mapping[str, Any]) -> Array:
        t = fields(blank := super().blank(options))
        schedule = self.shape.constants["schedule"]
        t.deck = self.shape.all_cards
        t.schedule_kind = numbers.SCHEDULES.index(schedule if schedule in NAMED_SCHEDULES else "custom")
        t.match_hands = len(self.shape.sizes)
        t.schedule[: len(self.shape.sizes)] = self.shape.sizes
        return blank
