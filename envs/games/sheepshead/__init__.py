"""Sheepshead: its options, and its rules in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.options import choice, flag, number
from trickgym.envs.games.sheepshead import rules
from trickgym.envs.games.sheepshead.observation import LAYOUT, SAFE_AT


class SheepsheadDefinition(Definition):
    name = "sheepshead"
    state = rules.Sheepshead
    deck = rules.CARDS
    suits = rules.SUITS
    observation = LAYOUT
    turns_up = False
    score_limit = 80_000
    options = (
        number("hands", 10, 1, rules.MOST_HANDS),
        choice("all_pass", rules.ALL_PASS),
        flag("double_on_bump", False),
        number("picker_safe_at", SAFE_AT[0], *SAFE_AT),
        flag("go_alone", False),
    )
    rates = (
        Rate("pick_rate", rules.PICKED_FREELY, rules.HANDS),
        Rate("picker_win_rate", rules.PICKER_WON, rules.PICKED),
        Rate("leaster_rate", rules.LEASTERS, rules.HANDS),
    )

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        t.seats = rules.SEATS
        t.match_hands = options["hands"]
        t.all_pass = rules.ALL_PASS.index(options["all_pass"])
        for name in ("double_on_bump", "picker_safe_at", "go_alone"):
            t[name] = options[name]

    def calls(self, t: Any) -> Sequence[str]:
        return rules.CALLS

    def hand_sizes(self, t: Any) -> range:
        return range(rules.HAND_SIZE, rules.HAND_SIZE + 1)

    def most_moves(self, t: Any) -> int:
        after_pick = 3  # two cards buried, and whether the picker goes alone
        return rules.SEATS + after_pick + rules.SEATS * rules.HAND_SIZE

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        return -int(rules.SUIT_OF[card]), -card

    def headline(self, t: Any) -> list[str]:
        leaster = t.passes == rules.SEATS and t.all_pass == rules.LEASTER
        return ["leaster"] * int(leaster) + [f"doublers {t.doublers}"] * int(t.doublers > 0)

    def roles(self, t: Any, seat: int) -> list[str]:
        picker, showed_jack = seat == t.taker, t.played[seat] >> rules.PARTNER_CARD & 1
        facts = {
            "picker": picker,
            "alone": picker and (t.alone or showed_jack),
            "partner": showed_jack and t.taker >= 0 and not picker and not t.alone,
            f"{t.card_points[seat]} points": t.won[seat],
        }
        return [role for role, holds in facts.items() if holds]

    def forbids(self, t: Any, action: str) -> str | None:
        return "the dealer must pick" if t.phase == rules.PICKING and action == "pass" else None
