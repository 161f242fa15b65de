"""Scrunch (Oh Hell): its options, and its rules in words."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from trickgym.envs.core.cards import RANKS, SUIT_NAMES
from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.display import PLAY_A_CARD, Display, Fact
from trickgym.envs.core.options import Option, choice, flag, number
from trickgym.envs.core.state import OVER
from trickgym.envs.games.scrunch import rules
from trickgym.envs.games.scrunch.features import FEATURES
from trickgym.envs.games.scrunch.observation import LAYOUT
from trickgym.envs.support.errors import InputError, listed, show, whole_number

_NAMED = rules.SCHEDULES[:-1]


def _check_schedule(value: Any) -> str | tuple[int, ...]:
    if isinstance(value, str):
        if value in _NAMED:
            return value
    elif isinstance(value, Sequence | np.ndarray) and 1 <= len(listed("schedule", value)) <= rules.MOST_HANDS:
        return tuple(whole_number("a hand size in schedule", size, 1, rules.MOST_CARDS) for size in value)
    raise InputError(
        f"schedule must be one of {', '.join(map(repr, _NAMED))}, "
        f"or a sequence of 1 to {rules.MOST_HANDS} hand sizes, not {show(value)}"
    )


def largest_hand(seats: int, cards: int = len(rules.CARDS)) -> int:
    """One card is kept back, to be turned up."""
    return min(rules.MOST_CARDS, (cards - 1) // int(seats))


def _made_their_bids(t: Any) -> list[int]:
    return [seat for seat in range(t.seats) if t.bids[seat] == t.won[seat]]


class ScrunchDefinition(Definition):
    name = "scrunch"
    state = rules.Scrunch
    deck = rules.CARDS
    suits = SUIT_NAMES
    observation = LAYOUT
    features = FEATURES
    turns_up = True
    score_limit = 15_000
    largest_margin = rules.BONUS + 2 * rules.MOST_CARDS
    restated_by: ClassVar = {f"bid{tricks}": f"bid {tricks}" for tricks in range(rules.MOST_CARDS + 1)}
    options = (
        number("players", 4, rules.FEWEST_SEATS, rules.MOST_SEATS),
        Option("schedule", _NAMED[0], _check_schedule, _NAMED, takes_list=True),
        flag("hook", True),
        choice("missed_bid", rules.MISSED_BIDS),
        number("ranks", len(RANKS), 2, len(RANKS)),
    )
    rates = (
        Rate("bid_rate", rules.BID_SOME, rules.HANDS),
        Rate("exact_bid_rate", rules.EXACT, rules.HANDS),
        Rate("mean_bid", rules.TRICKS_BID, rules.HANDS),
    )

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        seats = options["players"]
        schedule = options["schedule"]
        cards = len(SUIT_NAMES) * options["ranks"]
        largest = largest_hand(seats, cards)
        up = list(range(1, largest + 1))
        down = up[::-1]
        sizes = {"down_up": down + up[1:], "up_down": up + down[1:], "down": down, "up": up}.get(schedule, schedule)
        if max(sizes) > largest:
            raise InputError(
                f"schedule has a hand of {max(sizes)}; {seats} players get at most {largest} of {cards} cards"
            )
        t.seats = seats
        t.deck = rules.DECK & -(1 << len(rules.CARDS) - cards)
        t.hook = options["hook"]
        t.missed_bid = rules.MISSED_BIDS.index(options["missed_bid"])
        t.schedule_kind = rules.SCHEDULES.index(schedule if schedule in _NAMED else "custom")
        t.match_hands = len(sizes)
        t.schedule[: len(sizes)] = sizes

    def calls(self, t: Any) -> Sequence[str]:
        return [f"bid{tricks}" for tricks in range(largest_hand(t.seats) + 1)]

    def hand_sizes(self, t: Any) -> range:
        return range(1, largest_hand(t.seats, int(t.deck).bit_count()) + 1)

    def most_moves(self, t: Any) -> int:
        return int(t.seats) * (1 + largest_hand(t.seats))

    def sizes_dealt(self, t: Any) -> Sequence[int]:
        return list(t.schedule[: t.match_hands].tolist())

    def cards(self, t: Any) -> Sequence[str]:
        return self.deck[-int(t.deck).bit_count() :]

    def layouts(self) -> list[dict[str, Any]]:
        return [{"players": seats} for seats in range(rules.FEWEST_SEATS, rules.MOST_SEATS + 1)]

    def most_hands(self, t: Any) -> int:
        return int(t.match_hands)

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        return card % 4 != t.trump, card % 4, -card

    def facts(self, t: Any) -> list[Fact]:
        return [
            Fact(f"hand size {t.hand_size}"),
            Fact(f"upcard {self.deck[t.upcard]}"),
            Fact(f"trump {SUIT_NAMES[t.trump]}", "trump"),
        ]

    def display(self, t: Any, legal: Sequence[str]) -> Display:
        shown = Display(PLAY_A_CARD, trump=SUIT_NAMES[t.trump])
        if t.phase == OVER:
            return shown._replace(cheers=dict.fromkeys(_made_their_bids(t), "I made mine!"))
        if t.phase != rules.BIDDING:
            return shown
        bids = self.calls(t)[: t.hand_size + 1]
        prompt = "Tap as many cards as you bid, then Submit."
        for tricks, bid in enumerate(bids):
            if legal and bid not in legal:
                prompt += f" As dealer you may not bid {tricks}: the bids would add up to the tricks."
        return shown._replace(prompt=prompt, bids=bids, upcard_on_table=True)

    def roles(self, t: Any, seat: int) -> list[str]:
        return [f"bid {t.bids[seat]}"] if t.bids[seat] != rules.NO_BID else []

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        made = _made_their_bids(t)
        missed = [seat for seat in range(t.seats) if seat not in made]
        lines = {
            f"Made, for {rules.BONUS} plus the bid": [f"{names[seat]} scored {t.points[seat]}" for seat in made],
            "Missed": [f"{names[s]} bid {t.bids[s]}, took {t.won[s]}, scored {t.points[s]}" for s in missed],
        }
        return [f"{heading}: {'; '.join(parts)}." for heading, parts in lines.items() if parts]

    def forbids(self, t: Any, action: str) -> str | None:
        if t.phase != rules.BIDDING or not action.startswith("bid"):
            return None
        if int(action.removeprefix("bid")) > t.hand_size:
            return f"{action} is more than the hand's size of {t.hand_size}"
        return f"the hook: the dealer may not make the bids add up to {t.hand_size}"
