"""Scrunch (Oh Hell): its rules in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import SUIT_NAMES
from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.display import PLAY_A_CARD, Display, Fact
from trickgym.envs.core.state import OVER
from trickgym.envs.games.scrunch import state
from trickgym.envs.games.scrunch.features import FEATURES
from trickgym.envs.games.scrunch.observation import LAYOUT
from trickgym.envs.games.scrunch.rules import (
    BIDS,
    BONUS,
    FEWEST_SEATS,
    MISSED_BIDS,
    MOST_CARDS,
    MOST_SEATS,
    NAMED_SCHEDULES,
    Scrunch,
    largest_hand,
    sizes_of,
)
from trickgym.envs.games.scrunch.state import ScrunchState
from trickgym.envs.kit.shape import options_of


def _made_their_bids(t: Any) -> list[int]:
    return [seat for seat in range(t.seats) if t.bids[seat] == t.won[seat]]


class ScrunchDefinition(Definition):
    name = "scrunch"
    deck = state.CARDS
    suits = SUIT_NAMES
    observation = LAYOUT
    features = FEATURES
    turns_up = True
    score_limit = 15_000
    largest_margin = BONUS + 2 * MOST_CARDS
    options = tuple(options_of(Scrunch).values())
    rates = (
        Rate("bid_rate", state.BID_SOME, state.HANDS),
        Rate("exact_bid_rate", state.EXACT, state.HANDS),
        Rate("mean_bid", state.TRICKS_BID, state.HANDS),
    )

    rules = Scrunch
    state = ScrunchState

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        seats = options["players"]
        schedule = options["schedule"]
        cards = len(SUIT_NAMES) * options["ranks"]
        sizes = sizes_of(schedule, seats, options["ranks"])
        t.seats = seats
        t.deck = state.DECK & -(1 << len(state.CARDS) - cards)
        t.hook = options["hook"]
        t.missed_bid = MISSED_BIDS.index(options["missed_bid"])
        t.schedule_kind = state.SCHEDULES.index(schedule if schedule in NAMED_SCHEDULES else "custom")
        t.match_hands = len(sizes)
        t.schedule[: len(sizes)] = sizes

    def calls(self, t: Any) -> Sequence[str]:
        return BIDS[: largest_hand(t.seats) + 1]

    def hand_sizes(self, t: Any) -> range:
        return range(1, largest_hand(t.seats, int(t.deck).bit_count() // len(SUIT_NAMES)) + 1)

    def most_moves(self, t: Any) -> int:
        return int(t.seats) * (1 + largest_hand(t.seats))

    def sizes_dealt(self, t: Any) -> Sequence[int]:
        return list(t.schedule[: t.match_hands].tolist())

    def cards(self, t: Any) -> Sequence[str]:
        return self.deck[-int(t.deck).bit_count() :]

    def layouts(self) -> list[dict[str, Any]]:
        return [{"players": seats} for seats in range(FEWEST_SEATS, MOST_SEATS + 1)]

    def most_hands(self, t: Any) -> int:
        return int(t.match_hands)

    def match_length(self, t: Any) -> int:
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
        if t.phase != state.BIDDING:
            return shown
        bids = self.calls(t)[: t.hand_size + 1]
        prompt = "How many tricks will you take?"
        for tricks, bid in enumerate(bids):
            if legal and bid not in legal:
                prompt += f" As dealer you may not bid {tricks}: the bids would add up to the tricks."
        return shown._replace(prompt=prompt, bids=bids, upcard_on_table=True)

    def roles(self, t: Any, seat: int) -> list[str]:
        return [f"bid {t.bids[seat]}"] if t.bids[seat] != state.NO_BID else []

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        made = _made_their_bids(t)
        missed = [seat for seat in range(t.seats) if seat not in made]
        lines = {
            f"Made, for {BONUS} plus the bid": [f"{names[seat]} scored {t.points[seat]}" for seat in made],
            "Missed": [f"{names[s]} bid {t.bids[s]}, took {t.won[s]}, scored {t.points[s]}" for s in missed],
        }
        return [f"{heading}: {'; '.join(parts)}." for heading, parts in lines.items() if parts]

    def forbids(self, t: Any, action: str) -> str | None:
        if t.phase != state.BIDDING or not action.startswith("bid"):
            return None
        if int(action.removeprefix("bid")) > t.hand_size:
            return f"{action} is more than the hand's size of {t.hand_size}"
        return f"the hook: the dealer may not make the bids add up to {t.hand_size}"
