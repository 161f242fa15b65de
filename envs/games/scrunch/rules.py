"""The rules of Scrunch, as `seeds/scrunch.md` states them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from trickgym.envs.core.cards import RANKS
from trickgym.envs.games.scrunch.wording import ScrunchWording
from trickgym.envs.kit.cards import SUITS, Card, deck
from trickgym.envs.kit.fields import BySeat, Seat, option, public
from trickgym.envs.kit.rules import Rules
from trickgym.envs.support.errors import InputError, listed, show, whole_number

FEWEST_SEATS = 2
MOST_SEATS = 7
MOST_CARDS = 10
MOST_HANDS = 64
BONUS = 10
BIDS = [f"bid{tricks}" for tricks in range(MOST_CARDS + 1)]
NAMED_SCHEDULES = ("down_up", "up_down", "down", "up")
MISSED_BIDS = ("zero", "tricks", "penalty")


def _check_schedule(value: Any) -> str | tuple[int, ...]:
    if isinstance(value, str):
        if value in NAMED_SCHEDULES:
            return value
    elif isinstance(value, Sequence | np.ndarray) and 1 <= len(listed("schedule", value)) <= MOST_HANDS:
        return tuple(whole_number("a hand size in schedule", size, 1, MOST_CARDS) for size in value)
    raise InputError(
        f"schedule must be one of {', '.join(map(repr, NAMED_SCHEDULES))}, "
        f"or a sequence of 1 to {MOST_HANDS} hand sizes, not {show(value)}"
    )


def largest_hand(seats: int, ranks: int = len(RANKS)) -> int:
    """One card is kept back, to be turned up."""
    return min(MOST_CARDS, (len(SUITS) * ranks - 1) // int(seats))


def sizes_of(schedule: Any, seats: int, ranks: int) -> Sequence[int]:
    largest = largest_hand(seats, ranks)
    up = list(range(1, largest + 1))
    down = up[::-1]
    sizes = {"down_up": down + up[1:], "up_down": up + down[1:], "down": down, "up": up}.get(schedule, schedule)
    if max(sizes) > largest:
        cards = len(SUITS) * ranks
        raise InputError(f"schedule has a hand of {max(sizes)}; {seats} players get at most {largest} of {cards} cards")
    return sizes


def _bids_up_to(most: int, barred: int) -> list[str]:
    return [bid for tricks, bid in enumerate(BIDS[: most + 1]) if tricks != barred]


class Scrunch(Rules):
    """Each player bids the tricks that they will take, and scores only by taking exactly so many."""

    calls = BIDS
    most_calls = MOST_SEATS
    wording = ScrunchWording

    players: int = option(4, "at the table", range(FEWEST_SEATS, MOST_SEATS + 1))
    schedule: Any = option(
        "down_up",
        "the size of each hand in turn: down to one card, up from one, or both",
        NAMED_SCHEDULES,
        check=_check_schedule,
    )
    hook: bool = option(True, "the dealer may not make the bids add up to the tricks")
    missed_bid: str = option(
        "zero", "what a missed bid scores: nothing, its tricks, or a penalty for each trick off", MISSED_BIDS
    )
    ranks: int = option(len(RANKS), "in each suit, from the ace down", range(2, len(RANKS) + 1))

    bids: BySeat[int] = public(range(MOST_CARDS + 1), "its bid, once made", start=None)
    bid_total: int = public(range(MOST_SEATS * MOST_CARDS + 1), "the bids so far")

    @property
    def seats(self) -> int:
        return self.players

    @property
    def deck(self) -> tuple[Card, ...]:
        return deck(RANKS[-self.ranks :])

    def hand_sizes(self) -> Sequence[int]:
        return sizes_of(self.schedule, self.players, self.ranks)

    def begin(self) -> None:
        self.trump = self.turn_up().suit

    def may_bid(self) -> list[str]:
        """Bid no more than you hold. Under the hook, the dealer may not make the bids add up to the tricks."""
        is_hooked = self.hook and self.seat == self.dealer
        return _bids_up_to(self.hand_size, max(self.hand_size - self.bid_total, -1) if is_hooked else -1)

    def on_bid(self, call: str) -> None:
        """How many tricks will you take?"""
        self.bids[self.seat] = BIDS.index(call)
        self.bid_total += BIDS.index(call)
        if self.seat == self.dealer:
            self.lead(self.left_of(self.dealer))
        else:
            self.ask(self.left_of(self.seat), "bid")

    def score(self, seat: Seat) -> int:
        bid = self.bids[seat]
        tricks = self.tricks[seat]
        missed = 0 if self.missed_bid == "zero" else tricks if self.missed_bid == "tricks" else -abs(bid - tricks)
        return BONUS + tricks if bid == tricks else missed

    @staticmethod
    def explain(options: Mapping[str, Any]) -> Iterator[str]:
        sizes = sizes_of(options["schedule"], options["players"], options["ranks"])
        missed = {
            "zero": "nothing",
            "tricks": "1 for each trick taken",
            "penalty": "-1 for each trick over or under",
        }
        yield (
            f"{options['players']} players are each for themselves. Each suit ranks, from the top: "
            f"{', '.join(RANKS[::-1][: options['ranks']]).replace('T', '10')}."
        )
        yield ("After the deal one more card is turned up, and its suit is trump. The rest of the deck stays hidden.")
        yield (
            "Starting left of the dealer, each player bids exactly how many tricks they will take, from none to all."
        )
        if options["hook"]:
            yield ("The dealer bids last, and may not make the bids add up to the number of tricks. This is the hook.")
        yield ("The player left of the dealer leads first, and any card may be led.")
        yield (
            f"An exact bid scores {BONUS} plus the tricks taken. Too many or too few scores "
            f"{missed[options['missed_bid']]}."
        )
        yield (f"In a match, the hands have these sizes in turn: {', '.join(map(str, sizes))}. The highest total wins.")
