"""Sheepshead, as `-v0` lays it out: usually, and more widely for called partners and cracking."""

from collections.abc import Mapping
from typing import Any, ClassVar

from trickgym.envs.core.state import NOBODY, OVER
from trickgym.envs.games.sheepshead import calling, numbers
from trickgym.envs.games.sheepshead.features import FEATURES, WIDE_FEATURES
from trickgym.envs.games.sheepshead.observation import LAYOUT, WIDE_LAYOUT
from trickgym.envs.games.sheepshead.rules import Sheepshead
from trickgym.envs.games.tuned import TunedDefinition, TunedState
from trickgym.envs.kit.definition import Definition, Rate
from trickgym.envs.kit.shape import Cut

_OF_CALLING = ("partner_rule", "crack", "called", "is_under", "under_winner", "cracked", "declined")


class SheepsheadDefinition(TunedDefinition):
    game = "sheepshead", Sheepshead
    record: ClassVar[type[TunedState]] = numbers.SheepsheadState
    layouts = LAYOUT, FEATURES
    for_agents = numbers.FOR_AGENTS
    renamed = {"card_points": "points_taken"}  # noqa: RUF012
    layout = "the jack of diamonds as partner and no cracking"
    score_limit = 80_000
    largest_margin = 24
    rates = (
        Rate("pick_rate", numbers.PICKED_FREELY, numbers.HANDS),
        Rate("picker_win_rate", numbers.PICKER_WON, numbers.PICKED),
        Rate("leaster_rate", numbers.LEASTERS, numbers.HANDS),
    )

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.suits = numbers.SUITS
        self.most_moves -= 0 if self.shape.holds("cracked") else 2  # an under card and a second crack

    @classmethod
    def cut_for(cls, options: Mapping[str, Any]) -> Cut:
        return Cut(calls=len(numbers.CALLS), questions=len(numbers.PHASES), without=_OF_CALLING)

    @classmethod
    def under(cls, options: Mapping[str, Any]) -> Definition:
        is_wide = options.get("partner", "jack") != "jack" or options.get("crack")
        return (_WideDefinition if is_wide else SheepsheadDefinition).shaped()

    def complete(self, t: Any) -> None:
        super().complete(t)
        t.old_doublers = t.doublers
        if t.phase == OVER and t.doublers:
            t.old_doublers += 1 if t.taker != NOBODY else -1


class _WideDefinition(SheepsheadDefinition):
    record = calling.WideSheepsheadState
    layouts = WIDE_LAYOUT, WIDE_FEATURES
    for_agents = numbers.FOR_AGENTS | {calling.awaits_lead: Sheepshead.awaits_lead}
    layout = "called partners or cracking"
    largest_margin = 96

    @classmethod
    def cut_for(cls, options: Mapping[str, Any]) -> Cut:
        return Cut()
