"""Euchre: its options, and its rules in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import SUIT_NAMES
from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.options import choice, flag, number
from trickgym.envs.errors import InputError
from trickgym.envs.games.euchre import rules
from trickgym.envs.games.euchre.observation import LAYOUT


def _was_forced_alone(t: Any) -> bool:
    return bool(t.forced_alone and t.passes < rules.SEATS and t.maker == t.dealer ^ 2)


class EuchreDefinition(Definition):
    name = "euchre"
    state = rules.Euchre
    deck = rules.CARDS
    suits = SUIT_NAMES
    observation = LAYOUT
    turns_up = True
    score_limit = rules.HIGHEST_TARGET
    largest_margin = 4
    teams = 2
    options = (
        flag("forced_alone", True),
        flag("stick_the_dealer", False),
        flag("discard_upcard", True),
        choice("loner_lead", rules.LONER_LEADS),
        flag("defend_alone", False),
        number("target", 10, 1, rules.HIGHEST_TARGET),
    )
    rates = (
        Rate("call_rate", rules.CALLED_FREELY, rules.HANDS),
        Rate("alone_rate", rules.WENT_ALONE, rules.CALLED),
        Rate("euchred_rate", rules.EUCHRED, rules.CALLED),
    )

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        t.seats = rules.SEATS
        t.loner_lead = rules.LONER_LEADS.index(options["loner_lead"])
        for name in ("forced_alone", "stick_the_dealer", "discard_upcard", "defend_alone", "target"):
            t[name] = options[name]

    def calls(self, t: Any) -> Sequence[str]:
        return rules.CALLS

    def hand_sizes(self, t: Any) -> range:
        return range(rules.HAND_SIZE, rules.HAND_SIZE + 1)

    def most_moves(self, t: Any) -> int:
        passes, after_trump = 2 * rules.SEATS - 1, 3  # the maker and two defenders say whether they go alone
        return passes + 1 + after_trump + rules.SEATS * rules.HAND_SIZE

    def most_hands(self, t: Any) -> int:
        return rules.MOST_HANDS

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        if t.trump < 0:
            return card % 4, -card
        suit = int(rules.SUIT_OF[t.trump, card])
        return suit != t.trump, suit, int(rules.STRONGER[t.trump, card]).bit_count()

    def headline(self, t: Any) -> list[str]:
        upcard = f"upcard {self.deck[t.upcard]}" + " (turned down)" * int(t.passes >= rules.SEATS)
        return [upcard] if t.trump < 0 else [upcard, f"trump {SUIT_NAMES[t.trump]}"]

    def roles(self, t: Any, seat: int) -> list[str]:
        facts = {
            "maker": seat == t.maker,
            "alone": t.alone >> seat & 1,
            "sits out": t.sitting_out >> seat & 1,
        }
        return [role for role, holds in facts.items() if holds]

    def marks(self, t: Any, seat: int) -> list[str]:
        return ["forced alone"] * int(seat == t.maker and _was_forced_alone(t))

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        if t.maker < 0:
            return ["Everyone passed twice, so nobody scores."]
        makers, others = (int(t.maker), int(t.maker) ^ 2), ((int(t.maker) + 1) % 4, (int(t.maker) + 3) % 4)
        tricks, points = int(sum(t.won[seat] for seat in makers)), int(max(t.points))
        how = " and went alone" * int(t.alone >> t.maker & 1)
        how = " by ordering up the dealer, which means going alone" if _was_forced_alone(t) else how
        result = "A march" if tricks == rules.HAND_SIZE else "Made" if tricks >= rules.TRICKS_TO_MAKE else "Euchred"
        result += " alone" * (tricks == rules.HAND_SIZE and points == 4) + " by a lone defender" * (
            tricks < rules.TRICKS_TO_MAKE and points == 4
        )
        scorers = " and ".join(names[seat] for seat in sorted(makers if tricks >= rules.TRICKS_TO_MAKE else others))
        return [
            f"{names[t.maker]} made {SUIT_NAMES[t.trump]} trump{how}. The makers needed 3 tricks, and took {tricks}.",
            f"{result}: {points} point{'s' * int(points > 1)} to {scorers}.",
        ]

    def forbids(self, t: Any, action: str) -> str | None:
        if t.phase == rules.ROUND_TWO and action == "pass":
            return "the dealer is stuck and may not pass"
        if t.phase == rules.ROUND_TWO and action in SUIT_NAMES:
            return f"{action} were turned down"
        if t.phase == rules.DISCARD and action == self.deck[t.upcard]:
            return "the dealer must keep the upcard"
        return None

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:
        if scores[:2] != scores[2:]:
            raise InputError(f"partners share a score, so seats 0 and 2, and 1 and 3, must agree: {scores}")
        if min(scores) < 0 or max(scores) >= t.target:
            raise InputError(f"scores must be from 0 to {t.target - 1}, below the target: {scores}")
