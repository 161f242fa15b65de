"""A game's rules run as Python, on checked values."""

import copy
import random
import types
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from trickgym.envs.core.cards import is_call, names
from trickgym.envs.core.state import NO_CARD, OVER, RUNNING
from trickgym.envs.jit.bits import mask_of, positions
from trickgym.envs.jit.record import Array
from trickgym.envs.kit import flow
from trickgym.envs.kit.fields import around

if TYPE_CHECKING:
    from trickgym.envs.kit.definition import Definition

Deal = dict[str, Any]


class Trial:
    """One match, a hand at a time."""

    def __init__(self, definition: "Definition", blank: Array) -> None:
        self.definition = definition
        self.shape = shape = definition.shape
        self.t: Any = types.SimpleNamespace(**{name: blank[name][0].tolist() for name in blank.dtype.names or ()})
        self.t.announced = []
        self.rules = around(shape, self.t)
        self.deal: Deal = {}
        self.history: list[str] = []
        self.status = RUNNING

    def copy(self) -> "Trial":
        twin = copy.copy(self)
        twin.t = types.SimpleNamespace(**{name: v[:] if type(v) is list else v for name, v in vars(self.t).items()})
        twin.rules = around(self.shape, twin.t)
        return twin

    def random_deal(self, chance: random.Random, size: int = 0) -> Deal:
        shape = self.shape
        size = size or shape.sizes[self.t.hands_played % len(shape.sizes)]
        cards = chance.sample(self.definition.cards, len(shape.cards))
        dealer = (self.t.dealer + 1) % shape.seats if self.t.hands_played else chance.randrange(shape.seats)
        deal: Deal = {"dealer": dealer, "hands": [cards[size * seat :][:size] for seat in range(shape.seats)]}
        if self.definition.turns_up:
            deal["upcard"] = deal["hands"][dealer][0] if self.definition.upcard_is_the_dealers else cards[-1]
        return deal

    def lay_out(self, deal: Mapping[str, Any]) -> None:
        number = self.shape.actions.index
        self.deal = dict(deal)
        self.history = []
        self.t.announced = []
        self.t.dealer = deal["dealer"]
        self.t.hands = [mask_of(map(number, hand)) for hand in deal["hands"]]
        self.t.upcard = number(deal["upcard"]) if "upcard" in deal else NO_CARD

    def begin(self, deal: Mapping[str, Any]) -> None:
        self.lay_out(deal)
        flow.keep_fields(self.rules)
        flow.begin(self.rules)

    @property
    def is_over(self) -> bool:
        return bool(self.t.phase == OVER)

    def legal_actions(self) -> list[str]:
        return names(flow.legal(self.rules) << flow.first_action(self.rules), [*map(str, self.shape.actions)])

    def heuristic(self) -> str:
        first = flow.first_action(self.rules)
        return str(self.shape.actions[first + flow.heuristic(self.copy().rules, flow.legal(self.rules), first)])

    def play(self, action: str) -> None:
        self.history = [*self.history, action]
        flow.apply(self.rules, self.shape.actions.index(action) - flow.first_action(self.rules))

    def add_points(self) -> None:
        self.t.scores = [score + points for score, points in zip(self.t.scores, self.t.points, strict=True)]
        self.t.hands_played += 1

    def settle(self) -> None:
        self.add_points()
        self.status = flow.match_status(self.rules)

    def cards_seen_by(self, seat: int) -> set[str]:
        t = self.t
        cards = t.hands[seat] | t.gone | t.face_up | (t.buried if seat == t.taker else 0)
        for known in (*t.given[seat : seat + 1], *t.shown):
            cards |= known
        return {self.shape.actions[card] for card in positions(cards)} | {self.deal.get("upcard", "")}

    def declared(self) -> tuple[Any, ...]:
        """What the rules have chosen to tell everyone about the hidden cards."""
        return self.t.announced, self.t.shown, self.t.face_up

    def known_to(self, seat: int) -> dict[str, Any]:
        """All that a seat is shown, but for cards and moves, under the names that the rules use."""
        known = {
            "who is to act": self.t.seat,
            "which question is asked": self.rules.phase,
            "who takes up cards": self.t.taker,
            "who is given cards": self.t.gave_to,
            "its legal moves": self.legal_actions() if seat == self.t.seat else None,
        }
        for slot in self.shape.own:
            value = getattr(self.rules, slot.field.name)
            value = value[seat] if slot.field.role == "private" else value
            known[f"self.{slot.field.name}"] = repr(value)
        return known


def renamed(deal: Deal, history: Sequence[str], swaps: Mapping[str, str]) -> tuple[Deal, list[str]]:
    hands = [[swaps.get(card, card) for card in hand] for hand in deal["hands"]]
    return deal | {"hands": hands}, [move if is_call(move) else swaps.get(move, move) for move in history]
